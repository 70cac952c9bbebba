#!/bin/bash
# SPDX-License-Identifier: MIT
# Runs JUnit on this machine's kernel, which must lack the module. Root runs it twice, the second
# time without privilege.
#   usage: test-compat.sh CLASS_PATH JUNIT_ARGUMENT...
set -euo pipefail
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../../scripts/lib.sh"

class_path=$1
junit=("${@:2}")
nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups)
jdk25=$("$ROOT/bindings/java/find-jdk25.sh")

# The checkout may be closed to other users, so the tests run in a copy of what they need.
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
cd "$ROOT"
cp -r --parents build/java build/obj/java/{lib,tests} "$copy"
if ((EUID == 0)) && ! "${nobody[@]}" test -x "$jdk25/bin/java"; then
	cp -rL "$jdk25" "$copy/jdk25"
	jdk25=$copy/jdk25
fi
chmod -R a+rX "$copy"
cd "$copy"

run_junit() {
	local temporary

	temporary=$(mktemp -d -p "$copy")
	chmod 1777 "$temporary"
	"$@" timeout 600 java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Djdk25.home="$jdk25" \
		-Djava.io.tmpdir="$temporary" -cp "$class_path" \
		org.junit.platform.console.ConsoleLauncher execute "${junit[@]}" </dev/null
}

status=0
run_junit || status=1
if ((EUID == 0)); then
	run_junit "${nobody[@]}" || status=1
fi
exit "$status"
