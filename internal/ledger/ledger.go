// Package ledger keeps what is held down in a file that outlives its writer.
// Open it, Claim it, and then Mark each input before pressing it and after the
// server has confirmed its release.
//
// The file is mapped, so a mark is in the kernel's keeping as soon as it is
// made. It names the boot and the server, and so needs no fsync: after a power
// cut it speaks of a server that is gone. Format 1, little-endian:
//
//	  0  "ODINLDG1"
//	  8  Holder
//	112  CRC-32 of the bytes above
//	128  256 keys, then 256 buttons: 0x00 for up, 0xD0 for down
package ledger

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"

	"golang.org/x/sys/unix"

	"odin-computerd/internal/desktop"
	"odin-computerd/internal/proc"
)

const (
	magic    = "ODINLDG1"
	sumAt    = 112
	slotsAt  = 128
	fileSize = slotsAt + 512
	up, down = 0x00, 0xD0
)

// Holder says whose input the ledger records, and on which server.
type Holder struct {
	Boot     [36]byte
	Session  [32]byte
	Server   proc.Identity
	Guardian proc.Identity
	Worker   proc.Identity
}

// NewHolder describes the calling process as the guardian of a session.
func NewHolder(session string, server proc.Identity) (Holder, error) {
	holder := Holder{Server: server}
	copy(holder.Session[:], session)
	boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	if err != nil {
		return holder, err
	}
	copy(holder.Boot[:], boot)
	holder.Worker, _ = proc.Identify(os.Getppid()) // a worker that has ended needs no name
	holder.Guardian, err = proc.Identify(os.Getpid())
	return holder, err
}

// Condition is what state a ledger was found in.
type Condition int

// The conditions.
const (
	Blank Condition = iota
	Damaged
	Whole
)

// Contents is a ledger as it was read.
type Contents struct {
	Condition Condition
	Holder    Holder
	Down      []desktop.Input
}

// Ledger is the open file. Only the process that has its lock may write it.
type Ledger struct {
	file   *os.File
	mapped []byte
}

// Open opens or creates the ledger, which must lie in a private folder.
func Open(path string) (*Ledger, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0o600)
	if err != nil {
		return nil, err
	}
	return &Ledger{file: file}, nil
}

// TryLock takes the lock unless another open ledger has it.
func (l *Ledger) TryLock() (bool, error) {
	err := unix.Flock(int(l.file.Fd()), unix.LOCK_EX|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) {
		return false, nil
	}
	return err == nil, err
}

// Read returns what the file says now.
func (l *Ledger) Read() (Contents, error) {
	data, err := io.ReadAll(io.NewSectionReader(l.file, 0, fileSize+1))
	if err != nil || len(data) == 0 {
		return Contents{}, err
	}
	if len(data) != fileSize || !bytes.HasPrefix(data, []byte(magic)) ||
		binary.LittleEndian.Uint32(data[sumAt:]) != crc32.ChecksumIEEE(data[:sumAt]) {
		return Contents{Condition: Damaged}, nil
	}
	contents := Contents{Condition: Whole}
	if _, err := binary.Decode(data[len(magic):], binary.LittleEndian, &contents.Holder); err != nil {
		return Contents{}, err
	}
	for i, slot := range data[slotsAt:] {
		if slot == down {
			contents.Down = append(contents.Down, desktop.Input{Button: i >= 256, Code: uint8(i)})
		} else if slot != up {
			return Contents{Condition: Damaged, Holder: contents.Holder}, nil
		}
	}
	return contents, nil
}

// Claim rewrites the ledger as the holder's, with those inputs still down.
func (l *Ledger) Claim(holder Holder, held []desktop.Input) error {
	data := make([]byte, fileSize)
	copy(data, magic)
	if _, err := binary.Encode(data[len(magic):], binary.LittleEndian, holder); err != nil {
		return err
	}
	binary.LittleEndian.PutUint32(data[sumAt:], crc32.ChecksumIEEE(data[:sumAt]))
	for _, input := range held {
		data[slotOf(input)] = down
	}
	// One write, which also makes a full disk fail here and not at a later mark.
	if _, err := l.file.WriteAt(data, 0); err != nil {
		return err
	}
	if err := l.file.Truncate(fileSize); err != nil {
		return err
	}
	mapped, err := unix.Mmap(int(l.file.Fd()), 0, fileSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return fmt.Errorf("mapping the ledger: %w", err)
	}
	l.mapped = mapped
	return nil
}

// Mark records one input as down or up. The ledger must have been claimed.
func (l *Ledger) Mark(input desktop.Input, isDown bool) {
	if isDown {
		l.mapped[slotOf(input)] = down
	} else {
		l.mapped[slotOf(input)] = up
	}
}

func slotOf(input desktop.Input) int {
	if input.Button {
		return slotsAt + 256 + int(input.Code)
	}
	return slotsAt + int(input.Code)
}

// Close gives up the lock. The record stays.
func (l *Ledger) Close() error {
	if l.mapped != nil {
		_ = unix.Munmap(l.mapped) // fails only for memory that is not a mapping
	}
	return l.file.Close()
}
