# SPDX-License-Identifier: MIT
# The tests of confine, the middleware and install, with those of workers, on this machine's own kernel.
SUITES += workers-unprivileged:pytest
SLOW_SUITES += workers-unprivileged

.PHONY: run-suite-workers run-suite-workers-unprivileged

ON_COMPAT = env PYTHONPATH="$(CURDIR)/build/python" PATH="$(CURDIR)/build/bin:$(VENV)/bin:$$PATH" \
	$(PYTHON) -m pytest --compat \
	$(if $(ONLY),'$(ONLY)',tests/workers tests/confine tests/servers tests/rollout) \
	</dev/null

run-suite-workers run-suite-workers-unprivileged: all confine-test-tools server-test-programs

run-suite-workers:
	@$(NEED_PACKAGES) libseccomp2
	$(ON_COMPAT)

run-suite-workers-unprivileged:
	@$(NEED_PACKAGES) libseccomp2
	scripts/as-nobody.sh $(ON_COMPAT)
