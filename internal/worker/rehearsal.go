package worker

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"odin-computerd/internal/desktop"
	"odin-computerd/internal/geom"
	"odin-computerd/internal/guardian"
	"odin-computerd/internal/proc"
)

// rehearsalPatience is longer than a session's: a compositor that has just started is busy.
const rehearsalPatience = 10 * time.Second

// Rehearsal is a real guardian on a disposable desktop, for the release probe to
// kill. Unlike in a session, none takes its place until Recover.
type Rehearsal struct {
	program  string
	setup    guardian.Setup
	handed   *desktop.Handover // while a later guardian may need it
	guardian *guardianProcess
}

// Rehearse starts the guardian. It takes over the handover, which may be nil.
func Rehearse(program string, address desktop.Address, handover *desktop.Handover, ledger string) (*Rehearsal, error) {
	r := &Rehearsal{program: program, setup: guardian.Setup{Session: "release-probe", Address: address, Ledger: ledger, MaxHold: time.Minute}}
	if handover != nil {
		r.handed, r.setup.Handed, r.setup.FreedByExit = handover, true, handover.FreedByExit
	}
	var hello guardian.Hello
	r.guardian, hello = startGuardian(program, r.setup, r.handed)
	if r.guardian == nil || r.setup.FreedByExit {
		r.closeHanded()
	}
	if r.guardian == nil {
		return nil, errors.New(hello.Reason)
	}
	r.setup.Recover = hello.Server
	if r.handed != nil {
		reply, err := r.ask(guardian.Request{Op: guardian.Describe})
		if err != nil {
			r.Close()
			return nil, err
		}
		r.setup.Resume = reply.Description.Resume
	}
	return r, nil
}

func (r *Rehearsal) ask(request guardian.Request) (reply guardian.Reply, err error) {
	request.NotAfter = proc.Uptime() + rehearsalPatience
	_ = r.guardian.socket.SetDeadline(time.Now().Add(rehearsalPatience)) // fails only when closed
	if err = guardian.Send(r.guardian.socket, request); err == nil {
		err = guardian.Receive(r.guardian.socket, &reply)
	}
	if err != nil {
		return reply, fmt.Errorf("the guardian gave no answer: %w", err)
	}
	return reply, refusalOf(reply)
}

// Move puts the pointer there.
func (r *Rehearsal) Move(to geom.Point) error {
	_, err := r.ask(guardian.Request{Op: guardian.Move, To: &to})
	return err
}

// Hold presses the inputs.
func (r *Rehearsal) Hold(inputs ...desktop.Input) error {
	_, err := r.ask(guardian.Request{Op: guardian.Press, Guard: &desktop.Guard{}, Inputs: inputs})
	return err
}

// Renew extends the lease, and fails if it had run out.
func (r *Rehearsal) Renew() error {
	_, err := r.ask(guardian.Request{Op: guardian.Renew})
	return err
}

// Kill fails unless the guardian died within its lease, before it could release by itself.
func (r *Rehearsal) Kill() error {
	renewed := proc.Uptime()
	err := r.Renew()
	r.guardian.kill()
	if proc.Uptime()-renewed >= guardian.Lease {
		return cmp.Or(err, errors.New("the machine is too busy: the guardian's lease may have run out before it was killed"))
	}
	return err
}

// Recover runs the guardian that would follow in a session, and lets it end.
func (r *Rehearsal) Recover() error {
	defer r.closeHanded()
	successor, hello := startGuardian(r.program, r.setup, r.handed)
	if successor != nil {
		successor.end()
	}
	if !hello.Released {
		return errors.New(hello.Reason)
	}
	return nil
}

// Close ends the guardian, if it is still there.
func (r *Rehearsal) Close() {
	r.guardian.end()
	r.closeHanded()
}

func (r *Rehearsal) closeHanded() {
	if r.handed != nil {
		r.handed.Close()
		r.handed = nil
	}
}
