# SPDX-License-Identifier: MIT
.PHONY: supervisor-test-tools
run-suite-host: supervisor-test-tools

supervisor-test-tools:
	@$(NEED_PACKAGES) curl git iproute2 libseccomp2 util-linux
