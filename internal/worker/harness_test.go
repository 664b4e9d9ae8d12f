package worker

import (
	"fmt"
	"net"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"odin-computerd/internal/action"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/proc"
	"odin-computerd/internal/wire"
	"odin-computerd/internal/wire/wiretest"
)

func TestMain(m *testing.M) {
	proc.ShrinkAtRest() // makes its process-wide timer outside any bubble
	m.Run()
}

const (
	isolated = true
	shared   = false
)

// harness is a started worker, as the daemon sees it.
type harness struct {
	*testing.T
	pipe         *wire.Pipe
	desktop      *fakeDesktop
	guardians    *fakeGuardians
	exited       chan struct{}
	generation   int
	observations int
}

// withWorker runs the test on fake time.
func withWorker(t *testing.T, isolated bool, test func(*harness)) {
	t.Helper()
	withUnstartedWorker(t, func(h *harness) {
		call(h, wire.Start, setupOf(isolated))
		test(h)
	})
}

func setupOf(isolated bool) wire.Setup {
	return wire.Setup{Isolated: isolated, MaxImageEdge: 1000, MaxImagePixels: 1e6, MaxHold: 10 * time.Second}
}

func withUnstartedWorker(t *testing.T, test func(*harness)) {
	t.Helper()
	wiretest.Bubble(t, func(t *testing.T) {
		near, far := net.Pipe()
		d := newFakeDesktop()
		h := &harness{T: t, pipe: wire.Dial(near), desktop: d, guardians: &fakeGuardians{desktop: d}, exited: make(chan struct{})}
		go func() {
			defer close(h.exited)
			serve(wire.Accept(far), fakePlatform{desktop: d}, h.guardians.locate)
		}()
		defer func() {
			h.pipe.Close()
			<-h.exited
			time.Sleep(time.Second) // lets the lease's renewal end
		}()
		_, err := h.pipe.Handshake(t.Context())
		h.succeeds(err)
		test(h)
	})
}

func call[Request, Reply any](h *harness, method wire.Method[Request, Reply], request Request) Reply {
	h.Helper()
	reply, err := method.Call(h.Context(), h.pipe, request)
	h.succeeds(err)
	return reply
}

func (h *harness) succeeds(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

func (h *harness) equal(what string, got, want any) {
	h.Helper()
	if !reflect.DeepEqual(got, want) {
		h.Fatalf("%s: got %+v, want %+v", what, got, want)
	}
}

func (h *harness) failsWith(err error, code fault.Code) {
	h.Helper()
	if !fault.Is(err, code) {
		h.Fatalf("got %v, want %s", err, code)
	}
}

// plan observes, and returns the act of those steps on that observation.
func (h *harness) plan(steps ...string) wire.ActRequest {
	h.Helper()
	h.observations++
	id := strconv.Itoa(h.observations)
	call(h, wire.Observe, wire.ObserveRequest{ObservationID: id})
	act, err := action.ParseAct(fmt.Appendf(nil, `{"observation_id": %q, "steps": [%s]}`, id, strings.Join(steps, ",")))
	h.succeeds(err)
	return wire.ActRequest{Act: act, Generation: h.generation}
}

func (h *harness) act(steps ...string) wire.ActReply {
	h.Helper()
	return call(h, wire.Act, h.plan(steps...))
}

// begin returns once the act has come to its first wait. Closing interrupt cancels it.
func (h *harness) begin(request wire.ActRequest, interrupt <-chan struct{}) <-chan wire.ActReply {
	replied := make(chan wire.ActReply, 1)
	go func() {
		reply, _ := wire.Act.CallInterruptible(h.Context(), h.pipe, interrupt, request) // a failure leaves it empty
		replied <- reply
	}()
	synctest.Wait()
	return replied
}

// receipt compares with the form "status input [the steps' statuses] code".
func (h *harness) receipt(reply wire.ActReply, want string) {
	h.Helper()
	var steps []action.Status
	for _, step := range reply.Receipt.Steps {
		steps = append(steps, step.Status)
	}
	got := fmt.Sprintf("%s %s %v", reply.Receipt.Status, reply.Receipt.Input, steps)
	if failure := reply.Receipt.Error; failure != nil {
		got += " " + string(failure.Code)
	}
	h.equal(fmt.Sprintf("the receipt (%v)", reply.Receipt.Error), got, want)
}

// received compares all that has reached the desktop since it was last asked.
func (h *harness) received(want string) {
	h.Helper()
	var got string
	h.desktop.change(func(d *fakeDesktop) {
		got = strings.Join(d.received, " ")
		d.received = nil
	})
	h.equal("the desktop received", got, want)
}

const (
	clickLeft = `{"op": "click", "x": 10, "y": 20}`
	typeAB    = `{"op": "type", "text": "ab"}`
	holdShift = `{"op": "press", "keys": "shift"}`
	longWait  = `{"op": "wait", "ms": 5000}`
)
