// SPDX-License-Identifier: MIT
/* The text of an address rule. */

#include <arpa/inet.h>
#include <errno.h>

#include "common/error.h"
#include "common/text.h"
#include "policy/address.h"

#define FORMS "write HOST:PORT, CIDR:PORT, [V6]:PORT or unix:PATH, with * for any host or port"
#define HOST_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."
#define MAPPED_BYTES 12

bool tb_parse_ip(const char *text, struct threadbox_address_rule *match)
{
	struct in6_addr six;

	memset(match->address, 0, sizeof(match->address));
	match->family = AF_INET;
	match->length = 32;
	if (inet_pton(AF_INET, text, match->address) == 1)
		return true;
	if (inet_pton(AF_INET6, text, &six) != 1)
		return false;
	if (IN6_IS_ADDR_V4MAPPED(&six)) {
		memcpy(match->address, six.s6_addr + MAPPED_BYTES, sizeof(six) - MAPPED_BYTES);
	} else {
		memcpy(match->address, &six, sizeof(six));
		match->family = AF_INET6;
		match->length = 128;
	}
	return true;
}

static int parse_port(const char *text, struct threadbox_address_rule *match)
{
	long port = tb_parse_number(text);

	if (!strcmp(text, "*"))
		match->flags |= THREADBOX_ADDRESS_ANY_PORT;
	else if (port >= 1 && port <= 65535)
		match->port = port;
	else
		return tb_fail(EINVAL, "bad port \"%.32s\": use a number from 1 to 65535, or *",
			       text);
	return 0;
}

/* @bits is the length of the address as it was written: 128 for a mapped one. */
static int parse_prefix(const char *text, long bits, struct threadbox_address_rule *match)
{
	long least = bits - match->length, length = tb_parse_number(text);

	if (length < least || length > bits)
		return tb_fail(EINVAL, "bad prefix length \"%.32s\": use a number from %ld to %ld",
			       text, least, bits);
	for (long bit = length - least; bit < match->length; bit++)
		if (match->address[bit / 8] & (0x80 >> bit % 8))
			return tb_fail(EINVAL,
				       "the address has bits set beyond /%ld: clear them for the "
				       "network, or drop the prefix for the one host", length);
	match->length = length - least;
	return 0;
}

static int parse_name(const char *name, struct tb_address *address)
{
	struct in_addr loose;

	if (!*name || name[strspn(name, HOST_LETTERS)])
		return tb_fail(EINVAL, "bad host \"%.64s\": " FORMS, name);
	/* A resolver would take 010.0.0.1 for 8.0.0.1, and 10.1 for 10.0.0.1. */
	if (!name[strspn(name, "0123456789.")] || inet_aton(name, &loose))
		return tb_fail(EINVAL, "bad IPv4 address \"%s\": write four numbers from 0 to 255, "
			       "without leading zeros", name);
	memcpy(address->host, name, strlen(name) + 1);
	return 0;
}

/* Turns [V6], [V6/N] and [V6]/N into V6 and V6/N. */
static bool remove_brackets(char *host)
{
	char *end = strchr(host, ']');

	if (*host != '[' || !end || (end[1] && end[1] != '/'))
		return false;
	memmove(end, end + 1, strlen(end));
	memmove(host, host + 1, strlen(host));
	return true;
}

static int parse_host(char *host, struct tb_address *address)
{
	bool six = remove_brackets(host);
	char *prefix = strchr(host, '/');

	if (!six && !strcmp(host, "*"))
		return 0;
	if (six != !!strchr(host, ':'))
		return tb_fail(EINVAL,
			       "brackets go around an IPv6 address, and only there: " FORMS);
	if (prefix)
		*prefix++ = '\0';
	if (tb_parse_ip(host, &address->match))
		return prefix ? parse_prefix(prefix, six ? 128 : 32, &address->match) : 0;
	if (six || prefix)
		return tb_fail(EINVAL, "bad IPv%d address \"%.64s\": " FORMS, six ? 6 : 4, host);
	return parse_name(host, address);
}

static int parse_unix(const char *text, struct tb_address *address)
{
	struct threadbox_address_rule *match = &address->match;
	size_t length = strlen(text);

	match->family = AF_UNIX;
	if (*text != '@') {
		address->path = text;
		return 0;
	}
	if (length == 1 || length > sizeof(match->address))
		return tb_fail(EINVAL, "bad abstract name: use 1 to %zu bytes after the @",
			       sizeof(match->address) - 1);
	memcpy(match->address + 1, text + 1, length - 1);
	match->length = length;
	return 0;
}

int tb_parse_address(const char *text, struct tb_address *address)
{
	const char *colon = strrchr(text, ':');
	char host[TB_HOST_SIZE] = "";

	*address = (struct tb_address) { .match.family = AF_UNSPEC };
	if (tb_is_word(text, strcspn(text, ":"), "unix") && colon)
		return parse_unix(text + strlen("unix:"), address);
	if (strstr(text, "://"))
		return tb_fail(EINVAL, "this is a URL: " FORMS);
	if (!colon || strchr(colon, ']'))
		return tb_fail(EINVAL, "the port is missing: " FORMS);
	if (colon - text >= TB_HOST_SIZE)
		return tb_fail(EINVAL, "the host is too long: use at most %d bytes",
			       TB_HOST_SIZE - 1);
	memcpy(host, text, colon - text);
	return parse_host(host, address) < 0 ? -1 : parse_port(colon + 1, &address->match);
}

void tb_format_address(const struct threadbox_address_rule *match, char text[TB_ADDRESS_SIZE])
{
	bool six = match->family == AF_INET6;
	char ip[INET6_ADDRSTRLEN] = "*", prefix[16] = "", port[8] = "*";

	if (match->family == AF_UNIX) {
		snprintf(text, TB_ADDRESS_SIZE, "unix:@%.*s", (int)match->length - 1,
			 (const char *)match->address + 1);
		return;
	}
	if (match->family != AF_UNSPEC) {
		inet_ntop(match->family, match->address, ip, sizeof(ip));
		if (match->length < (six ? 128 : 32))
			snprintf(prefix, sizeof(prefix), "/%u", match->length);
	}
	if (!(match->flags & THREADBOX_ADDRESS_ANY_PORT))
		snprintf(port, sizeof(port), "%u", match->port);
	snprintf(text, TB_ADDRESS_SIZE, six ? "[%s%s]:%s" : "%s%s:%s", ip, prefix, port);
}
