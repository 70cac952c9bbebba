/* SPDX-License-Identifier: MIT */
/* The security module's files and commands. */
#ifndef THREADBOX_KERNEL_H
#define THREADBOX_KERNEL_H

#include <linux/threadbox.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/prctl.h>

#include "policy/rules.h"

/*
 * This refers to a compiled policy. If the program closes @fd without telling the library, @id no
 * longer matches it. The two may also be THREADBOX_FD_MAPPED and an address.
 */
struct tb_handle {
	atomic_int fd;
	_Atomic uint64_t id;
	/*
	 * It is closed and compiled again while other threads enter it. It then always takes a
	 * descriptor, because an old address could come to mean another policy and an old id
	 * cannot.
	 */
	bool is_replaced;
};

static inline int tb_prctl(unsigned long command, void *argument)
{
	return prctl(PR_THREADBOX, command, argument, 0UL, 0UL);
}

static inline int tb_prctl_sized(unsigned long command, void *argument, unsigned long size)
{
	return prctl(PR_THREADBOX, command, argument, size, 0UL);
}

/* Returns NULL if the kernel runs the module, and otherwise the cause and cure. */
const char *tb_kernel_why_unavailable(void);
/* Returns whether the module is that of the first release, which lacks every sized command. */
bool tb_module_is_old(void);
int tb_fail_as_faked(void);
int tb_kernel_check_reach(void);
int tb_kernel_open_events(void);
int tb_kernel_announce(void);
/* Puts @rules in @attr. On failure, @attr->failed_rule may name one of the paths. */
int tb_handle_compile(struct tb_handle *handle, struct threadbox_policy_attr *attr,
		      const struct tb_rules *rules);
bool tb_handle_is_open(const struct tb_handle *handle);
void tb_handle_close(struct tb_handle *handle);

#endif
