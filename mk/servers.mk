# SPDX-License-Identifier: MIT
.PHONY: server-test-programs

server-test-programs:
	@$(NEED_PACKAGES) openssl redis-tools

run-suite-servers: server-test-programs
