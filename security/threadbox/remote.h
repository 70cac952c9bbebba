/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Threadbox - names that a server may have already
 */
#ifndef _SECURITY_THREADBOX_REMOTE_H
#define _SECURITY_THREADBOX_REMOTE_H

#include <linux/path.h>

int tb_look_before_creating(const struct path *path);
int tb_look_before_replacing(const struct path *path);

#endif /* _SECURITY_THREADBOX_REMOTE_H */
