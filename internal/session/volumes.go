package session

import (
	"path/filepath"
	"slices"

	"odin-computerd/internal/config"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/launcher"
	"odin-computerd/internal/volume"
)

// leastFileLimit, like two pictures of the screen, leaves room for the shared memory of a desktop's programs.
const leastFileLimit = 4 << 20

func openShelf(storeDir string, computer config.Computer) (*volume.Shelf, error) {
	uid, gid := launcher.HostUser()
	return volume.Open(filepath.Join(storeDir, "chats"), volume.Options{
		Persistent: computer.Workspace == config.WorkspacePersistent, Seed: computer.WorkspaceSeed,
		Size: computer.WorkspaceSize, AllUploads: int64(min(float64(computer.MaxSessions)*float64(computer.WorkspaceSize), 1<<62)), UID: uid, GID: gid,
	})
}

// fileLimit is the largest file that a sandbox's programs can write, anywhere.
func fileLimit(computer config.Computer) int64 {
	return max(computer.WorkspaceSize, leastFileLimit, 8*int64(computer.Screen.Width)*int64(computer.Screen.Height))
}

// launcherOf gives an isolated session's launcher its chat's folders.
func (m *Manager) launcherOf(s *session) (launcher.Launcher, error) {
	if !s.isolated() {
		return m.options.Local(SudoUser(m.computer)), nil
	}
	attached, err := m.shelf.Attach(s.over, volume.Chat{Owner: s.Owner, Name: s.Chat})
	if err != nil {
		return nil, err
	}
	m.guard(s, attached)
	return m.options.Sandbox.With(attached.Mounts), nil
}

// guard ends the session if its folders outgrow their size.
func (m *Manager) guard(s *session, attached *volume.Volume) {
	guarded := make(chan struct{})
	s.unmount = func() {
		<-guarded
		attached.Detach()
	}
	go func() {
		defer close(guarded)
		if attached.Outgrown(s.over) {
			m.mu.Lock()
			defer m.mu.Unlock()
			m.beginEnd(s, byDaemon, reasonFull)
			if s.link != nil {
				s.link.process.Kill() // each moment of an orderly end is more on the disk
			}
		}
	}()
}

func outgrown() error {
	return fault.New(fault.SessionClosed, "the session has ended (%s): its files outgrew computer.workspace_size", reasonFull).
		WithRemedy("Start a new session, and write less. If the workspace is persistent, delete files from it before anything else.")
}

// Workspaces is the chats that have files on the host.
type Workspaces struct {
	Workspaces []volume.Kept `json:"workspaces"`
}

// Doomed is a request to delete a workspace.
type Doomed struct {
	Workspace string `json:"workspace" required:"true" maxLength:"256" doc:"Its ID, or its chat"`
	Owner     string `json:"owner,omitempty" maxLength:"256" doc:"Needed if several owners have that chat"`
}

func (m *Manager) keptChats() []volume.Kept {
	if m.openedStore() == nil {
		return []volume.Kept{}
	}
	return m.shelf.Chats()
}

// Workspaces lists them for an operator.
func (m *Manager) Workspaces(caller Caller, _ struct{}) (Workspaces, error) {
	if err := m.Authorise(caller, "workspaces", false); err != nil {
		return Workspaces{}, err
	}
	return Workspaces{m.keptChats()}, nil
}

// DeleteWorkspace removes a chat's workspace, outputs and uploads, and returns what they were.
func (m *Manager) DeleteWorkspace(caller Caller, request Doomed) (volume.Kept, error) {
	if err := m.Authorise(caller, "workspace_delete", true); err != nil {
		return volume.Kept{}, err
	}
	found := slices.DeleteFunc(m.keptChats(), func(kept volume.Kept) bool {
		return kept.ID != request.Workspace && kept.Name != request.Workspace || request.Owner != "" && kept.Owner != request.Owner
	})
	// A chat that is named after another's ID must not stand in its way.
	if i := slices.IndexFunc(found, func(kept volume.Kept) bool { return kept.ID == request.Workspace }); i >= 0 {
		found = found[i : i+1]
	}
	var err error
	switch len(found) {
	case 0:
		err = fault.New(fault.NotFound, "there is no such workspace").WithRemedy("`odin-computerd workspace list` shows them.")
	case 1:
		err = m.shelf.Delete(found[0].Chat)
	default:
		err = fault.New(fault.InvalidArgument, "%d owners have a chat of that name", len(found)).WithRemedy("Give the owner too, or the workspace's ID.")
	}
	if err != nil {
		return volume.Kept{}, m.refuseOperator(caller, "workspace_delete", nil, err)
	}
	m.Audit(caller.Owner, "operator.workspace_delete", "", found[0].ID)
	return found[0], nil
}
