/* SPDX-License-Identifier: MIT */
/* How the compat backend differs from the module. A test keeps docs/compat.md the same. */
#ifndef THREADBOX_COMPAT_DIFFERENCES_H
#define THREADBOX_COMPAT_DIFFERENCES_H

static const struct {
	const char *subject;
	const char *text;
} compat_differences[] = {
	{ "Another thread",
	  "confine runs the work on another thread, without the caller's thread-locals, locks or "
	  "transaction. Scopes are an error, and so is confine under gevent." },
	{ "Errors, not kills",
	  "A violation on a file, a program or a port, a new unix socket and root's "
	  "administrative calls fail with an error in any mode. Refused files are named only in "
	  "a function without proc, or with --explain." },
	{ "Open connections",
	  "A socket that was connected earlier stays usable, whatever the rules and block say. "
	  "Asking for check_peers is an error, and so is --after-read." },
	{ "Watched runs",
	  "on_event can drop only net, and a hostile command can fake the path of an exec, a "
	  "read or a write." },
	{ "Kills and the log",
	  "A kill is SIGSYS (159 in a shell). Log lines go to standard error or to tbctl, so "
	  "tbctl log and tbctl ps have nothing to show." },
	{ "Children",
	  "Processes always inherit the sandbox, and so do threads that permissions or native "
	  "code starts. A forked child ends when its confined function returns." },
	{ "One supervisor",
	  "A ceiling, a second sandbox on one thread and any sandbox inside tbctl run have no "
	  "supervisor. There, tmp, complain, read by name beneath write and address rules "
	  "other than *:PORT are an error, modes and times need wpath, and a kill is not named." },
	{ "hide and islands",
	  "A command sees a hidden directory as empty. In a process, or without a mount "
	  "namespace, nothing can be made, moved or removed in the directories above them. "
	  "Patterns and missing paths are expanded at the start, so a match that others make "
	  "later is not covered." },
	{ "Programs",
	  "Running one needs read access, which proc grants in the system's directories. Under "
	  "execute, the dynamic loader can still start any readable program." },
	{ "Baseline",
	  "The system's library directories are readable whole. Application code is found by a "
	  "bounded search, which misses files that come later." },
	{ "Ceilings, layers",
	  "restrict_process is an error if a thread is confined already, or before Landlock ABI "
	  "8 if there is another. confine then needs threading. A thread takes at most 16 "
	  "different sandboxes." },
	{ "Calls that fail",
	  "32-bit programs, openat2, clone3, calls newer than Linux 6.13, naming another thread, "
	  "mq_open without /dev/mqueue, UDP under *:PORT rules that leave out port 53, and w+ "
	  "without read access on a first thread or with proc." },
	{ "Not limited",
	  "Reading xattrs, F_NOTIFY, some ioctls of filesystems and interfaces, module "
	  "autoloading and root's bounding set. rpath and wpath reach /proc/self/mem and, for "
	  "root, block devices." },
};

#endif
