package session

import (
	"odin-computerd/internal/fault"
	"odin-computerd/internal/files"
)

// Export copies a file out. After the session's end, it gives the last copy that was made.
func (s *Session) Export(name string) (files.Export, error) {
	if !s.Capabilities.Files {
		return files.Export{}, fault.New(fault.Unsupported, "only an isolated desktop has exports")
	}
	name, err := files.ExportName(name)
	if err != nil {
		return files.Export{}, err
	}
	err = s.CheckActive()
	if fault.Is(err, fault.SessionClosed) {
		s.awaitClosed()
		for _, export := range s.registry.Files.Exports(s.ID) {
			if export.Name == name {
				return export, nil
			}
		}
	}
	if err != nil {
		return files.Export{}, err
	}
	export, err := s.registry.Files.Export(s.Owner, exportSource(s), name)
	return export, s.checkWorker(err)
}

func exportSource(s *Session) files.Source {
	return files.Source{SessionID: s.ID, Worker: s.worker(), WorkspaceSize: s.Settings().WorkspaceSize}
}
