// SPDX-License-Identifier: MIT
/* Addresses: a rule means what its text says, is no wider, and a refusal adds none. */

#include <arpa/inet.h>
#include <string.h>

#include "address/address.h"
#include "fake_system.h"
#include "fuzz.h"
#include "policy/policy.h"

static void check_network(const char *text, const struct threadbox_address_rule *match)
{
	uint32_t bits = match->family == AF_INET ? 32 : 128;
	char ip[INET6_ADDRSTRLEN], *spelled;
	struct tb_address again;

	CHECK(match->length == bits || (match->length < bits && strchr(text, '/')));
	for (uint32_t bit = match->length; bit < 8 * sizeof(match->ip); bit++)
		CHECK(!(match->ip[bit / 8] & (0x80 >> bit % 8)));
	/* The module sees a mapped address as IPv4, so such a rule would match nothing. */
	CHECK(bits == 32 || !IN6_IS_ADDR_V4MAPPED((const struct in6_addr *)match->address));
	CHECK(inet_ntop(match->family, match->address, ip, sizeof(ip)));
	CHECK(asprintf(&spelled, bits == 32 ? "%s/%u%s" : "[%s]/%u%s", ip, match->length,
		       strrchr(text, ':')) > 0);
	CHECK(tb_parse_address(spelled, &again) == 0);
	CHECK(!memcmp(&again.match, match, sizeof(*match)));
	free(spelled);
}

/* Reads the list a second way, and compares each of its items with what the parser gives. */
static void check_ports(const char *text, struct tb_address address)
{
	const struct threadbox_address_rule *match = &address.match;
	char *end;

	if (same_text(text, "*")) {
		CHECK(match->flags == THREADBOX_ADDRESS_ANY_PORT && !match->port);
		CHECK(!match->last_port && !tb_next_ports(&address));
		return;
	}
	CHECK(!text[strspn(text, "0123456789,-")]);
	do {
		unsigned long first = strtoul(text, &end, 10);
		unsigned long last = *end == '-' ? strtoul(end + 1, &end, 10) : first;

		CHECK(first && first <= last && match->port == first);
		CHECK(match->last_port == (first < last ? last : 0));
		CHECK(match->flags == (first < last ? THREADBOX_ADDRESS_PORT_RANGE : 0));
		CHECK(*end == (address.more_ports ? ',' : '\0'));
		text = end + 1;
	} while (tb_next_ports(&address));
	CHECK(!*end);
}

static void check_inet(const char *text, const struct tb_address *address)
{
	const struct threadbox_address_rule *match = &address->match;
	const char *port = strrchr(text, ':') + 1;
	size_t host_length = port - 1 - text;

	check_ports(port, *address);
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

/* Returns whether block takes @text. It must mean what connect does, or else every port. */
static bool check_blocked(const char *text, const struct tb_address *connected)
{
	struct tb_address address;

	forget_error();
	if (tb_parse_blocked_address(text, &address) < 0) {
		check_whole_error();
		CHECK(!connected);
		return false;
	}
	if (connected)
		CHECK(!memcmp(&address.match, &connected->match, sizeof(address.match)));
	else
		CHECK(address.match.flags == THREADBOX_ADDRESS_ANY_PORT);
	if (!address.path && !*address.host)
		check_written(&address.match);
	return true;
}

static void check_rule(const char *option, const char *text, bool parses)
{
	struct threadbox_policy *policy = threadbox_policy_new("", NULL);
	bool added;

	fake_contents("", 0);
	forget_error();
	added = threadbox_policy_set(policy, option, text) == 0;
	if (!added)
		check_error();
	CHECK(parses || !added);
	CHECK(added == (policy->rules.path_count || policy->rules.address_count));
	for (size_t i = 0; same_text(option, "block") && i < policy->rules.address_count; i++)
		CHECK(policy->rules.addresses[i].match.kind == THREADBOX_RULE_BLOCK);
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
	check_rule("connect", text, parses);
	check_rule("block", text, check_blocked(text, parses ? &address : NULL));
	free(text);
	return 0;
}
