/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Threadbox - sending lines to the log, and to runs
 */
#ifndef _SECURITY_THREADBOX_LOG_H
#define _SECURITY_THREADBOX_LOG_H

#include "check.h"

void tb_log_violation(const struct tb_layer *layer, const struct tb_request *request);
void tb_log_use(struct tb_layer *layer, const struct tb_request *request, bool granted,
		bool is_new);
void tb_log_announcement(void);
void tb_log_declaration(const struct tb_layer *layer);

#endif /* _SECURITY_THREADBOX_LOG_H */
