#!/bin/bash
# SPDX-License-Identifier: MIT
# Brings build/ up to date, one caller at a time. Silent when nothing is stale.
#   usage: build.sh [TARGET...]
set -euo pipefail
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

unset MAKEFLAGS MAKELEVEL MFLAGS
need_packages build-essential pkgconf
"$ROOT/scripts/venv.sh"
lock "userspace-$(cksum <<<"$ROOT" | cut -d' ' -f1)"
make -s -C "$ROOT" -j"$(nproc)" "${@:-products}" >&2
