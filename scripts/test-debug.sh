#!/bin/bash
# SPDX-License-Identifier: MIT
# Runs the selftests that are named on the debug kernel, and keeps its line counts in build/coverage.
set -euo pipefail
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

export KERNEL_FLAVOR=debug THREADBOX_TIMEOUT=${THREADBOX_TIMEOUT:-3600}
kernel=$("$ROOT/scripts/build-kernel.sh")
coverage=$ROOT/build/coverage
rm -rf "$coverage"
mkdir -p "$coverage"
cp "$kernel"/security/threadbox/*.gcno "$coverage"

"$ROOT/scripts/qemu-boot.sh" --append acpi=off -- "$ROOT/tests/debug/run.sh" "$@" </dev/null |
	tee "$coverage/output" | sed -u '/^gcda /d'
sed -n 's/^gcda //p' "$coverage/output" | base64 -d | tar -C "$coverage" -xz
