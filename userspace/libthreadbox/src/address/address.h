/* SPDX-License-Identifier: MIT */
/* The text of an address rule. Parsing makes no system call. */
#ifndef THREADBOX_ADDRESS_H
#define THREADBOX_ADDRESS_H

#include <linux/threadbox.h>
#include <stdbool.h>

#include "common/private.h"

#define TB_HOST_SIZE 256
#define TB_ADDRESS_SIZE 128

struct tb_address {
	/* The parser leaves the kind and access of this rule unset. */
	struct threadbox_address_rule match;
	/* A name that is still to be resolved, or "". */
	char host[TB_HOST_SIZE];
	/* For unix:PATH, the path within the parsed text; else NULL. */
	const char *path;
	/* The ports of a list that follow those in @match, within the parsed text; or NULL. */
	const char *more_ports;
};

/* Returns whether @text begins with "unix:", in any letter case. */
bool tb_is_unix_address(const char *text);
int tb_parse_address(const char *text, struct tb_address *address);
/* Works like tb_parse_address(), but takes a host without a port to mean every port. */
int tb_parse_blocked_address(const char *text, struct tb_address *address);
/* Moves @address on to the next port or range in its list. Returns false if there is none. */
bool tb_next_ports(struct tb_address *address);
/* Sets @match to one host, if @text is its numeric address. It keeps its ports. */
bool tb_parse_ip(const char *text, struct threadbox_address_rule *match);
/* Stores the text that tb_parse_address() would turn into @match. */
void tb_format_address(const struct threadbox_address_rule *match, char text[TB_ADDRESS_SIZE]);

#endif
