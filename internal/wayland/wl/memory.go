package wl

import (
	"os"

	"golang.org/x/sys/unix"
)

// NewMemory returns a file of that many zero bytes, which is on no disk and which a
// compositor cannot shrink from under a mapping.
func NewMemory(size int) (*os.File, error) {
	fd, err := unix.MemfdCreate("odin-computerd", unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), "shared memory")
	if err = file.Truncate(int64(size)); err == nil {
		_, err = unix.FcntlInt(uintptr(fd), unix.F_ADD_SEALS, unix.F_SEAL_SHRINK)
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// NewBuffer returns a buffer and its bytes, which unix.Munmap frees.
func (o *Shm) NewBuffer(width, height, stride int, format uint32) (*Buffer, []byte, error) {
	file, err := NewMemory(stride * height)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	pixels, err := unix.Mmap(int(file.Fd()), 0, stride*height, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, nil, err
	}
	pool := o.CreatePool(file, int32(len(pixels)))
	defer pool.Destroy()
	return pool.CreateBuffer(0, int32(width), int32(height), int32(stride), format), pixels, nil
}
