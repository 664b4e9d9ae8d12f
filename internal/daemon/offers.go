package daemon

import (
	"odin-computerd/internal/access"
	"odin-computerd/internal/provider"
)

// These look the catalogue up at each call, since the gate and the files are made before it.

func (d *Daemon) offersFiles(caller access.Caller) bool {
	return d.Sessions.Catalogue.Offers(caller, func(can provider.Capabilities) bool { return can.Files })
}

func (d *Daemon) offersUnattended(caller access.Caller) bool {
	return d.Sessions.Catalogue.Offers(caller, func(can provider.Capabilities) bool { return can.Unattended })
}
