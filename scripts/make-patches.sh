#!/bin/bash
# SPDX-License-Identifier: MIT
# Writes Threadbox as a series for "git am", and checks it with checkpatch.
#   usage: make-patches.sh [DIRECTORY]     (default: build/patches)
set -euo pipefail
# shellcheck source=scripts/kernel-lib.sh
. "$(dirname "$0")/kernel-lib.sh"

output=$(realpath -m "${1:-$ROOT/build/patches}")
need_packages cpp git perl python3-git python3-ply rsync unifdef
if ! name=$(git -C "$ROOT" config user.name) || ! email=$(git -C "$ROOT" config user.email); then
	die "the patches need an author: set user.name and user.email with git config"
fi
tree=$(kernel_tree)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Prints the macros that compat.h defines for the tree. It needs only the names in its headers.
tree_features() {
	local header

	mkdir -p "$work/headers/linux"
	sed -nE 's/^VERSION =/#define LINUX_VERSION_MAJOR/p; s/^PATCHLEVEL =/#define LINUX_VERSION_PATCHLEVEL/p' \
		"$tree/Makefile" >"$work/headers/linux/version.h"
	for header in fcntl.h fs.h; do
		grep -oE '^#define \w+' "$tree/include/uapi/linux/$header" >"$work/headers/linux/$header"
	done
	cpp -dM -nostdinc -I "$work/headers" security/threadbox/compat.h
}

# Leaves only the code for this one tree.
resolve_versions() {
	local features feature flags=()

	features=$(tree_features)
	while read -r feature; do
		if grep -qw "$feature" <<<"$features"; then flags+=("-D$feature"); else flags+=("-U$feature"); fi
	done < <(grep -oE 'TB_HAVE_\w+' security/threadbox/compat.h)
	rm security/threadbox/compat.h
	unifdef -B -m -x 2 "${flags[@]}" security/threadbox/*.[ch]
	sed -i '/^#include "compat.h"$/d' security/threadbox/*.[ch]
}

# A newer checkpatch demands kmalloc_obj() and its relatives. The tree's headers are no guide: only
# the later updates of 6.12 have these macros, and its series must build on the earlier ones too.
use_typed_allocations() {
	grep -qw kmalloc_obj "$tree/scripts/checkpatch.pl" || return 0
	sed -Ei 's/\b(k[mz]alloc)\(sizeof\(([^()]+)\), /\1_obj(\2, /
		s/\bkvcalloc\(([^,]+), sizeof\(([^()]+)\), /kvzalloc_objs(\2, \1, /' security/threadbox/*.c
}

add_maintainer() {
	printf '%s\n' "THREADBOX SECURITY MODULE" >"$work/entry"
	printf '%s:\t%s\n' M "$name <$email>" L linux-security-module@vger.kernel.org S Maintained \
		F Documentation/admin-guide/LSM/threadbox.rst F Documentation/userspace-api/threadbox.rst \
		F include/uapi/linux/threadbox.h F security/threadbox/ \
		F tools/testing/selftests/threadbox/ >>"$work/entry"
	echo >>"$work/entry"
	sed -i "$(($(grep -n -m1 '^THUNDERBOLT' MAINTAINERS | cut -d: -f1) - 1))r $work/entry" MAINTAINERS
}

# The user's hooks, signing and diff settings must not shape the series.
unset "${!GIT_@}"
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
git init -q -b main "$work/linux"
cd "$work/linux"
git config user.name "$name"
git config user.email "$email"

copy_unedited "$tree" "$PWD"
cp "$tree/MAINTAINERS" .
git add .
git commit -q -m "The files that the series edits"
base=$(git rev-parse HEAD)
"$ROOT/scripts/add-to-kernel.sh" .
resolve_versions
use_typed_allocations
add_maintainer
/usr/bin/python3 "$ROOT/scripts/commit_series.py"

mkdir -p "$output"
rm -f "$output"/00[0-9][0-9]-*.patch
git format-patch -o "$output" "$base"
# The MAINTAINERS entry covers every new file. ENOSYS is how a prctl hook says "not mine".
GIT_DIR=$tree/.git PATH=/usr/bin:$PATH "$tree/scripts/checkpatch.pl" --root="$tree" --terse \
	--show-types --ignore=ENOSYS,FILE_PATH_CHANGES "$output"/00[0-9][0-9]-*.patch >&2 ||
	die "checkpatch objects to the series in $output: see above"
