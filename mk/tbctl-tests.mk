# SPDX-License-Identifier: MIT
.PHONY: tbctl-test-programs

# The unmodified programs whose policies the tests learn, and whose costs they measure.
tbctl-test-programs:
	@$(NEED_PACKAGES) curl g++ gcc git libc6-dev tar time

run-suite-tbctl: tbctl-test-programs
