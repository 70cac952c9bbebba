// SPDX-License-Identifier: MIT
/* Checking the text of --domain and --http rules. */

#include <arpa/inet.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/escape.h"
#include "common/output.h"
#include "proxy/syntax.h"

#define DIGITS "0123456789"
#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define IN_A_LABEL "abcdefghijklmnopqrstuvwxyz" DIGITS "-_"
#define LABEL_LENGTH_MAX 63
#define NAME_LENGTH_MAX 253
#define PORT_MAX 65535

struct rule {
	const char *flag, *text;
};

static _Noreturn void refuse(const struct rule *rule, const char *cure)
{
	die("bad rule --%s %s: %s", rule->flag, as_shell_word(rule->text), cure);
}

static bool skip_port(char **text, unsigned long *port)
{
	if (!isdigit((unsigned char)**text))
		return false;
	*port = strtoul(*text, text, 10);
	return *port >= 1 && *port <= PORT_MAX;
}

static bool are_ports(char *text)
{
	if (!strcmp(text, "*"))
		return true;
	for (;; text++) {
		unsigned long first, last;

		if (!skip_port(&text, &first))
			return false;
		if (*text == '-') {
			text++;
			if (!skip_port(&text, &last) || last < first)
				return false;
		}
		if (*text != ',')
			return !*text;
	}
}

static bool is_address(int family, const char *text)
{
	struct in6_addr address;

	return inet_pton(family, text, &address) == 1;
}

static void check_name(const struct rule *rule, const char *name)
{
	const char *label = strncmp(name, "*.", 2) ? name : name + 2;

	if (!strcmp(name, "*"))
		refuse(rule, "name a domain, or allow every host with --connect '*:80,443'");
	if (strchr(label, '*'))
		refuse(rule, "a * can only be the whole first label, as in '*.example.org'");
	for (;;) {
		size_t length = strspn(label, IN_A_LABEL);

		if ((unsigned char)label[length] > 0x7f)
			refuse(rule, "write an international name in its xn-- form");
		if (!length || length > LABEL_LENGTH_MAX || strlen(name) > NAME_LENGTH_MAX ||
		    (label[length] && label[length] != '.'))
			refuse(rule, "write a host as example.org or '*.example.org'");
		if (!label[length])
			break;
		label += length + 1;
	}
	/* The resolver would take 127.1 for an address, and *.1 would match addresses. */
	if (!label[strspn(label, DIGITS)] && !is_address(AF_INET, name))
		refuse(rule, "write an IPv4 address as four decimal numbers");
}

/* Returns "HOST PORTS" for the first @length bytes of @text. */
static char *parse_destination(const struct rule *rule, const char *text, size_t length)
{
	char *copy = allocated(strndup(text, length)), *host = copy, *end, *ports, *fields;

	for (char *next = copy; *next; next++)
		*next = tolower((unsigned char)*next);
	end = strchrnul(host, *host == '[' ? ']' : ':');
	ports = end + (*end == ']');
	if ((*host == '[' && !*end) || (*ports && *ports != ':') || is_address(AF_INET6, host))
		refuse(rule, "write an IPv6 address as [::1] or [::1]:8080");
	if (*ports && !are_ports(++ports))
		refuse(rule, "a port is 1 to 65535, a range such as 8000-8010, a list such as "
			     "80,443, or *");
	*end = '\0';
	if (*host == '[') {
		if (!is_address(AF_INET6, ++host))
			refuse(rule, "write an IPv6 address as [::1] or [::1]:8080");
	} else {
		if (end > host && end[-1] == '.')
			end[-1] = '\0';
		check_name(rule, host);
	}
	fields = formatted("%s %s", host, ports);
	free(copy);
	return fields;
}

char *parse_domain_rule(const char *text)
{
	const struct rule rule = { "domain", text };

	if (strstr(text, "://"))
		refuse(&rule, "leave out the scheme and the path, as in example.org");
	if (strchr(text, '/'))
		refuse(&rule, "a domain has no path: use --http 'GET example.org/path/*'");
	return parse_destination(&rule, text, strlen(text));
}

static bool are_methods(const char *text)
{
	if (!strncmp(text, "* ", 2))
		return true;
	for (;; text++) {
		if (!isupper((unsigned char)*text))
			return false;
		text += strspn(text, CAPITALS "-");
		if (*text != ',')
			return *text == ' ';
	}
}

static void check_path(const struct rule *rule, const char *path)
{
	for (const unsigned char *next = (const unsigned char *)path; *next; next++) {
		if (*next == '*' && next[1])
			refuse(rule, "a * can only end the path, as in /simple/*");
		if (*next == '?' || *next == '#')
			refuse(rule, "leave out the query, since only the path is judged");
		if (*next <= ' ' || *next > '~' || *next == '\\' ||
		    (*next == '%' && !(isxdigit(next[1]) && isxdigit(next[2]))))
			refuse(rule, "write the path as in a URL, with %20 for a space");
		if (!strncmp((const char *)next, "/..", 3) && (!next[3] || next[3] == '/'))
			refuse(rule, "write the path without .., which no request may have");
	}
}

char *parse_http_rule(const char *text)
{
	const struct rule rule = { "http", text };
	int methods = strcspn(text, " ");
	const char *host = text + methods + strspn(text + methods, " "), *path = strchr(host, '/');
	char *destination, *fields;

	if (!are_methods(text))
		refuse(&rule, "begin with a method in capitals, a list such as GET,HEAD, or *, as "
			      "in 'GET example.org/path/*'");
	if (path && path > host && !strncmp(path - 1, "://", 3))
		refuse(&rule, "leave out the scheme, as in 'GET example.org/path/*'");
	if (!path)
		refuse(&rule, "add a path after the host, or /* for every path");
	destination = parse_destination(&rule, host, path - host);
	check_path(&rule, path);
	fields = formatted("%s %.*s %s", destination, methods, text, path);
	free(destination);
	return fields;
}
