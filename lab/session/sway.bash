# Sourced by `start`: sway without a display device.
# shellcheck shell=bash disable=SC2154 # `start` sets the variables

export XDG_CURRENT_DESKTOP=sway
start_bus

{
	for i in "${!widths[@]}"; do
		echo "output HEADLESS-$((i + 1)) resolution ${widths[i]}x${heights[i]} scale ${scales[i]}"
	done
	echo "swaybg_command -"
	echo "exec $announce"
} >"$HOME/.config/sway.conf"

launch sway env WLR_BACKENDS=headless WLR_RENDERER=pixman WLR_LIBINPUT_NO_DEVICES=1 "WLR_HEADLESS_OUTPUTS=${#widths[@]}" \
	sway --config "$HOME/.config/sway.conf"
adopt_announced

# Left to itself, sway would put the last monitor first.
left=0
for i in "${!widths[@]}"; do
	swaymsg --quiet output "HEADLESS-$((i + 1))" position "$left" 0
	left=$(swaymsg -t get_outputs | jq ".[] | select(.name == \"HEADLESS-$((i + 1))\") | .rect.x + .rect.width")
done
swaymsg --quiet focus output HEADLESS-1
