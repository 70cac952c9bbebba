#!/bin/bash
# SPDX-License-Identifier: MIT
# Takes each of the module's hooks out in turn, or those that are named: some selftest must fail.
set -euo pipefail
# shellcheck source=scripts/kernel-lib.sh
. "$(dirname "$0")/kernel-lib.sh"

tree=$(kernel_tree)
build=$("$ROOT/scripts/build-kernel.sh")
export THREADBOX_KERNEL=$CACHE/bzImage-hooks THREADBOX_NO_BUILD=1

# Borrows the usual build directory. A source file there is compiled in place of the tree's.
build_kernel() (
	lock "${build##*/}"
	rm "$build/built"
	trap 'rm -f "$build"/security/threadbox/{setup.c,setup.o,.setup.o.cmd}' EXIT
	cp "$ROOT/tests/hooks/setup.c" "$build/security/threadbox/"
	make_kernel "$tree" "$build" bzImage
	cp "$build/arch/x86/boot/bzImage" "$THREADBOX_KERNEL"
)

# Prints FILE:HOOK for each hook in the sources that this kernel has.
# Only a network filesystem needs sb_set_mnt_opts, so its test is in tests/storage.
list_hooks() {
	local hook

	(cd "$ROOT/security/threadbox" && grep -oP 'LSM_HOOK_INIT\(\K\w+' -- *.c) |
		grep -v :sb_set_mnt_opts | while read -r hook; do
		! grep -q "lsm_static_call_${hook#*:}_0\$" "$build/System.map" || echo "$hook"
	done
}

# The order only saves time: a file's own tests first, and the long ones last.
programs_for() {
	cd "$ROOT/build/kselftest"
	for program in "${1%.c}_test" never_test sockets_test files_test tasks_test side_doors_test \
		*_test_32 compat_32 *_test; do
		[[ ! -x $program ]] || echo "$PWD/$program"
	done | awk '!seen[$0]++'
}

# first_failure FILE HOOK: prints nothing if every test passes.
first_failure() {
	local programs output status=0

	mapfile -t programs < <(programs_for "$1")
	# shellcheck disable=SC2016
	output=$("$ROOT/scripts/qemu-boot.sh" --append "leave_out=$2" -- bash -c '
		grep -am1 "^not ok" <(for test; do "$test" || echo "not ok $test"; done 2>&1)
		true' bash "${programs[@]}" 2>&1 </dev/null) || status=$?
	if grep -aq "reported a problem" <<<"$output"; then
		echo "the kernel: $(grep -am1 -oE '(BUG|WARNING|Oops|Kernel panic).*' <<<"$output")"
	elif grep -am1 '^not ok' <<<"$output"; then
		return
	elif ((status)); then
		die "the guest failed without $2: $output"
	fi
}

lock hooks
build_kernel
mapfile -t hooks < <(list_hooks | grep -E ":($(IFS='|' && echo "${*:-.*}"))\$")
((${#hooks[@]})) || die "the module has no hook named $*"

say "Running the selftests with every hook in"
failure=$(first_failure none none)
[[ -z $failure ]] || die "mend this first, as it fails with every hook in: $failure"

missed=()
for hook in "${hooks[@]}"; do
	failure=$(first_failure "${hook%:*}" "${hook#*:}")
	printf '%-28s %s\n' "${hook#*:}" "${failure:-NO TEST FAILS}"
	[[ -n $failure ]] || missed+=("${hook#*:}")
done
((${#missed[@]} == 0)) || die "add a test for each of these hooks, or remove it: ${missed[*]}"
say "Some test fails without each of ${#hooks[@]} hooks"
