// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - registration
 */

#include <linux/init.h>
#include <uapi/linux/lsm.h>

#include "compat.h"
#include "securityfs.h"
#include "setup.h"
#include "thread.h"
#include "users.h"

static bool enabled __initdata;

struct lsm_blob_sizes tb_blob_sizes __ro_after_init = {
	.lbs_task = sizeof(struct tb_thread),
};

static const struct lsm_id tb_lsmid = {
	.name = "threadbox",
	.id = LSM_ID_THREADBOX,
};

/**
 * tb_add_hooks() - register some of the module's hooks
 * @hooks: The hooks.
 * @count: Entries at @hooks.
 */
void __init tb_add_hooks(struct security_hook_list *hooks, int count)
{
	security_add_hooks(hooks, count, &tb_lsmid);
}

static int __init tb_init(void)
{
	tb_add_thread_hooks();
	tb_add_task_hooks();
	tb_add_id_hooks();
	tb_add_owner_hooks();
	tb_add_file_hooks();
	tb_add_mount_hooks();
	tb_add_asking_hooks();
	tb_add_ioctl_hooks();
	tb_add_socket_hooks();
	tb_add_ipc_hooks();
	tb_add_system_hooks();
	tb_add_prctl_hooks();
	tb_add_selfattr_hooks();
	if (IS_ENABLED(CONFIG_IO_URING))
		tb_add_ring_hooks();
	enabled = true;
	return 0;
}

/* Filesystems come up after the security modules. */
static int __init tb_init_files(void)
{
	if (!enabled)
		return 0;
	tb_users_init();
	tb_securityfs_init();
	return 0;
}
fs_initcall(tb_init_files);

DEFINE_LSM(threadbox) = {
#ifdef TB_HAVE_LSM_ID_FIELD
	.id = &tb_lsmid,
#else
	.name = "threadbox",
#endif
	.init = tb_init,
	.blobs = &tb_blob_sizes,
};
