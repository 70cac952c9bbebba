// SPDX-License-Identifier: MIT
/*
 * Acting with a caller's ids and capabilities. These are raw system calls, because libc's would
 * change every thread.
 */

#include <errno.h>
#include <linux/capability.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "supervisor/call.h"

#define SIGNAL_BLOCK 0
#define SIGNAL_UNBLOCK 1

int tb_own_credentials(struct tb_credentials *own)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[2];
	int count = getgroups(TB_GROUPS_MAX, own->groups);

	if (count < 0 || syscall(SYS_capget, &header, sets) < 0)
		return -EPERM;
	getresuid(&own->uids[TB_REAL], &own->uids[TB_EFFECTIVE], &own->uids[TB_SAVED]);
	getresgid(&own->gids[TB_REAL], &own->gids[TB_EFFECTIVE], &own->gids[TB_SAVED]);
	own->uids[TB_FILESYSTEM] = own->uids[TB_EFFECTIVE];
	own->gids[TB_FILESYSTEM] = own->gids[TB_EFFECTIVE];
	own->group_count = count;
	own->effective = (uint64_t)sets[1].effective << 32 | sets[0].effective;
	own->permitted = (uint64_t)sets[1].permitted << 32 | sets[0].permitted;
	own->inheritable = (uint64_t)sets[1].inheritable << 32 | sets[0].inheritable;
	return 0;
}

static bool use_capabilities(const struct tb_credentials *own, uint64_t effective)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[2];

	for (int i = 0; i < 2; i++)
		sets[i] = (struct __user_cap_data_struct) {
			.effective = (effective & own->permitted) >> 32 * i,
			.permitted = own->permitted >> 32 * i,
			.inheritable = own->inheritable >> 32 * i,
		};
	return !own->permitted || syscall(SYS_capset, &header, sets) == 0;
}

static bool has_same_groups(const struct tb_credentials *a, const struct tb_credentials *b)
{
	return a->group_count == b->group_count &&
	       !memcmp(a->groups, b->groups, a->group_count * sizeof(gid_t));
}

static bool has_same_ids(const struct tb_credentials *a, const struct tb_credentials *b)
{
	/* The supervisor keeps its saved ids, by which it comes back. */
	for (int kind = 0; kind < TB_ID_KINDS; kind++)
		if (kind != TB_SAVED &&
		    (a->uids[kind] != b->uids[kind] || a->gids[kind] != b->gids[kind]))
			return false;
	return has_same_groups(a, b);
}

/* The call reports no failure, but an invalid id makes it return the one in force. */
static bool set_filesystem_id(int number, uint32_t id)
{
	syscall(number, id);
	return (uint32_t)syscall(number, -1) == id;
}

/* A change of the effective user takes the effective capabilities away, so they are put back. */
static bool change_ids(const struct tb_credentials *own, const struct tb_credentials *wanted,
		       bool with_groups)
{
	return use_capabilities(own, own->permitted) &&
	       (!with_groups || syscall(SYS_setgroups, wanted->group_count, wanted->groups) == 0) &&
	       syscall(SYS_setresgid, wanted->gids[TB_REAL], wanted->gids[TB_EFFECTIVE], -1) == 0 &&
	       syscall(SYS_setresuid, wanted->uids[TB_REAL], wanted->uids[TB_EFFECTIVE], -1) == 0 &&
	       use_capabilities(own, own->permitted) &&
	       set_filesystem_id(SYS_setfsgid, wanted->gids[TB_FILESYSTEM]) &&
	       set_filesystem_id(SYS_setfsuid, wanted->uids[TB_FILESYSTEM]);
}

/* A setuid() of the whole process has to wait until this thread has its own ids back. */
static void mask_set_id_signal(int how)
{
	const uint64_t set = TB_SET_ID_SIGNAL;

	syscall(SYS_rt_sigprocmask, how, &set, NULL, sizeof(set));
}

void tb_set_capabilities(uint64_t effective)
{
	struct tb_credentials own;

	if (tb_own_credentials(&own) == 0)
		use_capabilities(&own, effective);
}

int tb_act_as_caller(struct tb_call *call)
{
	const struct tb_credentials *wanted = &call->status.credentials, *own = &call->own;
	bool differs;

	if (call->is_acting)
		return 0;
	if (!tb_status_of(call) || !tb_is_waiting(call))
		return -EPERM;
	mask_set_id_signal(SIGNAL_BLOCK);
	if (tb_own_credentials(&call->own) < 0) {
		mask_set_id_signal(SIGNAL_UNBLOCK);
		return -EPERM;
	}
	differs = !has_same_ids(own, wanted);
	/* A ceiling may kill for the calls that change credentials. */
	call->is_acting =
		(differs || own->effective & ~wanted->effective) && !tb_supervisor_is_confined;
	if (!call->is_acting) {
		mask_set_id_signal(SIGNAL_UNBLOCK);
		return differs || own->effective & ~wanted->effective ? -EPERM : 0;
	}
	if ((!differs || change_ids(own, wanted, !has_same_groups(own, wanted))) &&
	    use_capabilities(own, wanted->effective))
		return 0;
	tb_stop_acting(call);
	return -EPERM;
}

void tb_stop_acting(struct tb_call *call)
{
	const struct tb_credentials *own = &call->own;
	struct tb_credentials now;

	if (!call->is_acting)
		return;
	/*
	 * With the wrong ids, the supervisor would give later callers rights that are not theirs.
	 */
	if (!has_same_ids(own, &call->status.credentials) &&
	    (tb_own_credentials(&now) < 0 || !change_ids(own, own, !has_same_groups(own, &now))))
		abort();
	use_capabilities(own, own->effective);
	call->is_acting = false;
	mask_set_id_signal(SIGNAL_UNBLOCK);
}
