// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - System V and POSIX IPC: unix
 */

#include "check.h"
#include "ipc.h"

/*
 * A refusal here reaches the caller as EACCES, so the hooks below do the work where
 * they can. msgrcv() has no other that runs as the caller, and asks like any reader.
 */
static int hook_ipc_permission(struct kern_ipc_perm *object, short flag)
{
	return flag == 0444 ? tb_require(TB_UNIX, "ipc_read") : 0;
}

static int hook_associate(struct kern_ipc_perm *object, int flags)
{
	return tb_require(TB_UNIX, "ipc_get");
}

static int hook_msg_queue_msgsnd(struct kern_ipc_perm *object, struct msg_msg *msg, int flags)
{
	return tb_require(TB_UNIX, "msgsnd");
}

static int hook_sem_semop(struct kern_ipc_perm *object, struct sembuf *operations,
			  unsigned int count, int alter)
{
	return tb_require(TB_UNIX, "semop");
}

static int hook_shm_shmat(struct kern_ipc_perm *object, char __user *address, int flags)
{
	return tb_require(TB_UNIX, "shmat");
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
	LSM_HOOK_INIT(msg_queue_associate, hook_associate),
	LSM_HOOK_INIT(sem_associate, hook_associate),
	LSM_HOOK_INIT(shm_associate, hook_associate),
	LSM_HOOK_INIT(msg_queue_msgsnd, hook_msg_queue_msgsnd),
	LSM_HOOK_INIT(sem_semop, hook_sem_semop),
	LSM_HOOK_INIT(shm_shmat, hook_shm_shmat),
	LSM_HOOK_INIT(msg_queue_msgctl, hook_control),
	LSM_HOOK_INIT(sem_semctl, hook_control),
	LSM_HOOK_INIT(shm_shmctl, hook_control),
	LSM_HOOK_INIT(inode_create, hook_inode_create),
	LSM_HOOK_INIT(inode_unlink, hook_inode_unlink),
};

void __init tb_add_ipc_hooks(void)
{
	tb_add_hooks(hooks, ARRAY_SIZE(hooks));
}
