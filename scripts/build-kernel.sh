#!/bin/bash
# SPDX-License-Identifier: MIT
# Builds the guest's kernel in the cache if it is stale, and prints its build directory.
#   KERNEL_SRC     the source tree (default: Debian's linux-source-6.12)
#   KERNEL_FLAVOR  merges guest/FLAVOR.config as well, in a build directory of its own
#   GUEST_ARCH     x86_64 (the default) or arm64, which merges guest/arm64.config
set -euo pipefail
# shellcheck source=scripts/kernel-lib.sh
. "$(dirname "$0")/kernel-lib.sh"
# shellcheck source=scripts/arch-lib.sh
. "$(dirname "$0")/arch-lib.sh"

tree=$(kernel_tree)
flavor=${KERNEL_FLAVOR:-guest}
name=build-${tree##*/}-$(cksum <<<"$tree" | cut -d' ' -f1)-$flavor
configs=("$ROOT/guest/guest.config" "$ROOT/Kconfig.snippet")
[[ $flavor == guest ]] || configs+=("$ROOT/guest/$flavor.config")
if [[ $GUEST_ARCH == arm64 ]]; then
	need_packages gcc-aarch64-linux-gnu
	export ARCH=arm64 CROSS_COMPILE=aarch64-linux-gnu-
	name+=-arm64
	configs+=("$ROOT/guest/arm64.config")
fi
build=$CACHE/$name

lock "$name"
config_sum=$(cat "${configs[@]}" "$tree/Makefile" | sha256sum)
source_sum=$(cd "$ROOT" &&
	cat security/threadbox/* include/uapi/linux/threadbox.h scripts/add-to-kernel.sh | sha256sum)
if [[ $(cat "$build/built" 2>/dev/null) != "$config_sum$source_sum" ]]; then
	need_kernel_tools
	"$ROOT/scripts/add-to-kernel.sh" "$tree"
	mkdir -p "$build"
	rm -f "$build/built"
	if [[ $(cat "$build/configured" 2>/dev/null) != "$config_sum" ]]; then
		say "Configuring the kernel"
		configure_kernel "$tree" "$build" "${configs[@]}"
		echo "$config_sum" >"$build/configured"
	fi
	say "Building the kernel in $build (about 10 minutes the first time, on 2 cores)"
	make_kernel "$tree" "$build" "${KERNEL_IMAGE##*/}"
	echo "$config_sum$source_sum" >"$build/built"
fi
echo "$build"
