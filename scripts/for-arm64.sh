#!/bin/bash
# SPDX-License-Identifier: MIT
# Runs a command in a copy of the checkout, where make cross-compiles and the guest is arm64.
# The copy, build/arm64, has a build/ of its own, so the tests find their programs as usual.
set -euo pipefail
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

(($#)) || die "name a command, such as: make test-kselftest, or scripts/qemu-boot.sh"
for place in "$ROOT" "$CACHE"; do
	[[ $place != /usr/* && $place != /etc/* ]] ||
		die "the arm64 guest has its own /usr and /etc, and would not see $place: move it elsewhere"
done
copy=$ROOT/build/arm64

need_packages gcc-aarch64-linux-gnu libc6-dev-arm64-cross make rsync
"$ROOT/scripts/arm64-system.sh"
mkdir -p "$copy"
rsync --archive --delete --exclude=.git --exclude-from="$ROOT/.gitignore" "$ROOT/" "$copy"
cd "$copy"
GUEST_ARCH=arm64 exec "$@"
