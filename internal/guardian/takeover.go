package guardian

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"odin-computerd/internal/desktop"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/ledger"
	"odin-computerd/internal/proc"
)

const (
	killTimeout = time.Second
	// lockTimeout is for a guardian that has the lock and is about to name itself or leave.
	lockTimeout = 500 * time.Millisecond
	// endTimeout is for a server that is exiting: it refuses connections before it is gone.
	endTimeout   = 2 * time.Second
	pollInterval = 5 * time.Millisecond
)

func failed(err error) Hello { return Hello{Reason: err.Error(), Error: fault.From(err)} }

// takeOver makes this process the display's one guardian, and releases what the
// ledger says an earlier one left down.
func takeOver(setup Setup, worker proc.Identity, record *ledger.Ledger, connect Connect) (*presser, Hello) {
	began := time.Now()
	me, err := ledger.NewHolder(setup.Session, worker)
	if err == nil && setup.Evict {
		err = evict(record, me, setup.EvictionGrace())
	}
	if err != nil {
		return nil, failed(err)
	}
	if hasEnded(setup.Recover, me) {
		return nil, serverEnded()
	}
	found, locked, err := lock(record, me, setup)
	if err != nil {
		return nil, failed(err)
	}
	recovering := setup.Recover != ""
	if !locked && !recovering {
		return nil, failed(fault.New(fault.SessionBusy, "another daemon's session is driving display %s", setup.Display).
			WithRemedy("Wait for that session to end, or ask its operator to stop it."))
	}
	if !locked && !isAnothers(found, me) {
		return nil, Hello{Reason: "a guardian that the ledger does not name still has its lock, and may be this session's"}
	}
	ours := found.Condition == ledger.Whole && found.Holder.Session == me.Session
	if recovering && setup.FreedByExit {
		return nil, freedByExit(record, found, ours)
	}
	injector, server, err := connect(setup)
	switch {
	case err == nil:
	case ours && len(found.Down) == 0:
		return nil, Hello{Released: true, Reason: "the server had confirmed every release before it stopped answering"}
	case recovering && until(began.Add(endTimeout), func() bool { return hasEnded(setup.Recover, me) }):
		return nil, serverEnded()
	default:
		return nil, failed(err)
	}
	// KWin keeps a duplicate of its own, so our exit would not end the connection.
	if connection, closes := injector.(io.Closer); closes && recovering && setup.Handed {
		defer connection.Close()
	}
	me.Server = server
	down, err := injector.Send(nil)
	if err != nil {
		return nil, failed(err)
	}
	thisServer := found.Condition == ledger.Whole && found.Holder.Boot == me.Boot && found.Holder.Server == server
	hello := Hello{Server: serverName(me), Released: true, Measured: true, Reason: "the server shows nothing of ours down"}
	if !injector.Measures() {
		// Another session's ledger is proof too: its guardian began by releasing what ours held.
		if recovering && !thisServer {
			return nil, Hello{Reason: "the compositor does not show what is down, and the ledger is " + describe(found)}
		}
		hello.Measured = false
		hello.Reason = "the compositor has acknowledged every release"
		if ours || !recovering && !setup.Handed {
			down = slices.Clone(found.Down)
		}
	}
	// Without our own ledger, what is down may be ours or another program's. It
	// is left alone, and so is the ledger, which must not come to look like proof.
	if trusted := ours && thisServer; recovering && !trusted && len(down) > 0 {
		return nil, Hello{Reason: fmt.Sprintf("%d keys or buttons are down, and the ledger is %s", len(down), describe(found))}
	}
	if !locked || recovering && !ours && !injector.Measures() && len(found.Down) > 0 {
		return nil, hello
	}
	left := slices.DeleteFunc(found.Down, func(input desktop.Input) bool { return !thisServer || !slices.Contains(down, input) })
	if err := record.Claim(me, left); err != nil {
		return nil, failed(err)
	}
	p := &presser{injector: injector, record: record, maxHold: setup.MaxHold, held: left, pressedAt: map[desktop.Input]time.Duration{}}
	if err := p.releaseAll(); err != nil {
		return nil, failed(err)
	}
	if p.stuck {
		return nil, Hello{Reason: "the server still shows input down after its release"}
	}
	hello.Serving = !recovering || !setup.Handed
	return p, hello
}

// freedByExit rests on the ledger's lock: whoever has it now, the guardian that
// the ledger named has ended, and the compositor's connection with it.
func freedByExit(record *ledger.Ledger, found ledger.Contents, ours bool) Hello {
	if found.Condition != ledger.Whole {
		return Hello{Reason: "nothing shows that the guardian has ended, since the ledger is " + describe(found)}
	}
	if ours {
		if err := record.Claim(found.Holder, nil); err != nil {
			return failed(err)
		}
	}
	const reason = "the guardian has ended, and this compositor was shown to release what a dead sender held"
	return Hello{Released: true, Qualified: true, Reason: reason}
}

func serverEnded() Hello {
	return Hello{Released: true, Measured: true, Reason: "the display server has ended, and its input with it"}
}

// evict ends the processes that the ledger names, if they are this session's.
func evict(record *ledger.Ledger, me ledger.Holder, grace time.Duration) error {
	found, err := record.Read()
	old := found.Holder
	if err != nil || old.Session != me.Session || old.Boot != me.Boot {
		return err
	}
	// The worker first, or it would start another guardian.
	if err := old.Worker.Kill(killTimeout); err != nil {
		return fmt.Errorf("ending the earlier worker: %w", err)
	}
	until(time.Now().Add(grace), func() bool { return !old.Guardian.Alive() })
	if err := old.Guardian.Kill(killTimeout); err != nil {
		return fmt.Errorf("ending the earlier guardian: %w", err)
	}
	return nil
}

// lock reads the ledger under its lock, if that can be had.
func lock(record *ledger.Ledger, me ledger.Holder, setup Setup) (found ledger.Contents, locked bool, err error) {
	until(time.Now().Add(lockTimeout), func() bool {
		if locked, err = record.TryLock(); err == nil {
			found, err = record.Read()
		}
		if locked || err != nil || isAnothers(found, me) {
			return true
		}
		if setup.Evict {
			err = evict(record, me, setup.EvictionGrace())
		}
		return err != nil
	})
	return found, locked, err
}

// until reports whether done came to hold by the deadline. It asks at least once.
func until(deadline time.Time, done func() bool) bool {
	for !done() {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pollInterval)
	}
	return true
}

// isAnothers reports whether another session's guardian accounts for the lock.
func isAnothers(found ledger.Contents, me ledger.Holder) bool {
	return found.Condition == ledger.Whole && found.Holder.Session != me.Session && found.Holder.Guardian.Alive()
}

func describe(found ledger.Contents) string {
	return [...]string{ledger.Blank: "missing", ledger.Damaged: "damaged", ledger.Whole: "another session's or server's"}[found.Condition]
}

func serverName(holder ledger.Holder) string {
	return fmt.Sprintf("%s %d %d", holder.Boot[:], holder.Server.PID, holder.Server.Started)
}

// hasEnded reports whether the named server is certainly gone. One in another
// pid namespace has no pid here, and is never taken for gone.
func hasEnded(name string, me ledger.Holder) bool {
	boot, process, _ := strings.Cut(name, " ")
	var server proc.Identity
	if _, err := fmt.Sscan(process, &server.PID, &server.Started); err != nil {
		return false
	}
	return boot != string(me.Boot[:]) || server.PID != 0 && !server.Alive()
}
