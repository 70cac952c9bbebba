#!/bin/bash
# SPDX-License-Identifier: MIT
# Prints the path of a sysroot with glibc 2.28, and fetches it from conda-forge if need be.
set -euo pipefail
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../scripts/lib.sh"

by_hand="build a wheel for this machine alone with: pip wheel ./bindings/python"
machine=$(uname -m)
case $machine in
x86_64) package=sysroot_linux-64 ;;
aarch64) package=sysroot_linux-aarch64 ;;
*) die "there is no manylinux build for $machine: $by_hand" ;;
esac
home=$CACHE/glibc-2.28

conda_environment "$home" "a manylinux wheel needs conda-forge's glibc 2.28: install micromamba, or $by_hand" \
	"$package=2.28"
echo "$home/$machine-conda-linux-gnu/sysroot"
