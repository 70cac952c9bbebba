/* SPDX-License-Identifier: MIT */
/* Checking the text of --domain and --http rules. */
#ifndef THREADBOX_PROXY_SYNTAX_H
#define THREADBOX_PROXY_SYNTAX_H

/*
 * Each dies with the cure if @rule is bad. Otherwise it returns the rule's fields as rules.py reads
 * them, separated by spaces: "HOST PORTS" or "HOST PORTS METHODS PATH". PORTS may be empty.
 */
char *parse_domain_rule(const char *rule);
char *parse_http_rule(const char *rule);

#endif
