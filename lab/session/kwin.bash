# Sourced by `start`: KWin, on the display device if there is one. Without it there is no OpenGL, and so no screencast.
# shellcheck shell=bash disable=SC2154 # `start` sets the variables

# KWin activates the portal as it starts, so the bus must know the socket beforehand.
export XDG_CURRENT_DESKTOP=KDE KDE_SESSION_VERSION=6 KDE_FULL_SESSION=true WAYLAND_DISPLAY=wayland-0
start_bus

# KWin grants the portal its protocols by the desktop file, which it finds only through a menu.
mkdir -p "$HOME/.config/menus"
echo '<Menu><Name>Applications</Name><DefaultAppDirs/><Include><All/></Include></Menu>' >"$HOME/.config/menus/applications.menu"
if [[ ${LAB_EXTENSION:-on} != off ]]; then
	mkdir -p "$HOME/.local/share/kwin/scripts"
	cp -R "$LAB_CHECKOUT/kwin-scope" "$HOME/.local/share/kwin/scripts/odin-scope"
	[[ ${LAB_EXTENSION:-on} == installed ]] || printf '[Plugins]\nodin-scopeEnabled=true\n' >"$HOME/.config/kwinrc"
fi
kbuildsycoca6 &>"$LAB_LOGS/kbuildsycoca.log"

printf '[Daemon]\nAutolock=false\n' >"$HOME/.config/kscreenlockerrc"
printf '[KDE]\nAnimationDurationFactor=0\n' >"$HOME/.config/kdeglobals"

start_pipewire

if [[ -d /dev/dri ]]; then
	((${#widths[@]} == 1)) || fail "the guest has one monitor"
	output=(--drm)
else
	for i in "${!widths[@]}"; do
		[[ ${widths[i]}x${heights[i]} == "${widths[0]}x${heights[0]}" ]] || fail "KWin's virtual monitors all have one size"
	done
	output=(--virtual --width "${widths[0]}" --height "${heights[0]}" --output-count "${#widths[@]}")
fi
launch kwin env -u WAYLAND_DISPLAY kwin_wayland --socket "$WAYLAND_DISPLAY" "${output[@]}" --xwayland "$announce"
adopt_announced
await "KWin's bus name" owned org.kde.KWin

if [[ $LAB_MONITORS == *@* ]]; then
	left=0 layout=()
	for i in "${!scales[@]}"; do
		layout+=("output.$((i + 1)).scale.${scales[i]}" "output.$((i + 1)).position.$left,0")
		left=$(jq --null-input "$left + ${widths[i]} / ${scales[i]} | ceil")
	done
	kscreen-doctor "${layout[@]}" &>"$LAB_LOGS/kscreen-doctor.log" || fail "KWin refused the scale"
fi
