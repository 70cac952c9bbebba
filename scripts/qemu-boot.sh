#!/bin/bash
# SPDX-License-Identifier: MIT
# Builds what is stale, boots the Threadbox kernel and runs a command in it.
set -euo pipefail
DIE_STATUS=125
# shellcheck source=scripts/guest-lib.sh
. "$(dirname "$0")/guest-lib.sh"

usage() {
	cat <<-END
		usage: ${0##*/} [--user] [--icount] [--append KERNEL_ARGS] [-- COMMAND...]

		Runs COMMAND, or a shell, in a guest that sees this machine's files. Its writes are
		thrown away. The exit status is the command's, or 125 if the guest itself failed.

		  --user     run without privilege
		  --icount   one CPU, on which one instruction takes one nanosecond
		  --append   add to the kernel's command line

		  THREADBOX_TIMEOUT=N   seconds until a command counts as hung (1800; 0 for never)
		  THREADBOX_NO_BUILD=1  boot the last kernel that built, and build/ as it is
		  THREADBOX_KERNEL=FILE boot this image, and build no kernel
		  THREADBOX_TCG=multi   emulate the CPUs in parallel: finds more races, but may crash
		  KERNEL_SRC=TREE       build this kernel tree instead of Debian's linux-source-6.12
		  KERNEL_FLAVOR=NAME    add guest/NAME.config to the kernel's configuration

		scripts/for-arm64.sh scripts/${0##*/} boots an arm64 guest.
	END
}

uid=0 gid=0 icount=false kernel_args="" terminal=false
limit=${THREADBOX_TIMEOUT:-1800}
while (($#)); do
	case $1 in
	--user) if ((EUID)); then uid=$EUID gid=$(id -g); else uid=65534 gid=65534; fi ;;
	--icount) icount=true ;;
	--append)
		(($# > 1)) || die "--append needs the kernel's arguments"
		kernel_args+=" $2"
		shift
		;;
	-h | --help) usage && exit ;;
	--) shift && break ;;
	*) die "unknown option $1: the command goes after --; see --help" ;;
	esac
	shift
done
[[ $limit =~ ^[0-9]+$ ]] || die "THREADBOX_TIMEOUT=$limit is not a whole number of seconds"
if (($# == 0)); then
	set -- bash
	if [[ -t 0 ]]; then
		terminal=true limit=0
		read -r rows columns < <(stty size)
		set -- sh -c "stty rows $rows cols $columns; exec bash"
	fi
fi

{
	need_packages "$QEMU_PACKAGE" cpio make
	kernel=$(kernel_image) || exit "$DIE_STATUS"
	if [[ ${THREADBOX_NO_BUILD:-} != 1 ]]; then
		"$ROOT/scripts/build.sh" || die "the build failed: see the errors above"
	fi
} </dev/null
[[ -f $BUILD/guest/init ]] || die "build/ is empty: run this without THREADBOX_NO_BUILD"

run=$(mktemp -d -t threadbox-guest.XXXXXX)
# shellcheck disable=SC2317 # The trap calls it.
clean_up() {
	local children

	mapfile -t children < <(jobs -p)
	kill "${children[@]}" 2>/dev/null || true
	rm -rf "$run"
}
trap clean_up EXIT

if $icount; then
	processor=(-accel tcg -cpu "$EMULATED_CPU" -smp 1 -icount shift=0)
elif kvm_works "$run/probe" "$kernel"; then
	processor=(-accel kvm -cpu host -smp "2,sockets=2")
else
	# With a host thread for each CPU, QEMU now and then runs code that the kernel has just patched.
	processor=(-accel "tcg,thread=${THREADBOX_TCG:-single}" -cpu "$EMULATED_CPU" -smp "2,sockets=2")
fi
write_initramfs "$run" "$uid" "$gid" "$terminal" "$@"
machine_options "$run" "$kernel" "$kernel_args" "$terminal"
touch "$run"/{console,stdout,stderr,status}

input=/dev/null screen=/dev/null
if $terminal; then
	input=/dev/tty screen=/dev/tty
elif [[ ! -t 0 && -e /dev/stdin ]]; then
	# Through a pipe of its own, as QEMU makes its input non-blocking for all who share it.
	input=$run/stdin
	mkfifo "$input"
	cat <&0 >"$input" 2>/dev/null &
fi
timeout --foreground -k 5 "$limit" "${MACHINE[@]}" "${processor[@]}" \
	<"$input" >"$screen" 2>"$run/qemu" &
qemu=$!

# Stops the guest when nobody reads its output any more.
follow() {
	tail -c +1 -f -s 0.05 --pid="$qemu" "$1" && return
	touch "$run/unread"
	kill "$qemu" 2>/dev/null || true
}
follow "$run/stdout" &
followers=($!)
follow "$run/stderr" >&2 &
followers+=($!)
qemu_status=0
wait "$qemu" || qemu_status=$?
wait "${followers[@]}"

fail() {
	cat "$run/console" "$run/qemu" >&2
	die "$1; its console is above"
}
trouble='WARNING:|BUG:|Oops|UBSAN:|Kernel panic|(rcu: )?INFO: (task|rcu)|watchdog: BUG'
if grep -aqE "^\[[ 0-9.]+\] ($trouble)" "$run/console"; then
	fail "the guest's kernel reported a problem"
elif [[ -e $run/unread ]]; then
	exit $((128 + $(kill -l PIPE)))
elif ((qemu_status == 124)); then
	fail "the guest was still running after $limit seconds (THREADBOX_TIMEOUT sets the limit)"
elif [[ ! -s $run/status ]]; then
	fail "the guest stopped before the command ended"
fi
exit "$(<"$run/status")"
