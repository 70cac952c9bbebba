/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Threadbox - records of a thread's violations, for the thread itself to read
 */
#ifndef _SECURITY_THREADBOX_INBOX_H
#define _SECURITY_THREADBOX_INBOX_H

#include "check.h"

bool tb_inbox_record(const struct tb_layer *layer, const struct tb_request *request);
int tb_inbox_take(struct threadbox_record __user *user, size_t size);
bool tb_inbox_has_records(const struct tb_inbox *inbox);
int tb_inbox_inherit(struct tb_thread *child);
void tb_inbox_put(struct tb_inbox *inbox);

#endif /* _SECURITY_THREADBOX_INBOX_H */
