package guardian

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"odin-computerd/internal/desktop"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/ledger"
	"odin-computerd/internal/proc"
)

const killPatience = time.Second

func failed(err error) Hello { return Hello{Reason: err.Error(), Error: fault.From(err)} }

// takeOver makes this process the display's one guardian, and releases what the
// ledger says an earlier one left down.
func takeOver(setup Setup, record *ledger.Ledger, connect Connect) (*hands, Hello) {
	me, err := ledger.NewHolder(setup.Session, proc.Identity{})
	if err != nil {
		return nil, failed(err)
	}
	recovering := setup.Recover != ""
	found, locked, err := lock(record, me, recovering)
	if err != nil {
		return nil, failed(err)
	}
	if recovering && hasEnded(setup.Recover, me) {
		return nil, Hello{Released: true, Measured: true, Reason: "the display server has ended, and its input with it"}
	}
	if !locked && !recovering {
		return nil, failed(fault.New(fault.SessionBusy, "another daemon's session is driving display %s", setup.Display).
			WithRemedy("Wait for that session to end, or ask its operator to stop it."))
	}
	ours := locked && found.Condition == ledger.Whole && found.Holder.Session == me.Session
	injector, server, err := connect(setup)
	if err != nil {
		if ours && len(found.Down) == 0 {
			return nil, Hello{Released: true, Reason: "the server had confirmed every release before it stopped answering"}
		}
		return nil, failed(err)
	}
	me.Server = server
	down, err := injector.Send(nil)
	if err != nil {
		return nil, failed(err)
	}
	thisServer := found.Condition == ledger.Whole && found.Holder.Boot == me.Boot && found.Holder.Server == server
	// Without our own ledger, what is down may be ours or another program's. It
	// is left alone, and so is the ledger, which must not come to look like proof.
	if trusted := ours && thisServer; recovering && !trusted && len(down) > 0 {
		return nil, Hello{Reason: fmt.Sprintf("%d keys or buttons are down, and the ledger is %s", len(down), describe(found))}
	}
	hello := Hello{Server: serverName(me), Released: true, Measured: true, Reason: "the server shows nothing of ours down"}
	if !locked {
		return nil, hello
	}
	left := slices.DeleteFunc(found.Down, func(input desktop.Input) bool { return !thisServer || !slices.Contains(down, input) })
	if err := record.Claim(me, left); err != nil {
		return nil, failed(err)
	}
	h := &hands{injector: injector, record: record, maxHold: setup.MaxHold, held: left, pressedAt: map[desktop.Input]time.Duration{}}
	if err := h.releaseAll(); err != nil {
		return nil, failed(err)
	}
	if h.stuck {
		return nil, Hello{Reason: "the server still shows input down after its release"}
	}
	hello.Serving = true
	return h, hello
}

// lock reads the ledger under its lock, if that can be had. A recovery first
// ends its own session's earlier processes: a stopped one could wake and press.
func lock(record *ledger.Ledger, me ledger.Holder, recovering bool) (ledger.Contents, bool, error) {
	found, err := record.Read()
	if err != nil {
		return found, false, err
	}
	if old := found.Holder; recovering && old.Session == me.Session && old.Boot == me.Boot {
		for _, process := range []proc.Identity{old.Worker, old.Guardian} {
			if process == me.Worker {
				continue
			}
			if err := process.Kill(killPatience); err != nil {
				return found, false, fmt.Errorf("ending the earlier guardian or worker: %w", err)
			}
		}
	}
	locked, err := record.TryLock()
	if err == nil {
		found, err = record.Read()
	}
	return found, locked, err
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
