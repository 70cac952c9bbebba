#!/bin/bash
# SPDX-License-Identifier: MIT
# Builds the kernel's own Landlock, seccomp and LSM selftests, and leaves its tree as it is.
#   usage: build.sh DIRECTORY     (the programs go to DIRECTORY/bin)
set -euo pipefail
# shellcheck source=scripts/kernel-lib.sh
. "$(dirname "$0")/../../scripts/kernel-lib.sh"

(($# == 1)) || die "usage: ${0##*/} DIRECTORY"
output=$(realpath -m "$1")
need_kernel_tools
need_packages libcap-dev
tree=$(kernel_tree)
selftests=$tree/tools/testing/selftests
# The LSM tests and their header learn Threadbox's id when it is added to the tree.
[[ ${THREADBOX_NO_BUILD:-} == 1 ]] || "$ROOT/scripts/build-kernel.sh" >/dev/null
grep -q LSM_ID_THREADBOX "$selftests/lsm/lsm_list_modules_test.c" ||
	die "$tree lacks a part of Threadbox: run scripts/add-to-kernel.sh on it"

lock upstream
sources=$(cat "$ROOT"/tests/upstream/{build.sh,backport.h} "$tree/Makefile" \
	"$selftests"/{landlock,seccomp,lsm}/*.[ch] | sha256sum)
[[ $(cat "$output/built" 2>/dev/null) != "$sources" ]] || exit 0

say "Building the kernel's own selftests"
rm -rf "${output:?}"/{bin,built,headers}
mkdir -p "$output"/{bin,headers}
# The system's headers may be older than the tests.
make -s -j"$(nproc)" -C "$tree" O="$output/headers" headers >&2
# Optimizing would only slow the build.
flags=-O0
grep -qr 'drop_access_rights(struct' "$selftests/landlock" ||
	flags+=" -include $ROOT/tests/upstream/backport.h"
for suite in landlock seccomp lsm; do
	make -s -j"$(nproc)" -C "$selftests/$suite" OUTPUT="$output/bin" USERCFLAGS="$flags" \
		KHDR_INCLUDES="-isystem $output/headers/usr/include" >&2
done
echo "$sources" >"$output/built"
