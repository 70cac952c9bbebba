// SPDX-License-Identifier: MIT
/* Telling whether a cgroup restricts its members. */

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <linux/bpf.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/output.h"
#include "contain/binding.h"
#include "contain/usage.h"

/* This is well above the number of attach types that any kernel has. */
#define ATTACH_TYPES 128

/* A file that can be read and written is a setting, unless it lists members or holds a measure. */
static bool is_setting(int cgroup, const char *name)
{
	static const char *const others[] = { "cgroup.procs", "cgroup.threads", "*.pressure",
					      "*.peak" };
	struct stat file;

	for (size_t i = 0; i < COUNT_OF(others); i++)
		if (!fnmatch(others[i], name, 0))
			return false;
	return fstatat(cgroup, name, &file, 0) < 0 ||
	       (S_ISREG(file.st_mode) && file.st_mode & S_IRUSR && file.st_mode & S_IWUSR);
}

/* A new cgroup has the defaults, so comparing with one covers controllers that tbctl never saw. */
static bool has_settings(DIR *cgroup, int fresh)
{
	char ours[TEXT_SIZE], defaults[TEXT_SIZE];
	const struct dirent *entry;

	/* cppcheck-suppress readdirCalled */
	while (errno = 0, (entry = readdir(cgroup)))
		if (is_setting(dirfd(cgroup), entry->d_name) &&
		    (read_text(dirfd(cgroup), entry->d_name, ours) < 0 ||
		     read_text(fresh, entry->d_name, defaults) < 0 || strcmp(ours, defaults)))
			return true;
	return errno;
}

/* The tcx and netkit types would take the descriptor's number for a network interface's. */
static bool attaches_to_interface(int type)
{
	return type == 46 || type == 47 || type == 54 || type == 55;
}

/* Only a process with CAP_NET_ADMIN may ask which programs are attached. */
static bool may_have_bpf_programs(int cgroup)
{
	for (int type = 0; type < ATTACH_TYPES; type++) {
		union bpf_attr request;

		if (attaches_to_interface(type))
			continue;
		memset(&request, 0, sizeof(request));
		request.query.target_fd = cgroup;
		request.query.attach_type = type;
		if (!syscall(SYS_bpf, BPF_PROG_QUERY, &request, sizeof(request))) {
			if (request.query.prog_cnt)
				return true;
		/* These errors mean that this kernel cannot attach that type to a cgroup. */
		} else if (errno != EINVAL && errno != EBADF && errno != EOPNOTSUPP &&
			   errno != ENOSYS) {
			return true;
		}
	}
	return false;
}

bool cgroup_binds(const char *path, int sibling)
{
	DIR *cgroup = opendir(path);
	bool binds;

	if (!cgroup)
		return true;
	binds = has_settings(cgroup, sibling) || may_have_bpf_programs(dirfd(cgroup));
	closedir(cgroup);
	return binds;
}
