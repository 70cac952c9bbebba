/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Threadbox - the one path to a verdict
 */
#ifndef _SECURITY_THREADBOX_CHECK_H
#define _SECURITY_THREADBOX_CHECK_H

#include <linux/path.h>

#include "thread.h"

enum tb_answer {
	/* The layer's promises or rules allow it. */
	TB_GRANTED,
	/* It needs no promise of this layer. */
	TB_EXEMPT,
	/* It fails, but is no violation. */
	TB_QUIET,
	TB_REFUSED,
};

struct tb_request;

typedef enum tb_answer tb_ask_t(const struct tb_layer *layer, struct tb_request *request);

/**
 * struct tb_request - something that the calling thread is about to do
 * @promise: The one promise that covers it, or TB_FORBIDDEN.
 * @access: The one access that a rule would have to grant.
 * @operation: Its name in the log.
 * @ask: Answers for one layer; without it, the promise alone decides.
 * @path: The file, if any. A hook that names one may sleep. Its mount may be NULL.
 * @new_path: The name that @path is to get.
 * @file: The file that is being opened, if any.
 * @sk: The socket, if any.
 * @address: The address, if any, checked to be whole.
 * @address_length: The size of @address.
 * @quiet_error: @ask may change the errno of its quiet refusal from EPERM.
 * @unless: Out, in complain mode: with one of these promises, the baseline would cover it.
 * @needs_promise: No rule can stand for the promise.
 * @is_connection: The socket was accepted, or its far end is judged in a request of its own.
 * @verify_peer: Out: an answer depended on which file the address leads to.
 * @probe: Programs and the kernel try it unasked, and survive losing it.
 * @dry_run: Only say whether it would be refused.
 */
struct tb_request {
	u32 promise;
	u32 access;
	const char *operation;
	tb_ask_t *ask;
	const struct path *path;
	const struct path *new_path;
	const struct file *file;
	struct sock *sk;
	const struct sockaddr *address;
	int address_length;
	int quiet_error;
	u32 unless;
	bool needs_promise;
	bool is_connection;
	bool verify_peer;
	bool probe;
	bool dry_run;
};

int tb_check(struct tb_request *request);
int tb_check_promise(u32 promise, const char *operation);
int tb_check_probe(u32 promise, const char *operation);
int tb_kill_for(const struct tb_layer *layer, const char *operation);
bool tb_kernel_is_acting(void);

/* Rules can stand for the request's promise, but not in this use of it. */
static inline bool tb_is_beyond_rules(const struct tb_request *request)
{
	return request->promise & (TB_NET | TB_UNIX) && (!request->ask || request->needs_promise);
}

/* Only a hook that names a path may sleep. */
static inline gfp_t tb_gfp_for(const struct tb_request *request)
{
	return (request->path ? GFP_KERNEL : GFP_ATOMIC) | __GFP_NOWARN;
}

static inline bool tb_has_lost(const struct tb_layer *layer, u32 promise)
{
	return atomic_read(&layer->lost) & promise;
}

static inline bool tb_promised(const struct tb_layer *layer, u32 promise)
{
	return layer->policy->promises & promise;
}

static inline enum tb_match tb_match_address(const struct tb_policy *policy,
					     const struct tb_request *request)
{
	return tb_addresses_match(&policy->addresses, request->access, request->address,
				  request->address_length, request->sk);
}

static __always_inline int tb_require(u32 promise, const char *operation)
{
	return tb_watched(promise) ? tb_check_promise(promise, operation) : 0;
}

static __always_inline int tb_forbid(const char *operation)
{
	return tb_require(TB_FORBIDDEN, operation);
}

static __always_inline int tb_forbid_quietly(const char *operation)
{
	return tb_watched(TB_FORBIDDEN) ? tb_check_probe(TB_FORBIDDEN, operation) : 0;
}

#endif /* _SECURITY_THREADBOX_CHECK_H */
