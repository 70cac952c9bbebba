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

#define THREADBOX_ACCESS_READ		(1U << 0)
#define THREADBOX_ACCESS_LIST		(1U << 1)
#define THREADBOX_ACCESS_WRITE		(1U << 2)
#define THREADBOX_ACCESS_EXECUTE	(1U << 3)
#define THREADBOX_ACCESS_CONNECT	(1U << 4)
#define THREADBOX_ACCESS_BIND		(1U << 5)

/* Of these three, the nearest one above a file decides. A baseline cannot HIDE. */
#define THREADBOX_RULE_READ		1
#define THREADBOX_RULE_WRITE		2
#define THREADBOX_RULE_HIDE		3
/* Grants the rule's access. One that grants EXECUTE limits exec to such rules. */
#define THREADBOX_RULE_GRANT		4
/* In a baseline: that access fails with the rule's error, and is no violation. */
#define THREADBOX_RULE_QUIET		5
/*
 * In a ceiling: once anything under the ceiling opens, links or renames a file there,
 * all of it loses the promises in the rule's "when", and the rules that stand for them.
 */
#define THREADBOX_RULE_TAINT		6
/* Not in a baseline: connecting there is a violation, whatever a promise grants. */
#define THREADBOX_RULE_BLOCK		7

/* A path that does not resolve is passed over; for READ and HIDE, only if it is missing. */
#define THREADBOX_PATH_OPTIONAL		(1U << 0)
/* Only the directory's own entries match. */
#define THREADBOX_PATH_SHALLOW		(1U << 1)
/* Only what was created after the thread entered the policy matches. */
#define THREADBOX_PATH_NEWER		(1U << 2)
/* In a baseline, and not with NEWER: the rule also covers whatever later takes the same path. */
#define THREADBOX_PATH_BY_NAME		(1U << 3)
/*
 * With NEWER: a name that is still free matches too. The file must lie beneath the rule's
 * directory, on the same mount, and every directory between them must be newer as well.
 */
#define THREADBOX_PATH_SCRATCH		(1U << 4)
/*
 * For READ and HIDE: the rule is on each file beneath its directory that the pattern names, now or
 * later. The pattern is a relative path: plain names, then perhaps "**" for any number of
 * directories, and a last name that is a glob if it holds "*", "?" or "[".
 */
#define THREADBOX_PATH_NAMES		(1U << 5)

/* A condition, beside the promises: see THREADBOX_SET_COLLECTING. */
#define THREADBOX_WHEN_COLLECTING	(1U << 31)

/**
 * struct threadbox_path_rule - a rule on a file, or on all beneath a directory
 * @path: Pointer to its path. It is resolved once: the rule follows the object.
 * @pattern: Pointer to a glob that the file's own name must match, or 0. For READ and HIDE,
 *	see THREADBOX_PATH_NAMES.
 * @kind: THREADBOX_RULE_*. @pattern and the fields that follow are for GRANT and QUIET,
 *	but that TAINT needs @when. Where both match, GRANT beats QUIET. BLOCK takes @pattern,
 *	needs an @access of CONNECT, and beats a GRANT on the same object.
 * @flags: THREADBOX_PATH_* bits. OPTIONAL suits READ, WRITE and HIDE too.
 * @access: THREADBOX_ACCESS_* bits.
 * @when: If not 0, the rule needs one of these promises (or rules that stand for
 *	it), or THREADBOX_WHEN_COLLECTING.
 * @error: The errno of a QUIET rule.
 * @reserved: Zero.
 */
struct threadbox_path_rule {
	__aligned_u64 path;
	__aligned_u64 pattern;
	__u32 kind;
	__u32 flags;
	__u32 access;
	__u32 when;
	__u32 error;
	__u32 reserved;
};

#define THREADBOX_ADDRESS_ANY_PORT	(1U << 0)
/* The rule covers the ports from its port to its last_port. */
#define THREADBOX_ADDRESS_PORT_RANGE	(1U << 1)
/* For BLOCK with AF_UNSPEC: only the addresses of this machine match, other than loopback. */
#define THREADBOX_ADDRESS_LOCAL		(1U << 2)
/* For GRANT: the rule beats every BLOCK rule. */
#define THREADBOX_ADDRESS_UNBLOCKED	(1U << 3)

/**
 * struct threadbox_address_rule - a rule on socket addresses
 * @kind: THREADBOX_RULE_GRANT or BLOCK; or THREADBOX_RULE_QUIET, which gives ECONNREFUSED.
 * @access: THREADBOX_ACCESS_CONNECT, THREADBOX_ACCESS_BIND or both; for BLOCK, CONNECT.
 * @flags: THREADBOX_ADDRESS_* bits.
 * @family: AF_INET, AF_INET6, AF_UNSPEC for any host of either, or AF_UNIX.
 * @port: In host order; 0 with ANY_PORT, and for AF_UNIX.
 * @length: Leading bits of @address that must match; for AF_UNIX, its bytes.
 * @address: In network order. For AF_UNIX, an abstract name with its leading NUL;
 *	a QUIET rule may spell a path, but only a path rule can grant or block one.
 * @ip: The part of @address that AF_INET and AF_INET6 use.
 * @last_port: With PORT_RANGE, in host order; otherwise 0.
 *
 * If a BLOCK rule matches, the longest prefix decides, and BLOCK wins a tie. Otherwise the first
 * rule that matches decides. An IPv4 BLOCK rule also matches the IPv6 addresses that embed its
 * own. LOCAL counts as one bit shorter than a whole address, and so does the unspecified
 * address, which leads to this machine and matches every BLOCK rule for its port.
 */
struct threadbox_address_rule {
	__u32 kind;
	__u32 access;
	__u32 flags;
	__u16 family;
	__u16 port;
	__u32 length;
	union {
		__u8 address[108];
		struct {
			__u8 ip[16];
			__u16 last_port;
		};
	};
};

/* New threads and processes keep the policy. */
#define THREADBOX_POLICY_INHERIT	(1U << 0)
/*
 * A socket that accept() returned needs no promise. Each use of any other connected socket is
 * judged as a connect() to its peer.
 */
#define THREADBOX_POLICY_CHECK_PEERS	(1U << 1)

/**
 * struct threadbox_policy_attr - argument of THREADBOX_COMPILE and THREADBOX_IOC_COMPILE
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

/*
 * A compiled "policy" file can be mapped with PROT_NONE, and then closed. This stands for its
 * descriptor, and the address of the mapping for its id.
 */
#define THREADBOX_FD_MAPPED		(-2)

/**
 * struct threadbox_enter - names the policy to enter
 * @policy_fd: A compiled "policy" file, or THREADBOX_FD_MAPPED.
 * @baseline_fd: Another, asked about what the first would refuse; or -1. To declare
 *	the same policy again, with whatever baseline, keeps the earlier one.
 * @policy_id: The id of @policy_fd. If it is not, the call fails with EBADF.
 * @baseline_id: The id of @baseline_fd, or 0.
 * @token: Out: for a scope, what THREADBOX_LEAVE_SCOPE wants back. It is never 0: pass 0,
 *	and a success that leaves it so was faked by a seccomp filter. A failure may set it too.
 */
struct threadbox_enter {
	__s32 policy_fd;
	__s32 baseline_fd;
	__aligned_u64 policy_id;
	__aligned_u64 baseline_id;
	__aligned_u64 token;
};

/* Entering and leaving the step return 1, and not 0, if the thread has records to take. */
#define THREADBOX_STEP_TELL		(1U << 0)

/**
 * struct threadbox_step - argument of THREADBOX_ENTER_STEP
 * @scope: The policy to enter.
 * @began: When the work began, which NEWER rules go by, in nanoseconds of the real-time clock.
 *	For its first step pass 0, and the present time is stored.
 * @flags: THREADBOX_STEP_* bits.
 * @signal: If not 0, the thread gets this signal when a system call in the step has made a new
 *	record. It comes as the call returns, and its si_int is the serial of the call's
 *	first record.
 */
struct threadbox_step {
	struct threadbox_enter scope;
	__s64 began;
	__u32 flags;
	__u32 signal;
};

/* A thread keeps this many records. A newer one then pushes the oldest out. */
#define THREADBOX_RECORDS_MAX		256

/* The operation failed. Without this flag, complain mode let it through. */
#define THREADBOX_RECORD_REFUSED	(1U << 0)
/* The layer is a step, or was inherited from one. */
#define THREADBOX_RECORD_STEP		(1U << 1)
/* No rule can stand for the promise in this use. */
#define THREADBOX_RECORD_NEEDS_PROMISE	(1U << 2)
/* It happened in another thread or process, which has inherited one of this thread's steps. */
#define THREADBOX_RECORD_PASSED_ON	(1U << 3)

/**
 * struct threadbox_record - a violation that did not kill; argument of THREADBOX_TAKE_RECORD
 * @reserved: Zero.
 * @serial: Counts the thread's records.
 * @count: How often the violation happened while this record waited.
 * @lost: How many violations have gone without a record since the last one was taken.
 * @policy_id: The id of the layer's policy.
 * @flags: THREADBOX_RECORD_* bits.
 * @promise: The THREADBOX_PROMISE_* bit that covers it, or 0 if none does.
 * @declared: What the layer promises.
 * @device: If not 0, @path is relative to the filesystem that has this st_dev.
 * @operation: Its name in the log.
 * @name: The sandbox's name, which may be empty.
 * @address: The address as the log spells it, or empty.
 * @path: The file's path, or empty.
 */
struct threadbox_record {
	__u32 reserved;
	__u32 serial;
	__u32 count;
	__u32 lost;
	__aligned_u64 policy_id;
	__u32 flags;
	__u32 promise;
	__u32 declared;
	__u32 device;
	char operation[32];
	char name[THREADBOX_NAME_SIZE];
	char address[448];
	char path[4096];
};

/* Whatever is declared inside the run is put in complain mode. */
#define THREADBOX_RUN_LEARN		(1U << 0)
/* Complain mode reports every path and address, not only the first use of a promise. */
#define THREADBOX_RUN_VERBOSE		(1U << 1)
/* Each allowed use of a file is reported. An exec, a connect or a bind waits for an answer too. */
#define THREADBOX_RUN_OBSERVED		(1U << 2)
/* Each line holds only key=value fields, of which "event" is the first. OBSERVED implies this. */
#define THREADBOX_RUN_FIELDS		(1U << 3)

/* An observed run reports this many bytes of a program's arguments, their NULs included. */
#define THREADBOX_ARGUMENTS_SIZE	16384

#define THREADBOX_ANSWER_ALLOW		(1U << 0)

/**
 * struct threadbox_answer - argument of THREADBOX_IOC_ANSWER
 * @id: The use that waits. One that no longer does, and 0, are passed over.
 * @flags: THREADBOX_ANSWER_ALLOW, or else the use fails with EPERM and is no violation.
 * @drop: THREADBOX_PROMISE_* bits that the whole run loses first, for good.
 */
struct threadbox_answer {
	__aligned_u64 id;
	__u32 flags;
	__u32 drop;
};

/* For the "events" file of an observed run. Its structure can grow. */
#define THREADBOX_IOC_ANSWER		_IOW(0xB9, 0x41, struct threadbox_answer)

/**
 * struct threadbox_run - argument of THREADBOX_START_RUN
 * @ceiling: The policy that the next program is to run under.
 * @events_fd: An open "events" file that has served no other run.
 * @flags: THREADBOX_RUN_* bits.
 */
struct threadbox_run {
	struct threadbox_enter ceiling;
	__s32 events_fd;
	__u32 flags;
};

#define THREADBOX_STATE_INHERIT		(1U << 0)
#define THREADBOX_STATE_RULES		(1U << 1)
#define THREADBOX_STATE_LEARNING	(1U << 2)

/**
 * struct threadbox_state - a thread's sandbox
 * @promises: What every layer and ceiling promises.
 * @usable: What no enforcing layer or ceiling lacks, or has lost.
 * @mode: The strictest mode among them.
 * @flags: THREADBOX_STATE_* bits.
 * @layers: The thread's own layers, scopes included.
 * @scopes: Scopes that it can still leave.
 * @ceilings: Ceilings over its process.
 * @declared: What every layer of the thread's own promises.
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
	__u32 declared;
	char name[THREADBOX_NAME_SIZE];
};

/* The type of an audit record of a violation. It lies among those of the security modules. */
#define THREADBOX_AUDIT_TYPE		1490

/*
 * prctl(PR_THREADBOX, command, argument, size, 0) always acts on the calling thread.
 *
 * A sized command takes the size of its structure, so that the structure can grow: the kernel takes
 * the fields that a caller lacks for zero, and fails with E2BIG if one that it lacks itself is not.
 * For every other command, the size is 0.
 */
#define PR_THREADBOX			0x54424f58

/* Returns the ABI version. */
#define THREADBOX_GET_ABI		0
/* Fills a struct threadbox_state. */
#define THREADBOX_GET_STATE		1
/* Takes a struct threadbox_enter: confines the thread for good, and sets no_new_privs. */
#define THREADBOX_DECLARE		2
/* Takes a struct threadbox_enter: only checks that @policy_fd is still that policy. */
#define THREADBOX_CHECK_POLICY		3
/* Takes 1 or 0: the thread runs finalizers for garbage that may be another thread's. */
#define THREADBOX_SET_COLLECTING	4
/* Like THREADBOX_DECLARE, but it can be left again, with the token that it stores. */
#define THREADBOX_ENTER_SCOPE		5
/* Takes a pointer to the token of a step, or of the innermost scope. Any other kills. */
#define THREADBOX_LEAVE_SCOPE		6
/* Takes a struct threadbox_enter: puts a ceiling over the process and its descendants. */
#define THREADBOX_RESTRICT_PROCESS	7
/*
 * Takes a struct threadbox_run, and sets no_new_privs. The thread's next exec puts the
 * ceiling in force, and from then on the log lines of the program and its descendants
 * can be read from the events file as well, whole and without a rate limit.
 */
#define THREADBOX_START_RUN		8
/*
 * Sized. Takes a struct threadbox_step: enters a scope for one step of work that changes threads.
 * It can be left in any order, and it intersects with the layers around and inside it, whichever
 * promises more. The thread's earlier io_uring workers are suspended until it is left.
 */
#define THREADBOX_ENTER_STEP		9
/*
 * Sized. Fills a struct threadbox_record with the thread's oldest record, removes that, and returns
 * 1; or 0 if there is none. A thread also gets the records of whatever has inherited its steps.
 */
#define THREADBOX_TAKE_RECORD		10

/* The next four do what the files in securityfs do. Their descriptors close on exec. */

/* Sized. Takes a struct threadbox_policy_attr, and returns a compiled "policy" file. */
#define THREADBOX_COMPILE		11
/* Returns an open "events" file. */
#define THREADBOX_OPEN_EVENTS		12
/* Returns the "threads" file, open for reading. A sandbox needs rpath, and no HIDE rule. */
#define THREADBOX_OPEN_THREADS		13
/* Notes the process in the log, as a write to "sandbox_ps" does. */
#define THREADBOX_ANNOUNCE		14

#endif /* _UAPI_LINUX_THREADBOX_H */
