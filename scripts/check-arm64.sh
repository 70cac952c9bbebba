#!/bin/bash
# SPDX-License-Identifier: MIT
# Compiles security/threadbox alone for arm64. A warning is an error.
set -euo pipefail
# shellcheck source=scripts/kernel-lib.sh
. "$(dirname "$0")/kernel-lib.sh"

tree=$(kernel_tree)
name=build-${tree##*/}-$(cksum <<<"$tree" | cut -d' ' -f1)-arm64
build=$CACHE/$name
export ARCH=arm64 CROSS_COMPILE=aarch64-linux-gnu-

need_kernel_tools
need_packages gcc-aarch64-linux-gnu
lock "$name"
"$ROOT/scripts/add-to-kernel.sh" "$tree"
mkdir -p "$build"
printf '%s\n' CONFIG_COMPAT=y CONFIG_WERROR=y >"$build/arm64.config"
configure_kernel "$tree" "$build" "$ROOT/guest/guest.config" "$ROOT/Kconfig.snippet" "$build/arm64.config"
make_kernel "$tree" "$build" security/threadbox/
readelf -h "$build/security/threadbox/setup.o" | grep AArch64 >/dev/null ||
	die "the objects in $build are not for arm64"
say "security/threadbox compiles for arm64"
