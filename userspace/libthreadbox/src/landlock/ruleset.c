// SPDX-License-Identifier: MIT
/* The compat backend's rules on files and ports, as a Landlock ruleset. */

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/landlock.h>
#include <linux/major.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "baseline/baseline.h"
#include "common/error.h"
#include "common/lock.h"
#include "common/text.h"
#include "landlock/code_search.h"
#include "landlock/landlock.h"
#include "policy/islands.h"
#include "policy/paths.h"

/* These are defined here because the oldest supported kernel headers lack them. */
#define FS_REFER (1ULL << 13)
#define FS_TRUNCATE (1ULL << 14)
#define RULE_NET_PORT 2
#define NET_BIND_TCP (1ULL << 0)
#define NET_CONNECT_TCP (1ULL << 1)
#define SCOPE_SIGNAL (1ULL << 1)
#define ASK_ERRATA (1U << 1)
/* With this fix, a thread whose signals are scoped can still signal its own process. */
#define ERRATUM_OWN_THREADS (1 << 1)

#define QUEUES "/dev/mqueue"
#define MQUEUE_MAGIC 0x19800202
#define PTMX makedev(TTYAUX_MAJOR, 2)

#define FS(name) LANDLOCK_ACCESS_FS_##name
#define READING (FS(READ_FILE) | FS(READ_DIR))
#define WRITING \
	(FS(WRITE_FILE) | FS(REMOVE_DIR) | FS(REMOVE_FILE) | FS(MAKE_DIR) | FS(MAKE_REG) | \
	 FS(MAKE_FIFO) | FS(MAKE_SYM) | FS_REFER | FS_TRUNCATE)
#define HANDLED (READING | WRITING | FS(MAKE_SOCK) | FS(MAKE_CHAR) | FS(MAKE_BLOCK))
#define FOR_FILES (FS(READ_FILE) | FS(WRITE_FILE) | FS_TRUNCATE)

struct ruleset {
	int fd;
	uint64_t handled;
	/* The promises grant this access on every path. */
	uint64_t everywhere;
	/* If not 0, a rule was left out for lack of descriptors or memory, and this says which. */
	int shortage;
	bool has_ports;
	const struct threadbox_state *caller;
};

int tb_landlock_abi(void)
{
	return syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION,
			     TB_OWN_RULESET);
}

bool tb_landlock_scopes_signals(void)
{
	int errata = syscall(SYS_landlock_create_ruleset, NULL, 0, ASK_ERRATA,
			     TB_OWN_RULESET);

	return errata > 0 && errata & ERRATUM_OWN_THREADS;
}

/* Returns @result, and records a shortage if that is why it is negative. */
static int noting_shortage(struct ruleset *ruleset, int result)
{
	if (result < 0 && tb_is_shortage(errno))
		ruleset->shortage = errno;
	return result;
}

static int grant_descriptor(struct ruleset *ruleset, int fd, uint64_t access)
{
	const struct landlock_path_beneath_attr rule = { access & ruleset->handled, fd };

	if (!rule.allowed_access)
		return 0;
	return noting_shortage(ruleset, syscall(SYS_landlock_add_rule, ruleset->fd,
						LANDLOCK_RULE_PATH_BENEATH, &rule, 0));
}

/*
 * Grants @access to @path, and fills @status. On failure it returns -1 and sets errno, but no
 * message.
 */
static int grant(struct ruleset *ruleset, const char *path, uint64_t access, int flags,
		 struct stat *status)
{
	int fd = noting_shortage(ruleset, open(path, O_PATH | O_CLOEXEC | flags)), result;

	if (fd < 0)
		return -1;
	result = noting_shortage(ruleset, fstat(fd, status));
	if (result == 0)
		result = grant_descriptor(ruleset, fd,
					  S_ISDIR(status->st_mode) ? access : access & FOR_FILES);
	tb_close(fd);
	return result;
}

/* A path that is absent or out of reach stays inaccessible. A shortage fails the whole ruleset. */
static void grant_if_present(struct ruleset *ruleset, const char *path, uint64_t access, int flags)
{
	struct stat status;

	if (access & ~ruleset->everywhere && !ruleset->shortage)
		grant(ruleset, path, access, flags, &status);
}

/* Opening a terminal's master again would make a new terminal, and other devices may do worse. */
static bool can_reopen(int fd)
{
	struct stat status;

	if (fstat(fd, &status) < 0)
		return false;
	return S_ISREG(status.st_mode) || S_ISFIFO(status.st_mode) ||
	       (S_ISCHR(status.st_mode) && status.st_rdev != PTMX && isatty(fd));
}

/* Lets /dev/stdout and its like be opened, with only the access that each stream already has. */
static void grant_standard_streams(struct ruleset *ruleset)
{
	static const uint64_t by_mode[O_ACCMODE + 1] = {
		[O_RDONLY] = FS(READ_FILE),
		[O_WRONLY] = FS(WRITE_FILE) | FS_TRUNCATE,
		[O_RDWR] = FOR_FILES,
	};

	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		int flags = fcntl(fd, F_GETFL);

		/* A descriptor that closes on exec has only taken the number of a closed stream. */
		if (flags >= 0 && !(flags & O_PATH) && !fcntl(fd, F_GETFD) && can_reopen(fd))
			grant_descriptor(ruleset, fd, by_mode[flags & O_ACCMODE]);
	}
}

/*
 * mq_open() uses a mount of the kernel's own, which is not beneath "/". Only a rule on the root of
 * that filesystem covers it, and such a rule can be made only where it is mounted.
 */
static void grant_queues(struct ruleset *ruleset)
{
	struct statfs filesystem;
	struct stat status;

	if (noting_shortage(ruleset, statfs(QUEUES, &filesystem)) == 0 &&
	    filesystem.f_type == MQUEUE_MAGIC)
		grant(ruleset, QUEUES, FOR_FILES, 0, &status);
}

static uint64_t access_of(const struct tb_path_rule *rule)
{
	return ((rule->access & THREADBOX_ACCESS_READ) ? FS(READ_FILE) : 0) |
	       ((rule->access & THREADBOX_ACCESS_LIST) ? FS(READ_DIR) : 0) |
	       ((rule->access & THREADBOX_ACCESS_WRITE) ? WRITING : 0);
}

static void grant_baseline_rule(struct ruleset *ruleset, const struct tb_path_rule *rule)
{
	char path[PATH_MAX];

	if (tb_names_one_file(rule)) {
		snprintf(path, sizeof(path), "%s/%s", rule->path, rule->pattern);
		grant_if_present(ruleset, path, access_of(rule) & FOR_FILES, O_NOFOLLOW);
	} else if (!rule->pattern || tb_is_system_library_path(rule->path)) {
		grant_if_present(ruleset, rule->path, access_of(rule), 0);
	}
}

static int grant_baseline(struct ruleset *ruleset, uint32_t promises)
{
	const struct tb_rules *baseline = tb_baseline_rules();
	const struct tb_file_list *code;

	if (!baseline)
		return -1;
	for (size_t i = 0; i < baseline->path_count; i++) {
		const struct tb_path_rule *rule = &baseline->paths[i];

		if (rule->kind == THREADBOX_RULE_GRANT && (!rule->when || rule->when & promises))
			grant_baseline_rule(ruleset, rule);
	}
	if (promises & THREADBOX_PROMISE_RPATH)
		return 0;
	code = tb_find_code(baseline, ruleset->caller);
	if (!code)
		return -1;
	for (size_t i = 0; i < code->count; i++)
		grant_if_present(ruleset, code->paths[i], FS(READ_FILE), O_NOFOLLOW);
	return 0;
}

static int grant_promises(struct ruleset *ruleset, uint32_t promises)
{
	static const char *const devices[] = {
		"/dev/null", "/dev/zero", "/dev/random", "/dev/urandom",
	};
	static const char *const programs[] = {
		"/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/libexec", "/usr/local/bin",
	};
	struct stat status;

	ruleset->everywhere = ((promises & THREADBOX_PROMISE_RPATH) ? READING : 0) |
			      ((promises & THREADBOX_PROMISE_WPATH) ? WRITING : 0) |
			      ((promises & THREADBOX_PROMISE_UNIX) ? FS(MAKE_SOCK) : 0);
	if (grant(ruleset, "/", ruleset->everywhere, 0, &status) < 0)
		return tb_fail(errno, "Landlock refused a rule on /: %s", tb_describe(errno));
	for (size_t i = 0; i < TB_COUNT(devices); i++)
		grant_if_present(ruleset, devices[i], FOR_FILES, 0);
	/* Landlock requires read access to a program in order to run it. */
	for (size_t i = 0; promises & THREADBOX_PROMISE_PROC && i < TB_COUNT(programs); i++)
		grant_if_present(ruleset, programs[i], FS(READ_FILE), 0);
	if (promises & THREADBOX_PROMISE_UNIX)
		grant_queues(ruleset);
	grant_standard_streams(ruleset);
	return 0;
}

static int grant_rule(struct ruleset *ruleset, const struct tb_path_rule *rule)
{
	uint64_t access = READING | (rule->kind == THREADBOX_RULE_WRITE ? WRITING : 0);
	struct stat status;
	int error = grant(ruleset, rule->path, access, 0, &status) < 0 ? errno : 0;

	if (!error && status.st_dev == rule->device && status.st_ino == rule->inode)
		return 0;
	if (tb_check_object(rule) < 0)
		return -1;
	return tb_fail(EINVAL, "Landlock cannot put a rule there: %s: name another path",
		       tb_describe(error ?: ESTALE));
}

/* Landlock has no ranges, so each port takes a rule. */
static int grant_ports(const struct ruleset *ruleset, const struct threadbox_address_rule *ports)
{
	for (uint64_t port = ports->port; port <= (ports->last_port ?: ports->port); port++) {
		const uint64_t rule[] = { NET_CONNECT_TCP, port };

		if (syscall(SYS_landlock_add_rule, ruleset->fd, RULE_NET_PORT, rule, 0) < 0)
			return tb_fail(errno, "Landlock refused a port: %s", tb_describe(errno));
	}
	return 0;
}

static int grant_rules(struct ruleset *ruleset, const struct threadbox_policy *policy)
{
	for (size_t i = 0; i < policy->rules.path_count; i++)
		if ((policy->rules.paths[i].kind == THREADBOX_RULE_READ ||
		     policy->rules.paths[i].kind == THREADBOX_RULE_WRITE) &&
		    grant_rule(ruleset, &policy->rules.paths[i]) < 0)
			return tb_fail_at(policy->file, &policy->rules.paths[i].source);
	for (size_t i = 0; ruleset->has_ports && i < policy->rules.address_count; i++)
		if (grant_ports(ruleset, &policy->rules.addresses[i].match) < 0)
			return -1;
	return 0;
}

static int grant_all(struct ruleset *ruleset, const struct threadbox_policy *policy)
{
	uint32_t implied = tb_policy_has_rules_for(policy, THREADBOX_PROMISE_NET) ?
				   THREADBOX_PROMISE_NET : 0;
	bool failed = grant_promises(ruleset, policy->promises) < 0 ||
		      grant_rules(ruleset, policy) < 0 ||
		      (policy->baseline && grant_baseline(ruleset, policy->promises | implied) < 0);

	if (ruleset->shortage)
		return tb_fail_short(ruleset->shortage);
	return failed ? -1 : 0;
}

static int build(const struct threadbox_policy *policy, const struct threadbox_state *caller,
		 unsigned int flags)
{
	bool scope_signals = !(policy->promises & THREADBOX_PROMISE_PROC) &&
			     tb_landlock_scopes_signals();
	int abi = tb_landlock_abi();
	struct ruleset ruleset = {
		.handled = HANDLED & ~(abi < 2 ? FS_REFER : 0) & ~(abi < 3 ? FS_TRUNCATE : 0),
		.caller = caller,
		.has_ports = policy->rules.address_count && !(flags & TB_RULESET_SUPERVISED),
	};
	const uint64_t attr[] = {
		ruleset.handled,
		ruleset.has_ports ? NET_BIND_TCP | NET_CONNECT_TCP : 0,
		scope_signals ? SCOPE_SIGNAL : 0,
	};

	ruleset.fd = syscall(SYS_landlock_create_ruleset, attr, sizeof(attr), 0,
			     TB_OWN_RULESET);
	if (ruleset.fd < 0 && tb_is_shortage(errno))
		return tb_fail_short(errno);
	if (ruleset.fd < 0)
		return tb_fail(errno, "cannot make a Landlock ruleset: %s", tb_describe(errno));
	if (grant_all(&ruleset, policy) == 0)
		return ruleset.fd;
	tb_close(ruleset.fd);
	return -1;
}

int tb_ruleset_take(const struct threadbox_policy *policy, const struct threadbox_state *caller,
		    unsigned int flags)
{
	int ruleset;

	tb_lock();
	ruleset = build(policy, caller, flags);
	tb_unlock();
	return ruleset;
}

void tb_ruleset_put(int ruleset)
{
	tb_close(ruleset);
}

void tb_ruleset_forget(struct threadbox_policy *policy)
{
	(void)policy;
}

static int check_rule(const struct tb_writable *writable, const struct tb_path_rule *rule)
{
	int island;

	if (rule->kind == THREADBOX_RULE_HIDE)
		return tb_compat_refuse("hide", "grant what is needed with read and write instead");
	if (rule->access & THREADBOX_ACCESS_EXECUTE)
		return tb_compat_refuse("execute", "promise proc alone");
	/* Landlock's rules add up, so a read rule beneath a write rule would take nothing away. */
	island = tb_is_island(writable, rule);
	if (island > 0)
		return tb_compat_refuse("read beneath write", "narrow the write rule");
	return island;
}

int tb_landlock_check(const struct threadbox_policy *policy)
{
	const struct tb_rules *rules = &policy->rules;
	struct tb_writable writable;
	int result = 0;

	if (tb_list_writable(rules, &writable) < 0)
		return -1;
	for (size_t i = 0; !result && i < rules->path_count; i++)
		if (check_rule(&writable, &rules->paths[i]) < 0)
			result = tb_fail_at(policy->file, &rules->paths[i].source);
	free(writable.objects);
	return result;
}
