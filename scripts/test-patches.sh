#!/bin/bash
# SPDX-License-Identifier: MIT
# Applies the series patch by patch. After each, the module must compile without a warning and need
# no function of a later patch, and the selftests must build.
set -euo pipefail
# shellcheck source=scripts/kernel-lib.sh
. "$(dirname "$0")/kernel-lib.sh"

tree=$(kernel_tree)
build=$("$ROOT/scripts/build-kernel.sh")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
module=$work/linux/security/threadbox
tests=$work/linux/tools/testing/selftests/threadbox

# Prints the module's own symbols of one kind.
symbols() {
	nm -j "$1" "$module/built-in.a" | sed -n '/^tb_/p' | sort -u
}

build_module() {
	local defined missing

	make -s -C "$tree" O="$build" M="$module" -j"$(nproc)" W=1 KCFLAGS=-Werror built-in.a || return
	defined=$(symbols --defined-only)
	[[ -n $defined ]] || die "nothing was compiled"
	missing=$(symbols --undefined-only | comm -23 - <(echo "$defined"))
	[[ -z $missing ]] || die "the module lacks ${missing//$'\n'/, }"
}

"$ROOT/scripts/make-patches.sh" "$work/patches" >/dev/null
mkdir "$work/linux"
cd "$work/linux"
copy_unedited "$tree" "$PWD"
cp "$tree/MAINTAINERS" .
lock "${build##*/}"
for patch in "$work"/patches/*.patch; do
	git apply "$patch"
	if [[ -d $tests ]]; then
		make -s -C "$tests" -j"$(nproc)" OUTPUT="$work/tests" \
			KERNEL_TREE="$tree" UAPI="$PWD/include/uapi"
	elif [[ -d $module ]]; then
		build_module
	fi || die "${patch##*/} does not build"
	echo "ok ${patch##*/}"
done
