package guardian

import (
	"errors"
	"os/exec"
	"testing"
	"time"

	"odin-computerd/internal/desktop"
	"odin-computerd/internal/ledger"
	"odin-computerd/internal/proc"
)

// dieHolding leaves those inputs down and recorded, and sets the next guardian to recover.
func (s *server) dieHolding(inputs ...desktop.Input) {
	p, hello := s.start()
	must(p.handle(inTime(Press, inputs...)))
	p.record.Close()
	s.setup.Recover, s.writes = hello.Server, nil
}

func bystander(t *testing.T) proc.Identity {
	child := exec.Command("sleep", "600")
	equal(t, "starting", child.Start(), nil)
	t.Cleanup(func() {
		_ = child.Process.Kill()
		_ = child.Wait()
	})
	return must(proc.Identify(child.Process.Pid))
}

func TestSuccessorReleasesWhatIsBothRecordedAndDown(t *testing.T) {
	s := newServer(t)
	s.dieHolding(shift, button)
	s.down = []desktop.Input{letter, shift}
	_, hello := s.start()
	equal(t, "serving, released and measured", hello.Serving && hello.Released && hello.Measured, true)
	equal(t, "writes", s.writes, []string{"-50"})
	equal(t, "the ledger", s.recorded(), nil)
}

func TestIgnoredReleaseIsNoProof(t *testing.T) {
	s := newServer(t)
	s.dieHolding(shift)
	s.deaf = true
	_, hello := s.start()
	equal(t, "serving or released", hello.Serving || hello.Released, false)
	equal(t, "the ledger", s.recorded(), []desktop.Input{shift})
}

func TestSilentServerLeavesOnlyTheLedgersWord(t *testing.T) {
	for name, inputs := range map[string][]desktop.Input{"nothing down": nil, "a key down": {shift}} {
		t.Run(name, func(t *testing.T) {
			s := newServer(t)
			s.dieHolding(inputs...)
			s.refusal = errors.New("no answer")
			_, hello := s.start()
			equal(t, "serving, released and measured", []bool{hello.Serving, hello.Released, hello.Measured},
				[]bool{false, inputs == nil, false})
		})
	}
}

func TestServerThatIsSlowToExitIsWaitedFor(t *testing.T) {
	s := newServer(t)
	s.process = bystander(t)
	s.dieHolding(shift)
	record := must(ledger.Open(s.setup.Ledger))
	defer record.Close()
	_, hello := takeOver(s.setup, proc.Identity{}, record, func(Setup) (desktop.Injector, proc.Identity, error) {
		time.AfterFunc(300*time.Millisecond, func() { _ = s.process.Kill(0) })
		return nil, proc.Identity{}, errors.New("connection refused")
	})
	equal(t, "the hello", hello, serverEnded())
}

func TestAGuardianWithTheOnlyConnectionFinishesItsReleaseBeforeItIsEvicted(t *testing.T) {
	s := newServer(t)
	old := must(ledger.NewHolder(s.setup.Session, bystander(t)))
	old.Guardian, old.Server = bystander(t), s.process
	s.setup.Recover, s.setup.Evict, s.setup.Handed = serverName(old), true, true
	s.refusal = errors.New("the connection was handed over")
	record := must(ledger.Open(s.setup.Ledger))
	defer record.Close()
	equal(t, "claiming", record.Claim(old, []desktop.Input{shift}), nil)
	// A slow compositor acknowledges the release.
	defer time.AfterFunc(300*time.Millisecond, func() {
		if old.Guardian.Alive() && !old.Worker.Alive() {
			_ = record.Claim(old, nil)
			_ = old.Guardian.Kill(0)
		}
	}).Stop()
	_, hello := s.start()
	equal(t, "released: "+hello.Reason, hello.Released, true)
}

func TestEvictionEndsOnlyThisSessionsProcesses(t *testing.T) {
	for name, change := range map[string]func(*ledger.Holder, *Setup){
		"ours":            func(*ledger.Holder, *Setup) {},
		"not asked for":   func(_ *ledger.Holder, setup *Setup) { setup.Evict = false },
		"another session": func(old *ledger.Holder, _ *Setup) { old.Session[0]++ },
		"another boot":    func(old *ledger.Holder, _ *Setup) { old.Boot[0]++ },
	} {
		t.Run(name, func(t *testing.T) {
			s := newServer(t)
			old := must(ledger.NewHolder(s.setup.Session, bystander(t)))
			old.Guardian, old.Server = bystander(t), s.process
			s.setup.Recover, s.setup.Evict = serverName(old), true
			change(&old, &s.setup)
			record := must(ledger.Open(s.setup.Ledger))
			defer record.Close()
			equal(t, "claiming", record.Claim(old, nil), nil)
			s.start()
			equal(t, "who lives", []bool{old.Worker.Alive(), old.Guardian.Alive()}, []bool{name != "ours", name != "ours"})
		})
	}
}
