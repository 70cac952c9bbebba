#!/bin/bash
# SPDX-License-Identifier: MIT
# Prints the path of another Python for the tests, and fetches it from conda-forge if need be.
# Usage: find-python.sh oldest|newest|free-threaded
set -euo pipefail
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../../scripts/lib.sh"

case ${1:-} in
oldest) package=python=3.10 ;;
newest) package=python=3.15 ;;
free-threaded) package=python-freethreading=3.14 ;;
*) die "give oldest, newest or free-threaded" ;;
esac
home=$CACHE/${package/=/-}

conda_environment "$home" "the wheel's tests need other Pythons, from conda-forge: install micromamba" \
	"$package" pip
echo "$home/bin/python"
