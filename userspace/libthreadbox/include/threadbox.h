/* SPDX-License-Identifier: MIT */
/*
 * Threadbox: a thread promises what it will do, and the kernel holds it to that.
 *
 * A function that fails returns -1 or NULL, sets errno, leaves a message for
 * threadbox_error(), and has changed nothing: do not run the guarded code.
 * Every function is thread-safe, and usable after fork().
 */
#ifndef THREADBOX_H
#define THREADBOX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/*
 * Confines the calling thread for good. @promises is words such as "net rpath".
 * @name is for the log, and may be NULL. With @complain, nothing is stopped and
 * each promise that the thread uses is logged.
 *
 * EINVAL: a bad word or name. EPERM: it asks for more than the thread has.
 * ENOSYS: the kernel cannot sandbox. ENOENT: an old module needs securityfs, which is not mounted.
 * EDQUOT: the user's policies would hold too much kernel memory.
 * EOPNOTSUPP: the compat backend cannot enforce it, or the module is too old.
 * EBUSY: the thread has a live io_uring worker. EACCES: it is tracing another process.
 * EPROTO: a seccomp filter faked the kernel's answer. E2BIG, or under compat
 * EOVERFLOW: too many layers.
 */
int threadbox_permissions(const char *promises, const char *name, bool complain);

/* Notes in the kernel's log that this process will sandbox threads. Never required. */
int threadbox_sandbox_ps(void);

/* The cause and cure of the calling thread's last failure. */
const char *threadbox_error(void);

/* What enforces sandboxes here: "lsm", or "compat" (seccomp and Landlock) on other kernels. */
const char *threadbox_backend(void);

const char *threadbox_version(void);

/* A policy is described, compiled once, and then entered by any number of threads. */
struct threadbox_policy;

struct threadbox_policy *threadbox_policy_new(const char *promises, const char *name);

/* Reads a policy file's lines above its first section. An error names its line. */
struct threadbox_policy *threadbox_policy_load(const char *path);

/* Reads one section of a policy file. Its name is the policy's, unless the section sets another. */
struct threadbox_policy *threadbox_policy_load_section(const char *path, const char *section);

struct threadbox_section {
	struct threadbox_section *next;
	const char *name;
	struct threadbox_policy *policy;
	unsigned int line;
};

/* Reads every section of a policy file, in the file's order. It must have at least one. */
struct threadbox_section *threadbox_sections_load(const char *path);

/* Frees the list, and its policies. */
void threadbox_sections_free(struct threadbox_section *sections);

/* The copy is not compiled, so its options can be set. */
struct threadbox_policy *threadbox_policy_copy(const struct threadbox_policy *policy);

/* "" if it has none. */
const char *threadbox_policy_name(const struct threadbox_policy *policy);

/*
 * Sets an option, until the policy is compiled:
 *   promises, name                as for threadbox_permissions()
 *   on_violation                  "kill" (the default) or "deny"
 *   complain, baseline, inherit   "true" or "false"
 *   check_peers                   "true": a connection made earlier is judged by its far end
 *   tmp                           "true" for $TMPDIR or /tmp, an absolute directory, or "false"
 *   add_name_servers              "false": block adds no name servers to the connect rules
 *   ignore_missing                "true": later rules pass over a path that does not exist
 * or adds a rule:
 *   write, execute                a file or directory that exists
 *   read, hide                    the same, or a name that may hold *, ? and [] or be missing,
 *                                 in a directory or, after a directory called **, at any depth.
 *                                 Add a write rule before a missing read path that lies beneath it
 *   connect, bind                 HOST:PORT, CIDR:PORT, [V6]:PORT, unix:PATH or unix:@NAME
 *   block                         the same with the port optional, or "private"
 * A PORT is a number, a range such as 8000-8010, a list of those such as 80,443, or *.
 */
int threadbox_policy_set(struct threadbox_policy *policy, const char *option, const char *value);

/*
 * Works like threadbox_policy_set(), but fails with EINVAL for a setting that could make the
 * policy allow more. It takes name, hide, block, ignore_missing, on_violation=kill, true for
 * inherit and check_peers, and false for baseline, tmp and add_name_servers.
 */
int threadbox_policy_narrow(struct threadbox_policy *policy, const char *option, const char *value);

/*
 * Returns a line for each rule that may be a mistake, such as a missing hide path, or "". The text
 * is valid until the policy is changed or freed. A copy starts with none.
 */
const char *threadbox_policy_warnings(const struct threadbox_policy *policy);

/*
 * For a language binding that takes a rule's values as a list: fails with EINVAL if an empty list
 * for @option would allow everything, as it would for execute.
 */
int threadbox_check_empty_rule(const char *option);

/*
 * Returns the policy as the text of a policy file, which the caller frees. Paths are absolute,
 * and a host name appears as the addresses that it had when its rule was added.
 */
char *threadbox_policy_text(const struct threadbox_policy *policy);

/* Reports errors early; entering a policy compiles it otherwise. */
int threadbox_policy_compile(struct threadbox_policy *policy);

/* Like threadbox_permissions(). */
int threadbox_policy_apply(struct threadbox_policy *policy);

/*
 * Puts a ceiling over every thread of the process, running or future, and over all
 * that it starts from now on, for good. EPERM: this thread has a sandbox of its own.
 */
int threadbox_restrict_process(struct threadbox_policy *policy);

/* The key to one scope. Whoever can read it can leave the scope: keep it on the stack. */
struct threadbox_scope {
	uint64_t token;
	uint64_t forks;
};

/*
 * Confines the calling thread until threadbox_scope_leave(). Scopes nest, and each can
 * only narrow. With a compiled policy, both calls are safe in a signal handler.
 */
int threadbox_scope_enter(struct threadbox_policy *policy, struct threadbox_scope *scope);

/*
 * Leaves the thread's innermost scope. Any other key kills the process. In a child
 * of fork(), leaving the parent's scope succeeds and does nothing. EINVAL: it was
 * left already. EBUSY: io_uring work from inside the scope is still alive, and the thread
 * stays in it for good. After any other failure the key is as it was, and can be used again.
 */
int threadbox_scope_leave(struct threadbox_scope *scope);

/*
 * Returns a copy of @policy with the defaults for a piece of work, such as a request, in place of
 * the options that were never set: on_violation=deny, inherit=true and check_peers=true. If new
 * threads inherit the copy, it lets them be started. If THREADBOX_MODE is kill, deny or report,
 * the copy has that mode, whatever @policy says. The copy is not compiled.
 */
struct threadbox_policy *threadbox_policy_for_work(const struct threadbox_policy *policy);

/*
 * Returns the value of THREADBOX_MODE: "kill", "deny", "report" or "off"; or "" if it is not set,
 * or if the program is setuid or has file capabilities. Any other value is an error. The library
 * never acts on "off": a binding then runs its pieces of work without a policy.
 */
const char *threadbox_mode(void);

/*
 * Confines the calling thread for one step of a piece of work, until threadbox_scope_leave().
 * Unlike other scopes, steps can be left in any order, and it is no error if one promises more
 * than a sandbox around it, or less than one inside it: they intersect. @began points to 0 for
 * the first step and is passed on to the later ones, so that they share their temporary files.
 */
int threadbox_step_enter(struct threadbox_policy *policy, int64_t *began,
			 struct threadbox_scope *scope);

/*
 * The compat backend has no steps, so a binding hands each step to a worker: a thread that is
 * confined for good, and is used again and again.
 */
struct threadbox_worker;

/*
 * Makes the calling thread a worker under all of @policies, which intersect as steps do. The
 * thread should have no sandbox yet. After a failure it may have a part of one, and must end.
 */
struct threadbox_worker *threadbox_worker_enter(struct threadbox_policy *const *policies,
						size_t count);

/* Any thread may call this before a step. @began is as for threadbox_step_enter(). */
void threadbox_worker_begin_step(struct threadbox_worker *worker, size_t policy_index,
				 int64_t *began);

/* False once the worker has narrowed its sandbox, or the baseline has changed: retire it. */
bool threadbox_worker_is_current(const struct threadbox_worker *worker);

/* The worker itself calls this as it ends. Its sandbox stays. */
void threadbox_worker_free(struct threadbox_worker *worker);

/* False if the calling thread's sandbox lacks "threading": use a scope instead. */
bool threadbox_can_start_thread(void);

/* Sandboxes made from the policy stay as they are. */
void threadbox_policy_free(struct threadbox_policy *policy);

/*
 * For a language binding: adds what its runtime opens unasked to the baseline of
 * sandboxes entered from now on. @action is "read", "list", "use" (read and write),
 * "quiet-read" or "quiet-write". It covers @path and all beneath it or, with a glob
 * for @pattern, the files there whose names match, and whatever is later
 * renamed to @path. A missing @path is passed over.
 */
int threadbox_baseline_add(const char *action, const char *path, const char *pattern);

/* The arguments of one threadbox_baseline_add(). */
struct threadbox_baseline_entry {
	const char *action;
	const char *path;
	const char *pattern;
};

/*
 * For a runtime whose needs change: puts @entries in the place of those that were last given
 * with the same @owner, which is any number that the caller chooses. Sandboxes that are in
 * force keep the baseline that they have.
 */
int threadbox_baseline_replace(uintptr_t owner, const struct threadbox_baseline_entry *entries,
			       size_t count);

/* The baseline as text, a rule a line. The caller frees it. */
char *threadbox_baseline_describe(void);

/*
 * For a language binding: while a garbage collector runs finalizers on this thread,
 * removing temporary files is refused quietly, since they may be another thread's.
 */
void threadbox_collecting(bool collecting);

/* Something that a sandbox refused, or in complain mode would have. No string is NULL. */
struct threadbox_violation {
	struct threadbox_violation *next;
	/* The sandbox's name. */
	const char *sandbox;
	/* The promise that covers it, or "" if no sandbox allows it. */
	const char *promise;
	/* Such as "read", "connect" or "fork". */
	const char *operation;
	/* The path or the address, or "". It may hold any byte, so escape it for a log. */
	const char *target;
	/*
	 * What to add to the policy, as OPTION = VALUE: such as "read = /etc/motd" or
	 * "promises = net". It is "" if nothing helps.
	 */
	const char *cure;
	/* The operation in plain words, which @target follows: such as "connect to". */
	const char *phrase;
	/* How often the process has met this violation. */
	uint64_t count;
	/* This is the same for all violations that @count counts together. */
	uint64_t identity;
	/* This goes with the signal of threadbox_signal_violations(). It is 0 if none was sent. */
	uint32_t serial;
	/* So many other violations came too fast to be kept. */
	uint32_t lost;
	/* This is false in complain mode. */
	bool refused;
	/* @cure is a rule to remove, such as one that hides the path. */
	bool cure_removes;
	/* The policy came from threadbox_policy_for_work(). */
	bool is_in_work;
	/* The process has not met it before, so it is worth a line in a log. */
	bool is_first;
	/* The sandbox has had many targets for this promise, and @count is for all further ones. */
	bool stands_for_more;
};

/*
 * Returns the calling thread's latest violation that did not kill, or NULL. It stays valid until
 * the thread calls this again, or ends. This takes the earlier ones too, and drops them.
 */
const struct threadbox_violation *threadbox_last_violation(void);

/*
 * Returns the calling thread's violations since they were last taken, oldest first, or NULL. They
 * include those of the threads and processes that have inherited its steps.
 */
struct threadbox_violation *threadbox_take_violations(void);

void threadbox_violations_free(struct threadbox_violation *violations);

/* Says without a system call whether there were any to take when a step last began or ended. */
bool threadbox_has_violations(void);

/*
 * For a language binding that wants to see its own stack: from now on a thread gets @signal when
 * a system call in one of its steps is a new violation. The signal's si_int is the serial of the
 * call's first violation. Its handler should have SA_RESTART.
 */
void threadbox_signal_violations(int signal);

/* For a test runner: policies that are compiled from now on deny where they would kill. */
void threadbox_spare_kills(void);

struct threadbox_sandbox {
	/* What all of its layers promise, separated by spaces. */
	char promises[64];
	/* The name of the innermost layer that has one. */
	char name[256];
	/* The strictest mode: "kill", "deny" or "complain". */
	char mode[16];
	/* The thread's own layers, scopes included. */
	uint32_t layers;
	uint32_t scopes;
	uint32_t ceilings;
	bool inherit;
	bool has_rules;
	bool learning;
	uint8_t reserved[65];
};

/* Returns 1 and describes the calling thread's sandbox, or returns 0 if it has none. */
int threadbox_current(struct threadbox_sandbox *sandbox);

#pragma GCC visibility pop

/* Define THREADBOX_NO_SHORT_NAMES if the program has other uses for these. */
#ifndef THREADBOX_NO_SHORT_NAMES
static inline int permissions(const char *promises, const char *name, bool complain)
{
	return threadbox_permissions(promises, name, complain);
}

static inline int sandbox_ps(void)
{
	return threadbox_sandbox_ps();
}
#endif

#ifdef __cplusplus
}
#endif

#endif
