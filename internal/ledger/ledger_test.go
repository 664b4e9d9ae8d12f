package ledger

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"odin-computerd/internal/desktop"
	"odin-computerd/internal/proc"
)

// format1 is what testdata/format1.ledger says. An upgrade may come while input
// is down, so that file must open for ever.
var format1 = Contents{
	Condition: Whole,
	Holder: Holder{
		Boot:     [36]byte([]byte("01234567-89ab-cdef-0123-456789abcdef")),
		Session:  [32]byte{'s', 'f', 'i', 'x', 't', 'u', 'r', 'e'},
		Server:   proc.Identity{PID: 100, Started: 1000},
		Guardian: proc.Identity{PID: 300, Started: 3000},
		Worker:   proc.Identity{PID: 200, Started: 2000},
	},
	Down: []desktop.Input{{Code: 50}, {Code: 255}, {Button: true, Code: 1}},
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fixture() []byte { return must(os.ReadFile("testdata/format1.ledger")) }

func open(t *testing.T, path string) *Ledger {
	l := must(Open(path))
	t.Cleanup(func() { l.Close() })
	return l
}

func read(t *testing.T, data []byte) Contents {
	path := filepath.Join(t.TempDir(), "ledger")
	check(t, os.WriteFile(path, data, 0o600))
	l := must(Open(path))
	defer l.Close()
	return must(l.Read())
}

func claimed(t *testing.T) (*Ledger, string) {
	path := filepath.Join(t.TempDir(), "ledger")
	l := open(t, path)
	must(l.TryLock())
	check(t, l.Claim(format1.Holder, format1.Down[:1]))
	return l, path
}

func TestFormat1Opens(t *testing.T) {
	if got := read(t, fixture()); !reflect.DeepEqual(got, format1) {
		t.Fatalf("got %+v", got)
	}
}

func TestMarksWriteFormat1AndKeepNoHistory(t *testing.T) {
	l, path := claimed(t)
	check(t, l.Mark(true, desktop.Input{Code: 38}, desktop.Input{Code: 1}))
	check(t, l.Mark(true, format1.Down[1:]...))
	check(t, l.Mark(false, desktop.Input{Code: 38}, desktop.Input{Code: 1}))
	if got := must(os.ReadFile(path)); !bytes.Equal(got, fixture()) {
		t.Fatalf("got %x", got)
	}
}

func TestDamageIsNeverTakenForWhole(t *testing.T) {
	whole := fixture()
	for i := range whole {
		flipped := slices.Clone(whole)
		flipped[i] ^= 0x10
		if padding := i >= sumAt+4 && i < slotsAt; !padding && read(t, flipped).Condition != Damaged {
			t.Errorf("a flipped bit in byte %d went unnoticed", i)
		}
		if i > 0 && read(t, whole[:i]).Condition != Damaged {
			t.Errorf("a cut at byte %d went unnoticed", i)
		}
	}
	if read(t, append(whole, 0)).Condition != Damaged {
		t.Error("a byte too many went unnoticed")
	}
	if read(t, nil).Condition != Blank {
		t.Error("an empty file is not blank")
	}
}

func TestDamagedSlotStillNamesTheHolder(t *testing.T) {
	data := fixture()
	data[slotsAt+9] = 1
	if got := read(t, data); !reflect.DeepEqual(got, Contents{Condition: Damaged, Holder: format1.Holder}) {
		t.Fatalf("got %+v", got)
	}
}

func TestMarkMendsTheFileAndKeepsItLocked(t *testing.T) {
	for name, damage := range map[string]func(path string) error{
		"emptied": func(path string) error { return os.Truncate(path, 0) },
		"grown":   func(path string) error { return os.WriteFile(path, bytes.Repeat([]byte{1}, 2*fileSize), 0o600) },
		"deleted": os.Remove,
		"moved":   func(path string) error { return os.Rename(path, path+".old") },
		"replaced": func(path string) error {
			return errors.Join(os.Remove(path), os.WriteFile(path, make([]byte, 2*fileSize), 0o600))
		},
	} {
		t.Run(name, func(t *testing.T) {
			l, path := claimed(t)
			check(t, damage(path))
			check(t, l.Mark(true, format1.Down[1:]...))
			reader := open(t, path)
			if got := must(reader.Read()); !reflect.DeepEqual(got, format1) {
				t.Errorf("got %+v", got)
			}
			if must(reader.TryLock()) {
				t.Error("the lock was free")
			}
		})
	}
}

func TestMarkLeavesAnotherGuardiansFile(t *testing.T) {
	l, path := claimed(t)
	check(t, os.Remove(path))
	other := open(t, path)
	must(other.TryLock())
	if err := l.Mark(true, desktop.Input{Code: 38}); !errors.Is(err, errDisplaced) {
		t.Errorf("got %v", err)
	}
	if got := must(other.Read()); got.Condition != Blank {
		t.Errorf("it wrote %+v", got)
	}
}

func TestCloseFreesTheLockAndKeepsTheRecord(t *testing.T) {
	l, path := claimed(t)
	check(t, l.Close())
	next := open(t, path)
	if !must(next.TryLock()) || !slices.Equal(must(next.Read()).Down, format1.Down[:1]) {
		t.Fatal("the next guardian lacks the lock or the record")
	}
}

func TestOpenFollowsNoLink(t *testing.T) {
	path := filepath.Join(t.TempDir(), "ledger")
	check(t, os.Symlink(path+".target", path))
	if _, err := Open(path); err == nil {
		t.Fatal("it opened")
	}
}
