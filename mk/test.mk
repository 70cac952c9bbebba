# SPDX-License-Identifier: MIT
# A suite is a target run-suite-NAME, listed in SUITES as NAME:FORMAT. The format says how
# scripts/run_tests.py counts its output. Each directory tests/NAME with test_*.py files is a
# suite already, and runs in the guest; only tests/host and tests/pythons run outside it.

PYTEST_SUITES := $(sort $(patsubst tests/%/,%,$(dir $(wildcard tests/*/test_*.py))))
SUITES += kselftest:tap $(PYTEST_SUITES:%=%:pytest)

GUEST := scripts/qemu-boot.sh --

# ONLY holds a suite's directory, a file in it, or a pytest node id.
ONLY_SUITE = $(word 2,$(subst /, ,$(ONLY)))
suite_named = $(or $(filter $1:%,$(SUITES)),$(error no suite "$1" among: $(SUITES)))

.PHONY: test test-long kselftests run-suite-kselftest run-suite-host run-suite-pythons

# Suites run side by side, so the longest start first.
LONGEST = $(foreach name,tbctl java workers servers rollout host compat,$(filter $(name):%,$(SUITES)))
# A suite that is named in SLOW_SUITES is left out, so that CI stays under 40 minutes on 2 cores.
ALL_SUITES = $(LONGEST) $(filter-out $(LONGEST) $(addsuffix :%,$(SLOW_SUITES)),$(SUITES))

test: venv ## Run every suite but the long ones, or one file: ONLY=tests/python/test_x.py
	@$(PYTHON) scripts/run_tests.py $(if $(ONLY),$(call suite_named,$(ONLY_SUITE)),$(ALL_SUITES))

test-long: venv ## Run the suites that `make test` leaves out
	@$(PYTHON) scripts/run_tests.py $(foreach name,$(SLOW_SUITES),$(call suite_named,$(name)))

test-%: venv ## Run the suite in one directory of tests/, as in test-kselftest
	@$(PYTHON) scripts/run_tests.py $(call suite_named,$*)

run-suite-%:
	$(GUEST) python3 -m pytest '$(or $(ONLY),tests/$*)' </dev/null

run-suite-host run-suite-pythons: run-suite-%: all
	$(PYTHON) -m pytest '$(or $(ONLY),tests/$*)'

KSELFTESTS = $(or $(filter %.c,$(ONLY)),$(wildcard tests/kselftest/*_test.c))

kselftests:
	@. scripts/kernel-lib.sh && need_kernel_tools && tree=$$(kernel_tree) && \
		lock kselftest && mkdir -p build/kselftest && \
		make -s -j"$$(nproc)" -C tests/kselftest OUTPUT="$(CURDIR)/build/kselftest" \
			KERNEL_TREE="$$tree"

run-suite-kselftest: kselftests
	$(GUEST) sh -c 'for test; do "$$test" || status=1; done; exit "$${status:-0}"' sh \
		$(KSELFTESTS:tests/%.c=build/%) </dev/null
