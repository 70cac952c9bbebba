/* SPDX-License-Identifier: MIT */
/* The compat backend's seccomp filters. */
#ifndef THREADBOX_COMPAT_FILTER_H
#define THREADBOX_COMPAT_FILTER_H

#include <linux/filter.h>
#include <stdint.h>

#include "compat/state.h"

/* Everything that a filter depends on. It has no padding. */
struct tb_filter_key {
	/* TB_PROBE_IDENTITY is answered if its argument is this. */
	uint64_t identity;
	/* An execve() with this for a fourth argument needs no promise. 0 for none. */
	uint64_t exec_key;
	/* THREADBOX_PROMISE_* and TB_CALLS_* bits. */
	uint32_t allowed;
	uint32_t deny;
	uint32_t pid;
	uint32_t answers[TB_ANSWERS];
};

/* Needs the lock, and is good until that is released. */
const struct sock_fprog *tb_filter_for(const struct tb_filter_key *key);

#endif
