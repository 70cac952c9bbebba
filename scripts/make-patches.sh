#!/bin/bash
# SPDX-License-Identifier: MIT
# Writes Threadbox as a series for "git am", and checks it with checkpatch.
#   usage: make-patches.sh [DIRECTORY]     (default: build/patches)
set -euo pipefail
# shellcheck source=scripts/kernel-lib.sh
. "$(dirname "$0")/kernel-lib.sh"

output=$(realpath -m "${1:-$ROOT/build/patches}")
need_packages git perl python3-git python3-ply rsync
if ! name=$(git -C "$ROOT" config user.name) || ! email=$(git -C "$ROOT" config user.email); then
	die "the patches need an author: set user.name and user.email with git config"
fi
tree=$(kernel_tree)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The user's hooks, signing and diff settings must not shape the series.
unset "${!GIT_@}"
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
cd "$work"
git init -q -b main
git config user.name "$name"
git config user.email "$email"

# commit PATH...: the message is on standard input.
commit() {
	git add "$@"
	git commit -q --signoff --file=-
}

copy_unedited "$tree" "$work"
commit . <<<"The files that the series edits"
"$ROOT/scripts/add-to-kernel.sh" "$work"

commit fs security include Documentation/userspace-api/ioctl tools/testing/selftests/lsm <<'END'
security: add the Threadbox module

seccomp and Landlock pass each restriction on to children and never lift
it, which makes it hard to give the request handlers of one server
different rights.

Add a stackable LSM with which an unprivileged thread promises what it
will do: read or write files, use sockets, start processes or threads,
change ids. Rules narrow a promise to paths and addresses.
END
commit Documentation <<'END'
docs: describe Threadbox's interface

Document the promises, the securityfs files, the policy ioctl and the
prctl, for those who write a library over them.
END
commit tools <<'END'
selftests: add tests for Threadbox

Try each operation with and without its promise, and check both the
verdict and the effect. Cover rules, scopes, ceilings and lifetime too.
END

mkdir -p "$output"
rm -f "$output"/000[1-3]-*.patch
git format-patch -3 -o "$output"
# Ignored, besides what lint-kernel.sh ignores: the reminder to name a maintainer for new files.
GIT_DIR=$tree/.git PATH=/usr/bin:$PATH "$tree/scripts/checkpatch.pl" --root="$tree" --terse \
	--show-types --ignore=LINUX_VERSION_CODE,ENOSYS,FILE_PATH_CHANGES "$output"/000[1-3]-*.patch >&2 ||
	die "checkpatch objects to the series in $output: see above"
