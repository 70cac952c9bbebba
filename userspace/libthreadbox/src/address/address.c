// SPDX-License-Identifier: MIT
/* The text of an address rule. */

#include <arpa/inet.h>
#include <errno.h>

#include "address/address.h"
#include "common/error.h"
#include "common/text.h"

#define FORMS "write HOST:PORT, CIDR:PORT, [V6]:PORT or unix:PATH, with * for any host or port"
#define HOST_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."
#define MAPPED_BYTES 12

bool tb_parse_ip(const char *text, struct threadbox_address_rule *match)
{
	struct in6_addr six;

	memset(match->ip, 0, sizeof(match->ip));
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

/* Returns the port that the @length bytes at @text spell, or 0. */
static uint16_t parse_port(const char *text, size_t length)
{
	char digits[16];
	long port;

	if (length >= sizeof(digits))
		return 0;
	tb_copy(digits, text, length);
	port = tb_parse_number(digits);
	return port >= 1 && port <= UINT16_MAX ? port : 0;
}

/* Reads the port or range that the list @text begins with. */
static int parse_first_ports(const char *text, struct tb_address *address)
{
	struct threadbox_address_rule *match = &address->match;
	size_t length = strcspn(text, ","), start = strcspn(text, "-,");
	uint16_t first = parse_port(text, start), last = first;
	int shown = length < 32 ? length : 32;

	if (start < length)
		last = parse_port(text + start + 1, length - start - 1);
	if (!first || !last)
		return tb_fail(EINVAL, "bad port \"%.*s\": use a number from 1 to 65535, a range "
			       "such as 8000-8010, a list such as 80,443, or * alone", shown, text);
	if (first > last)
		return tb_fail(EINVAL, "bad port range \"%.*s\": put the lower port first", shown,
			       text);
	match->port = first;
	match->last_port = first < last ? last : 0;
	match->flags = first < last ? THREADBOX_ADDRESS_PORT_RANGE : 0;
	address->more_ports = text[length] ? text + length + 1 : NULL;
	return 0;
}

static int parse_ports(const char *text, struct tb_address *address)
{
	struct tb_address rest = { .more_ports = text };

	if (!strcmp(text, "*")) {
		address->match.flags = THREADBOX_ADDRESS_ANY_PORT;
		return 0;
	}
	/* The whole list is checked now, so that tb_next_ports() cannot fail. */
	while (rest.more_ports)
		if (parse_first_ports(rest.more_ports, &rest) < 0)
			return -1;
	return parse_first_ports(text, address);
}

bool tb_next_ports(struct tb_address *address)
{
	return address->more_ports && parse_first_ports(address->more_ports, address) == 0;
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

bool tb_is_unix_address(const char *text)
{
	return tb_is_word(text, strnlen(text, strlen("unix:")), "unix:");
}

/* Returns the colon before the ports in @text, or NULL. */
static const char *find_ports(const char *text, bool optional)
{
	const char *colon = strrchr(text, ':');

	if (!colon || strchr(colon, ']'))
		return NULL;
	/* An IPv6 address without brackets has several colons, and no port can follow it. */
	return optional && *text != '[' && colon != strchr(text, ':') ? NULL : colon;
}

static int parse(const char *text, bool port_is_optional, struct tb_address *address)
{
	const char *colon = find_ports(text, port_is_optional);
	size_t length = colon ? (size_t)(colon - text) : strlen(text);
	bool is_bare_six = !colon && *text != '[' && strchr(text, ':');
	char host[TB_HOST_SIZE + sizeof("[]")];

	*address = (struct tb_address) { .match.family = AF_UNSPEC };
	if (tb_is_unix_address(text))
		return parse_unix(text + strlen("unix:"), address);
	if (strstr(text, "://"))
		return tb_fail(EINVAL, "this is a URL: " FORMS);
	if (!colon && !port_is_optional)
		return tb_fail(EINVAL, "the port is missing: " FORMS);
	if (length >= TB_HOST_SIZE)
		return tb_fail(EINVAL, "the host is too long: use at most %d bytes",
			       TB_HOST_SIZE - 1);
	snprintf(host, sizeof(host), is_bare_six ? "[%.*s]" : "%.*s", (int)length, text);
	return parse_host(host, address) < 0 ? -1 : parse_ports(colon ? colon + 1 : "*", address);
}

int tb_parse_address(const char *text, struct tb_address *address)
{
	return parse(text, false, address);
}

int tb_parse_blocked_address(const char *text, struct tb_address *address)
{
	return parse(text, true, address);
}

void tb_format_address(const struct threadbox_address_rule *match, char text[TB_ADDRESS_SIZE])
{
	bool six = match->family == AF_INET6;
	char ip[INET6_ADDRSTRLEN] = "*", prefix[16] = "", port[16] = "*";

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
	if (match->flags & THREADBOX_ADDRESS_PORT_RANGE)
		snprintf(port, sizeof(port), "%u-%u", match->port, match->last_port);
	else if (!(match->flags & THREADBOX_ADDRESS_ANY_PORT))
		snprintf(port, sizeof(port), "%u", match->port);
	snprintf(text, TB_ADDRESS_SIZE, six ? "[%s%s]:%s" : "%s%s:%s", ip, prefix, port);
}
