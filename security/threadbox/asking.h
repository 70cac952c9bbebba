/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Threadbox - making access() agree with open()
 */
#ifndef _SECURITY_THREADBOX_ASKING_H
#define _SECURITY_THREADBOX_ASKING_H

void tb_asking_init(void);
void tb_asking_hold(void);
void tb_asking_release(void);

#endif /* _SECURITY_THREADBOX_ASKING_H */
