// SPDX-License-Identifier: MIT
/* The security module's files and commands. */

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/error.h"
#include "lsm/kernel.h"

/* Beyond this many, a compiled policy is held by a mapping, which takes no descriptor. */
#define DESCRIPTORS_MAX 64

static atomic_uint descriptors_held;

const char *tb_kernel_why_unavailable(void)
{
	if (tb_prctl(THREADBOX_GET_ABI, NULL) >= THREADBOX_ABI_VERSION)
		return NULL;
	return "this kernel does not run Threadbox: boot one built with "
	       "CONFIG_SECURITY_THREADBOX=y, with \"threadbox\" in its lsm= list";
}

/*
 * Moves @fd above 2, because a program that has closed its standard streams expects to get their
 * numbers back.
 */
static int above_stdio(int fd)
{
	int moved;

	if (fd < 0 || fd > STDERR_FILENO)
		return fd;
	moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	tb_close(fd);
	return moved;
}

int tb_kernel_open(const char *name, int flags)
{
	char path[sizeof(TB_SECURITYFS) + 16];
	const char *reason;
	int fd, error;

	snprintf(path, sizeof(path), TB_SECURITYFS "/%s", name);
	fd = above_stdio(open(path, flags | O_CLOEXEC));
	if (fd >= 0)
		return fd;
	error = errno;
	reason = tb_kernel_why_unavailable();
	if (reason)
		return tb_fail(ENOSYS, "%s", reason);
	if (error == ENOENT)
		return tb_fail(ENOENT,
			       "securityfs is not mounted: as root, run \"mount -t securityfs "
			       "securityfs /sys/kernel/security\", or bind " TB_SECURITYFS
			       " into the container");
	return tb_fail(error, "cannot open %s: %s: %s", path, tb_describe(error),
		       error == EMFILE || error == ENFILE ?
			       "close some files or policies, or raise the limit" :
			       "let this process reach it");
}

/* The module of release 0.1.0 has no rules by name, so there they follow objects alone. */
static int compile_into(int fd, struct threadbox_policy_attr *attr)
{
	struct threadbox_path_rule *paths = (void *)(uintptr_t)attr->paths;

	if (ioctl(fd, THREADBOX_IOC_COMPILE, attr) == 0)
		return 0;
	if (errno != EINVAL || attr->failed_rule < 0 ||
	    !(paths[attr->failed_rule].flags & THREADBOX_PATH_BY_NAME))
		return -1;
	for (uint32_t i = 0; i < attr->path_count; i++)
		paths[i].flags &= ~THREADBOX_PATH_BY_NAME;
	return ioctl(fd, THREADBOX_IOC_COMPILE, attr);
}

/* A descriptor is quicker to enter, and it is all that the module of release 0.1.0 offers. */
static void hold(struct tb_handle *handle, int fd, uint64_t id)
{
	void *mapping = handle->is_replaced || descriptors_held < DESCRIPTORS_MAX ? MAP_FAILED :
		mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, fd, 0);

	if (mapping == MAP_FAILED) {
		descriptors_held++;
		handle->fd = fd;
		handle->id = id;
	} else {
		close(fd);
		handle->fd = THREADBOX_FD_MAPPED;
		handle->id = (uintptr_t)mapping;
	}
}

static int compile(struct tb_handle *handle, struct threadbox_policy_attr *attr)
{
	int fd = tb_kernel_open("policy", O_RDONLY);
	int error;

	if (fd < 0)
		return -1;
	if (compile_into(fd, attr) == 0) {
		hold(handle, fd, attr->id);
		return 0;
	}
	error = errno;
	close(fd);
	if (error == ENOMEM)
		return tb_fail_no_memory();
	return tb_fail(error, "the kernel refused the policy: %s", tb_describe(error));
}

int tb_handle_compile(struct tb_handle *handle, struct threadbox_policy_attr *attr,
		      const struct tb_rules *rules)
{
	struct threadbox_address_rule *addresses;
	struct threadbox_path_rule *paths;
	int result;

	attr->failed_rule = -1;
	paths = calloc(rules->path_count + 1, sizeof(*paths));
	addresses = calloc(rules->address_count + 1, sizeof(*addresses));
	for (size_t i = 0; paths && i < rules->path_count; i++) {
		const struct tb_path_rule *rule = &rules->paths[i];

		paths[i] = (struct threadbox_path_rule) {
			.path = (uintptr_t)rule->path,
			.pattern = (uintptr_t)rule->pattern,
			.kind = rule->kind,
			.flags = rule->flags,
			.access = rule->access,
			.when = rule->when,
			.error = rule->error,
		};
	}
	for (size_t i = 0; addresses && i < rules->address_count; i++)
		addresses[i] = rules->addresses[i].match;
	attr->path_count = rules->path_count;
	attr->address_count = rules->address_count;
	attr->paths = attr->path_count ? (uintptr_t)paths : 0;
	attr->addresses = attr->address_count ? (uintptr_t)addresses : 0;
	result = paths && addresses ? compile(handle, attr) : tb_fail_no_memory();
	free(paths);
	free(addresses);
	return result;
}

bool tb_handle_is_open(const struct tb_handle *handle)
{
	struct threadbox_enter args = {
		.policy_fd = handle->fd,
		.policy_id = handle->id,
		.baseline_fd = -1,
	};

	return args.policy_id && tb_prctl(THREADBOX_CHECK_POLICY, &args) == 0;
}

void tb_handle_close(struct tb_handle *handle)
{
	int error = errno;

	if (!handle->id)
		return;
	if (handle->fd == THREADBOX_FD_MAPPED) {
		munmap((void *)(uintptr_t)handle->id, 1);
	} else {
		if (tb_handle_is_open(handle))
			close(handle->fd);
		descriptors_held--;
	}
	handle->id = 0;
	errno = error;
}
