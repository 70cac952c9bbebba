#!/bin/bash
# SPDX-License-Identifier: MIT
# Makes or updates the Python environment in the cache, which is also the guest's python3.
set -euo pipefail
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

venv=$CACHE/venv
need_packages python3-venv python3-dev
lock venv
wanted=$(readlink /usr/bin/python3 && cat "$ROOT/requirements.txt")
[[ $(cat "$venv/installed" 2>/dev/null) != "$wanted" ]] || exit 0

say "Installing Python packages in $venv"
/usr/bin/python3 -m venv "$venv" >&2
# The guest cannot keep the bytecode that it compiles, and compiling is slow there.
"$venv/bin/python3" -m pip install --quiet --disable-pip-version-check --compile \
	-r "$ROOT/requirements.txt" >&2 || die "pip could not install requirements.txt: see above"
echo "$wanted" >"$venv/installed"
