# SPDX-License-Identifier: MIT
.PHONY: test-released

test-released: all ## Run the release's programs on today's kernel, and its tests on today's product
	@$(PYTHON) -m scripts.test_released $(ONLY)
