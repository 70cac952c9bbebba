/* SPDX-License-Identifier: MIT */
/* The compat backend's seccomp filters. */
#ifndef THREADBOX_COMPAT_FILTER_H
#define THREADBOX_COMPAT_FILTER_H

#include <linux/filter.h>
#include <stdint.h>

/*
 * A filter answers these commands of prctl(PR_THREADBOX) with an errno. That is how a
 * thread learns of its sandbox, even one that it inherited or that came before exec.
 */
enum tb_probe { TB_PROBE_USABLE = 0x100, TB_PROBE_DECLARED, TB_PROBE_DEPTH, TB_PROBE_IDENTITY };

/* Set in each answer, and in no real errno. The bits below it are the answer. */
#define TB_ANSWERED 0x800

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
	uint32_t answers[TB_PROBE_IDENTITY - TB_PROBE_USABLE];
};

/* Needs the lock, and is good until that is released. */
const struct sock_fprog *tb_filter_for(const struct tb_filter_key *key);

#endif
