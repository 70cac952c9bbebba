#!/bin/bash
# SPDX-License-Identifier: MIT
# Builds the guest's kernel in the cache if it is stale, and prints its build directory.
#   KERNEL_SRC     the source tree (default: Debian's linux-source-6.12)
#   KERNEL_FLAVOR  merges guest/FLAVOR.config as well, in a build directory of its own
set -euo pipefail
# shellcheck source=scripts/kernel-lib.sh
. "$(dirname "$0")/kernel-lib.sh"

tree=$(kernel_tree)
flavor=${KERNEL_FLAVOR:-guest}
name=build-${tree##*/}-$(cksum <<<"$tree" | cut -d' ' -f1)-$flavor
build=$CACHE/$name
configs=("$ROOT/guest/guest.config" "$ROOT/Kconfig.snippet")
[[ $flavor == guest ]] || configs+=("$ROOT/guest/$flavor.config")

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
	make_kernel "$tree" "$build" bzImage
	echo "$config_sum$source_sum" >"$build/built"
fi
echo "$build"
