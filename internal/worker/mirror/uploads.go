package mirror

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"syscall"

	"odin-computerd/internal/fault"
	"odin-computerd/internal/wire"
)

// Uploads is the path of the sandbox's copy of the chat's uploads.
type Uploads string

// Create makes the folder. The sandbox's programs have the worker's user, so its modes guard only against mistakes.
func (u Uploads) Create() error {
	if err := os.MkdirAll(string(u), readOnly); err != nil {
		return explain(err)
	}
	_ = os.Chmod(string(u), readOnly) // a volume's own folder may be another user's
	return nil
}

// The modes of the folders.
const (
	readOnly = 0o555
	writable = 0o755
)

// open makes the folders that lead to a name writable, until done is called.
func (u Uploads) open(name string) (root *os.Root, done func(), err error) {
	if root, err = os.OpenRoot(string(u)); err != nil {
		return nil, nil, explain(err)
	}
	setModes := func(mode fs.FileMode) {
		for folder := name; folder != "." && folder != "/"; {
			folder = path.Dir(folder)
			_ = root.Chmod(folder, mode) // what this hinders will say so
		}
	}
	setModes(writable)
	return root, func() {
		setModes(readOnly)
		root.Close()
	}, nil
}

// List answers wire.ListUploads.
func (u Uploads) List(context.Context, wire.None) ([]wire.FileVersion, error) {
	files, _ := listFiles(os.DirFS(string(u))) // what is not listed is sent again
	return files, nil
}

// Delete also removes the folders that the file leaves empty.
func (u Uploads) Delete(_ context.Context, name string) (wire.None, error) {
	root, done, err := u.open(name)
	if err != nil {
		return wire.None{}, err
	}
	defer done()
	if err := root.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return wire.None{}, explain(err)
	}
	for parent := path.Dir(name); parent != "." && root.Remove(parent) == nil; {
		parent = path.Dir(parent)
	}
	return wire.None{}, nil
}

// Put answers wire.PutUpload.
func (u Uploads) Put(_ context.Context, version wire.FileVersion, chunks *wire.ServerStream[[]byte, wire.None]) error {
	root, done, err := u.open(version.Name)
	if err != nil {
		return err
	}
	defer done()
	partial := ".partial-" + rand.Text()
	file, err := root.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o444)
	if err != nil {
		return explain(err)
	}
	defer func() { _ = root.Remove(partial) }() // it has gone if all went well
	_, err = io.Copy(file, wire.NewReader(chunks.Receive))
	if err := errors.Join(err, file.Close()); err != nil {
		return explain(err)
	}
	err = errors.Join(root.Chtimes(partial, version.ModTime(), version.ModTime()), root.MkdirAll(path.Dir(version.Name), writable))
	if err == nil {
		err = root.Rename(partial, version.Name)
	}
	return explain(err)
}

// explain keeps the file's name out of the daemon's log.
func explain(err error) error {
	cause, known := errors.AsType[syscall.Errno](err)
	switch {
	case err == nil:
		return nil
	case cause == syscall.ENOSPC:
		return fault.New(fault.WorkspaceFull, "the desktop has no room for its copy of an upload").
			WithRemedy("Delete uploads that are no longer needed.")
	case !known:
		cause = syscall.EIO
	}
	return fault.New(fault.DesktopUnavailable, "the desktop's copy of the uploads cannot be written: %v", cause).
		WithRemedy("Leave %s as it is, and start a new session.", wire.UploadsFolder)
}
