#!/bin/bash
# SPDX-License-Identifier: MIT
# Runs in the debug guest: the test programs and NAME=VALUE settings given, then
# a search for leaks, as TAP. The coverage counters follow, on lines that start with "gcda ".
set -euo pipefail

debug=/sys/kernel/debug
status=0
export THREADBOX_SLOWDOWN=10
mount -t debugfs debug $debug

for test; do
	case $test in
	*=*) export "${test?}" ;;
	*) "$test" || status=1 ;;
	esac
done

# An object is reported only when it is 5 seconds old, and has not changed between two scans.
sleep 6
echo scan >$debug/kmemleak
echo scan >$debug/kmemleak
leaks=$(<$debug/kmemleak)
echo 1..2
if [[ -z $leaks ]]; then
	echo "ok 1 kmemleak finds nothing"
else
	echo "not ok 1 kmemleak finds nothing"
	echo "# ${leaks//$'\n'/$'\n# '}"
	status=1
fi
# It turns itself off when its tables are full, and is silent from then on.
if grep -q 'debug_locks: *1' /proc/lockdep_stats; then
	echo "ok 2 lockdep is still watching"
else
	echo "not ok 2 lockdep is still watching"
	status=1
fi

# These files claim to be empty, so tar cannot read them itself.
counters=$(mktemp -d)
find $debug/gcov -path '*/security/threadbox/*.gcda' -exec cp {} "$counters" ';'
tar -C "$counters" -cz . | base64 | sed 's/^/gcda /'
exit $status
