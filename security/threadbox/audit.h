/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Threadbox - audit records of violations
 */
#ifndef _SECURITY_THREADBOX_AUDIT_H
#define _SECURITY_THREADBOX_AUDIT_H

#include "check.h"

#ifdef CONFIG_AUDIT
void tb_audit(const struct tb_layer *layer, const struct tb_request *request);
#else
static inline void tb_audit(const struct tb_layer *layer, const struct tb_request *request)
{
}
#endif

#endif /* _SECURITY_THREADBOX_AUDIT_H */
