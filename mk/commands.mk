# SPDX-License-Identifier: MIT
# tests/commands runs on both backends: in the guest, and here on this machine's own kernel.
SUITES += commands-compat:pytest

.PHONY: run-suite-commands-compat

run-suite-commands-compat: all
	@$(NEED_PACKAGES) libseccomp2
	$(PYTHON) -m pytest --compat '$(or $(ONLY),tests/commands)' </dev/null
