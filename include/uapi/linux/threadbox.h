/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * Threadbox - user space interface
 *
 * See Documentation/userspace-api/threadbox.rst. Every structure has the same
 * layout for 32-bit and 64-bit programs, and unused fields must be zero.
 */
#ifndef _UAPI_LINUX_THREADBOX_H
#define _UAPI_LINUX_THREADBOX_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define THREADBOX_ABI_VERSION		1

#define THREADBOX_PROMISE_RPATH		(1U << 0)
#define THREADBOX_PROMISE_WPATH		(1U << 1)
#define THREADBOX_PROMISE_NET		(1U << 2)
#define THREADBOX_PROMISE_UNIX		(1U << 3)
#define THREADBOX_PROMISE_PROC		(1U << 4)
#define THREADBOX_PROMISE_THREADING	(1U << 5)
#define THREADBOX_PROMISE_ID		(1U << 6)
#define THREADBOX_PROMISE_ALL		((1U << 7) - 1)

/* From the strictest to the loosest. */
#define THREADBOX_MODE_KILL		0
#define THREADBOX_MODE_DENY		1
#define THREADBOX_MODE_COMPLAIN		2

/* Bytes in a sandbox's name, with its terminating NUL. */
#define THREADBOX_NAME_SIZE		256
/* Bytes in one write to the "promises" file. */
#define THREADBOX_PROMISES_MAX		1024
/* Layers on one thread, and ceilings on one process. */
#define THREADBOX_LAYERS_MAX		64
/* Path rules in a policy, and address rules in a policy. */
#define THREADBOX_RULES_MAX		65536

/* New threads and processes keep the policy. */
#define THREADBOX_POLICY_INHERIT	(1U << 0)

/**
 * struct threadbox_policy_attr - argument of THREADBOX_IOC_COMPILE
 * @promises: THREADBOX_PROMISE_* bits.
 * @mode: THREADBOX_MODE_*.
 * @flags: THREADBOX_POLICY_* bits.
 * @failed_rule: Out: the index of the path rule that failed, or -1.
 * @path_count: Entries at @paths.
 * @address_count: Entries at @addresses.
 * @paths: Pointer to an array of &struct threadbox_path_rule.
 * @addresses: Pointer to an array of &struct threadbox_address_rule.
 * @id: Out: tells this policy from whatever else its descriptor's number may come to mean.
 * @name: Shown in the log. No control characters. If empty, the thread's name is shown.
 */
struct threadbox_policy_attr {
	__u32 promises;
	__u32 mode;
	__u32 flags;
	__s32 failed_rule;
	__u32 path_count;
	__u32 address_count;
	__aligned_u64 paths;
	__aligned_u64 addresses;
	__aligned_u64 id;
	char name[THREADBOX_NAME_SIZE];
};

/* Turns an open "policy" file into an immutable policy, once. */
#define THREADBOX_IOC_COMPILE		_IOWR(0xB9, 0x40, struct threadbox_policy_attr)

/**
 * struct threadbox_enter - names the policy to enter
 * @policy_fd: A compiled "policy" file.
 * @baseline_fd: Another, asked about what the first would refuse; or -1.
 * @policy_id: The id of @policy_fd. If it is not, the call fails with EBADF.
 * @baseline_id: The id of @baseline_fd.
 * @token: Out, for a scope: what THREADBOX_LEAVE_SCOPE wants back.
 */
struct threadbox_enter {
	__s32 policy_fd;
	__s32 baseline_fd;
	__aligned_u64 policy_id;
	__aligned_u64 baseline_id;
	__aligned_u64 token;
};

#define THREADBOX_STATE_INHERIT		(1U << 0)
#define THREADBOX_STATE_RULES		(1U << 1)
#define THREADBOX_STATE_LEARNING	(1U << 2)

/**
 * struct threadbox_state - a thread's sandbox
 * @promises: What every layer and ceiling promises.
 * @usable: What no enforcing layer or ceiling lacks.
 * @mode: The strictest mode among them.
 * @flags: THREADBOX_STATE_* bits.
 * @layers: The thread's own layers, scopes included.
 * @scopes: Scopes that it can still leave.
 * @ceilings: Ceilings over its process.
 * @reserved: Zero.
 * @name: The name of the innermost layer that has one.
 */
struct threadbox_state {
	__u32 promises;
	__u32 usable;
	__u32 mode;
	__u32 flags;
	__u32 layers;
	__u32 scopes;
	__u32 ceilings;
	__u32 reserved;
	char name[THREADBOX_NAME_SIZE];
};

/* prctl(PR_THREADBOX, command, argument, 0, 0) always acts on the calling thread. */
#define PR_THREADBOX			0x54424f58

/* Returns the ABI version. */
#define THREADBOX_GET_ABI		0
/* Fills a struct threadbox_state. */
#define THREADBOX_GET_STATE		1
/* Takes a struct threadbox_enter: confines the thread for good, and sets no_new_privs. */
#define THREADBOX_DECLARE		2
/* Takes a struct threadbox_enter: only checks that the descriptors are still those policies. */
#define THREADBOX_CHECK_POLICY		3

#endif /* _UAPI_LINUX_THREADBOX_H */
