// SPDX-License-Identifier: MIT
/* What the compat backend needs of the kernel, and what it cannot enforce. */

#include <errno.h>
#include <limits.h>
#include <linux/seccomp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/error.h"
#include "compat/libseccomp.h"
#include "compat/ruleset.h"
#include "compat/support.h"

#define LANDLOCK_ABI_WITH_PORTS 4
#define BOOT_ANOTHER "boot a kernel with \"threadbox\" or \"landlock\" in its lsm= list"

const char *tb_compat_why_unavailable(void)
{
	uint32_t action = SECCOMP_RET_KILL_PROCESS;

	if (tb_landlock_abi() < 1)
		return "Landlock: " BOOT_ANOTHER;
	if (syscall(SYS_seccomp, SECCOMP_GET_ACTION_AVAIL, 0, &action) < 0)
		return "seccomp: " BOOT_ANOTHER;
	/* The table of refusals lacks the multiplexed and duplicate calls of 32-bit systems. */
	if (sizeof(long) < sizeof(uint64_t))
		return "a 64-bit program: " BOOT_ANOTHER;
	return tb_libseccomp() ? NULL : "libseccomp.so.2: install libseccomp2";
}

int tb_compat_refuse(const char *feature, const char *instead)
{
	return tb_fail(EOPNOTSUPP, "the compat backend cannot enforce %s: %s, or boot a kernel "
		       "with Threadbox", feature, instead);
}

struct object {
	dev_t device;
	ino_t inode;
};

/* The objects that have a write rule. They are sorted, because a policy may have thousands. */
struct writable {
	struct object *objects;
	size_t count;
};

static int compare_objects(const void *left, const void *right)
{
	const struct object *a = left, *b = right;

	if (a->device != b->device)
		return a->device < b->device ? -1 : 1;
	return (a->inode > b->inode) - (a->inode < b->inode);
}

static int list_writable(const struct tb_rules *rules, struct writable *writable)
{
	*writable = (struct writable) { calloc(rules->path_count + 1, sizeof(struct object)), 0 };
	if (!writable->objects)
		return tb_fail_no_memory();
	for (size_t i = 0; i < rules->path_count; i++)
		if (rules->paths[i].kind == THREADBOX_RULE_WRITE)
			writable->objects[writable->count++] =
				(struct object) { rules->paths[i].device, rules->paths[i].inode };
	qsort(writable->objects, writable->count, sizeof(struct object), compare_objects);
	return 0;
}

static bool is_writable(const struct writable *writable, dev_t device, ino_t inode)
{
	const struct object key = { device, inode };

	return bsearch(&key, writable->objects, writable->count, sizeof(key), compare_objects);
}

/* Landlock's rules add up, so a read rule beneath a write rule would take nothing away. */
static bool is_island(const struct writable *writable, const struct tb_path_rule *rule)
{
	char path[PATH_MAX], *slash;
	struct stat status;

	if (!writable->count || is_writable(writable, rule->device, rule->inode) ||
	    !realpath(rule->path, path))
		return false;
	while ((slash = strrchr(path, '/'))) {
		*slash = '\0';
		if (stat(*path ? path : "/", &status) == 0 &&
		    is_writable(writable, status.st_dev, status.st_ino))
			return true;
	}
	return false;
}

static int check_path_rule(const struct writable *writable, const struct tb_path_rule *rule)
{
	if (rule->kind == THREADBOX_RULE_HIDE)
		return tb_compat_refuse("hide", "grant what is needed with read and write instead");
	if (rule->kind == THREADBOX_RULE_TAINT)
		return tb_compat_refuse("after-read", "use a pipeline of two runs");
	if (rule->access & THREADBOX_ACCESS_EXECUTE)
		return tb_compat_refuse("execute", "promise proc alone");
	if (rule->access)
		return tb_compat_refuse("rules on unix sockets", "promise unix");
	if (rule->kind == THREADBOX_RULE_READ && is_island(writable, rule))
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
	struct writable writable;
	int result = 0;

	if (policy->complain)
		return tb_compat_refuse("complain mode", "use on_violation=deny");
	if (list_writable(rules, &writable) < 0)
		return -1;
	for (size_t i = 0; !result && i < rules->path_count; i++)
		if (check_path_rule(&writable, &rules->paths[i]) < 0)
			result = tb_fail_at(policy->file, &rules->paths[i].source);
	free(writable.objects);
	for (size_t i = 0; !result && i < rules->address_count; i++)
		if (check_address_rule(&rules->addresses[i].match) < 0)
			result = tb_fail_at(policy->file, &rules->addresses[i].source);
	return result;
}
