// SPDX-License-Identifier: MIT
/* What the compat backend cannot do. */

#include <errno.h>
#include <limits.h>
#include <linux/seccomp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "compat.h"
#include "compat_files.h"
#include "error.h"
#include "libseccomp.h"

#define LANDLOCK_ABI_WITH_PORTS 4

int tb_compat_check_kernel(void)
{
	uint32_t action = SECCOMP_RET_KILL_PROCESS;
	const char *missing = NULL;

	if (tb_landlock_abi() < 1)
		missing = "Landlock";
	else if (syscall(SYS_seccomp, SECCOMP_GET_ACTION_AVAIL, 0, &action) < 0)
		missing = "seccomp";
	/* The table of calls knows none of the multiplexed or doubled ones of 32-bit systems. */
	else if (sizeof(long) < sizeof(uint64_t))
		missing = "a 64-bit program";
	if (!missing)
		return tb_libseccomp() ? 0 : -1;
	return tb_fail(ENOSYS,
		       "this kernel does not run Threadbox, and the compat backend needs %s: boot a "
		       "kernel with \"threadbox\" or \"landlock\" in its lsm= list", missing);
}

int tb_compat_refuse(const char *feature, const char *instead)
{
	return tb_fail(EOPNOTSUPP, "the compat backend cannot enforce %s: %s, or boot a kernel "
		       "with Threadbox", feature, instead);
}

static bool has_rule(const struct tb_rules *rules, uint32_t kind, const struct stat *object)
{
	for (size_t i = 0; i < rules->path_count; i++)
		if (rules->paths[i].kind == kind && rules->paths[i].device == object->st_dev &&
		    rules->paths[i].inode == object->st_ino)
			return true;
	return false;
}

/* Landlock's rules add up, so a read rule beneath a write rule would take nothing away. */
static bool is_island(const struct tb_rules *rules, const struct tb_path_rule *rule)
{
	char path[PATH_MAX], *slash;
	struct stat status = { .st_dev = rule->device, .st_ino = rule->inode };

	if (has_rule(rules, THREADBOX_RULE_WRITE, &status) || !realpath(rule->path, path))
		return false;
	while ((slash = strrchr(path, '/'))) {
		*slash = '\0';
		if (stat(*path ? path : "/", &status) == 0 &&
		    has_rule(rules, THREADBOX_RULE_WRITE, &status))
			return true;
	}
	return false;
}

static int check_path_rule(const struct tb_rules *rules, const struct tb_path_rule *rule,
			   bool has_writes)
{
	if (rule->kind == THREADBOX_RULE_HIDE)
		return tb_compat_refuse("hide", "grant what is needed with read and write instead");
	if (rule->kind == THREADBOX_RULE_TAINT)
		return tb_compat_refuse("after-read", "use a pipeline of two runs");
	if (rule->access & THREADBOX_ACCESS_EXECUTE)
		return tb_compat_refuse("execute", "promise proc alone");
	if (rule->access)
		return tb_compat_refuse("rules on unix sockets", "promise unix");
	if (has_writes && rule->kind == THREADBOX_RULE_READ && is_island(rules, rule))
		return tb_compat_refuse("read beneath write", "narrow the write rule");
	return 0;
}

static int check_address_rule(const struct threadbox_address_rule *rule)
{
	if (rule->family == AF_UNIX)
		return tb_compat_refuse("rules on unix sockets", "promise unix");
	if (rule->access != THREADBOX_ACCESS_CONNECT)
		return tb_compat_refuse("bind", "promise net");
	if (rule->family != AF_UNSPEC || rule->flags & THREADBOX_ADDRESS_ANY_PORT)
		return tb_compat_refuse("rules on hosts", "use *:PORT or promise net");
	if (tb_landlock_abi() < LANDLOCK_ABI_WITH_PORTS)
		return tb_compat_refuse("rules on ports before Linux 6.7", "promise net");
	return 0;
}

int tb_compat_check_policy(const struct threadbox_policy *policy)
{
	const struct tb_rules *rules = &policy->rules;
	bool has_writes = false;

	if (policy->complain)
		return tb_compat_refuse("complain mode", "use on_violation=deny");
	for (size_t i = 0; i < rules->path_count; i++)
		has_writes |= rules->paths[i].kind == THREADBOX_RULE_WRITE;
	for (size_t i = 0; i < rules->path_count; i++)
		if (check_path_rule(rules, &rules->paths[i], has_writes) < 0)
			return tb_fail_at(policy->file, &rules->paths[i].source);
	for (size_t i = 0; i < rules->address_count; i++)
		if (check_address_rule(&rules->addresses[i].match) < 0)
			return tb_fail_at(policy->file, &rules->addresses[i].source);
	return 0;
}
