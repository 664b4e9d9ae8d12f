# What the lab's scripts on the host share.
# shellcheck shell=bash disable=SC2034 # the scripts that source this use its variables

lab=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
checkout=$(dirname "$lab")
cache=${XDG_CACHE_HOME:-$HOME/.cache}/odin-computerd/lab
tester=1000

as_root=()
((EUID == 0)) || as_root=(sudo '--preserve-env=http_proxy,https_proxy,no_proxy')

fail() {
	echo "lab: $*" >&2
	exit 125
}

need() {
	command -v "$1" >/dev/null || fail "$1 is missing. Run: scripts/install-packages $2"
}

# build_once PATH BUILDER has BUILDER make PATH under another name, so that PATH is whole or absent.
build_once() {
	local path=$1 builder=$2
	[[ ! -e $path ]] || return 0
	mkdir -p "$cache"
	(
		flock 9
		[[ ! -e $path ]] || exit 0
		"${as_root[@]}" rm -rf --one-file-system "$path.partial"
		"$builder" "$path.partial" >&2 9>&-
		mv "$path.partial" "$path"
	) 9>"$path.lock"
}

# read_folders fills the array `readable` from LAB_BIND, and makes LAB_OUT ready for the lab's user.
read_folders() {
	local folder folders
	readable=("$checkout")
	IFS=: read -ra folders <<<"${LAB_BIND-}"
	for folder in "${folders[@]}"; do
		[[ -d $folder ]] || fail "LAB_BIND names '$folder', which is no folder. Separate folders with colons."
		readable+=("$(realpath --no-symlinks "$folder")")
	done
	[[ -n ${LAB_OUT-} ]] || return 0
	mkdir -p "$LAB_OUT"
	LAB_OUT=$(realpath --no-symlinks "$LAB_OUT")
	# An ordinary user is the lab's user too. Root is not, and gives away only an empty folder.
	if ((EUID == 0)) && [[ $(stat -L -c %u "$LAB_OUT") != "$tester" && $(stat -L -c %A "$LAB_OUT") != *w? ]]; then
		[[ -z $(ls -A "$LAB_OUT") ]] || fail "user $tester cannot write to $LAB_OUT. Set LAB_OUT to a new or empty folder."
		chown "$tester:$tester" "$LAB_OUT"
	fi
}

# built_programs prints the folder of the programs under test. A black-box check may name the daemon in ODIN_BIN.
built_programs() {
	echo "${LAB_PROGRAMS:-$(dirname "${ODIN_BIN:-$checkout/bin/odin-computerd}")}"
}

# hide_displays is for a lab with its own mounts and network. An X server in it would take the socket of one outside.
hide_displays() {
	[[ -d /tmp/.X11-unix ]] || install -d -m 1777 /tmp/.X11-unix
	mount -t tmpfs -o mode=1777 displays /tmp/.X11-unix
}

# settings prints the LAB_ variables, which alone pass into a lab, each ended by a zero byte.
settings() {
	local name
	for name in "${!LAB_@}"; do
		printf '%s=%s\0' "$name" "${!name}"
	done
}
