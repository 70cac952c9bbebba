#!/bin/bash
# SPDX-License-Identifier: MIT
# In the guest: names its security modules, and runs the selftests in a directory.
#   usage: run.sh DIRECTORY
set -euo pipefail

echo "==> modules $(</sys/kernel/security/lsm)"
# The tests make files and mounts where they run, and an overlay cannot hold another's layers.
work=$(mktemp -d)
mount -t tmpfs -o mode=755 tmpfs "$work"
cp "$1"/* "$work"
cd "$work"
for program in *_test seccomp_bpf; do
	echo "==> program $program"
	status=0
	"./$program" 2>&1 || status=$?
	echo "==> status $status"
done
