/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Threadbox - whom a file signals: proc
 */
#ifndef _SECURITY_THREADBOX_OWNER_H
#define _SECURITY_THREADBOX_OWNER_H

int tb_check_owner_ioctl(unsigned long arg);

#endif /* _SECURITY_THREADBOX_OWNER_H */
