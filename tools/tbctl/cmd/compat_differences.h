/* SPDX-License-Identifier: MIT */
/* How the compat backend differs from the module. A test keeps docs/compat.md the same. */
#ifndef THREADBOX_COMPAT_DIFFERENCES_H
#define THREADBOX_COMPAT_DIFFERENCES_H

static const struct {
	const char *subject;
	const char *text;
} compat_differences[] = {
	{ "Another thread",
	  "confine runs the work on another thread, without the caller's thread-locals, locks "
	  "or transaction. Scopes are an error, and so is confine under gevent." },
	{ "Errors, not kills",
	  "Even in kill mode, a refused file, program, port, new unix socket or administrative "
	  "call only fails. Refused files are reported only in a function without proc, or with "
	  "--explain." },
	{ "Open connections",
	  "A socket that was connected earlier stays usable, whatever the rules say. Asking for "
	  "check_peers is an error, and so is --after-read." },
	{ "Watched runs",
	  "on_event can drop only net, and a hostile command can fake the path of an exec, a "
	  "read or a write." },
	{ "Kills and the log",
	  "A killed process gets SIGSYS (status 159 in a shell). Log lines go to standard error "
	  "or to tbctl. tbctl log and tbctl ps need the module." },
	{ "Children",
	  "New processes always keep the sandbox. So do threads that are started under "
	  "permissions or by native code. A forked child ends when its confined function "
	  "returns." },
	{ "One supervisor",
	  "A ceiling, a second sandbox on one thread and any sandbox inside tbctl run have no "
	  "supervisor. These are then an error: tmp, complain, a read rule by name beneath "
	  "write, and address rules other than *:PORT. Changing a file's mode or times needs "
	  "wpath, and a kill is not explained." },
	{ "Hidden paths",
	  "A command sees a hidden directory as empty. Within a process, or without a mount "
	  "namespace, nothing can be made, moved or removed in the directories above a hidden "
	  "or read-only path. A pattern does not cover files that others make later." },
	{ "Programs",
	  "Running a program needs read access to it, which proc gives in the system's "
	  "directories. Under execute, the dynamic loader can still start any readable program." },
	{ "Baseline",
	  "All files in the system's library directories are readable. The search for an "
	  "application's code is bounded, and misses files that come later." },
	{ "Ceilings, layers",
	  "restrict_process is an error if a thread is confined already. Before Landlock ABI 8, "
	  "it is an error if the process has a second thread. Under a ceiling, confine needs "
	  "threading. A thread takes at most 16 different sandboxes." },
	{ "Calls that fail",
	  "These fail: 32-bit programs, openat2, clone3, calls newer than Linux 6.13, naming "
	  "another thread, mq_open without /dev/mqueue, and UDP under *:PORT rules that leave "
	  "out port 53. On the main thread or with proc, opening a file as w+ needs read "
	  "access." },
	{ "Not limited",
	  "These are not checked: reading extended attributes, F_NOTIFY, some ioctls of "
	  "filesystems and interfaces, module autoloading and root's bounding set. rpath and "
	  "wpath reach /proc/self/mem and, for root, block devices." },
};

#endif
