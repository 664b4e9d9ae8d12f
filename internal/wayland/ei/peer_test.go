package ei

import (
	"bytes"
	"io"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"odin-computerd/internal/desktop"
	"odin-computerd/internal/fault"
)

// These tests play what libeis never sends. test/conformance runs the real one.

const (
	testConnection object = 0xff00000000000000 + iota
	testSeat
	testDevice
	testKeyboard
	testMotion
)

func socketPair(t *testing.T) (ours, theirs *os.File) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		t.Fatal(err)
	}
	ours, theirs = os.NewFile(uintptr(pair[0]), "ours"), os.NewFile(uintptr(pair[1]), "theirs")
	t.Cleanup(func() { theirs.Close() })
	return ours, theirs
}

// greeting offers one device, which is not resumed yet.
func greeting() (events requests) {
	events.add(0, onConnection, uint32(1), testConnection, uint32(1))
	events.add(testConnection, onSeat, testSeat, uint32(1))
	events.add(testSeat, onDevice, testDevice, uint32(2))
	events.add(testDevice, onInterface, testKeyboard, keyboardPart, uint32(1))
	events.add(testDevice, onInterface, testMotion, motionPart, uint32(1))
	return events
}

func TestABadPeerEndsTheConnectionWithItsCause(t *testing.T) {
	after := func(count int, from object, opcode uint32, arguments ...any) requests {
		events := greeting()
		for range count {
			events.add(from, opcode, arguments...)
		}
		return events
	}
	for name, c := range map[string]struct {
		sent  requests
		cause string
	}{
		"no length":           {make(requests, headerSize), "malformed"},
		"a huge length":       {bytes.Repeat([]byte{0xff}, headerSize), "malformed"},
		"missing arguments":   {after(1, testDevice, onRegion, uint32(1)), "malformed"},
		"an overlong string":  {after(1, testDevice, onMappingID, uint32(1<<32-1)), "malformed"},
		"a keymap of no file": {after(1, testKeyboard, onKeymap, uint32(xkbKeymap), uint32(9)), "malformed"},
		"endless devices":     {after(maxDevices, testSeat, onDevice, testDevice, uint32(2)), "too many devices"},
		"endless regions":     {after(maxRegions+1, testDevice, onRegion, uint64(0), uint64(0), float32(1)), "too many regions"},
		"a refusal":           {after(1, testConnection, onDisconnected, uint32(0), uint32(2), "no senders"), "no senders"},
		"no seat any more":    {after(1, testSeat, onDestroyed, uint32(0)), "removed the seat"},
		"a paused device":     {greeting(), "did not offer a keyboard and a pointer"},
	} {
		t.Run(name, func(t *testing.T) {
			ours, theirs := socketPair(t)
			if _, err := theirs.Write(c.sent); err != nil {
				t.Fatal(err)
			}
			if _, err := Open(ours); !fault.Is(err, fault.DesktopUnavailable) || !strings.Contains(err.Error(), c.cause) {
				t.Fatalf("want %q, got %v", c.cause, err)
			}
		})
	}
}

// answer replies to each sync, byte by byte, and sends interjection ahead of the
// reply that follows a key. It returns once the sender has disconnected.
func answer(socket *os.File, interjection requests) {
	var pending requests
	for header := make([]byte, headerSize); ; {
		if _, err := io.ReadFull(socket, header); err != nil {
			return
		}
		request := event{from: object(order.Uint64(header)), rest: make([]byte, order.Uint32(header[8:])-headerSize)}
		_, _ = io.ReadFull(socket, request.rest)
		switch request.from {
		case testKeyboard:
			pending = append(pending, interjection...)
		case testConnection:
			pending.add(request.object(), 0, uint64(0))
			for ; len(pending) > 0; pending = pending[1:] {
				_, _ = socket.Write(pending[:1])
			}
		}
	}
}

func TestAPressIntoADeviceThatHasJustGoneIsNotCalledSent(t *testing.T) {
	var paused, rejected requests
	paused.add(testDevice, onPaused, uint32(3))
	rejected.add(testConnection, onInvalidObject, uint32(3), testKeyboard)
	for name, c := range map[string]struct {
		interjection requests
		want         fault.Code
	}{"paused": {paused, fault.DesktopUnavailable}, "rejected": {rejected, fault.TargetChanged}, "neither": {}} {
		t.Run(name, func(t *testing.T) {
			ours, theirs := socketPair(t)
			events := greeting()
			events.add(testDevice, onResumed, uint32(2))
			_, _ = theirs.Write(events)
			go answer(theirs, c.interjection)
			sender, err := Open(ours)
			if err != nil {
				t.Fatal(err)
			}
			defer sender.Close()
			_, err = sender.Send([]desktop.Event{{Input: desktop.Input{Code: 50}, Down: true}})
			if (err == nil) != (c.want == "") || err != nil && !fault.Is(err, c.want) {
				t.Fatalf("want %q, got %v", c.want, err)
			}
		})
	}
}
