// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - System V and POSIX IPC: unix
 */

#include "check.h"
#include "ipc.h"

/* Every look-up of an existing object that grants anything passes through here. */
static int hook_ipc_permission(struct kern_ipc_perm *object, short flag)
{
	return tb_require(TB_UNIX, "ipc");
}

static int hook_create(struct kern_ipc_perm *object)
{
	return tb_require(TB_UNIX, "ipc_create");
}

static int hook_control(struct kern_ipc_perm *object, int cmd)
{
	return tb_require(TB_UNIX, "ipc_control");
}

/* POSIX queues pass no path hook. */
static int check_queue(const struct inode *dir, const char *operation)
{
	return tb_is_queue_fs(dir->i_sb) ? tb_require(TB_UNIX, operation) : 0;
}

static int hook_inode_create(struct inode *dir, struct dentry *dentry, umode_t mode)
{
	return check_queue(dir, "mq_open");
}

static int hook_inode_unlink(struct inode *dir, struct dentry *dentry)
{
	return check_queue(dir, "mq_unlink");
}

static struct security_hook_list hooks[] __ro_after_init = {
	LSM_HOOK_INIT(ipc_permission, hook_ipc_permission),
	LSM_HOOK_INIT(msg_queue_alloc_security, hook_create),
	LSM_HOOK_INIT(sem_alloc_security, hook_create),
	LSM_HOOK_INIT(shm_alloc_security, hook_create),
	LSM_HOOK_INIT(msg_queue_msgctl, hook_control),
	LSM_HOOK_INIT(sem_semctl, hook_control),
	LSM_HOOK_INIT(shm_shmctl, hook_control),
	LSM_HOOK_INIT(inode_create, hook_inode_create),
	LSM_HOOK_INIT(inode_unlink, hook_inode_unlink),
};

void __init tb_add_ipc_hooks(void)
{
	security_add_hooks(hooks, ARRAY_SIZE(hooks), &tb_lsmid);
}
