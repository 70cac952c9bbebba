# SPDX-License-Identifier: MIT
LINTERS += lint-checkpatch lint-sparse lint-c lint-ruff lint-mypy lint-shell lint-man

sources = $(shell find . \( -name .git -o -name build -o -name target -o -name dist \
	-o -name '.*cache' -o -name .venv \) -prune -o -type f \( $1 \) -printf '%P\n' | sort)

lint-checkpatch: ## Check the kernel code's style
	@scripts/lint-kernel.sh checkpatch

lint-sparse: ## Check the kernel code with sparse
	@scripts/lint-kernel.sh sparse

lint-c: ## Check all other C with cppcheck
	@$(NEED_PACKAGES) cppcheck
	@cppcheck --quiet --error-exitcode=1 --enable=warning,style,performance,portability \
		--inline-suppr --std=c11 --library=posix,gnu --library=tests/kselftest.cfg \
		--suppressions-list=.cppcheck-suppressions -j"$$(nproc)" -D_GNU_SOURCE -D__x86_64__ \
		'-D_Noreturn=__attribute__((noreturn))' \
		$(subst -iquote ,-I,$(LIBRARY_CPPFLAGS)) -Itools/tbctl \
		$(filter-out security/%,$(call sources,-name '*.c'))

lint-ruff: venv ## Check Python's style and formatting
	@$(PYTHON) -m ruff check --quiet
	@$(PYTHON) -m ruff format --quiet --diff

# A directory at a time, as examples may use the same module names.
TYPED_PYTHON = $(filter-out tests/%,$(call sources,-name '*.py'))

lint-mypy: venv ## Check the types of Python outside tests/
	@status=0; for directory in $(sort $(dir $(TYPED_PYTHON))); do \
		$(PYTHON) -m mypy --strict --no-error-summary "$$directory"*.py || status=1; \
	done; exit $$status

lint-shell: ## Check shell scripts
	@$(NEED_PACKAGES) shellcheck
	@shellcheck --external-sources .ci/run $(call sources,-name '*.sh' -o -name '*.bash')

lint-man: ## Check the manual pages
	@$(NEED_PACKAGES) mandoc
	@mandoc -T lint -W warning tools/tbctl/man/* $(LIBRARY)/man/*
