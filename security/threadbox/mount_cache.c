// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - keeping indexes of mounts until the mounts change
 */

/*
 * The hooks here see every change that could bring a mount beneath a rule, but they run before it
 * is made. So a change counts as under way until its thread returns to user space, and no index is
 * kept meanwhile.
 */

#include <linux/fs.h>
#include <linux/mutex.h>
#include <linux/nsproxy.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/task_work.h>
#include <linux/workqueue.h>

#include "mount_cache.h"
#include "setup.h"

/* An index keeps mounts in use, and a server can rename a directory without any hook here. */
#define LIFETIME	(10 * HZ)
/* The upper half of the version counts events, and the lower half the changes under way. */
#define ONE_EVENT	BIT_ULL(32)

static atomic64_t version;
/* This covers the next two, and changes to every cache. */
static DEFINE_MUTEX(cache_lock);
/* These are the cached indexes that keep mounts in use, oldest first. */
static LIST_HEAD(holders);
static unsigned int lists_held;

static void evict(struct tb_mount_index __rcu **slot)
{
	struct tb_mount_index *index = rcu_replace_pointer(*slot, NULL,
							   lockdep_is_held(&cache_lock));

	if (!index)
		return;
	list_del(&index->link);
	lists_held -= index->list_count;
	tb_mount_index_put(index);
}

static void hold_at_most(unsigned int lists)
{
	while (lists_held > lists)
		evict(list_first_entry(&holders, struct tb_mount_index, link)->slot);
}

static void release_mounts(struct work_struct *unused)
{
	guard(mutex)(&cache_lock);
	hold_at_most(0);
}

static DECLARE_DELAYED_WORK(release_later, release_mounts);

static struct tb_mount_index *find(struct tb_mount_index __rcu **slot, u64 now)
{
	struct tb_mount_index *index;

	guard(rcu)();
	index = rcu_dereference(*slot);
	if (index && index->version == now && index->ns == current->nsproxy->mnt_ns &&
	    time_before64(get_jiffies_64(), index->expiry) && refcount_inc_not_zero(&index->usage))
		return index;
	return NULL;
}

static void keep(struct tb_mount_index __rcu **slot, struct tb_mount_index *index)
{
	guard(mutex)(&cache_lock);
	if (index->version != atomic64_read(&version))
		return;
	evict(slot);
	refcount_inc(&index->usage);
	index->slot = slot;
	rcu_assign_pointer(*slot, index);
	if (!index->list_count)
		return;
	list_add_tail(&index->link, &holders);
	lists_held += index->list_count;
	hold_at_most(TB_LISTS_MAX);
	queue_delayed_work(system_long_wq, &release_later, LIFETIME);
}

/**
 * tb_mount_cache_get() - find an index of a policy's mounts that is up to date, or make one
 * @paths: The policy's rules, of which there is at least one.
 * @purpose: Which of them count.
 *
 * Context: May sleep.
 * Return: A counted index; or NULL while mounts are changing, or if there is no room for one.
 */
struct tb_mount_index *tb_mount_cache_get(const struct tb_paths *paths, enum tb_purpose purpose)
{
	struct tb_mount_index __rcu **slot = &paths->mounts->indexes[purpose];
	u64 now = atomic64_read_acquire(&version);
	struct tb_mount_index *index = find(slot, now);

	if (index)
		return index;
	if (lower_32_bits(now))
		return NULL;
	index = tb_mount_index_create(paths, purpose);
	if (IS_ERR(index))
		return NULL;
	index->version = now;
	index->expiry = get_jiffies_64() + LIFETIME;
	keep(slot, index);
	return index;
}

/**
 * tb_mount_cache_empty() - let go of the indexes of a policy that nothing uses any more
 * @cache: Its cache, or NULL.
 *
 * Context: May sleep.
 */
void tb_mount_cache_empty(struct tb_mount_cache *cache)
{
	for (enum tb_purpose purpose = 0; cache && purpose < TB_PURPOSES; purpose++) {
		if (!rcu_access_pointer(cache->indexes[purpose]))
			continue;
		guard(mutex)(&cache_lock);
		evict(&cache->indexes[purpose]);
	}
}

static void end_change(struct callback_head *work)
{
	atomic64_add_return(ONE_EVENT - 1, &version);
	kfree(work);
}

/**
 * tb_mounts_will_change() - note that the calling thread may be about to mount or move something
 *
 * Context: May sleep.
 */
void tb_mounts_will_change(void)
{
	struct callback_head *work;

	atomic64_add_return(ONE_EVENT + 1, &version);
	/* A kernel thread never returns to user space, so nothing would end its change. */
	if (!current->mm || current->flags & PF_KTHREAD) {
		end_change(NULL);
		return;
	}
	work = kmalloc(sizeof(*work), GFP_KERNEL | __GFP_NOFAIL);
	init_task_work(work, end_change);
	if (task_work_add(current, work, TWA_RESUME))
		end_change(work);
}

/* An index must not make the mount busy, or keep its filesystem alive. */
static int hook_sb_umount(struct vfsmount *mnt, int flags)
{
	tb_mounts_will_change();
	release_mounts(NULL);
	return 0;
}

static int hook_move_mount(const struct path *from, const struct path *to)
{
	tb_mounts_will_change();
	return 0;
}

/* No other hook sees a filesystem mount part of itself, as NFS does at a server's mount points. */
static int hook_sb_set_mnt_opts(struct super_block *sb, void *options, unsigned long flags,
				unsigned long *set_flags)
{
	tb_mounts_will_change();
	return 0;
}

/* A directory takes the mounts beneath it along. */
static int hook_inode_rename(struct inode *from_dir, struct dentry *from, struct inode *to_dir,
			     struct dentry *to)
{
	if (from_dir != to_dir && d_is_dir(from))
		tb_mounts_will_change();
	return 0;
}

static struct security_hook_list hooks[] __ro_after_init = {
	LSM_HOOK_INIT(sb_umount, hook_sb_umount),
	LSM_HOOK_INIT(move_mount, hook_move_mount),
	LSM_HOOK_INIT(sb_pivotroot, hook_move_mount),
	LSM_HOOK_INIT(sb_set_mnt_opts, hook_sb_set_mnt_opts),
	LSM_HOOK_INIT(inode_rename, hook_inode_rename),
};

void __init tb_add_mount_hooks(void)
{
	tb_add_hooks(hooks, ARRAY_SIZE(hooks));
}
