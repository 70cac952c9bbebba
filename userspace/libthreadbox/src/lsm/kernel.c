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

int tb_fail_as_faked(void)
{
	return tb_fail(EPROTO, "a seccomp filter answered in the kernel's place, so nothing is "
		       "confined: let prctl() through the filter");
}

bool tb_module_is_old(void)
{
	int error = errno;
	/* A module that knows the command refuses it for its missing size. */
	bool is_old = tb_prctl(THREADBOX_COMPILE, NULL) < 0 && errno == EOPNOTSUPP;

	errno = error;
	return is_old;
}

static bool is_out_of_descriptors(int error)
{
	return error == EMFILE || error == ENFILE;
}

static int fail_to_open(const char *what)
{
	int error = errno;
	const char *reason = tb_kernel_why_unavailable();

	if (reason)
		return tb_fail(ENOSYS, "%s", reason);
	if (error == ENOENT)
		return tb_fail(ENOENT,
			       "securityfs is not mounted: as root, run \"mount -t securityfs "
			       "securityfs /sys/kernel/security\", or bind " TB_SECURITYFS
			       " into the container");
	return tb_fail(error, "cannot open %s: %s: %s", what, tb_describe(error),
		       is_out_of_descriptors(error) ?
			       "close some files or policies, or raise the limit" :
			       "let this process reach it");
}

static int open_in_securityfs(const char *name, int flags)
{
	char path[sizeof(TB_SECURITYFS) + 16];
	int fd;

	snprintf(path, sizeof(path), TB_SECURITYFS "/%s", name);
	fd = above_stdio(open(path, flags | O_CLOEXEC));
	return fd < 0 ? fail_to_open(path) : fd;
}

/* An old module has only the file, and a sandbox's rule may allow the file but not the command. */
static int open_for_reading(unsigned long command, const char *name)
{
	int fd = tb_kernel_why_unavailable() ? -1 : above_stdio(tb_prctl(command, NULL));

	return fd < 0 ? open_in_securityfs(name, O_RDONLY) : fd;
}

int tb_kernel_open_events(void)
{
	return open_for_reading(THREADBOX_OPEN_EVENTS, "events");
}

int tb_open_threads(void)
{
	return open_for_reading(THREADBOX_OPEN_THREADS, "threads");
}

int tb_kernel_check_reach(void)
{
	int fd;

	if (!tb_module_is_old())
		return 0;
	fd = open_in_securityfs("abi", O_RDONLY);
	return fd < 0 ? -1 : close(fd);
}

int tb_kernel_announce(void)
{
	int fd, error;

	if (tb_prctl(THREADBOX_ANNOUNCE, NULL) == 0)
		return 0;
	fd = open_in_securityfs("sandbox_ps", O_WRONLY);
	if (fd < 0)
		return -1;
	error = write(fd, "1", 1) < 0 ? errno : 0;
	close(fd);
	return error ? tb_fail(error, "cannot announce the process: %s", tb_describe(error)) : 0;
}

static int fail_to_compile(void)
{
	if (errno == ENOMEM)
		return tb_fail_no_memory();
	if (errno == EDQUOT)
		return tb_fail(EDQUOT, "this user's policies would hold more kernel memory than the "
			       "sysctl kernel.threadbox.max_user_kbytes allows: use fewer rules, "
			       "free the policies that are no longer needed, or raise it");
	if (is_out_of_descriptors(errno))
		return fail_to_open("a policy");
	return tb_fail(errno, "the kernel refused the policy: %s", tb_describe(errno));
}

/* That module has no rules by name, so there they follow objects alone. */
static int compile_for_old_module(struct threadbox_policy_attr *attr)
{
	struct threadbox_path_rule *paths = (void *)(uintptr_t)attr->paths;
	int fd = open_in_securityfs("policy", O_RDONLY);

	if (fd < 0)
		return -1;
	for (uint32_t i = 0; i < attr->path_count; i++)
		paths[i].flags &= ~THREADBOX_PATH_BY_NAME;
	if (ioctl(fd, THREADBOX_IOC_COMPILE, attr) == 0)
		return fd;
	tb_close(fd);
	return fail_to_compile();
}

/* Returns the policy's descriptor. */
static int compile_to_descriptor(struct threadbox_policy_attr *attr)
{
	int fd;

	if (tb_module_is_old())
		return compile_for_old_module(attr);
	attr->id = 0;
	fd = tb_prctl_sized(THREADBOX_COMPILE, attr, sizeof(*attr));
	/* A seccomp filter can fake the call's success, but not the id that the module writes. */
	if (fd >= 0 && !attr->id)
		return tb_fail_as_faked();
	fd = above_stdio(fd);
	return fd < 0 ? fail_to_compile() : fd;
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
	int fd = compile_to_descriptor(attr);

	if (fd < 0)
		return -1;
	hold(handle, fd, attr->id);
	return 0;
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
