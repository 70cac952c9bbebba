/* SPDX-License-Identifier: MIT */
/* How the compat backend differs from the module. A test keeps docs/compat.md the same. */
#ifndef THREADBOX_COMPAT_DIFFERENCES_H
#define THREADBOX_COMPAT_DIFFERENCES_H

static const struct {
	const char *subject;
	const char *text;
} compat_differences[] = {
	{ "Children",
	  "Threads and processes always inherit the sandbox." },
	{ "Kills",
	  "A kill is SIGSYS (159 in a shell), and Threadbox logs nothing. tbctl counts it only "
	  "in the command itself, not in a child." },
	{ "Errors, not kills",
	  "File violations, new unix sockets, ports outside the rules and root's "
	  "administrative calls fail with an error in any mode." },
	{ "Open sockets",
	  "Sockets opened earlier can still receive, and send, even to a new address. With net, "
	  "unix or a port rule they can connect and accept." },
	{ "Metadata",
	  "Changing mode, owner, times or xattrs needs wpath itself: a write rule is not "
	  "enough. Reading xattrs, F_NOTIFY and some filesystems' own ioctls are not limited." },
	{ "Newer calls",
	  "openat2, clone3 and the calls added since Linux 6.13 fail with ENOSYS." },
	{ "Side doors",
	  "A socketpair answers queries about network interfaces, and the kernel may load a "
	  "module that a call needs." },
	{ "Capabilities", "Root can shrink its bounding set without id." },
	{ "Memory and disks",
	  "rpath and wpath reach /proc/self/mem and, for root, block devices." },
	{ "O_RDWR",
	  "It needs read access even when it creates or empties the file, as Landlock cannot "
	  "tell that from reading old data. So tempfile, and the w+b of Pillow's save(), need "
	  "rpath beside wpath, or a write rule." },
	{ "Moving files",
	  "A rename or link into another directory fails with EXDEV if the file would gain "
	  "access, and always before Linux 5.19." },
	{ "Programs",
	  "Running a program needs read access to it. proc grants that in the system's "
	  "program directories." },
	{ "Baseline",
	  "It is wider: the system's library directories are readable whole, and wpath can "
	  "list temporary directories." },
	{ "Application code",
	  "A bounded search finds it when it is first needed. Files that it misses, or that "
	  "are added or replaced later, cannot be read." },
	{ "Socket pairs",
	  "A datagram socketpair needs unix." },
	{ "Message queues",
	  "mq_open works only if /dev/mqueue is mounted." },
	{ "Ids",
	  "Calls that set ids need id even when they change nothing." },
	{ "Thread settings",
	  "Changing the priority, affinity or limits of a thread named by its id needs proc, "
	  "even within the process." },
	{ "Thread names",
	  "Naming another thread fails without rpath and wpath, as a rule that covered its comm"
	  " file would cover its mem too." },
	{ "Signals by thread",
	  "Without proc, musl's raise() and pthread_kill() reach only the main thread, unless "
	  "Landlock can scope signals (Linux 6.15, or an updated 6.12)." },
	{ "32-bit programs",
	  "They are refused." },
	{ "Layers",
	  "A thread takes at most 16 different sandboxes." },
	{ "Process ceiling",
	  "restrict_process works only while the process has one thread. It waits about two "
	  "seconds for the others to end." },
	{ "Network rules",
	  "Only connect=*:PORT, also with a range or list of ports, for TCP, from Linux 6.7. Such "
	  "a policy cannot listen or use UDP, which DNS needs." },
	{ "Scopes",
	  "An error. So are sandboxed coroutines and generators, and a sandboxed function "
	  "called without the threading promise." },
	{ "confine",
	  "An error, and so is the middleware." },
	{ "Other options",
	  "An error: complain, hide, execute, read beneath write, hosts, bind, block, and rules "
	  "on unix sockets. So are tmp, unless rpath and wpath are both promised, and "
	  "check_peers, unless net and unix are." },
	{ "tbctl",
	  "learn, ps and log cannot watch this kernel, and say so." },
};

#endif
