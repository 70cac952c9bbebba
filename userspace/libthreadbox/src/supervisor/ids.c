// SPDX-License-Identifier: MIT
/* Calls that set ids. One that changes nothing needs no promise, and make, for one, makes those. */

#include <errno.h>
#include <linux/capability.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "supervisor/verdict.h"

#define KEEP UINT32_MAX
#define REPEAT_PAUSES 1000

static bool keeps(uint32_t wanted, uint32_t id)
{
	return wanted == KEEP || wanted == id;
}

/*
 * Returns whether the call leaves @credentials as they are. It reads none of the caller's memory.
 */
static bool keeps_ids(const struct tb_call *call, const struct tb_credentials *credentials,
		      bool of_groups)
{
	const uint32_t *ids = of_groups ? credentials->gids : credentials->uids;
	uint32_t first = call->arguments[0], second = call->arguments[1];
	bool is_even = ids[TB_FILESYSTEM] == ids[TB_EFFECTIVE];
	bool is_privileged = credentials->effective >> (of_groups ? CAP_SETGID : CAP_SETUID) & 1;

	switch (call->number) {
	case SYS_setuid:
	case SYS_setgid:
		return is_even && first == ids[TB_EFFECTIVE] &&
		       (!is_privileged || (first == ids[TB_REAL] && first == ids[TB_SAVED]));
	case SYS_setreuid:
	case SYS_setregid:
		/*
		 * This call also copies the effective id to the saved one, unless it keeps the real
		 * one.
		 */
		return is_even && keeps(first, ids[TB_REAL]) && keeps(second, ids[TB_EFFECTIVE]) &&
		       (ids[TB_SAVED] == ids[TB_EFFECTIVE] ||
			(first == KEEP && keeps(second, ids[TB_REAL])));
	case SYS_setresuid:
	case SYS_setresgid:
		return is_even && keeps(first, ids[TB_REAL]) && keeps(second, ids[TB_EFFECTIVE]) &&
		       keeps(call->arguments[2], ids[TB_SAVED]);
	default:
		return keeps(first, ids[TB_FILESYSTEM]);
	}
}

static bool keeps_groups(const struct tb_call *call, const struct tb_credentials *credentials)
{
	size_t count = credentials->group_count;
	gid_t groups[TB_GROUPS_MAX];

	if ((uint32_t)call->arguments[0] != count ||
	    tb_copy_in(call, groups, call->arguments[1], count * sizeof(gid_t)) < 0)
		return false;
	for (size_t i = 0; i < count; i++) {
		size_t match = 0;

		while (match < count && groups[match] != credentials->groups[i])
			match++;
		if (match == count)
			return false;
	}
	return true;
}

/*
 * glibc has every thread repeat a setuid() in a signal handler, and aborts if one of them fails.
 * The supervisor repeats it too, so a thread may follow once the supervisor has those ids. No
 * thread can set another's groups, so here alone a call continues after its memory was read. Only
 * native code in the supervisor's own process could race that, and it could as well rewrite the
 * supervisor.
 */
static bool follows_process(const struct tb_call *call, bool of_groups)
{
	struct tb_credentials own;

	if (!(call->status.blocked & TB_SET_ID_SIGNAL) || !tb_is_own_thread(call->thread))
		return false;
	for (int pauses = 0; pauses < REPEAT_PAUSES; pauses++) {
		if (tb_own_credentials(&own) == 0 &&
		    (call->number == SYS_setgroups ? keeps_groups(call, &own) :
						     keeps_ids(call, &own, of_groups)))
			return true;
		nanosleep(&(struct timespec) { .tv_nsec = 1000 * 1000 }, NULL);
	}
	return false;
}

static bool keeps_capabilities(const struct tb_call *call, const struct tb_credentials *credentials)
{
	struct __user_cap_data_struct sets[2];

	return tb_copy_in(call, sets, call->arguments[1], sizeof(sets)) == 0 &&
	       ((uint64_t)sets[1].effective << 32 | sets[0].effective) == credentials->effective &&
	       ((uint64_t)sets[1].permitted << 32 | sets[0].permitted) == credentials->permitted &&
	       ((uint64_t)sets[1].inheritable << 32 | sets[0].inheritable) ==
		       credentials->inheritable;
}

static long set_ids(struct tb_call *call, const char *operation, bool of_groups)
{
	const struct tb_credentials *credentials = &call->status.credentials;

	if (!tb_status_of(call))
		return tb_require(call, THREADBOX_PROMISE_ID, operation) ?: TB_CONTINUE;
	/*
	 * These two take their values from memory, so the supervisor answers in the kernel's place.
	 */
	if (call->number == SYS_capset) {
		if (keeps_capabilities(call, credentials))
			return 0;
	} else if (call->number == SYS_setgroups && keeps_groups(call, credentials)) {
		return (credentials->effective >> CAP_SETGID & 1) ? 0 : -EPERM;
	} else if ((call->number != SYS_setgroups && keeps_ids(call, credentials, of_groups)) ||
		   follows_process(call, of_groups)) {
		return TB_CONTINUE;
	}
	return tb_require(call, THREADBOX_PROMISE_ID, operation) ?: TB_CONTINUE;
}

long tb_handle_id_call(struct tb_call *call)
{
	switch (call->number) {
	case SYS_setuid:
	case SYS_setreuid:
	case SYS_setresuid:
	case SYS_setfsuid:
		return set_ids(call, "setuid", false);
	case SYS_setgid:
	case SYS_setregid:
	case SYS_setresgid:
	case SYS_setfsgid:
		return set_ids(call, "setgid", true);
	case SYS_setgroups:
		return set_ids(call, "setgroups", true);
	case SYS_capset:
		return set_ids(call, "capset", false);
	default:
		return TB_NOT_HANDLED;
	}
}
