# SPDX-License-Identifier: MIT
.PHONY: tbctl-test-programs

# The unmodified programs whose policies the tests learn.
tbctl-test-programs:
	@$(NEED_PACKAGES) curl gcc git libc6-dev tar

run-suite-tbctl: tbctl-test-programs
