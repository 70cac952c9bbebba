/* SPDX-License-Identifier: GPL-2.0-only */
/* An io_uring ring whose requests are written in order, and never wrap around. */
#ifndef THREADBOX_TEST_RING_H
#define THREADBOX_TEST_RING_H

#include "common.h"

#include <linux/io_uring.h>

#define RING_SIZE 8

static struct io_uring_params ring;
static struct io_uring_sqe *request;
static char *queues;
static int ring_fd;
static __u32 submitted, completed;

static inline void make_ring(void)
{
	ring_fd = must(syscall(SYS_io_uring_setup, RING_SIZE, &ring));
	queues = (void *)must(mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, ring_fd,
				   IORING_OFF_SQ_RING));
	request = (void *)must(mmap(NULL, RING_SIZE * sizeof(*request), PROT_READ | PROT_WRITE,
				    MAP_SHARED, ring_fd, IORING_OFF_SQES));
	for (int i = 0; i < RING_SIZE; i++)
		((__u32 *)(queues + ring.sq_off.array))[i] = i;
}

/* Hands @count requests, from @request on, to the kernel, and moves @request past them. */
static inline void start_requests(int count)
{
	request += count;
	submitted += count;
	__atomic_store_n((__u32 *)(queues + ring.sq_off.tail), submitted, __ATOMIC_RELEASE);
	must(syscall(SYS_io_uring_enter, ring_fd, count, 0, 0, NULL, 0));
}

/* Waits for the next request to end, and returns its result. */
static inline int next_result(void)
{
	must(syscall(SYS_io_uring_enter, ring_fd, 0, completed + 1, IORING_ENTER_GETEVENTS,
		     NULL, 0));
	return ((struct io_uring_cqe *)(queues + ring.cq_off.cqes))[completed++].res;
}

static inline int submit(void)
{
	start_requests(1);
	return next_result();
}

#endif
