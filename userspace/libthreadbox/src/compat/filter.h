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
	 * An execve() whose fourth argument is this key needs no promise. 0 means that there is no
	 * key.
	 */
	uint64_t exec_key;
	/* THREADBOX_PROMISE_* and TB_CALLS_* bits. */
	uint32_t allowed;
	uint32_t deny;
	uint32_t pid;
	uint32_t answers[TB_ANSWERS];
};

/*
 * Returns the filter for @key. The caller holds the lock, and the filter is valid until the lock is
 * released.
 */
const struct sock_fprog *tb_filter_for(const struct tb_filter_key *key);

#endif
