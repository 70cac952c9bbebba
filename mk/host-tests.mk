# SPDX-License-Identifier: MIT
.PHONY: everyday-tools

run-suite-host: everyday-tools

# tests/host/test_everyday_jobs.py runs these as a user who cannot reach root's own tools.
everyday-tools:
	@$(NEED_PACKAGES) cargo gcc git libseccomp2 python3-pip python3-pytest python3-setuptools \
		python3-wheel util-linux $(if $(shell command -v go),,golang-go) \
		$(if $(wildcard /usr/bin/npm),,npm)
