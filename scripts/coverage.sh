#!/bin/bash
# SPDX-License-Identifier: MIT
# Prints the module's line coverage from the last `make test-debug`, and fails if it is too low.
set -euo pipefail
# shellcheck source=scripts/kernel-lib.sh
. "$(dirname "$0")/kernel-lib.sh"

least=95
need_packages gcovr
module=$(kernel_tree)/security/threadbox
cd "$ROOT/build/coverage"
gcovr --root "$module" --object-directory . --fail-under-line "$least" . ||
	die "under $least% of the module's lines ran: add tests for those that are missing above"
