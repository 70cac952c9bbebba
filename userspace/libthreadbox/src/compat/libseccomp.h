/* SPDX-License-Identifier: MIT */
/* libseccomp is loaded on first use, so that a kernel with the module does not need it. */
#ifndef THREADBOX_LIBSECCOMP_H
#define THREADBOX_LIBSECCOMP_H

#include <stdbool.h>
#include <stdint.h>

#include "common/private.h"

/* These follow libseccomp's ABI, so that the build does not need its header. */
enum tb_comparison { TB_NE = 1, TB_EQ = 4, TB_GE = 5, TB_MASKED_EQ = 7 };

struct tb_condition {
	unsigned int argument;
	enum tb_comparison comparison;
	uint64_t datum_a;
	uint64_t datum_b;
};

#define TB_ATTRIBUTE_BAD_ARCH 2
#define TB_ATTRIBUTE_OPTIMIZE 8
#define TB_AS_TREE 2

struct tb_libseccomp {
	void *(*init)(uint32_t default_action);
	void (*release)(void *filter);
	int (*attr_set)(void *filter, int attribute, uint32_t value);
	uint32_t (*arch_native)(void);
	int (*syscall_resolve_name)(const char *name);
	int (*rule_add_array)(void *filter, uint32_t action, int call, unsigned int count,
			      const struct tb_condition *conditions);
	int (*export_bpf)(void *filter, int fd);
	/* The library can be trusted to lay a filter out as a binary tree. */
	bool makes_trees;
};

/* Returns NULL if libseccomp cannot be loaded now. */
const struct tb_libseccomp *tb_libseccomp(void);

#endif
