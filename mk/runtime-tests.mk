# SPDX-License-Identifier: MIT
.PHONY: runtime-test-data

# What the libraries under test open by themselves.
runtime-test-data:
	@$(NEED_PACKAGES) ca-certificates openssl tzdata

run-suite-runtime: runtime-test-data
