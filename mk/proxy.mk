# SPDX-License-Identifier: MIT
# tests/proxy runs here on this machine's own kernel. Its run in the guest is slow, and so is
# fetching the Python that mitmproxy 12 needs.
SUITES += proxy-compat:pytest proxy-newest:pytest
SLOW_SUITES += proxy proxy-newest

.PHONY: run-suite-proxy run-suite-proxy-compat run-suite-proxy-newest proxy-test-tools

# $(call proxy_tests,MAJOR) runs the tests with that version of mitmproxy.
proxy_tests = env MITMPROXY_HOME="$$(scripts/proxy-env.sh $1)" \
	$(PYTHON) -m pytest '$(or $(ONLY),tests/proxy)' </dev/null

proxy-test-tools: everyday-tools
	@$(NEED_PACKAGES) curl

run-suite-proxy: proxy-test-tools
	$(GUEST) $(call proxy_tests,11)

run-suite-proxy-compat: all proxy-test-tools
	$(call proxy_tests,11) --compat

run-suite-proxy-newest: all proxy-test-tools
	$(call proxy_tests,12) --compat
