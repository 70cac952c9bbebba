#!/bin/bash
# SPDX-License-Identifier: MIT
# Checks the kernel code with the kernel's own tools.
#   usage: lint-kernel.sh checkpatch|sparse
set -euo pipefail
# shellcheck source=scripts/kernel-lib.sh
. "$(dirname "$0")/kernel-lib.sh"

tree=$(kernel_tree)
cd "$ROOT"
case ${1:-} in
checkpatch)
	need_packages perl python3-ply python3-git
	# Ignored: one source serves several releases; ENOSYS is how a prctl hook says "not mine".
	# Its SPDX check runs only if the tree is a git one, and then needs Debian's python3.
	GIT_DIR=$tree/.git PATH=/usr/bin:$PATH "$tree/scripts/checkpatch.pl" --root="$tree" \
		--ignore=LINUX_VERSION_CODE,ENOSYS --strict --terse --show-types --file \
		security/threadbox/* include/uapi/linux/threadbox.h
	;;
sparse)
	need_packages sparse
	build=$(scripts/build-kernel.sh)
	lock "${build##*/}"
	checked=$(make -k -C "$tree" O="$build" C=2 CHECK="$ROOT/scripts/sparse-strict.sh" \
		security/threadbox/ | grep -c '^sparse checked .*security/threadbox/') ||
		die "sparse failed, or checked nothing: see above"
	say "sparse checked $checked files"
	;;
*) die "usage: ${0##*/} checkpatch|sparse" ;;
esac
