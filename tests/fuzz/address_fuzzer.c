// SPDX-License-Identifier: MIT
/* Addresses: a rule means what its text says, is no wider, and a refusal adds none. */

#include <arpa/inet.h>
#include <string.h>

#include "fake_system.h"
#include "fuzz.h"
#include "policy/address.h"
#include "policy/policy.h"

static void check_network(const char *text, const struct threadbox_address_rule *match)
{
	uint32_t bits = match->family == AF_INET ? 32 : 128;
	char ip[INET6_ADDRSTRLEN], spelled[2 * INET6_ADDRSTRLEN];
	struct tb_address again;

	CHECK(match->length == bits || (match->length < bits && strchr(text, '/')));
	for (uint32_t bit = match->length; bit < 8 * sizeof(match->address); bit++)
		CHECK(!(match->address[bit / 8] & (0x80 >> bit % 8)));
	/* The module sees a mapped address as IPv4, so such a rule would match nothing. */
	CHECK(bits == 32 || !IN6_IS_ADDR_V4MAPPED((const struct in6_addr *)match->address));
	CHECK(inet_ntop(match->family, match->address, ip, sizeof(ip)));
	snprintf(spelled, sizeof(spelled), bits == 32 ? "%s/%u%s" : "[%s]/%u%s", ip, match->length,
		 strrchr(text, ':'));
	CHECK(tb_parse_address(spelled, &again) == 0);
	CHECK(!memcmp(&again.match, match, sizeof(*match)));
}

static void check_inet(const char *text, const struct tb_address *address)
{
	const struct threadbox_address_rule *match = &address->match;
	const char *port = strrchr(text, ':') + 1;
	size_t host_length = port - 1 - text;

	CHECK(match->flags == (same_text(port, "*") ? THREADBOX_ADDRESS_ANY_PORT : 0));
	CHECK(match->port == strtoul(port, NULL, 10) && (match->port || match->flags));
	if (*address->host) {
		CHECK(strlen(address->host) == host_length);
		CHECK(!strncmp(address->host, text, host_length));
		/* Else the resolver would read a number into it. */
		CHECK(!inet_aton(address->host, &(struct in_addr){ 0 }));
	} else if (match->family == AF_UNSPEC) {
		CHECK(host_length == 1 && *text == '*' && !match->length);
	} else {
		check_network(text, match);
	}
}

static void check_unix(const char *text, const struct tb_address *address)
{
	const struct threadbox_address_rule *match = &address->match;
	const char *name = text + strlen("unix:");

	CHECK(!strncasecmp(text, "unix:", strlen("unix:")) && !*address->host);
	CHECK(address->path == (*name == '@' ? NULL : name));
	if (address->path)
		return;
	CHECK(match->length == strlen(name) && match->length <= sizeof(match->address));
	CHECK(!match->address[0] && !memcmp(match->address + 1, name + 1, match->length - 1));
}

static void check_written(const struct threadbox_address_rule *match)
{
	char text[TB_ADDRESS_SIZE];
	struct tb_address again;

	tb_format_address(match, text);
	CHECK(tb_parse_address(text, &again) == 0 && !memcmp(&again.match, match, sizeof(*match)));
}

static void check_rule(const char *text, bool parses)
{
	struct threadbox_policy *policy = threadbox_policy_new("", NULL);
	bool added;

	fake_contents("", 0);
	forget_error();
	added = threadbox_policy_set(policy, "connect", text) == 0;
	if (!added)
		check_error();
	CHECK(parses || !added);
	CHECK(added == (policy->rules.path_count || policy->rules.address_count));
	threadbox_policy_free(policy);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = take_text(&(struct input){ data, size });
	struct tb_address address;
	bool parses;

	forget_error();
	parses = tb_parse_address(text, &address) == 0;
	if (!parses)
		check_whole_error();
	else if (address.match.family == AF_UNIX)
		check_unix(text, &address);
	else
		check_inet(text, &address);
	if (parses && !address.path && !*address.host)
		check_written(&address.match);
	check_rule(text, parses);
	free(text);
	return 0;
}
