package external

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"sync"
	"testing"
	"time"

	"odin-computerd/internal/config"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/link"
	"odin-computerd/internal/provider/remote"
)

// The tests' own program is the one that is started.
func TestMain(m *testing.M) {
	if os.Getenv("SERVE_FAKE_HOST") == "" {
		os.Setenv("SERVE_FAKE_HOST", "1")
		os.Exit(m.Run())
	}
	if err := Serve(newFake); err != nil {
		panic(err)
	}
}

// fake reads its address from the file that the computer names as its image.
type fake struct {
	remote.Host
	address string
	key     *link.Key
	waiting sync.Map
}

func newFake(computer config.Computer) (Served, error) {
	address, err := os.ReadFile(computer.Image)
	if err != nil {
		return nil, fault.New(fault.InvalidConfig, "no address").WithRemedy("Write one.")
	}
	return &fake{address: string(address)}, nil
}

func (f *fake) Describe() remote.Description { return remote.Description{Address: f.address} }

func (f *fake) Check(context.Context) error { return errors.New("checked " + f.address) }

func (f *fake) Open(key *link.Key) error {
	f.key = key
	return nil
}

func (f *fake) Create(ctx context.Context, spec remote.Spec) (remote.Machine, error) {
	if spec.Name != "slow" {
		return remote.Machine{Name: spec.Name, Identity: f.key.Public(), Image: strconv.Itoa(os.Getpid())}, nil
	}
	f.waiting.Store(spec.Name, true)
	<-ctx.Done()
	return remote.Machine{}, fault.New(fault.DesktopUnavailable, "no room: %v", ctx.Err())
}

func (f *fake) List(context.Context) (names []string, _ error) {
	for name := range f.waiting.Range {
		names = append(names, name.(string))
	}
	return names, nil
}

// Connect greets, and then echoes as many bytes as the identity says.
func (f *fake) Connect(_ context.Context, machine remote.Machine) (io.ReadWriteCloser, error) {
	size, err := strconv.ParseInt(machine.Identity, 10, 64)
	if err != nil {
		return nil, fmt.Errorf("%w: it was deleted", remote.ErrGone)
	}
	ours, workers := net.Pipe()
	go func() {
		defer workers.Close()
		_, _ = io.WriteString(workers, "hello")
		_, _ = io.CopyN(workers, workers, size)
	}()
	return ours, nil
}

func same(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s: got %.200v, want %.200v", what, got, want)
	}
}

func ownProgram() *Program { return &Program{Name: filepath.Base(os.Args[0])} }

func open(t *testing.T, program *Program, secret string) *Host {
	file := filepath.Join(t.TempDir(), "address")
	same(t, "writing", os.WriteFile(file, []byte("here"), 0o600), nil)
	host, err := program.Host(config.Computer{Name: config.DefaultComputer, Image: file})
	same(t, "the host", err, nil)
	same(t, "its check", host.Check(t.Context()).Error(), "checked here")
	same(t, "opening", host.Open(link.NewKey(secret)), nil)
	return host
}

func TestHostsShareOneProgramAndKeepTheirOwnKeys(t *testing.T) {
	program := ownProgram()
	for secret, host := range map[string]*Host{"a": open(t, program, "a"), "b": open(t, program, "b")} {
		machine, _ := host.Create(t.Context(), remote.Spec{Name: "m"})
		want := remote.Machine{Name: "m", Identity: link.NewKey(secret).Public(), Image: strconv.Itoa(program.process.Pid)}
		same(t, "the machine", machine, want)
	}
}

func TestErrorsKeepTheirKind(t *testing.T) {
	_, err := ownProgram().Host(config.Computer{})
	same(t, "the constructor's", fault.From(err), fault.New(fault.InvalidConfig, "no address").WithRemedy("Write one."))
	_, err = open(t, ownProgram(), "a").Connect(t.Context(), remote.Machine{})
	same(t, "an end", []any{errors.Is(err, remote.ErrGone), err.Error()}, []any{true, "the desktop has ended: it was deleted"})
	_, err = (&Program{Name: "not-installed"}).Host(config.Computer{})
	same(t, "a missing program's", fault.From(err).Code, fault.DesktopUnavailable)
}

func TestACallWhoseContextEndsGetsTheHostsOwnAnswer(t *testing.T) {
	host := open(t, ownProgram(), "a")
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		for names, err := host.List(ctx); names == nil && err == nil; {
			names, err = host.List(ctx)
		}
	}()
	_, err := host.Create(ctx, remote.Spec{Name: "slow"})
	same(t, "when cancelled", err.Error(), "no room: context canceled")

	ctx, cancel = context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	_, err = host.Create(ctx, remote.Spec{Name: "slow"})
	same(t, "when overdue", err.Error(), "no room: context deadline exceeded")
}

func TestAStreamOutlivesItsContextAndArrivesWhole(t *testing.T) {
	sent := bytes.Repeat([]byte("\n{0123456789}"), 200_000)
	ctx, cancel := context.WithCancel(t.Context())
	stream, err := open(t, ownProgram(), "a").Connect(ctx, remote.Machine{Identity: strconv.Itoa(len(sent))})
	cancel()
	same(t, "connecting", err, nil)
	defer stream.Close()
	go func() { _, _ = stream.Write(sent) }()
	got, _ := io.ReadAll(stream)
	same(t, "what came back", string(got), "hello"+string(sent))
}

// kill returns once the program is gone.
func kill(t *testing.T, host *Host) {
	stream, err := host.Connect(t.Context(), remote.Machine{Identity: "1"})
	same(t, "connecting", err, nil)
	defer stream.Close()
	same(t, "killing", host.program.process.Kill(), nil)
	_, _ = io.ReadAll(stream)
	_, _ = io.ReadAll(host.program.calls)
}

func TestAProgramThatDiesIsStartedAgainForTheSamePlaceOnly(t *testing.T) {
	host := open(t, ownProgram(), "a")
	first, _ := host.Create(t.Context(), remote.Spec{})
	kill(t, host)
	second, err := host.Create(t.Context(), remote.Spec{})
	same(t, "the next call", []any{err, second.Identity, second.Image != first.Image}, []any{nil, first.Identity, true})

	kill(t, host)
	same(t, "writing", os.WriteFile(host.setup.Computer.Image, []byte("elsewhere"), 0o600), nil)
	_, err = host.List(t.Context())
	same(t, "with another address", fault.From(err).Message, "computer now leads to elsewhere, not to here")
}
