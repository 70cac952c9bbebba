/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Threadbox - log lines
 */
#ifndef _SECURITY_THREADBOX_LOG_H
#define _SECURITY_THREADBOX_LOG_H

#include "check.h"

struct seq_buf;

void tb_log_init(void);
void tb_log_violation(const struct tb_layer *layer, const struct tb_request *request);
void tb_log_use(struct tb_layer *layer, const struct tb_request *request, bool granted);
void tb_log_announcement(void);
void tb_print_word(struct seq_buf *out, const char *text, size_t size);

#endif /* _SECURITY_THREADBOX_LOG_H */
