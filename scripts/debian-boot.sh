#!/bin/bash
# SPDX-License-Identifier: MIT
# Boots the disk that debian-disk.sh makes, and runs a command or a shell there as `user`, who has
# sudo. The exit status is the command's, or 125 if the machine itself failed.
#   usage: debian-boot.sh [COMMAND...]
set -euo pipefail
DIE_STATUS=125
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

BOOT_SECONDS=1200
COMMAND_SECONDS=7200

mkdir -p "$CACHE"
run=$(mktemp -d "$CACHE/debian-run.XXXXXX")
trap 'kill "${qemu:-}" 2>/dev/null || true; rm -rf "$run"' EXIT
# Two suites may start side by side, and they build the same files.
(lock debian-disk && "$ROOT/scripts/debian-disk.sh" "$run" 9>&- </dev/null) || exit "$DIE_STATUS"
need_packages qemu-system-x86

fail() {
	cat "$run/console" "$run/qemu" >&2
	die "$1; its console is above"
}

port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
ssh=(ssh -F none -i "$run/key" -p "$port" -o IdentitiesOnly=yes -o BatchMode=yes -o LogLevel=ERROR
	-o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null)

say "Booting Debian"
# With a host thread for each CPU, QEMU now and then runs code that the kernel has just patched.
# The CPU is AMD's, because on Intel's the kernel isolates its page tables, which is slow to emulate.
(cd "$run" && exec qemu-system-x86_64 -nodefaults -no-user-config -display none -no-reboot -m 3G \
	-accel tcg,thread=single -cpu qemu64 -smp 2,sockets=2 -serial file:console \
	-kernel vmlinuz -initrd initrd -drive file=disk,format=raw,if=virtio,cache=unsafe \
	-append "root=/dev/vda ro console=ttyS0 loglevel=5 no_timer_check tsc=reliable panic=-1 oops=panic panic_on_warn=1" \
	-nic "user,model=virtio-net-pci,restrict=on,hostfwd=tcp:127.0.0.1:$port-:22") </dev/null 2>"$run/qemu" &
qemu=$!

SECONDS=0
until "${ssh[@]}" -n -o ConnectTimeout=30 user@127.0.0.1 true 2>/dev/null; do
	kill -0 "$qemu" 2>/dev/null || fail "the machine stopped while it booted"
	((SECONDS < BOOT_SECONDS)) || fail "nobody could log in after $BOOT_SECONDS seconds"
	sleep 2
done

status=0
if (($#)); then
	timeout --foreground "$COMMAND_SECONDS" "${ssh[@]}" user@127.0.0.1 "cd /opt/threadbox && ${*@Q}" || status=$?
else
	"${ssh[@]}" user@127.0.0.1 || status=$?
fi
if grep -aqE '\[[ 0-9.]+\] (WARNING:|BUG:|Oops|Kernel panic)' "$run/console"; then
	fail "the machine's kernel reported a problem"
elif ((status == 124)); then
	fail "the command was still running after $COMMAND_SECONDS seconds"
fi
exit "$status"
