// SPDX-License-Identifier: MIT
/* The proxy that enforces --domain and --http. It runs outside the sandbox. */

#include <stdlib.h>

#include "common/output.h"
#include "proxy/proxy.h"
#include "proxy/syntax.h"

struct proxy {
	char **rules;
	size_t count;
};

static void add_rule(struct proxy **made, char *fields)
{
	struct proxy *proxy = *made = *made ?: allocated(calloc(1, sizeof(*proxy)));

	proxy->rules = allocated(reallocarray(proxy->rules, proxy->count + 1, sizeof(fields)));
	proxy->rules[proxy->count++] = fields;
}

void proxy_add_domain(struct proxy **proxy, const char *rule)
{
	add_rule(proxy, parse_domain_rule(rule));
}

void proxy_add_http(struct proxy **proxy, const char *rule)
{
	add_rule(proxy, parse_http_rule(rule));
}

void proxy_start(struct proxy *, const struct threadbox_policy *)
{
	die("this tbctl has no proxy for --domain and --http: use --connect");
}

void proxy_attach(struct proxy *, struct threadbox_policy *, bool)
{
}

int proxy_fd(const struct proxy *)
{
	return -1;
}

unsigned long proxy_report(struct proxy *)
{
	return 0;
}
