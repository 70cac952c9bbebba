#!/bin/bash
# SPDX-License-Identifier: MIT
# Runs fuzz targets from their seeds, one after another, and reports in TAP.
#   usage: run.sh short|SECONDS PROGRAM...
# A short run tries the same inputs each time. A timed one is random, and keeps its corpus.
set -euo pipefail
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../../scripts/lib.sh"

SHORT_RUNS=40000

length=${1:-}
[[ $length =~ ^(short|[1-9][0-9]*)$ ]] || die "\"$length\" is no time: give whole seconds, above 0"
shift
(($#)) || die "there is no such fuzz target: name a file tests/fuzz/*_fuzzer.c"
export ASAN_OPTIONS=allow_addr2line=1 UBSAN_OPTIONS=allow_addr2line=1:print_stacktrace=1

fuzz() {
	local program=$1 name=${1##*/} seeds options

	seeds=("$ROOT/tests/fuzz/seeds/$name"/*)
	[[ -f ${seeds[0]} ]] || { echo "tests/fuzz/seeds/$name has no seeds" && return 1; }
	if [[ $length == short ]]; then
		# Traced comparisons would put addresses, which vary, into the inputs.
		options=(-seed=1 -runs="$SHORT_RUNS" -use_cmp=0)
	else
		mkdir -p "$program.corpus"
		# Past the longest path and the longest line of a policy file.
		options=(-max_total_time="$length" -max_len=10000 "$program.corpus")
	fi
	"$program" "${options[@]}" -seed_inputs="$(IFS=, && echo "${seeds[*]}")" -timeout=60 \
		-dict="$ROOT/tests/fuzz/seeds/$name.dict" -close_fd_mask=2 \
		-artifact_prefix="$program."
}

echo "1..$#"
number=0 status=0
for program; do
	if fuzz "$program" &>"$program.log"; then
		echo "ok $((++number)) ${program##*/}: $(grep -aE '^#[0-9]+.DONE' "$program.log" |
			sed -E 's/^#([0-9]+).*cov: ([0-9]+).*/\1 inputs, \2 edges/')"
	else
		grep -avE '^#[0-9]+.(NEW|REDUCE|pulse)' "$program.log" | sed 's/^/# /'
		echo "not ok $((++number)) ${program##*/}"
		status=1
	fi
done
exit "$status"
