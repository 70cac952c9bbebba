/* SPDX-License-Identifier: MIT */
/*
 * What tbctl needs from libthreadbox beyond threadbox.h. This header is not installed, and may
 * change in any release, because tbctl links the library in. Failures are as in threadbox.h.
 */
#ifndef THREADBOX_TOOL_H
#define THREADBOX_TOOL_H

#include <linux/limits.h>
#include <linux/threadbox.h>
#include <sys/types.h>
#include <threadbox.h>

/* Promises are THREADBOX_PROMISE_* bits here. Their text always fits in this many bytes. */
#define TB_PROMISES_SIZE 64

int tb_parse_promises(const char *text, uint32_t *promises);
/* Returns @text. */
char *tb_format_promises(uint32_t promises, char text[TB_PROMISES_SIZE]);
/* Returns "kill", "deny" or "complain" for a THREADBOX_MODE_*. */
const char *tb_mode_name(uint32_t mode);
/* Both paths must be canonical. A directory counts as within itself. */
bool tb_is_within(const char *path, const char *directory);
/*
 * Returns "/proc" or "/dev/pts" if @path is in a process's directory or is a terminal, whose number
 * changes from run to run. Otherwise returns NULL.
 */
const char *tb_numbered_in(const char *path);

/* A policy file that has been read. Its paths are resolved when a policy takes it. */
struct tb_policy_file;

struct tb_policy_file *tb_policy_file_at(const char *path);
/* Messages call the file @name. */
struct tb_policy_file *tb_policy_file_of(const char *name, const char *text);
/*
 * Reads to the end of @fd what threadbox_policy_text() returned in another process. The limits on
 * the size of a policy file do not apply.
 */
struct tb_policy_file *tb_policy_file_received(int fd);
/* Adds the lines above the file's first section. After a failure the policy may hold some. */
int tb_policy_add_file(struct threadbox_policy *policy, const struct tb_policy_file *file);

/* Returns the name of the policy's @index-th option for a command, or NULL after the last. */
const char *tb_policy_command_option(const struct threadbox_policy *policy, size_t index,
				     const char **value);

struct tb_named_path {
	/* This is canonical. For a pattern it is the directory. */
	char path[PATH_MAX];
	const char *written;
	/* The rule lets the command use files that are there already. */
	bool opens_files;
};

/* Steps through the paths that the rules name, other than hide rules. *@next starts at 0. */
bool tb_policy_next_path(const struct threadbox_policy *policy, size_t *next,
			 struct tb_named_path *named);
/*
 * A rule is tied to a file and not to its path. After new mounts, this ties each rule to the file
 * that has its path now, and drops a rule whose path is gone.
 */
int tb_policy_refresh(struct threadbox_policy *policy);
/* Puts the net promise in the place of all rules on IP addresses, for a network of its own. */
void tb_policy_allow_whole_network(struct threadbox_policy *policy);

uint32_t tb_policy_promises(const struct threadbox_policy *policy);
/* Returns a THREADBOX_MODE_*. */
uint32_t tb_policy_mode(const struct threadbox_policy *policy);
/* Keeps the promises that the policy has, and adds those in @text. */
int tb_policy_add_promises(struct threadbox_policy *policy, const char *text);
/* Adds "PATH:PROMISES": the whole run loses those once it opens anything beneath PATH. */
int tb_policy_after_read(struct threadbox_policy *policy, const char *text);
/* Stores the path of a read rule that a write rule on the same object makes idle, or NULL. */
int tb_policy_overruled_read(const struct threadbox_policy *policy, const char **path);
bool tb_policy_has_execute_rule(const struct threadbox_policy *policy);

/* What one part of a policy file is to allow as well. */
struct tb_addition {
	/* This is NULL for the lines above the first section. */
	const char *section;
	const struct threadbox_policy *policy;
};

struct tb_widening {
	const char *path;
	/* This stands for the file's contents, unless it is NULL. */
	const char *text;
	const struct tb_addition *additions;
	size_t count;
	/* This is told, as printf() would be, of each addition that is left out. */
	void (*note)(const char *format, ...);
};

/*
 * Returns the file's text with the lines that it lacks, which the caller frees. Its comments,
 * variables, hide and block rules and islands stay. A file that has only sections gets no new part.
 */
char *tb_policy_file_widened(const struct tb_widening *widening);
/* Loads every part of a policy file. Returns 1 if one has a rule that grants, and otherwise 0. */
int tb_policy_file_has_rules(const char *path);

/* A site is a path with a read, write or hide rule. Of two on one path, the earlier kind wins. */
enum tb_site_kind { TB_HIDDEN, TB_WRITABLE, TB_ISLAND, TB_READABLE };

struct tb_site {
	char *path;
	enum tb_site_kind kind;
};

struct tb_sites {
	struct tb_site *list;
	size_t count;
};

/*
 * Lists the policy's read, write and hide rules, or nothing if it has no guard. A guard is listed
 * at each path where a mount shows it. The caller frees the paths and the list, even on failure.
 */
int tb_policy_sites(const struct threadbox_policy *policy, struct tb_sites *sites);
/* Tells the compat backend that mounts enforce the policy's guards, so that Landlock need not. */
void tb_policy_set_covered(struct threadbox_policy *policy);

/* One thing that a program does, in the words of the kernel's log. */
struct tb_use {
	/* The one promise that covers it. */
	uint32_t promise;
	/* No rule can stand for the promise in this use. */
	bool needs_promise;
	const char *operation;
	/* A canonical path, or NULL. */
	const char *path;
	/* A numeric address and port, an abstract socket, or NULL. */
	const char *address;
};

/* Returns words for an operation, such as "start a thread", or "connect to" before an object. */
const char *tb_phrase_for(const char *operation, bool has_object);

/* What a policy says to a use. Paths are judged by name, and the baseline is not asked. */
struct tb_answer {
	bool allowed;
	/* The path of the hide rule that covers the use, or NULL. */
	const char *hidden_by;
	/*
	 * The value of the block rule that refuses the use, or NULL. No promise can then allow it,
	 * and @rule is set only if a connect rule would win. For a use that needs the promise, this
	 * is any IP block rule, since that limits net to TCP, MPTCP and UDP.
	 */
	const char *blocked_by;
	/* The option and path of a hide rule or an island that the use would move, or NULL. */
	const char *pinned_by, *pinned_path;
	/* That is a rule by name, which also keeps a name from being made or changed. */
	bool is_pinned_by_name;
	/* The path of an after-read rule that can take the promise away, or NULL. */
	const char *lost_after;
	/* The use looks like that of a temporary file: name tmp=true as its cure, before @rule. */
	bool tmp_cures;
	/* The option of a rule that would allow the use, or NULL if no rule can. */
	const char *rule;
	/* That rule's value, which the caller frees. It is NULL if the use names no address yet. */
	char *value;
	/* The policy has that rule, or one that covers it, so adding it would change nothing. */
	bool rule_is_given;
	/* It is a write rule, and the policy has a read rule on the same path. */
	bool rule_replaces_read;
	/* The policy cannot take the promise unless it drops the rules that stand for it. */
	bool promise_replaces_rules;
	/* The promise is rpath, and one of the rules that it would replace is an island. */
	bool promise_drops_island;
};

int tb_policy_ask(const struct threadbox_policy *policy, const struct tb_use *use,
		  struct tb_answer *answer);
/* Returns the directory of the policy's tmp option, or NULL. */
const char *tb_policy_tmp(const struct threadbox_policy *policy);
/* Returns the path of a write rule that reaches outside @directory, or NULL. */
const char *tb_policy_write_outside(const struct threadbox_policy *policy, const char *directory);
/*
 * Returns whether the baseline lets @policy read and write the entry at @path once the policy has
 * @promise, and not before.
 */
bool tb_baseline_opens_with(const struct threadbox_policy *policy, uint32_t promise,
			    const char *path);
/* Returns whether the baseline names the file at @path as one that @promise lets a sandbox read. */
bool tb_baseline_reads_with(uint32_t promise, const char *path);

enum tb_backend_kind { TB_NO_BACKEND, TB_LSM, TB_COMPAT };

/* TB_NO_BACKEND comes with a message. */
enum tb_backend_kind tb_backend_kind(void);

#define TB_SECURITYFS "/sys/kernel/security/threadbox"

/* Returns a descriptor from which the module's list of confined threads can be read. */
int tb_open_threads(void);

/* A flag beside the THREADBOX_RUN_* bits: compat names the refusals of files too, at a cost. */
#define TB_RUN_EXPLAIN (1U << 16)

/*
 * On compat, has the supervisor of the next run call @watcher before each rename goes on. It gets
 * the caller, and the number and arguments of the system call.
 */
void tb_watch_renames(void (*watcher)(pid_t thread, int number, const uint64_t *arguments));
/* Compiles @policy, and returns the descriptor from which the run's log lines will be read. */
int tb_open_run(struct threadbox_policy *policy, uint32_t flags);
/*
 * Puts the program that tb_exec() starts next under @policy. @events and @flags are those of
 * tb_open_run(). These two functions are safe after vfork() in a program with one thread.
 */
int tb_start_run(const struct threadbox_policy *policy, int events, uint32_t flags);
/* Works like execv(), but needs no promise of @policy. It sets errno and leaves no message. */
int tb_exec(const struct threadbox_policy *policy, const char *path, char *const argv[]);
/*
 * Under compat, execve() and sendmsg() go unjudged if this is their fourth argument. A process that
 * goes on after tb_start_run() without an exec still knows it, and has to filter those calls out.
 */
uint64_t tb_run_key(void);
/*
 * Does once what each forked child would do to put itself under the compiled @policy: by
 * tb_start_run() if @is_run, and otherwise by threadbox_restrict_process(). Call it before every
 * fork. Until a child has confined itself, it could widen the sandboxes of later ones. A failure is
 * left for the child to meet.
 */
void tb_prepare_fork(struct threadbox_policy *policy, bool is_run);
/* The parent calls this once the program has started. Under compat it becomes the supervisor. */
int tb_watch_run(const struct threadbox_policy *policy, int events);
/* For a run with THREADBOX_RUN_OBSERVED. Under compat, net is the one promise that can be lost. */
int tb_answer_run(const struct threadbox_policy *policy, int events,
		  const struct threadbox_answer *answer);
/* The parent calls this before it reads the last lines. Processes that live on stay supervised. */
void tb_end_run(const struct threadbox_policy *policy);

#endif
