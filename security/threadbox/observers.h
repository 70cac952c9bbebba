/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Threadbox - telling the readers of observed runs what their layers have allowed
 */
#ifndef _SECURITY_THREADBOX_OBSERVERS_H
#define _SECURITY_THREADBOX_OBSERVERS_H

#include "check.h"

struct linux_binprm;

void tb_tell_observers(const struct tb_request *request);
int tb_ask_observers(struct tb_request *request, const struct linux_binprm *bprm);

#endif /* _SECURITY_THREADBOX_OBSERVERS_H */
