#!/bin/bash
# SPDX-License-Identifier: MIT
# Runs a command without privilege: as uid 65534 if root starts this, and otherwise as the caller.
set -euo pipefail
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

((EUID == 0)) || exec "$@"
[[ ${1-} == --in-namespace ]] || exec unshare --mount "$0" --in-namespace "$@"
shift

# The source and the cache may lie in a home that only root can enter. In this mount namespace,
# such a directory is covered with an empty one that holds nothing but them.
exec {root}<"$ROOT" {cache}<"$CACHE"
for pair in "$root:$ROOT" "$cache:$CACHE"; do
	directory=${pair#*:}
	above=$directory
	while above=$(dirname "$above") && [[ $above != / ]]; do
		[[ ! -d $above || $(stat -L -c %A "$above") == *[xt] ]] ||
			mount -t tmpfs -o mode=755 tmpfs "$above"
	done
	if [[ ! -d $directory ]]; then
		(umask 022 && mkdir -p "$directory")
		mount --no-canonicalize --bind "/proc/self/fd/${pair%%:*}" "$directory"
	fi
done
exec {root}<&- {cache}<&-
cd "$PWD"
HOME=/nonexistent USER=nobody LOGNAME=nobody \
	exec setpriv --reuid 65534 --regid 65534 --clear-groups -- "$@"
