package external

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"odin-computerd/internal/config"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/link"
	"odin-computerd/internal/provider/remote"
	"odin-computerd/internal/wire"
)

// writeTimeout ends a stream that takes nothing more, since its writer would not notice that the daemon has closed it.
const writeTimeout = time.Minute

// Served is a host that can say whether it has what it needs.
type Served interface {
	remote.Host
	Check(ctx context.Context) error
}

type server struct {
	newHost func(config.Computer) (Served, error)

	mu     sync.Mutex
	opened map[string]Served // by setup.ID
}

// Serve answers the daemon's calls until it has ended.
func Serve(newHost func(config.Computer) (Served, error)) error {
	if kind, _ := unix.GetsockoptInt(unix.Stdin, unix.SOL_SOCKET, unix.SO_TYPE); kind != unix.SOCK_SEQPACKET {
		return errors.New("this program is for odin-computerd to start")
	}
	descriptor, err := unix.Dup(unix.Stdin)
	if err != nil {
		return err
	}
	calls, err := takeSocket(os.NewFile(uintptr(descriptor), "calls"))
	if err != nil {
		return err
	}
	s := &server{newHost: newHost, opened: map[string]Served{}}
	for {
		socket, err := accept(calls)
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
		go s.answer(socket)
	}
}

func accept(calls *net.UnixConn) (*net.UnixConn, error) {
	control := make([]byte, unix.CmsgSpace(4))
	_, size, _, _, err := calls.ReadMsgUnix(make([]byte, 1), control)
	if err != nil {
		return nil, err
	}
	messages, err := unix.ParseSocketControlMessage(control[:size])
	if err != nil || len(messages) != 1 {
		return nil, errors.New("a call came without its socket; the limit on open files may be too low")
	}
	descriptors, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return nil, err
	}
	return takeSocket(os.NewFile(uintptr(descriptors[0]), "call"))
}

func (s *server) answer(socket *net.UnixConn) {
	defer socket.Close()
	var asked request
	if json.NewDecoder(socket).Decode(&asked) != nil {
		return
	}
	// The daemon's next word is either the end of its sending, or the byte that begins a stream.
	heard, cancel := context.WithCancel(context.Background())
	go func() {
		_, _ = socket.Read(make([]byte, 1))
		cancel()
	}()
	answer, stream, err := s.perform(heard, asked)
	answer.Failure = failureOf(err)
	_ = send(socket, answer) // fails only if the daemon has left
	if err == nil && stream != nil {
		<-heard.Done()
		relay(socket, stream)
	}
}

func (s *server) perform(ctx context.Context, asked request) (answer reply, stream io.ReadWriteCloser, err error) {
	host, err := s.hostOf(asked.Setup)
	if err != nil {
		return answer, nil, err
	}
	if !asked.Deadline.IsZero() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, asked.Deadline)
		defer cancel()
	}
	switch asked.Operation {
	case describe:
		answer.Description = host.Describe()
	case check:
		err = host.Check(ctx)
	case create:
		answer.Machine, err = host.Create(ctx, asked.Spec)
	case connect:
		stream, err = host.Connect(ctx, asked.Machine)
	case destroy:
		err = host.Destroy(ctx, asked.Name)
	case list:
		answer.Names, err = host.List(ctx)
	case deleteWorkspace:
		err = host.DeleteWorkspace(ctx, asked.Name)
	default:
		err = fmt.Errorf("there is no operation %q; this program may be of another release than the daemon", asked.Operation)
	}
	return answer, stream, err
}

// hostOf keeps a host that was opened, and makes any other anew.
func (s *server) hostOf(wanted setup) (Served, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if host := s.opened[wanted.ID]; host != nil {
		return host, nil
	}
	host, err := s.newHost(wanted.Computer)
	if err != nil {
		return nil, err
	}
	// Another place would know none of the machines, and so prove them all ended.
	if address := host.Describe().Address; wanted.Address != "" && address != wanted.Address {
		section := wanted.Computer.Section()
		return nil, fault.New(fault.DesktopUnavailable, "%s now leads to %s, not to %s", section, address, wanted.Address).
			WithRemedy("Undo the change to the files that it names, or restart the daemon.")
	}
	if wanted.ID != "" {
		if err := host.Open(link.NewKey(wanted.KeySecret)); err != nil {
			return nil, err
		}
		s.opened[wanted.ID] = host
	}
	return host, nil
}

// relay copies each way until one has ended.
func relay(socket *net.UnixConn, stream io.ReadWriteCloser) {
	end := sync.OnceFunc(func() {
		socket.Close()
		stream.Close()
	})
	defer end()
	go func() {
		defer end()
		_, _ = io.Copy(socket, stream)
	}()
	_, _ = io.Copy(wire.Writer(func(data []byte) error {
		defer time.AfterFunc(writeTimeout, end).Stop()
		_, err := stream.Write(data)
		return err
	}), socket)
}
