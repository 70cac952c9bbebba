# SPDX-License-Identifier: MIT
# The kernel's own Landlock, seccomp and LSM selftests, with Threadbox on and off.
SUITES += upstream:tap
SLOW_SUITES += upstream

UPSTREAM_RUN := tests/upstream/run.sh build/upstream/bin </dev/null

.PHONY: run-suite-upstream

run-suite-upstream: venv
	@tests/upstream/build.sh build/upstream
	scripts/qemu-boot.sh -- $(UPSTREAM_RUN) >build/upstream/on.log
	scripts/qemu-boot.sh --append lsm=landlock,yama -- $(UPSTREAM_RUN) >build/upstream/off.log
	$(PYTHON) tests/upstream/compare.py build/upstream/on.log build/upstream/off.log
