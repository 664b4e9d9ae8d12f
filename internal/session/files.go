package session

import (
	"fmt"
	"io"

	"odin-computerd/internal/config"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/volume"
)

// Uploaded is a file that a chat's sandbox now has.
type Uploaded struct {
	volume.File
	SHA256 string `json:"sha256"`
}

// Upload needs no session, and a running one sees the file at once. Size is negative if unknown.
func (m *Manager) Upload(caller Caller, name string, size int64, body io.Reader) (done Uploaded, err error) {
	if err = m.admitToFiles(&caller, config.ScopeWorkspace); err == nil {
		if enabled, _ := m.Census(); !enabled {
			err = disabled()
		}
	}
	chat := volume.Chat{Owner: caller.Owner, Name: caller.Chat}
	if err == nil {
		done.File, done.SHA256, err = m.shelf.Upload(chat, name, size, body)
	}
	if err != nil {
		return done, m.refusal(caller.Owner, "upload", nil, err)
	}
	m.Audit(caller.Owner, "upload", "", fmt.Sprintf("chat %q sha256 %s", caller.Chat, done.SHA256))
	return done, nil
}

// DeleteUpload removes one of the chat's uploads.
func (m *Manager) DeleteUpload(caller Caller, name string) error {
	err := m.admitToFiles(&caller, config.ScopeWorkspace)
	if err == nil {
		err = m.shelf.DeleteUpload(volume.Chat{Owner: caller.Owner, Name: caller.Chat}, name)
	}
	if err != nil {
		return m.refusal(caller.Owner, "upload_delete", nil, err)
	}
	m.Audit(caller.Owner, "upload.deleted", "", fmt.Sprintf("chat %q", caller.Chat))
	return nil
}

func (p Pass) requireFiles() error {
	if !p.SeesFiles() {
		return fault.New(fault.Forbidden, "a chat's files need the %s scope, or a link that was made with it", config.ScopeWorkspace)
	}
	return nil
}

// ListFiles works with or without a session, and while computer use is disabled.
func (m *Manager) ListFiles(pass Pass, side volume.Side) (volume.Listing, error) {
	if err := pass.requireFiles(); err != nil {
		return volume.Listing{}, err
	}
	return m.shelf.List(pass.Chat, side)
}

// OpenFile opens what ListFiles lists.
func (m *Manager) OpenFile(pass Pass, side volume.Side, name string) (*volume.Reader, error) {
	if err := pass.requireFiles(); err != nil {
		return nil, err
	}
	return m.shelf.OpenFile(pass.Chat, side, name)
}

// KeepsWorkspaces reports whether /workspace outlives its session.
func (m *Manager) KeepsWorkspaces() bool {
	return m.isolated() && m.computer.Workspace == config.WorkspacePersistent
}
