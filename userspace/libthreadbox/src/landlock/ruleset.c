// SPDX-License-Identifier: MIT
/* Making the Landlock ruleset of a policy. */

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/major.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "baseline/baseline.h"
#include "common/arrays.h"
#include "common/error.h"
#include "common/text.h"
#include "landlock/abi.h"
#include "landlock/code_search.h"
#include "landlock/landlock.h"
#include "landlock/programs.h"
#include "landlock/ruleset.h"

#define QUEUES "/dev/mqueue"
#define MQUEUE_MAGIC 0x19800202
#define PTMX makedev(TTYAUX_MAJOR, 2)

/* This is struct landlock_ruleset_attr, with the fields that older headers lack. */
struct handled {
	uint64_t files, ports, scopes;
};

int tb_landlock_abi(void)
{
	return syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION,
		       TB_OWN_RULESET);
}

bool tb_landlock_scopes_signals(void)
{
	int errata = syscall(SYS_landlock_create_ruleset, NULL, 0, ASK_ERRATA, TB_OWN_RULESET);

	return errata > 0 && errata & ERRATUM_OWN_THREADS;
}

bool tb_landlock_limits_unix(void)
{
	return tb_landlock_abi() >= ABI_WITH_NAMED_SOCKETS;
}

/* Returns the rights with which /dev/stdout and its like may be opened: those that @fd has. */
static uint64_t stream_access(int fd, struct stat *status)
{
	static const uint64_t by_mode[O_ACCMODE + 1] = {
		[O_RDONLY] = FS(READ_FILE),
		[O_WRONLY] = FS(WRITE_FILE) | FS_TRUNCATE,
		[O_RDWR] = USING,
	};
	int flags = fcntl(fd, F_GETFL);

	/* A descriptor that closes on exec has only taken the number of a closed stream. */
	if (flags < 0 || flags & O_PATH || fcntl(fd, F_GETFD) || fstat(fd, status) < 0)
		return 0;
	/* Reopening a terminal's master would make a new one, and other devices may do worse. */
	if (S_ISREG(status->st_mode) || S_ISFIFO(status->st_mode) ||
	    (S_ISCHR(status->st_mode) && status->st_rdev != PTMX && isatty(fd)))
		return by_mode[flags & O_ACCMODE];
	return 0;
}

uint64_t tb_streams_digest(void)
{
	uint64_t digest = 0;

	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		struct stat status;
		uint64_t access = stream_access(fd, &status);

		if (access)
			digest = tb_mix(tb_mix(digest + access, status.st_dev), status.st_ino);
	}
	return digest;
}

/*
 * mq_open() uses a mount of the kernel's own, which is not beneath "/". Only a rule on the root of
 * that filesystem covers it, and such a rule can be made only where it is mounted.
 */
static void grant_queues(struct tb_draft *draft)
{
	struct statfs filesystem;

	if (tb_noting_shortage(draft, statfs(QUEUES, &filesystem)) == 0 &&
	    filesystem.f_type == MQUEUE_MAGIC)
		tb_grant(draft, QUEUES, USING, 0);
}

static void grant_promises(struct tb_draft *draft, uint32_t promises)
{
	static const char *const devices[] = {
		"/dev/null", "/dev/zero", "/dev/random", "/dev/urandom",
	};

	tb_grant(draft, "/", draft->everywhere, 0);
	for (size_t i = 0; i < TB_COUNT(devices); i++)
		tb_grant_more(draft, devices[i], USING, 0);
	if (promises & THREADBOX_PROMISE_UNIX)
		grant_queues(draft);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		struct stat status;

		tb_grant_open_file(draft, fd, stream_access(fd, &status));
	}
}

static uint64_t access_of(const struct tb_path_rule *rule)
{
	return ((rule->access & THREADBOX_ACCESS_READ) ? FS(READ_FILE) : 0) |
	       ((rule->access & THREADBOX_ACCESS_LIST) ? FS(READ_DIR) : 0) |
	       ((rule->access & THREADBOX_ACCESS_WRITE) ? WRITING : 0);
}

/* Returns the rights that only the supervisor may use in @directory, or anywhere if it is NULL. */
static uint64_t withheld_in(const struct tb_order *order, const char *directory)
{
	const struct tb_rules *names = &order->policy->names;
	char path[PATH_MAX];

	if (!(order->flags & TB_RULESET_NAMES) || !order->policy->guarding_kinds)
		return 0;
	if (!directory || !realpath(directory, path))
		return MAKING;
	for (size_t i = 0; i < names->path_count; i++)
		if (tb_is_within(names->paths[i].path, path))
			return MAKING;
	return 0;
}

static void grant_baseline_rule(struct tb_draft *draft, const struct tb_order *order,
				const struct tb_path_rule *rule)
{
	uint64_t access = access_of(rule);
	char path[PATH_MAX];

	if (access & MAKING)
		access &= ~withheld_in(order, rule->path);
	if (tb_names_one_file(rule)) {
		snprintf(path, sizeof(path), "%s/%s", rule->path, rule->pattern);
		tb_grant_more(draft, path, access & USING, O_NOFOLLOW);
	} else if (!rule->pattern || tb_is_system_library_path(rule->path)) {
		tb_grant_more(draft, rule->path, access, 0);
	}
}

/* A library directory is granted whole, so its second pattern adds nothing to its first. */
static bool grants_the_same(const struct tb_path_rule *a, const struct tb_path_rule *b)
{
	return a->pattern && b->pattern && a->kind == b->kind && a->access == b->access &&
	       a->when == b->when && !tb_names_one_file(a) && !tb_names_one_file(b) &&
	       !strcmp(a->path, b->path);
}

/* The files of one directory follow each other in @code. */
static void grant_code(struct tb_draft *draft, const struct tb_file_list *code)
{
	for (size_t next = 0; next < code->count;) {
		const char *first = code->paths[next];
		size_t length = strrchr(first, '/') + 1 - first, group;
		char directory[PATH_MAX];

		snprintf(directory, sizeof(directory), "%.*s", (int)length, first);
		group = tb_begin_group(draft->evidence, directory);
		do
			tb_grant(draft, code->paths[next++], FS(READ_FILE), O_NOFOLLOW);
		while (next < code->count && !strncmp(code->paths[next], first, length) &&
		       !strchr(code->paths[next] + length, '/'));
		tb_end_group(draft->evidence, group);
	}
}

static int grant_baseline(struct tb_draft *draft, const struct tb_order *order)
{
	const struct tb_rules *baseline = tb_baseline_rules();
	uint32_t promises = order->policy->promises;
	const struct tb_file_list *code;

	if (!baseline)
		return -1;
	if (tb_policy_has_rules_for(order->policy, THREADBOX_PROMISE_NET))
		promises |= THREADBOX_PROMISE_NET;
	for (size_t i = 0; i < baseline->path_count; i++) {
		const struct tb_path_rule *rule = &baseline->paths[i];

		if (rule->kind == THREADBOX_RULE_GRANT && (!rule->when || rule->when & promises) &&
		    !(i && grants_the_same(rule - 1, rule)))
			grant_baseline_rule(draft, order, rule);
	}
	if (promises & THREADBOX_PROMISE_RPATH || draft->error)
		return 0;
	code = tb_find_code(baseline, order->caller);
	if (!code)
		return -1;
	grant_code(draft, code);
	return 0;
}

static int grant_path_rules(struct tb_draft *draft, const struct tb_order *order,
			    const struct tb_rules *rules)
{
	uint64_t writing = WRITING & ~withheld_in(order, NULL);

	for (size_t i = 0; i < rules->path_count; i++) {
		const struct tb_path_rule *rule = &rules->paths[i];
		bool writes = rule->kind == THREADBOX_RULE_WRITE;

		if ((writes || rule->kind == THREADBOX_RULE_READ) &&
		    tb_grant_rule(draft, rule, READING | (writes ? writing : 0)) < 0)
			return tb_fail_at(order->policy->file, &rule->source);
	}
	return 0;
}

static int grant_port(int ruleset, uint64_t access, uint64_t port)
{
	const uint64_t rule[] = { access, port };

	if (access && syscall(SYS_landlock_add_rule, ruleset, RULE_NET_PORT, rule, 0) < 0)
		return tb_fail(errno, "Landlock refused a port: %s", tb_describe(errno));
	return 0;
}

/* Landlock has no ranges, so each port takes a rule. */
static int grant_ports(int ruleset, uint64_t handled, const struct tb_rules *rules)
{
	uint64_t reaching = handled & (NET_CONNECT_TCP | NET_SEND_UDP);

	for (size_t i = 0; i < rules->address_count; i++) {
		const struct threadbox_address_rule *ports = &rules->addresses[i].match;

		for (uint32_t port = ports->port; port <= (ports->last_port ?: ports->port); port++)
			if (grant_port(ruleset, reaching, port) < 0)
				return -1;
	}
	/* The first datagram binds a socket to any free port, which Landlock calls port 0. */
	return grant_port(ruleset, handled & NET_BIND_UDP, 0);
}

static bool may_use(const struct threadbox_policy *policy, uint32_t promise)
{
	return policy->promises & promise || tb_policy_has_rules_for(policy, promise);
}

static bool judges_ports(const struct tb_order *order)
{
	return !(order->flags & TB_RULESET_SUPERVISED) &&
	       !(order->policy->promises & THREADBOX_PROMISE_NET) &&
	       tb_policy_has_rules_for(order->policy, THREADBOX_PROMISE_NET);
}

/*
 * The filter keeps a sandbox from making sockets of a family that it may not use. Landlock keeps it
 * from turning one that is already open to a new address.
 */
static struct handled handled_for(const struct tb_order *order, int abi)
{
	const struct threadbox_policy *policy = order->policy;
	bool closes_unix = !may_use(policy, THREADBOX_PROMISE_UNIX);
	bool hides_sockets = order->guards.hides && policy->promises & THREADBOX_PROMISE_UNIX;
	struct handled handled = {
		.files = READING | WRITING | FS(MAKE_SOCK) | FS(MAKE_CHAR) | FS(MAKE_BLOCK),
	};

	if (abi < ABI_WITH_REFER)
		handled.files &= ~FS_REFER;
	if (abi < ABI_WITH_TRUNCATE)
		handled.files &= ~FS_TRUNCATE;
	if (tb_policy_has_execute_rule(policy))
		handled.files |= FS(EXECUTE);
	if (abi >= ABI_WITH_NAMED_SOCKETS && (closes_unix || hides_sockets))
		handled.files |= FS_RESOLVE_UNIX;
	if (judges_ports(order) || (abi >= ABI_WITH_TCP && !may_use(policy, THREADBOX_PROMISE_NET)))
		handled.ports = NET_BIND_TCP | NET_CONNECT_TCP |
				(abi >= ABI_WITH_UDP ? NET_BIND_UDP | NET_SEND_UDP : 0);
	if (abi >= ABI_WITH_SCOPES && closes_unix)
		handled.scopes |= SCOPE_ABSTRACT_SOCKETS;
	if (!(policy->promises & THREADBOX_PROMISE_PROC) && tb_landlock_scopes_signals())
		handled.scopes |= SCOPE_SIGNAL;
	return handled;
}

static uint64_t promised_access(uint32_t promises)
{
	return ((promises & THREADBOX_PROMISE_RPATH) ? READING : 0) |
	       ((promises & THREADBOX_PROMISE_WPATH) ? WRITING : 0) |
	       ((promises & THREADBOX_PROMISE_UNIX) ? FS(MAKE_SOCK) | FS_RESOLVE_UNIX : 0);
}

static int grant_all(struct tb_draft *draft, const struct tb_order *order, uint64_t ports)
{
	const struct threadbox_policy *policy = order->policy;

	grant_promises(draft, policy->promises);
	if (draft->error || grant_path_rules(draft, order, &policy->rules) < 0 ||
	    grant_path_rules(draft, order, &order->guards.matches) < 0 ||
	    tb_grant_programs(draft, policy) < 0 || draft->error ||
	    (judges_ports(order) && grant_ports(draft->fd, ports, &policy->rules) < 0) ||
	    (policy->baseline && grant_baseline(draft, order) < 0))
		return -1;
	return 0;
}

int tb_build_ruleset(const struct tb_order *order, struct tb_evidence *evidence)
{
	int abi = tb_landlock_abi();
	const struct handled handled = handled_for(order, abi);
	struct tb_draft draft = {
		.handled = handled.files,
		.everywhere = promised_access(order->policy->promises),
		.guards = &order->guards,
		.evidence = evidence,
	};

	/* The promise lets truncate() through the filter, and such a Landlock does not check it. */
	if (order->guards.hides && draft.everywhere & FS_TRUNCATE && abi < ABI_WITH_TRUNCATE)
		return tb_compat_refuse("hide beside wpath before Linux 6.2",
					"use write rules in place of the promise");
	draft.fd = syscall(SYS_landlock_create_ruleset, &handled, sizeof(handled), 0,
			   TB_OWN_RULESET);
	if (draft.fd < 0 && tb_is_shortage(errno))
		return tb_fail_short(errno);
	if (draft.fd < 0)
		return tb_fail(errno, "cannot make a Landlock ruleset: %s", tb_describe(errno));
	if (grant_all(&draft, order, handled.ports) == 0 && !draft.error)
		return draft.fd;
	tb_close(draft.fd);
	errno = draft.error ?: errno;
	return -1;
}
