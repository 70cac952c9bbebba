# SPDX-License-Identifier: MIT
# These suites run on Debian, with the packages installed as a user installs them.
SLOW_SUITES += distribution container

.PHONY: run-suite-distribution run-suite-container

run-suite-distribution run-suite-container: run-suite-%:
	@scripts/debian-boot.sh python3 -m pytest '$(or $(ONLY),tests/$*)' </dev/null
