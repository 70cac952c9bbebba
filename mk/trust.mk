# SPDX-License-Identifier: MIT
# Checks on the module that need a kernel of their own, and so are not part of `make test`.
.PHONY: test-debug run-suite-debug coverage test-hooks

test-debug: venv ## Run the selftests, and fail each allocation, under KASAN, lockdep and kmemleak
	@$(PYTHON) scripts/run_tests.py debug:tap

run-suite-debug: kselftests
	scripts/test-debug.sh $(KSELFTESTS:tests/%.c=build/%) $(if $(ONLY),,build/kselftest/faults)

coverage: test-debug ## The same, and then check the module's line coverage
	@scripts/coverage.sh

test-hooks: all kselftests ## Take out each hook in turn, or ONLY="file_open bpf": a test must fail
	@scripts/test-hooks.sh $(ONLY)
