# SPDX-License-Identifier: MIT
.PHONY: demo

demo: ## Show a Flask handler's sandbox stopping a hostile upload
	@scripts/qemu-boot.sh -- python3 -u examples/flask-login/demo.py </dev/null
