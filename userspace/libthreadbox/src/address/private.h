/* SPDX-License-Identifier: MIT */
/* What the word "private" stands for in a block rule. */
#ifndef THREADBOX_PRIVATE_ADDRESSES_H
#define THREADBOX_PRIVATE_ADDRESSES_H

#include <linux/threadbox.h>

#include "common/private.h"

#define TB_PRIVATE "private"

typedef int tb_network_visitor(const struct threadbox_address_rule *network, void *context);

/*
 * Calls @visit with each private network, on every port, until it fails. The last call is for this
 * machine's own addresses, and is the only one with THREADBOX_ADDRESS_LOCAL.
 */
int tb_visit_private(tb_network_visitor *visit, void *context);

#endif
