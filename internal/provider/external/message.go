// Package external keeps a remote.Host in a program of its own, so that only those who use it pay for its libraries.
// The daemon holds a Program, and that program's main function calls Serve.
//
// Each call has a socket of its own, which the daemon passes over the program's standard input. It carries one request
// and one reply. After a successful connect, the daemon sends one byte, and the socket then carries the worker's stream.
package external

import (
	"encoding/json"
	"errors"
	"io"
	"time"

	"odin-computerd/internal/config"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/provider/remote"
)

type operation string

const (
	describe        operation = "describe"
	check           operation = "check"
	create          operation = "create"
	connect         operation = "connect"
	destroy         operation = "destroy"
	list            operation = "list"
	deleteWorkspace operation = "delete_workspace"
)

// setup is all that makes a host. Every request has it, so a program that was started again can answer any.
type setup struct {
	Computer config.Computer
	Address  string // as first described
	// Set by Open.
	ID, KeySecret string
}

type request struct {
	Setup     setup
	Operation operation
	Deadline  time.Time `json:",omitzero"`

	Spec    remote.Spec
	Machine remote.Machine
	Name    string // of a machine or a workspace
}

type reply struct {
	Description remote.Description
	Machine     remote.Machine
	Names       []string
	Failure     *failure
}

// failure keeps what callers tell errors apart by.
type failure struct {
	Text  string
	Fault *fault.Error
	Gone  bool
}

func failureOf(err error) *failure {
	if err == nil {
		return nil
	}
	known, _ := errors.AsType[*fault.Error](err)
	return &failure{Text: err.Error(), Fault: known, Gone: errors.Is(err, remote.ErrGone)}
}

func (f *failure) Error() string { return f.Text }

func (f *failure) Unwrap() (causes []error) {
	if f.Fault != nil {
		causes = append(causes, f.Fault)
	}
	if f.Gone {
		causes = append(causes, remote.ErrGone)
	}
	return causes
}

// send adds no line break, which the reader would leave in the stream.
func send(to io.Writer, message any) error {
	data, err := json.Marshal(message)
	if err == nil {
		_, err = to.Write(data)
	}
	return err
}
