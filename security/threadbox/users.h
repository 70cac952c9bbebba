/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Threadbox - what each user may spend
 */
#ifndef _SECURITY_THREADBOX_USERS_H
#define _SECURITY_THREADBOX_USERS_H

#include <linux/types.h>
#include <uapi/linux/threadbox.h>

/* Lines on violations draw on the budget of their mode, and all other lines on this one. */
#define TB_OTHER_LINES	(THREADBOX_MODE_COMPLAIN + 1)

struct tb_user;

struct tb_user *tb_user_get(gfp_t gfp);
void tb_user_put(struct tb_user *user);
bool tb_user_charge(struct tb_user *user, size_t bytes);
void tb_user_uncharge(struct tb_user *user, size_t bytes);
bool tb_user_may_log(unsigned int budget);
void tb_users_init(void);

#endif /* _SECURITY_THREADBOX_USERS_H */
