package probe

import (
	"bufio"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/godbus/dbus/v5"
)

const (
	// patience bounds a whole probe. It is far more than one takes unless the processor is emulated.
	patience     = 100 * time.Second
	pollInterval = 25 * time.Millisecond
	maxLog       = 64 << 10
)

var errCopyEnded = errors.New("the copy of the compositor ended")

// copied is a running copy of a compositor.
type copied struct {
	stack   *stack
	version string
	ledgers int
	folder  string // its runtime folder, as we reach it
	log     tail
	bus     caller

	ctx   context.Context // the copy ends with it, and it with the copy
	close func()          // returns once none of its processes is left
}

func startCopy(ctx context.Context, o original) (*copied, error) {
	// No such path exists outside, so none of ours can lead to the person's sockets.
	folder := "/run/probe-" + rand.Text()[:12]
	info, theirs, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer info.Close()
	command, err := sandbox(o, folder, theirs)
	if err != nil {
		theirs.Close()
		return nil, err
	}
	c := &copied{stack: o.stack}
	command.Stderr = &c.log
	lifeline, inputErr := command.StdinPipe()
	output, outputErr := command.StdoutPipe()
	if err = errors.Join(inputErr, outputErr); err == nil {
		err = command.Start()
	}
	closeAll(command.ExtraFiles)
	if err != nil {
		return nil, err
	}
	ctx, release := context.WithTimeoutCause(ctx, patience, fmt.Errorf("the copy of the compositor took more than %v", patience))
	ctx, end := context.WithCancelCause(ctx)
	context.AfterFunc(ctx, func() { lifeline.Close() })
	c.ctx, c.close = ctx, sync.OnceFunc(func() {
		release()
		_ = command.Wait() // the log says how it ended
	})
	lines := bufio.NewScanner(output)
	var started struct {
		Child int `json:"child-pid"`
	}
	if json.NewDecoder(info).Decode(&started) != nil || !lines.Scan() {
		end(errCopyEnded)
		return nil, c.explain(errCopyEnded)
	}
	c.version, c.folder = lines.Text(), fmt.Sprintf("/proc/%d/root%s", started.Child, folder)
	go func() {
		lines.Scan()
		end(errCopyEnded)
	}()
	if err := c.until(c.ready); err != nil {
		return nil, c.explain(err)
	}
	return c, nil
}

func (c *copied) socket() string { return c.folder + "/" + socketName }

func (c *copied) newLedger() string {
	c.ledgers++
	return fmt.Sprintf("%s/%d.ledger", c.folder, c.ledgers)
}

func (c *copied) ready() bool {
	if _, err := os.Stat(c.socket()); err != nil {
		return false
	}
	if c.bus.Conn == nil {
		c.bus, _ = c.dial() // or else the next time
	}
	return c.bus.Conn != nil && (c.stack.prepare == nil || c.stack.prepare(c))
}

func (c *copied) until(done func() bool) error {
	for !done() {
		select {
		case <-c.ctx.Done():
			return context.Cause(c.ctx)
		case <-time.After(pollInterval):
		}
	}
	return nil
}

// caller is a connection to the copy's session bus. It and its calls end with the copy.
type caller struct{ *dbus.Conn }

func (c *copied) dial() (caller, error) {
	conn, err := dbus.Connect("unix:path="+c.folder+"/bus", dbus.WithContext(c.ctx))
	return caller{conn}, err
}

func (c caller) call(service string, path dbus.ObjectPath, method string, arguments ...any) *dbus.Call {
	return c.Object(service, path).CallWithContext(c.Context(), method, 0, arguments...)
}

// explain ends the copy, and returns the likeliest cause of an error.
func (c *copied) explain(err error) error {
	if c.ctx.Err() != nil {
		err = context.Cause(c.ctx)
	}
	c.close()
	if last := c.log.lastLine(); last != "" {
		return fmt.Errorf("%s; its last words were %q", err.Error(), last)
	}
	return err
}

// tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	text string
}

func (t *tail) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text += string(data)
	t.text = t.text[max(len(t.text)-maxLog, 0):]
	return len(data), nil
}

func (t *tail) contains(words string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.Contains(t.text, words)
}

func (t *tail) lastLine() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := strings.TrimSpace(t.text)
	line := text[strings.LastIndexByte(text, '\n')+1:]
	return line[:min(len(line), 300)]
}
