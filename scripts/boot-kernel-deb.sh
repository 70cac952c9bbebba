#!/bin/bash
# SPDX-License-Identifier: MIT
# Boots the image out of a kernel package in the guest, and checks that it enforces a promise.
set -euo pipefail
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

[[ $# == 1 && -f $1 ]] || die "usage: ${0##*/} LINUX_IMAGE_DEB"
package=$(dpkg-deb --field "$1" Package)
release=${package#linux-image-}

export THREADBOX_KERNEL=$CACHE/bzImage-package
dpkg-deb --fsys-tarfile "$1" | tar -xO "./boot/vmlinuz-$release" >"$THREADBOX_KERNEL"

# shellcheck disable=SC2016
seen=$("$ROOT/scripts/qemu-boot.sh" -- sh -c 'uname -r
	for promises in wpath rpath; do
		python3 -c "import threadbox; threadbox.permissions(\"$promises\"); open(\"/tmp/f\", \"w\")"
		echo "$promises $?"
	done 2>/dev/null' </dev/null)
expected=$(printf '%s\n' "$release" "wpath 0" "rpath 137")
[[ $seen == "$expected" ]] || die "the guest printed \"$seen\" instead of \"$expected\""
say "Linux $release boots, and kills a write that was not promised"
