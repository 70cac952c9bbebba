/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Threadbox - listing the mounts beneath a rule
 */
#ifndef _SECURITY_THREADBOX_MOUNT_LIST_H
#define _SECURITY_THREADBOX_MOUNT_LIST_H

#include <linux/mount.h>

#include "path_rules.h"

/* This says what the rules whose mounts are wanted could do to a file. */
enum tb_purpose {
	TB_TO_HIDE,
	TB_TO_READ,
	TB_TO_WRITE,
	TB_TO_CONNECT,
	TB_TO_TAINT,
	TB_PURPOSES,
};

/**
 * struct tb_mount_list - the mounts beneath one directory, which it keeps in use
 * @paths: The directory, then the root of each mount, and then a path without a mount.
 */
struct tb_mount_list {
	struct path *paths;
	/* private: what the VFS needs back */
	struct path few[4];
};

bool tb_node_serves(const struct tb_paths *paths, const struct tb_node *node,
		    enum tb_purpose purpose);
int tb_mount_list_fill(struct tb_mount_list *list, const struct path *top);
void tb_mount_list_drop(struct tb_mount_list *list);

#endif /* _SECURITY_THREADBOX_MOUNT_LIST_H */
