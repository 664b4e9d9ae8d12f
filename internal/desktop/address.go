package desktop

// Address says where a window system is. It is stored with a session, for recovery.
type Address struct {
	Platform   string `json:"platform,omitempty"`
	Backend    string `json:"backend,omitempty"` // on Wayland
	Display    string `json:"display,omitempty"` // an X display, or a Wayland socket's name or path
	Xauthority string `json:"xauthority,omitempty"`
	Bus        string `json:"bus,omitempty"` // on Wayland, the session bus's address
}
