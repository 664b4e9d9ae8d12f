package conformance

import (
	"fmt"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"

	"odin-computerd/test/rig"
)

// Capabilities and kinds of event, from libeis.h.
const (
	eisAbsolute = 1 << 1
	eisKeyboard = 1 << 2
	eisScroll   = 1 << 4
	eisButton   = 1 << 5

	eisConnected    = 1
	eisDisconnected = 2
	eisBound        = 3
	eisPong         = 90
	eisFrame        = 100
	eisMoved        = 400
	eisClicked      = 500
	eisScrolled     = 603
	eisKeyed        = 700
)

// libeis is the library that both compositors use, as a server whose devices a
// test decides on. It logs what it is sent.
type libeis struct {
	t       *testing.T
	library uintptr

	mu                    sync.Mutex
	context, client, seat uintptr
	keyboard, pointer     uintptr
	log                   []string
}

func startLibeis(t *testing.T) (*libeis, *os.File) {
	library, err := purego.Dlopen("libeis.so.1", purego.RTLD_NOW)
	rig.Must(t, err)
	e := &libeis{t: t, library: library}
	e.context = e.call("new", 0)
	e.call("setup_backend_fd", e.context)
	connection := os.NewFile(e.call("backend_fd_add_client", e.context), "ei")
	ready := []unix.PollFd{{Fd: int32(e.call("get_fd", e.context)), Events: unix.POLLIN}}
	var serving sync.WaitGroup
	serving.Go(func() {
		for t.Context().Err() == nil {
			_, _ = unix.Poll(ready, 20)
			e.do(e.dispatch)
		}
	})
	t.Cleanup(serving.Wait)
	return e, connection
}

func (e *libeis) call(name string, arguments ...uintptr) uintptr {
	function, err := purego.Dlsym(e.library, "eis_"+name)
	if err != nil {
		panic(err)
	}
	result, _, _ := purego.SyscallN(function, arguments...)
	return result
}

// do lets the server read nothing while change runs.
func (e *libeis) do(change func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	change()
}

func (e *libeis) received() (log []string) {
	e.do(func() { log = slices.Clone(e.log) })
	return log
}

func (e *libeis) dispatch() {
	e.call("dispatch", e.context)
	for event := e.call("get_event", e.context); event != 0; event = e.call("get_event", e.context) {
		if line := e.handle(event); line != "" {
			e.log = append(e.log, line)
		}
		e.call("event_unref", event)
	}
}

func (e *libeis) handle(event uintptr) string {
	number := func(name string) int32 { return int32(e.call("event_"+name, event)) }
	fraction := func(name string) float64 {
		var get func(uintptr) float64
		purego.RegisterLibFunc(&get, e.library, "eis_event_"+name)
		return get(event)
	}
	switch number("get_type") {
	case eisConnected:
		e.client = e.call("event_get_client", event)
		e.call("client_connect", e.client)
		var newSeat func(uintptr, string) uintptr
		purego.RegisterLibFunc(&newSeat, e.library, "eis_client_new_seat")
		e.seat = newSeat(e.client, "seat")
		for _, capability := range []uintptr{eisAbsolute, eisKeyboard, eisScroll, eisButton} {
			e.call("seat_configure_capability", e.seat, capability)
		}
		e.call("seat_add", e.seat)
	case eisBound:
		e.addKeyboard("first keymap")
		e.addPointer()
	case eisDisconnected:
		return "disconnected"
	case eisPong:
		return "pong"
	case eisFrame:
		return "frame"
	case eisMoved:
		return fmt.Sprint("move ", fraction("pointer_get_absolute_x"), fraction("pointer_get_absolute_y"))
	case eisClicked:
		return fmt.Sprintf("button %#x %d", number("button_get_button"), number("button_get_is_press")&1)
	case eisScrolled:
		return fmt.Sprint("scroll ", number("scroll_get_discrete_dx"), number("scroll_get_discrete_dy"))
	case eisKeyed:
		return fmt.Sprint("key ", number("keyboard_get_key"), number("keyboard_get_key_is_press")&1)
	}
	return ""
}

func (e *libeis) addKeyboard(keymap string) {
	e.keyboard = e.call("seat_new_device", e.seat)
	e.call("device_configure_capability", e.keyboard, eisKeyboard)
	fd, err := unix.MemfdCreate("keymap", unix.MFD_CLOEXEC)
	if err == nil {
		defer unix.Close(fd)
		_, err = unix.Write(fd, []byte(keymap+"\x00"))
	}
	if err != nil {
		e.t.Error(err)
	}
	e.call("keymap_add", e.call("device_new_keymap", e.keyboard, 1, uintptr(fd), uintptr(len(keymap)+1)))
	e.call("device_add", e.keyboard)
	e.call("device_resume", e.keyboard)
}

// addPointer gives it two monitors of unequal height, and a mapping ID for the first.
func (e *libeis) addPointer() {
	e.pointer = e.call("seat_new_device", e.seat)
	for _, capability := range []uintptr{eisAbsolute, eisScroll, eisButton} {
		e.call("device_configure_capability", e.pointer, capability)
	}
	var setMappingID func(uintptr, string)
	purego.RegisterLibFunc(&setMappingID, e.library, "eis_region_set_mapping_id")
	for i, height := range []uintptr{600, 400} {
		region := e.call("device_new_region", e.pointer)
		e.call("region_set_offset", region, uintptr(800*i), 0)
		e.call("region_set_size", region, 800, height)
		if i == 0 {
			setMappingID(region, "left")
		}
		e.call("region_add", region)
	}
	e.call("device_add", e.pointer)
	e.call("device_resume", e.pointer)
}

func (e *libeis) replaceKeyboard() {
	e.call("device_remove", e.keyboard)
	e.addKeyboard("second keymap")
}
