/* SPDX-License-Identifier: MIT */
/* Rules on addresses, and the names in them. */
#ifndef THREADBOX_HOSTS_H
#define THREADBOX_HOSTS_H

#include "policy/rules.h"

/* Adds what the address @text stands for. On failure, part of that may have been added. */
int tb_add_address(struct tb_rules *rules, const char *text, uint32_t access,
		   const struct tb_source *source);

#endif
