/* SPDX-License-Identifier: MIT */
/* The compat backend's seccomp filters. */
#ifndef THREADBOX_COMPAT_FILTER_H
#define THREADBOX_COMPAT_FILTER_H

#include <linux/filter.h>
#include <stdint.h>

#include "compat/state.h"

/* This holds everything that a filter depends on. It has no padding, so memcmp() can compare it. */
struct tb_filter_key {
	/* TB_PROBE_IDENTITY is answered if its argument is this. */
	uint64_t identity;
	/*
	 * An execve() or sendmsg() whose fourth argument is this key always passes. 0 means that
	 * there is no key.
	 */
	uint64_t exec_key;
	/* THREADBOX_PROMISE_* and TB_CALLS_* bits. */
	uint32_t allowed;
	/* These are the supervisor's TB_DUTY_* bits. */
	uint32_t duties;
	/* This is the strictest THREADBOX_MODE_* among the filter's layers. */
	uint32_t mode;
	/* Landlock's rules on ports are in force. */
	uint32_t has_ports;
	uint32_t answers[TB_ANSWERS];
	/* This is the answer to TB_PROBE_SUPERVISION. */
	uint32_t supervision;
};

/* Makes the filter for @key ahead of its use, if it can. It takes the lock. */
void tb_prepare_filter(const struct tb_filter_key *key);
/* Stores the calling process's filter for @key, whose code the caller frees. It takes the lock. */
int tb_copy_filter(const struct tb_filter_key *key, struct sock_fprog *copy);

#endif
