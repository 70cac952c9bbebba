/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Threadbox - keeping indexes of mounts until the mounts change
 */
#ifndef _SECURITY_THREADBOX_MOUNT_CACHE_H
#define _SECURITY_THREADBOX_MOUNT_CACHE_H

#include "mount_index.h"

/* The indexes of one policy. All zeros is an empty cache. */
struct tb_mount_cache {
	struct tb_mount_index __rcu *indexes[TB_PURPOSES];
};

struct tb_mount_index *tb_mount_cache_get(const struct tb_paths *paths, enum tb_purpose purpose);
void tb_mount_cache_empty(struct tb_mount_cache *cache);
void tb_mounts_will_change(void);

#endif /* _SECURITY_THREADBOX_MOUNT_CACHE_H */
