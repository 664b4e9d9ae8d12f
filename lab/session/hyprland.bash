# Sourced by `start`: Hyprland on the guest's display device. Further monitors are headless.
# shellcheck shell=bash disable=SC2154 # `start` sets the variables

export XDG_CURRENT_DESKTOP=Hyprland
start_bus

{
	for i in "${!widths[@]}"; do
		name=Lab-$i position=auto-right
		((i > 0)) || name=Virtual-1 position=0x0
		echo "monitor = $name, ${widths[i]}x${heights[i]}@60, $position, ${scales[i]}"
	done
	cat <<-END
		animations:enabled = false
		decoration:blur:enabled = false
		decoration:shadow:enabled = false
		render:cm_enabled = false
		render:use_fp16 = 0
		misc:disable_hyprland_logo = true
		misc:disable_splash_rendering = true
		misc:disable_hyprland_guiutils_check = true
		misc:disable_watchdog_warning = true
		misc:enable_anr_dialog = false
		ecosystem:no_update_news = true
		ecosystem:no_donation_nag = true
		exec-once = $announce
	END
} >"$HOME/.config/hyprland.conf"

# Its crash reports then outlast the guest.
mkdir -p "$HOME/.cache"
ln -sfn "$LAB_LOGS" "$HOME/.cache/hyprland"

# Filtering textures is much of an emulated frame's cost.
launch hyprland env LP_PERF=no_linear Hyprland --config "$HOME/.config/hyprland.conf"
adopt_announced

for ((i = 1; i < ${#widths[@]}; i++)); do
	hyprctl --quiet output create headless "Lab-$i"
done
all_monitors_up() {
	hyprctl -j monitors | jq --exit-status "length == ${#widths[@]}"
}
await "the monitors" all_monitors_up
hyprctl --quiet dismissnotify
