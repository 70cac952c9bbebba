// SPDX-License-Identifier: MIT
/* Changes to a file's mode, owner, times and attributes. */

#include <errno.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "supervisor/verdict.h"

#define SYS_FCHMODAT2 452
#define MICROSECONDS 1000000

enum change { MODE, OWNER, SECONDS, TIMEVALS, TIMESPECS, SET_ATTRIBUTE, REMOVE_ATTRIBUTE };

static const char *const operations[] = {
	"chmod", "chown", "utimes", "utimes", "utimes", "setxattr", "removexattr",
};

/* How a call's first arguments name its file. */
enum naming { BY_PATH, BY_LINK, BY_DESCRIPTOR, BY_DIRECTORY };

static const struct form {
	int number;
	enum change change;
	enum naming naming;
	/* The index of the argument that has AT_* flags, or 0. */
	int flags;
} forms[] = {
#ifdef SYS_chmod
	{ SYS_chmod, MODE, BY_PATH, 0 },
	{ SYS_chown, OWNER, BY_PATH, 0 },
	{ SYS_lchown, OWNER, BY_LINK, 0 },
	{ SYS_utime, SECONDS, BY_PATH, 0 },
	{ SYS_utimes, TIMEVALS, BY_PATH, 0 },
	{ SYS_futimesat, TIMEVALS, BY_DIRECTORY, 0 },
#endif
	{ SYS_fchmod, MODE, BY_DESCRIPTOR, 0 },
	{ SYS_fchmodat, MODE, BY_DIRECTORY, 0 },
	{ SYS_FCHMODAT2, MODE, BY_DIRECTORY, 3 },
	{ SYS_fchown, OWNER, BY_DESCRIPTOR, 0 },
	{ SYS_fchownat, OWNER, BY_DIRECTORY, 4 },
	{ SYS_utimensat, TIMESPECS, BY_DIRECTORY, 3 },
	{ SYS_setxattr, SET_ATTRIBUTE, BY_PATH, 0 },
	{ SYS_lsetxattr, SET_ATTRIBUTE, BY_LINK, 0 },
	{ SYS_fsetxattr, SET_ATTRIBUTE, BY_DESCRIPTOR, 0 },
	{ SYS_removexattr, REMOVE_ATTRIBUTE, BY_PATH, 0 },
	{ SYS_lremovexattr, REMOVE_ATTRIBUTE, BY_LINK, 0 },
	{ SYS_fremovexattr, REMOVE_ATTRIBUTE, BY_DESCRIPTOR, 0 },
};

struct values {
	/* These are the call's arguments after those that name the file. */
	const uint64_t *arguments;
	struct timespec times[2];
	char name[XATTR_NAME_MAX + 1];
	char data[XATTR_SIZE_MAX];
};

static int copy_times(const struct tb_call *call, enum change change, struct values *values)
{
	uint64_t address = values->arguments[0];
	struct timeval old[2] = { 0 };
	time_t seconds[2] = { 0 };
	int result;

	values->times[0] = values->times[1] = (struct timespec) { .tv_nsec = UTIME_NOW };
	if (!address)
		return 0;
	if (change == TIMESPECS)
		return tb_copy_in(call, values->times, address, sizeof(values->times));
	if (change == TIMEVALS)
		result = tb_copy_in(call, old, address, sizeof(old));
	else
		result = tb_copy_in(call, seconds, address, sizeof(seconds));
	for (int i = 0; i < 2; i++) {
		if (old[i].tv_usec < 0 || old[i].tv_usec >= MICROSECONDS)
			return -EINVAL;
		values->times[i] = (struct timespec) { old[i].tv_sec + seconds[i],
						       old[i].tv_usec * 1000 };
	}
	return result;
}

static int copy_values(const struct tb_call *call, enum change change, struct values *values)
{
	const uint64_t *arguments = values->arguments;
	int result;

	if (change == MODE || change == OWNER)
		return 0;
	if (change < SET_ATTRIBUTE)
		return copy_times(call, change, values);
	result = tb_copy_string(call, values->name, arguments[0], sizeof(values->name));
	if (result < 0 || change == REMOVE_ATTRIBUTE)
		return result == -ENAMETOOLONG ? -ERANGE : result;
	if (arguments[2] > sizeof(values->data))
		return -E2BIG;
	return tb_copy_in(call, values->data, arguments[1], arguments[2]);
}

/* A descriptor's link in /proc leads to that very file, even if the file is a symbolic link. */
static int apply(enum change change, const struct tb_place *place, const struct values *values)
{
	const uint64_t *arguments = values->arguments;
	char path[TB_PROC_PATH_SIZE];

	tb_own_descriptor(place->object, path);
	switch (change) {
	case MODE:
		errno = EOPNOTSUPP;
		return S_ISLNK(place->status.st_mode) ? -1 : chmod(path, arguments[0]);
	case OWNER:
		return fchownat(place->object, "", arguments[0], arguments[1], AT_EMPTY_PATH);
	case SET_ATTRIBUTE:
		return setxattr(path, values->name, values->data, arguments[2], arguments[3]);
	case REMOVE_ATTRIBUTE:
		return removexattr(path, values->name);
	default:
		return utimensat(AT_FDCWD, path, values->times, 0);
	}
}

static int take_route(const struct tb_call *call, const struct form *form, int flags,
		      struct tb_route *route)
{
	bool has_descriptor = form->naming >= BY_DESCRIPTOR;
	int directory = has_descriptor ? (int)call->arguments[0] : AT_FDCWD;
	uint64_t address = form->naming == BY_DESCRIPTOR ? 0 : call->arguments[has_descriptor];
	/* A call that sets times takes a missing path to mean the descriptor itself. */
	bool sets_times = form->change == TIMEVALS || form->change == TIMESPECS;
	int result;

	if (flags & ~(AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH))
		return -EINVAL;
	if (form->naming == BY_DESCRIPTOR && directory < 0)
		return -EBADF;
	if (!address && form->naming != BY_DESCRIPTOR && (!sets_times || directory == AT_FDCWD))
		return -EFAULT;
	result = tb_take_route(call, directory, address, route);
	return result == 0 && address && !*route->path && !(flags & AT_EMPTY_PATH) ? -ENOENT
										   : result;
}

static long change_file(struct tb_call *call, const struct form *form)
{
	int flags = form->flags ? (int)call->arguments[form->flags] : 0;
	bool follows = form->naming != BY_LINK && !(flags & AT_SYMLINK_NOFOLLOW);
	bool is_enforced = call->sandbox->duties & TB_DUTY_METADATA;
	struct tb_route route = { .start = -1 };
	struct tb_place place;
	struct values values;
	struct tb_request request = {
		.promise = THREADBOX_PROMISE_WPATH,
		.access = THREADBOX_ACCESS_WRITE,
		.operation = operations[form->change],
		.ask = tb_ask_file,
		.place = &place,
		.never_kills = true,
	};
	int result;

	values.arguments = call->arguments + (form->naming == BY_DIRECTORY ? 2 : 1);
	result = take_route(call, form, flags, &route) ?: copy_values(call, form->change, &values);
	if (result == 0 && is_enforced)
		result = tb_act_as_caller(call);
	result = result ?: tb_find_place(&route, follows ? TB_FOLLOW : 0, &place);
	tb_end_route(&route);
	if (result == 0) {
		result = tb_judge(call, &request);
		if (result == 0 && is_enforced && apply(form->change, &place, &values) < 0)
			result = -errno;
		tb_leave_place(&place);
	}
	return is_enforced ? result : TB_CONTINUE;
}

long tb_handle_metadata_call(struct tb_call *call)
{
	for (size_t i = 0; i < TB_COUNT(forms); i++)
		if (forms[i].number == call->number)
			return change_file(call, &forms[i]);
	return TB_NOT_HANDLED;
}
