package config

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"syscall"
	"time"

	"odin-computerd/internal/fault"
	"odin-computerd/internal/private"
)

const (
	lockPatience = 10 * time.Second
	lockRetry    = 5 * time.Millisecond
)

// SetEnabled sets computer.enabled in the file at path.
func SetEnabled(path string, enabled bool) error {
	return edit(path, func(c *Config, e *editor) error {
		c.Computer.Enabled = enabled
		e.set("computer", "enabled", strconv.FormatBool(enabled))
		return nil
	})
}

// change makes one change twice: to the values and to the text. Each checks the other.
type change func(*Config, *editor) error

func edit(path string, apply change) error { return editWithCopy(path, "", apply) }

// editWithCopy first writes the old text to copyPath, unless that is empty.
func editWithCopy(path, copyPath string, apply change) error {
	// Locking creates the file, so a refused or idle change must end before that.
	if _, changed, err := rewritten(path, apply); err != nil || !changed {
		return err
	}
	locked, info, err := lockFile(path, lockPatience)
	if err != nil {
		return err
	}
	defer func() { _ = locked.Close() }()
	source, changed, err := rewritten(path, apply)
	if err != nil || !changed {
		return err
	}
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return inaccessible("write", path, err)
	}
	if copyPath != "" {
		old, err := io.ReadAll(locked)
		if err != nil {
			return inaccessible("read", path, err)
		}
		if err := writeLike(info, copyPath, old); err != nil {
			return err
		}
	}
	return writeLike(info, target, []byte(source))
}

func writeLike(info fs.FileInfo, target string, data []byte) error {
	err := private.RewriteFile(target, data, info)
	if fault.Is(err, fault.StorageUnsafe) {
		return fault.New(fault.InvalidConfig, "%v", err).
			WithRemedy("Run as the file's owner, who must be able to write to %s, or edit the file by hand.", filepath.Dir(target))
	}
	return err
}

// rewritten returns the file's text with the change, and whether any value differs.
func rewritten(path string, apply change) (source string, changed bool, err error) {
	if source, err = readSource(path); err != nil {
		return "", false, err
	}
	before, doc, err := parse(path, source)
	if err != nil {
		return "", false, err
	}
	want, e := before, newEditor(doc)
	want.Web.APITokens = slices.Clone(before.Web.APITokens)
	if err := apply(&want, e); err != nil || reflect.DeepEqual(want, before) {
		return "", false, err
	}
	if got, _, err := parse(path, e.source); err != nil || !reflect.DeepEqual(got, want) {
		return "", false, harmful(path)
	}
	return e.source, true, nil
}

func harmful(path string) error {
	return fault.New(fault.InvalidConfig, "%s cannot take this change without harm to the rest of it", path).
		WithRemedy("Edit the file by hand, or write it without anchors and aliases and well under %d KiB.", maxFileBytes>>10)
}

// lockFile locks the file at path against other editors, creating it if needed.
func lockFile(path string, patience time.Duration) (*os.File, fs.FileInfo, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, nil, inaccessible("write", path, err)
	}
	for deadline := time.Now().Add(patience); ; time.Sleep(lockRetry) {
		file, err := os.OpenFile(path, os.O_RDONLY|os.O_CREATE|syscall.O_NONBLOCK, 0o600)
		if err != nil {
			return nil, nil, inaccessible("write", path, err)
		}
		info, err := tryLock(file, path)
		if err == nil {
			return file, info, nil
		}
		_ = file.Close()
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, nil, inaccessible("write", path, err)
		}
		if time.Now().After(deadline) {
			return nil, nil, fault.New(fault.InvalidConfig, "another process keeps %s locked", path).
				WithRemedy("Try again when it has ended; `lslocks` names it.")
		}
	}
}

func tryLock(file *os.File, path string) (fs.FileInfo, error) {
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		return nil, err
	}
	held, err := file.Stat()
	if err != nil {
		return nil, err
	}
	// The previous holder may have replaced the file that we opened.
	if current, err := os.Stat(path); err != nil || !os.SameFile(held, current) {
		return nil, syscall.EWOULDBLOCK
	}
	return held, nil
}
