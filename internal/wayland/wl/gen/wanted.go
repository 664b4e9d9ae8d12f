package main

// protocolFiles are looked for under the folder of sources.
var protocolFiles = []string{
	"wayland.xml", "xdg-shell.xml", "ext-idle-notify-v1.xml", "virtual-keyboard-unstable-v1.xml",
	"wlr-screencopy-unstable-v1.xml", "wlr-virtual-pointer-unstable-v1.xml", "wlr-layer-shell-unstable-v1.xml",
	"wlr-foreign-toplevel-management-unstable-v1.xml",
	"keystate.xml", "dpms.xml",
}

// wanted gives each interface that is used its Go name, and its requests and events that are used.
var wanted = []struct{ wire, name, messages string }{
	{"wl_display", "Display", "sync get_registry error delete_id"},
	{"wl_registry", "Registry", "global global_remove"},
	{"wl_callback", "Callback", "done"},
	{"wl_compositor", "Compositor", "create_surface"},
	{"wl_surface", "Surface", "attach damage commit"},
	{"wl_shm", "Shm", "create_pool"},
	{"wl_shm_pool", "ShmPool", "create_buffer destroy"},
	{"wl_buffer", "Buffer", "destroy"},
	{"wl_seat", "Seat", "get_pointer get_keyboard capabilities name"},
	{"wl_pointer", "Pointer", "release enter leave motion button frame"},
	{"wl_keyboard", "Keyboard", "release keymap enter leave key modifiers"},
	{"wl_output", "Output", "release geometry mode name"},
	{"xdg_wm_base", "XdgWmBase", "get_xdg_surface pong ping"},
	{"xdg_surface", "XdgSurface", "get_toplevel ack_configure configure"},
	{"xdg_toplevel", "XdgToplevel", "set_title set_app_id set_fullscreen configure"},
	{"ext_idle_notifier_v1", "IdleNotifier", "get_idle_notification get_input_idle_notification"},
	{"ext_idle_notification_v1", "IdleNotification", "destroy idled resumed"},
	{"zwp_virtual_keyboard_manager_v1", "VirtualKeyboardManager", "create_virtual_keyboard"},
	{"zwp_virtual_keyboard_v1", "VirtualKeyboard", "keymap key modifiers"},
	{"zwlr_virtual_pointer_manager_v1", "VirtualPointerManager", "create_virtual_pointer"},
	{"zwlr_virtual_pointer_v1", "VirtualPointer", "motion motion_absolute button frame axis_source axis_discrete"},
	{"zwlr_screencopy_manager_v1", "ScreencopyManager", "capture_output"},
	{"zwlr_screencopy_frame_v1", "ScreencopyFrame", "copy copy_with_damage destroy buffer buffer_done flags ready failed"},
	{"zwlr_foreign_toplevel_manager_v1", "ToplevelManager", "toplevel"},
	{"zwlr_foreign_toplevel_handle_v1", "Toplevel", "destroy state closed"},
	{"zwlr_layer_shell_v1", "LayerShell", "get_layer_surface"},
	{"zwlr_layer_surface_v1", "LayerSurface", "set_size set_anchor set_exclusive_zone set_keyboard_interactivity ack_configure configure"},
	{"org_kde_kwin_keystate", "KeyState", "fetchStates stateChanged"},
	{"org_kde_kwin_dpms_manager", "DpmsManager", "get"},
	{"org_kde_kwin_dpms", "Dpms", "release mode"},
}
