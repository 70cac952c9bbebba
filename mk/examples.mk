# SPDX-License-Identifier: MIT
PRODUCTS += build/examples/c-server

.PHONY: demo demo-wormhole demo-wasm demo-c-server demo-pipeline

demo: ## Show a Flask app's sandbox stopping a hostile upload
	@scripts/qemu-boot.sh -- python3 -u -m examples.flask-login.demo </dev/null

demo-wormhole: ## Show a backdoor in magic-wormhole's receiver being stopped
demo-wasm: ## Show rules guarding single files of a WASI directory
demo-c-server: ## Show a threaded C server refusing a path traversal
demo-pipeline: ## Show two sandboxes keeping data and the network apart

demo-pipeline run-suite-examples: tbctl-test-programs

demo-wormhole demo-wasm demo-c-server demo-pipeline: demo-%:
	@scripts/qemu-boot.sh -- python3 -u -m examples.$*.demo </dev/null

build/examples/c-server: examples/c-server/server.c $$(LIBRARY_FOR_USERS)
	mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) $(CFLAGS) -o $@ $< $$($(PKG_CONFIG_HERE) --cflags --libs threadbox)
