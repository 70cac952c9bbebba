/* SPDX-License-Identifier: GPL-2.0-only */
/* Builds a policy rule by rule. */
#ifndef THREADBOX_TEST_RULES_H
#define THREADBOX_TEST_RULES_H

#include <arpa/inet.h>
#include <stdint.h>

#include "sandbox.h"

#define READ		THREADBOX_ACCESS_READ
#define LIST		THREADBOX_ACCESS_LIST
#define WRITE		THREADBOX_ACCESS_WRITE
#define EXECUTE		THREADBOX_ACCESS_EXECUTE
#define CONNECT		THREADBOX_ACCESS_CONNECT
#define BIND		THREADBOX_ACCESS_BIND
#define SHALLOW		THREADBOX_PATH_SHALLOW
#define ANY_PORT	(-1)

struct draft {
	struct threadbox_policy_attr attr;
	struct threadbox_path_rule paths[THREADBOX_RULES_MAX + 1];
	struct threadbox_address_rule addresses[THREADBOX_RULES_MAX + 1];
};

static struct draft policy_draft, baseline_draft;
static struct draft *draft;

static inline struct draft *current_draft(void)
{
	return draft ?: &policy_draft;
}

/* The rules that follow are the baseline's. */
static inline void in_baseline(void)
{
	draft = &baseline_draft;
}

static inline void promising(unsigned int promises)
{
	policy_draft.attr.promises = promises;
}

static inline struct threadbox_path_rule *path_rule(unsigned int kind, const char *path)
{
	struct draft *to = current_draft();
	struct threadbox_path_rule *rule = &to->paths[to->attr.path_count++];

	*rule = (struct threadbox_path_rule){ .path = (uintptr_t)path, .kind = kind };
	return rule;
}

#define may_read(path)	path_rule(THREADBOX_RULE_READ, path)
#define may_write(path)	path_rule(THREADBOX_RULE_WRITE, path)
#define hide(path)	path_rule(THREADBOX_RULE_HIDE, path)

static inline struct threadbox_path_rule *grant(unsigned int access, const char *path,
						const char *pattern, unsigned int flags)
{
	struct threadbox_path_rule *rule = path_rule(THREADBOX_RULE_GRANT, path);

	rule->access = access;
	rule->pattern = (uintptr_t)pattern;
	rule->flags = flags;
	if (access & EXECUTE)
		current_draft()->attr.flags = THREADBOX_POLICY_INHERIT;
	return rule;
}

/* @host is an address, "@name" for an abstract socket, or NULL for any host. */
static inline struct threadbox_address_rule *address_rule(unsigned int access, const char *host,
							  int port)
{
	struct draft *to = current_draft();
	struct threadbox_address_rule *rule = &to->addresses[to->attr.address_count++];

	*rule = (struct threadbox_address_rule){
		.kind = THREADBOX_RULE_GRANT,
		.access = access,
		.flags = port == ANY_PORT ? THREADBOX_ADDRESS_ANY_PORT : 0,
		.port = port == ANY_PORT ? 0 : port,
	};
	if (host && host[0] == '@') {
		rule->family = AF_UNIX;
		rule->length = strlen(host);
		memcpy(rule->address + 1, host + 1, rule->length - 1);
	} else if (host) {
		rule->family = strchr(host, ':') ? AF_INET6 : AF_INET;
		rule->length = rule->family == AF_INET6 ? 128 : 32;
		must(inet_pton(rule->family, host, rule->address) - 1);
	}
	return rule;
}

/* Makes @rule cover the ports from its own to @last. */
static inline struct threadbox_address_rule *port_range(struct threadbox_address_rule *rule,
							int last)
{
	rule->flags |= THREADBOX_ADDRESS_PORT_RANGE;
	rule->last_port = last;
	return rule;
}

static inline struct threadbox_address_rule *block(const char *host, int port)
{
	struct threadbox_address_rule *rule = address_rule(CONNECT, host, port);

	rule->kind = THREADBOX_RULE_BLOCK;
	return rule;
}

/* Blocks the socket @name in @directory or, if @name is NULL, every socket beneath it. */
static inline struct threadbox_path_rule *block_path(const char *directory, const char *name)
{
	struct threadbox_path_rule *rule = grant(CONNECT, directory, name, name ? SHALLOW : 0);

	rule->kind = THREADBOX_RULE_BLOCK;
	return rule;
}

static inline void scratch_in(const char *directory)
{
	grant(READ | LIST | WRITE, directory, NULL, THREADBOX_PATH_NEWER | THREADBOX_PATH_SCRATCH);
}

static inline void checking_peers(void)
{
	policy_draft.attr.flags |= THREADBOX_POLICY_CHECK_PEERS;
}

static inline struct threadbox_enter compile_draft(struct draft *from, int mode)
{
	from->attr.mode = mode;
	from->attr.id = 0;
	from->attr.paths = (uintptr_t)from->paths;
	from->attr.addresses = (uintptr_t)from->addresses;
	memcpy(from->attr.name, SANDBOX_NAME, sizeof(SANDBOX_NAME));
	return compile(&from->attr);
}

static inline void discard_drafts(void)
{
	memset(&policy_draft.attr, 0, sizeof(policy_draft.attr));
	memset(&baseline_draft.attr, 0, sizeof(baseline_draft.attr));
	draft = NULL;
}

/* Compiles the rules given so far, and starts afresh. */
static inline struct threadbox_enter finish_policy(int mode)
{
	struct threadbox_enter policy = compile_draft(&policy_draft, mode);

	must(policy.policy_fd);
	if (draft) {
		struct threadbox_enter baseline = compile_draft(&baseline_draft, KILL);

		policy.baseline_fd = must(baseline.policy_fd);
		policy.baseline_id = baseline.policy_id;
	}
	discard_drafts();
	return policy;
}

static inline void confine_by_rules(int mode)
{
	struct threadbox_enter policy = finish_policy(mode);

	errno = enter(THREADBOX_DECLARE, &policy);
	must(-errno);
	close(policy.policy_fd);
}

#endif
