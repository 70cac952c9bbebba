# SPDX-License-Identifier: MIT
# These suites run on both backends: in the guest, and as NAME-compat on this machine's own kernel.
SUITES += commands-compat:pytest isolate-compat:pytest workspace-compat:pytest
SLOW_SUITES += commands isolate workspace

ON_BOTH_BACKENDS := $(foreach name,commands isolate workspace,run-suite-$(name)-compat)

.PHONY: $(ON_BOTH_BACKENDS) workspace-tools

$(ON_BOTH_BACKENDS): run-suite-%-compat: all
	@$(NEED_PACKAGES) git libseccomp2
	PYTHONPATH="$(CURDIR)/build/python" $(PYTHON) -m pytest --compat '$(or $(ONLY),tests/$*)' </dev/null

run-suite-workspace run-suite-workspace-compat: workspace-tools

# The test's user gets a copy of this cache, because compiling Go's runtime in the guest is slow.
workspace-tools: everyday-tools
	@$(NEED_PACKAGES) tmux
	@mkdir -p build && GOCACHE="$(CURDIR)/build/go-cache" go build runtime
