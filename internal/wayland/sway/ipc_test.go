package sway

import (
	"encoding/binary"
	"io"
	"net"
	"os"
	"path/filepath"
	"testing"

	"odin-computerd/internal/fault"
)

// listen answers each connection's first request with those bytes, and returns a Wayland socket's path beside its own.
func listen(t *testing.T, answer []byte) string {
	folder := t.TempDir()
	listener, err := net.Listen("unix", filepath.Join(folder, "sway-ipc.0.1.sock"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_, _ = io.ReadFull(conn, make([]byte, headerSize))
			_, _ = conn.Write(answer)
			conn.Close()
		}
	}()
	return filepath.Join(folder, "wayland-1")
}

func framed(length, kind uint32, body string) []byte {
	return append(binary.NativeEndian.AppendUint32(binary.NativeEndian.AppendUint32([]byte(magic), length), kind), body...)
}

func TestAnotherProcessIsNotTakenForSway(t *testing.T) {
	if _, err := findIPC(listen(t, nil), 1); !fault.Is(err, fault.DesktopUnavailable) {
		t.Errorf("a socket that only has sway's pid in its name: %v", err)
	}
}

func TestOnlyAWholeAnswerIsBelieved(t *testing.T) {
	for name, c := range map[string]struct {
		answer []byte
		good   bool
	}{
		"whole":     {framed(2, getTree, "{}"), true},
		"huge":      {framed(1<<31, getTree, "{}"), false},
		"cut short": {framed(9, getTree, "{}"), false},
		"another's": {framed(2, getVersion, "{}"), false},
		"not JSON":  {framed(2, getTree, "{]"), false},
	} {
		ipc, err := findIPC(listen(t, c.answer), os.Getpid())
		if err != nil {
			t.Fatal(err)
		}
		if err := ipc.ask(getTree, "", new(node)); (err == nil) != c.good {
			t.Errorf("an answer that is %s: %v", name, err)
		}
		ipc.close()
	}
}
