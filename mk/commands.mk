# SPDX-License-Identifier: MIT
# These suites run on both backends: in the guest, and as NAME-compat on this machine's own kernel.
SUITES += commands-compat:pytest workspace-compat:pytest
SLOW_SUITES += workspace

.PHONY: run-suite-commands-compat run-suite-workspace-compat workspace-tools

run-suite-commands-compat run-suite-workspace-compat: run-suite-%-compat: all
	@$(NEED_PACKAGES) git libseccomp2
	$(PYTHON) -m pytest --compat '$(or $(ONLY),tests/$*)' </dev/null

run-suite-workspace run-suite-workspace-compat: workspace-tools

# The test's user gets a copy of this cache, because compiling Go's runtime in the guest is slow.
workspace-tools: everyday-tools
	@$(NEED_PACKAGES) tmux
	@mkdir -p build && GOCACHE="$(CURDIR)/build/go-cache" go build runtime
