# SPDX-License-Identifier: MIT
# The application of docs/tutorial.md comes in Flask's source package.
TUTORIAL_PACKAGE := flask-3.1.3.tar.gz

.PHONY: rollout-test-programs

rollout-test-programs: venv
	@$(NEED_PACKAGES) curl
	@. scripts/lib.sh && lock tutorial && \
		{ [[ -f "$(CACHE)/$(TUTORIAL_PACKAGE)" ]] || $(PYTHON) -m pip download --quiet --no-deps \
			--no-binary flask --dest "$(CACHE)" flask==3.1.3; } && \
		install -D -C -m 644 "$(CACHE)/$(TUTORIAL_PACKAGE)" build/tests/$(TUTORIAL_PACKAGE)

run-suite-rollout run-suite-workers run-suite-workers-unprivileged: rollout-test-programs
