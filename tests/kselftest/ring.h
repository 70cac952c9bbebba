/* SPDX-License-Identifier: GPL-2.0-only */
/* An io_uring ring with room for one request. */
#ifndef THREADBOX_TEST_RING_H
#define THREADBOX_TEST_RING_H

#include "common.h"

#include <linux/io_uring.h>

static struct io_uring_params ring;
static struct io_uring_sqe *request;
static char *queues;
static int ring_fd;

static inline void make_ring(void)
{
	ring_fd = must(syscall(SYS_io_uring_setup, 1, &ring));
	queues = (void *)must(mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, ring_fd,
				   IORING_OFF_SQ_RING));
	request = (void *)must(mmap(NULL, sizeof(*request), PROT_READ | PROT_WRITE, MAP_SHARED,
				    ring_fd, IORING_OFF_SQES));
}

/* Runs the ring's first and only request. */
static inline int submit(void)
{
	__atomic_store_n((__u32 *)(queues + ring.sq_off.tail), 1, __ATOMIC_RELEASE);
	must(syscall(SYS_io_uring_enter, ring_fd, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0));
	return ((struct io_uring_cqe *)(queues + ring.cq_off.cqes))->res;
}

#endif
