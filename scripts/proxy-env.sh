#!/bin/bash
# SPDX-License-Identifier: MIT
# Makes an environment with mitmproxy in the cache, for tests/proxy, and prints its directory. It is
# apart from the other one because mitmproxy's pins clash with requirements.txt.
# Usage: proxy-env.sh 11|12
set -euo pipefail
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

requirements=$ROOT/tests/proxy/requirements-${1:-}.txt
[[ -f $requirements ]] || die "give mitmproxy's major version: 11 or 12"
home=$CACHE/mitmproxy-$1

need_packages python3-venv
lock "${home##*/}"
wanted=$(readlink /usr/bin/python3 && cat "$requirements")
if [[ $(cat "$home/installed" 2>/dev/null) != "$wanted" ]]; then
	say "Installing mitmproxy $1 in $home"
	rm -rf "$home"
	# The tests run it as the user nobody too.
	umask 022
	if [[ $1 == 11 ]]; then
		/usr/bin/python3 -m venv "$home" >&2
	else
		command -v micromamba >/dev/null ||
			die "mitmproxy $1 needs conda-forge's Python: install micromamba"
		micromamba create -qy -p "$home" --override-channels -c conda-forge \
			python=3.13 pip >&2
		# The proxy writes no bytecode, and conda-forge ships none for the standard library.
		"$home/bin/python3" -m compileall -qq "$home/lib/python3.13" || true
	fi
	"$home/bin/python3" -m pip install --quiet --disable-pip-version-check --compile \
		--root-user-action ignore -r "$requirements" >&2 ||
		die "pip could not install $requirements: see above"
	echo "$wanted" >"$home/installed"
fi
echo "$home"
