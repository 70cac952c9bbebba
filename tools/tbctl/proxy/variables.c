// SPDX-License-Identifier: MIT
/* The environment variables by which programs find a proxy and its CA. */

#include <stdlib.h>

#include "common/output.h"
#include "proxy/variables.h"

/* Some tools have variables of their own, which win over their configuration files. */
static const char *const proxy_variables[] = {
	"https_proxy", "HTTPS_PROXY", "http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY",
	"npm_config_proxy", "npm_config_https_proxy", "CARGO_HTTP_PROXY",
};
static const char *const bypass_variables[] = { "no_proxy", "NO_PROXY", "npm_config_noproxy" };
static const char *const bundle_variables[] = {
	"SSL_CERT_FILE",  "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE",      "PIP_CERT",
	"GIT_SSL_CAINFO", "CARGO_HTTP_CAINFO",	"NODE_EXTRA_CA_CERTS", "npm_config_cafile",
};

/* A NULL @value removes the variables. */
static void set_all(const char *const *names, size_t count, const char *value)
{
	for (size_t i = 0; i < count; i++)
		if (value ? setenv(names[i], value, true) : unsetenv(names[i]))
			die("out of memory");
}

void warn_of_upstream_proxy(void)
{
	for (size_t i = 0; i < COUNT_OF(proxy_variables); i++) {
		if (!*(getenv(proxy_variables[i]) ?: ""))
			continue;
		say("warning: --domain and --http connect directly, not through %s. If this "
		    "network needs that proxy, use --connect with its address instead",
		    proxy_variables[i]);
		return;
	}
}

void set_proxy_variables(const char *address, bool network_is_private)
{
	char *url = formatted("http://%s", address);

	set_all(proxy_variables, COUNT_OF(proxy_variables), url);
	set_all(bypass_variables, COUNT_OF(bypass_variables),
		network_is_private ? "localhost,127.0.0.1,::1" : NULL);
	/* Without this, Node.js's own clients ignore the variables above. */
	set_all(&(const char *){ "NODE_USE_ENV_PROXY" }, 1, "1");
	free(url);
}

void set_bundle_variables(const char *path)
{
	set_all(bundle_variables, COUNT_OF(bundle_variables), path);
}
