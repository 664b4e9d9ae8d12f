# Sourced by `start`: GNOME Shell on virtual monitors.
# shellcheck shell=bash disable=SC2154 # `start` sets the variables

export XDG_CURRENT_DESKTOP=GNOME WAYLAND_DISPLAY=wayland-0
start_bus

gsettings set org.gnome.desktop.notifications show-banners false
gsettings set org.gnome.desktop.interface enable-hot-corners false
gsettings set org.gnome.desktop.session idle-delay 0
gsettings set org.gnome.shell welcome-dialog-last-shown-version "'9999'"
gsettings set org.gnome.mutter experimental-features "['scale-monitor-framebuffer']"

# The shell does not find an extension that is added after its start.
extension=$LAB_CHECKOUT/gnome-extension
if [[ -e $extension/metadata.json && ${LAB_EXTENSION:-on} != off ]]; then
	uuid=$(jq --raw-output .uuid "$extension/metadata.json")
	mkdir -p "$HOME/.local/share/gnome-shell/extensions"
	cp -R "$extension" "$HOME/.local/share/gnome-shell/extensions/$uuid"
	[[ ${LAB_EXTENSION:-on} == installed ]] || gsettings set org.gnome.shell enabled-extensions "['$uuid']"
fi

start_pipewire

monitors=()
for i in "${!widths[@]}"; do
	monitors+=(--virtual-monitor "${widths[i]}x${heights[i]}")
done
rm -f "$LAB_LOGS/gnome-shell.log" # an earlier run's would pass for this one's
launch gnome-shell gnome-shell --headless --wayland ${LAB_SHELL_EVAL:+--unsafe-mode} "${monitors[@]}"
await "GNOME Shell" grep "GNOME Shell started" "$LAB_LOGS/gnome-shell.log"
busctl --user set-property org.gnome.Shell /org/gnome/Shell org.gnome.Shell OverviewActive b false

if [[ $LAB_MONITORS == *@* ]]; then
	layout=(--logical-monitor --primary --monitor Meta-0 --scale "${scales[0]}")
	for ((i = 1; i < ${#scales[@]}; i++)); do
		layout+=(--logical-monitor --monitor "Meta-$i" --scale "${scales[i]}" --right-of "Meta-$((i - 1))")
	done
	gdctl set "${layout[@]}" || fail "GNOME offers no such scale for monitors of that size"
fi

XAUTHORITY=$(echo "$XDG_RUNTIME_DIR"/.mutter-Xwaylandauth.*)
export DISPLAY=:0 XAUTHORITY
dbus-update-activation-environment --all
