// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - ids, groups and capabilities: id
 */

#include <linux/cred.h>

#include "check.h"

/* Daemons set ids that they already have; that changes nothing and needs nothing. */
static int hook_task_fix_setuid(struct cred *new, const struct cred *old, int flags)
{
	if (uid_eq(new->uid, old->uid) && uid_eq(new->euid, old->euid) &&
	    uid_eq(new->suid, old->suid) && uid_eq(new->fsuid, old->fsuid))
		return 0;
	return tb_require(TB_ID, "setuid");
}

static int hook_task_fix_setgid(struct cred *new, const struct cred *old, int flags)
{
	if (gid_eq(new->gid, old->gid) && gid_eq(new->egid, old->egid) &&
	    gid_eq(new->sgid, old->sgid) && gid_eq(new->fsgid, old->fsgid))
		return 0;
	return tb_require(TB_ID, "setgid");
}

static int hook_task_fix_setgroups(struct cred *new, const struct cred *old)
{
	const struct group_info *before = old->group_info, *after = new->group_info;

	if (before->ngroups == after->ngroups &&
	    !memcmp(before->gid, after->gid, flex_array_size(after, gid, after->ngroups)))
		return 0;
	return tb_require(TB_ID, "setgroups");
}

static int hook_capset(struct cred *new, const struct cred *old, const kernel_cap_t *effective,
		       const kernel_cap_t *inheritable, const kernel_cap_t *permitted)
{
	if (cap_isidentical(*effective, old->cap_effective) &&
	    cap_isidentical(*inheritable, old->cap_inheritable) &&
	    cap_isidentical(*permitted, old->cap_permitted))
		return 0;
	return tb_require(TB_ID, "capset");
}

static struct security_hook_list hooks[] __ro_after_init = {
	LSM_HOOK_INIT(task_fix_setuid, hook_task_fix_setuid),
	LSM_HOOK_INIT(task_fix_setgid, hook_task_fix_setgid),
	LSM_HOOK_INIT(task_fix_setgroups, hook_task_fix_setgroups),
	LSM_HOOK_INIT(capset, hook_capset),
};

void __init tb_add_id_hooks(void)
{
	tb_add_hooks(hooks, ARRAY_SIZE(hooks));
}
