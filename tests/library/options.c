// SPDX-License-Identifier: MIT
/* block, tmp, check_peers and port ranges, where they cannot be had. */

#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/syscall.h>

#include "../../include/uapi/linux/threadbox.h"
#include "support.h"

static bool module_is_old;

static bool is_known_to_old_module(const struct threadbox_policy_attr *attr)
{
	const struct threadbox_address_rule *addresses = (void *)(uintptr_t)attr->addresses;
	const struct threadbox_path_rule *paths = (void *)(uintptr_t)attr->paths;

	for (uint32_t i = 0; i < attr->path_count; i++)
		if (paths[i].kind == THREADBOX_RULE_BLOCK ||
		    paths[i].flags & THREADBOX_PATH_SCRATCH)
			return false;
	for (uint32_t i = 0; i < attr->address_count; i++)
		if (addresses[i].kind == THREADBOX_RULE_BLOCK ||
		    addresses[i].flags & ~THREADBOX_ADDRESS_ANY_PORT)
			return false;
	return !(attr->flags & THREADBOX_POLICY_CHECK_PEERS);
}

/* The library calls this in place of libc's, so that a case can play the released module. */
int ioctl(int fd, unsigned long request, ...)
{
	va_list rest;
	void *argument;

	va_start(rest, request);
	argument = va_arg(rest, void *);
	va_end(rest);
	if (module_is_old && request == THREADBOX_IOC_COMPILE &&
	    !is_known_to_old_module(argument)) {
		errno = EINVAL;
		return -1;
	}
	return syscall(SYS_ioctl, fd, request, argument);
}

/* The released module knows no command after THREADBOX_START_RUN, and takes no size. */
int prctl(int option, ...)
{
	unsigned long arguments[4];
	va_list rest;

	va_start(rest, option);
	for (size_t i = 0; i < 4; i++)
		arguments[i] = va_arg(rest, unsigned long);
	va_end(rest);
	if (module_is_old && option == PR_THREADBOX &&
	    (arguments[2] || arguments[0] > THREADBOX_START_RUN)) {
		errno = arguments[2] ? EINVAL : EOPNOTSUPP;
		return -1;
	}
	return syscall(SYS_prctl, option, arguments[0], arguments[1], arguments[2], arguments[3]);
}

static int compile_with(const char *option, const char *value)
{
	struct threadbox_policy *policy = threadbox_policy_new("", NULL);
	int result;

	CHECK(threadbox_policy_set(policy, option, value) == 0);
	result = threadbox_policy_compile(policy);
	threadbox_policy_free(policy);
	return result;
}

CASE(an_old_module_is_named_as_the_cause)
{
	static const char *const options[][2] = {
		{ "block", "private" }, { "block", "unix:/usr" }, { "tmp", "true" },
		{ "check_peers", "true" }, { "connect", "*:80-90" },
	};

	module_is_old = true;
	for (size_t i = 0; i < sizeof(options) / sizeof(*options); i++) {
		CHECK(compile_with(options[i][0], options[i][1]) == -1 && errno == EOPNOTSUPP);
		CHECK(strstr(threadbox_error(), "module is too old"));
	}
	CHECK(compile_with("connect", "*:80,443") == 0);
}

CASE(only_an_old_module_needs_securityfs)
{
	CHECK(unshare(CLONE_NEWNS) == 0 && umount2("/sys/kernel/security", MNT_DETACH) == 0);
	CHECK(threadbox_backend() && compile_with("read", "/usr") == 0);
	module_is_old = true;
	CHECK(!threadbox_backend() && errno == ENOENT);
	CHECK(compile_with("read", "/usr") == -1 && errno == ENOENT);
	CHECK(strstr(threadbox_error(), "securityfs is not mounted"));
}

CASE(a_user_at_the_bound_on_kernel_memory_is_told_the_sysctl)
{
	FILE *bound = fopen("/proc/sys/kernel/threadbox/max_user_kbytes", "r+");
	unsigned long usual = 0;
	int result, error;

	CHECK(bound && fscanf(bound, "%lu", &usual) == 1);
	rewind(bound);
	CHECK(fputs("1\n", bound) >= 0 && fflush(bound) == 0 && seteuid(65534) == 0);
	result = compile_with("read", "/usr");
	error = errno;
	CHECK(seteuid(0) == 0);
	rewind(bound);
	CHECK(fprintf(bound, "%lu\n", usual) > 0 && fclose(bound) == 0);
	CHECK(result == -1 && error == EDQUOT);
	CHECK(strstr(threadbox_error(), "kernel.threadbox.max_user_kbytes"));
}

CASE(a_block_that_cannot_find_the_name_servers_changes_nothing)
{
	struct threadbox_policy *policy = threadbox_policy_new("net", NULL);
	struct threadbox_policy *offline = threadbox_policy_new("", NULL);
	struct threadbox_policy *outer = threadbox_policy_new("rpath", NULL);
	char *text;

	CHECK(threadbox_policy_set(outer, "on_violation", "deny") == 0);
	CHECK(threadbox_policy_set(outer, "hide", "/etc") == 0);
	CHECK(threadbox_policy_apply(outer) == 0);

	CHECK(threadbox_policy_set(policy, "block", "private") == -1 && errno == EINVAL);
	CHECK(strstr(threadbox_error(), "resolv.conf"));
	text = threadbox_policy_text(policy);
	CHECK(!strcmp(text, "version = 1\npromises = net\n"));
	free(text);

	CHECK(threadbox_policy_set(offline, "block", "*:25") == 0);
	CHECK(threadbox_policy_set(offline, "promises", "net") == -1);
	text = threadbox_policy_text(offline);
	CHECK(!strcmp(text, "version = 1\nblock = *:25\n"));
	free(text);
	threadbox_policy_free(policy);
	threadbox_policy_free(offline);
	threadbox_policy_free(outer);
}
