#!/bin/bash
# SPDX-License-Identifier: MIT
# Kbuild's CHECK program: sparse, failing on any warning about Threadbox's code.
# A sparse that is too old for the tree goes quiet after an error in a header, so each file is
# checked again with a known mistake at its end, which sparse must find.
set -euo pipefail

source=${*: -1}
# Kbuild also checks its own helpers, and may ask what the checker supports.
[[ $source == *security/threadbox/* ]] || exit 0

# Sparse does not see guard() release its lock, so it cannot check the balance of locks.
sparse -Wsparse-error "${@:1:$#-1}" -Wno-context "$source"
report=$(printf '#include "%s"\nstatic int canary(int __user *p) { return *p; }\n' "$source" |
	sparse "${@:1:$#-1}" - 2>&1) || true
if [[ $report != *"dereference of noderef expression"* ]]; then
	echo "sparse missed a planted mistake in $source: install a newer sparse" >&2
	exit 1
fi
echo "sparse checked $source"
