#!/bin/bash
# SPDX-License-Identifier: MIT
# Prints the home of a JDK 25 or later, for the tests. Installs one if it can.
set -euo pipefail
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../../scripts/lib.sh"

print_if_new() {
	local version

	[[ -x $1/bin/java && -f $1/release ]] || return 1
	version=$(sed -n 's/^JAVA_VERSION="\([0-9]*\).*/\1/p' "$1/release")
	((${version:-0} >= 25)) && echo "$1"
}

if [[ ${JDK25_HOME:-} ]]; then
	print_if_new "$JDK25_HOME" || die "JDK25_HOME=$JDK25_HOME is not a JDK 25 or later: correct it"
	exit
fi
for home in /usr/lib/jvm/* "$CACHE/jdk25/lib/jvm"; do
	print_if_new "$home" && exit
done
if apt-cache show openjdk-25-jre-headless >/dev/null 2>&1; then
	need_packages openjdk-25-jre-headless
	print_if_new "/usr/lib/jvm/java-25-openjdk-$(dpkg --print-architecture)" && exit
elif command -v micromamba >/dev/null; then
	say "Fetching JDK 25"
	micromamba create -qy -p "$CACHE/jdk25" --override-channels -c conda-forge openjdk=25 >&2
	print_if_new "$CACHE/jdk25/lib/jvm" && exit
fi
die "the Java tests need a JDK 25 or later: install one, and set JDK25_HOME to it"
