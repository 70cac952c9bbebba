/* SPDX-License-Identifier: MIT */
/* How the compat backend differs from the module. A test keeps docs/compat.md the same. */
#ifndef THREADBOX_COMPAT_DIFFERENCES_H
#define THREADBOX_COMPAT_DIFFERENCES_H

static const struct {
	const char *subject;
	const char *text;
} compat_differences[] = {
	{ "Errors, not kills",
	  "A violation on a file, a program or a port, a new unix socket and root's "
	  "administrative calls fail with an error in any mode. Refused files are named only in "
	  "a function without proc, or with --explain." },
	{ "Kills and the log",
	  "A kill is SIGSYS (159 in a shell). Log lines go to standard error or to tbctl, so "
	  "tbctl log and tbctl ps show nothing." },
	{ "Another thread",
	  "confine runs the work on another thread, which does not see the caller's "
	  "thread-locals. Scopes are an error, and so is confine under gevent." },
	{ "Open connections",
	  "A socket that was connected earlier stays usable, whatever the rules and block say. "
	  "Asking for check_peers is an error, and so is --after-read." },
	{ "Children",
	  "Processes, and threads that native code starts, always inherit the sandbox." },
	{ "One supervisor",
	  "A ceiling, a nested sandbox and any sandbox inside tbctl run have no supervisor. "
	  "There, tmp, complain and address rules other than *:PORT are an error, modes and "
	  "times need wpath, and a kill is not named." },
	{ "hide and islands",
	  "In a process, and where tbctl gets no mount namespace, they also stop new entries in "
	  "each directory above them." },
	{ "Reading",
	  "Running a program needs read access, which proc grants in the system's directories. "
	  "So does opening an empty file for both reading and writing, on a first thread or with "
	  "proc." },
	{ "Baseline",
	  "The system's library directories are readable whole. Application code is found by a "
	  "bounded search, which misses files that come later." },
	{ "Ceilings, layers",
	  "Before Landlock ABI 8, restrict_process needs the process to have one thread. A "
	  "thread takes at most 16 different sandboxes." },
	{ "Calls that fail",
	  "32-bit programs, openat2, clone3, calls newer than Linux 6.13, naming another thread, "
	  "a datagram socketpair without unix, mq_open without /dev/mqueue, and moves between "
	  "directories before Linux 5.19." },
	{ "Not limited",
	  "Reading xattrs, F_NOTIFY, some ioctls of filesystems and interfaces, module "
	  "autoloading and root's bounding set. rpath and wpath reach /proc/self/mem and, for "
	  "root, block devices." },
};

#endif
