// SPDX-License-Identifier: GPL-2.0-only
/* What needs no promise, and what the kernel does in a thread's name without being asked. */
#include "operation.h"
#include "sockets.h"

#include <linux/capability.h>
#include <linux/fs.h>
#include <linux/sockios.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/resource.h>

FIXTURE(allowed) {};

FIXTURE_VARIANT(allowed) {
	struct operation row;
};

FIXTURE_SETUP(allowed) {}

FIXTURE_TEARDOWN(allowed) {}

#define WITH(promises, name, setup, call, ...) \
	DEFINE_ROW(allowed, name, setup, call, SUCCEEDED, .also = promises, __VA_ARGS__)
#define ALWAYS(...) WITH(0, __VA_ARGS__)

static int held, ends[2];

static void open_file(void)
{
	make_file("file");
	held = must(open("file", O_RDWR));
}

static void file_stream(void)
{
	must(dup2(held, 0));
}

static void terminal_stream(void)
{
	open_terminal();
	must(dup2(must(open("pts/0", O_RDWR | O_NOCTTY)), 0));
}

static pthread_t sibling;

static void *rest(void *unused)
{
	pause();
	return NULL;
}

static void start_sibling(void)
{
	sibling = start_thread(rest, NULL);
}

static long name_sibling(void)
{
	char name[16] = "";

	errno = pthread_setname_np(sibling, "worker") ?:
		pthread_getname_np(sibling, name, sizeof(name));
	return errno || strcmp(name, "worker") ? -1 : 0;
}

static void setuid_file(void)
{
	open_file();
	must(fchmod(held, 04777));
	become(NOBODY);
}

static void no_groups(void)
{
	must(setgroups(0, NULL));
}

static void inet_socket(void)
{
	held = start_server(AF_INET, SOCK_STREAM);
}

static void socket_pair(void)
{
	must(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
}

/* Nothing has looked "merged/file" up yet, so its name is not cached. */
static void overlay(void)
{
	must(mkdir("lower", 0755) | mkdir("upper", 0755) | mkdir("work", 0755));
	must(mkdir("merged", 0755));
	make_file("lower/file");
	must(mount("test", "merged", "overlay", 0, "lowerdir=lower,upperdir=upper,workdir=work"));
}

static void overlay_file(void)
{
	overlay();
	held = must(open("merged/file", O_RDONLY));
	/* The copy-up makes the next read open the new file. */
	must(chmod("merged/file", 0600));
}

static long echo(void)
{
	return write(ends[1], "x", 1) < 0 ? -1 : read(ends[0], outcome->data, 1);
}

/* SO_PASSCRED makes the kernel name each end as it sends. */
static long echo_with_credentials(int type)
{
	must(socketpair(AF_UNIX, type, 0, ends));
	for (int i = 0; i < 2; i++)
		must(setsockopt(ends[i], SOL_SOCKET, SO_PASSCRED, &(int){ 1 }, sizeof(int)));
	if (echo() < 0 || write(ends[0], "x", 1) < 0)
		return -1;
	return echo();
}

/* A datagram socket forgets its peer at the first send that fails. */
static long outlive_peer(int type)
{
	must(echo_with_credentials(type));
	close(ends[0]);
	send(ends[1], "x", 1, MSG_NOSIGNAL);
	recv(ends[1], outcome->data, 1, MSG_DONTWAIT);
	return send(ends[1], "x", 1, MSG_NOSIGNAL);
}

static void on_signal(int number)
{
	outcome->marked = true;
}

static long signal_self(bool whole_process)
{
	signal(SIGUSR1, on_signal);
	must(whole_process ? kill(getpid(), SIGUSR1) : raise(SIGUSR1));
	return outcome->marked ? 0 : -1;
}

static void *leave_a_child(void *unused)
{
	long child = start_idle_process();

	confine(0, KILL);
	return (void *)child;
}

static long set_same_capabilities(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[2];

	return syscall(SYS_capget, &header, sets) ?: syscall(SYS_capset, &header, sets);
}

static long fork_with_pidfd(void)
{
	long child = syscall(SYS_clone, CLONE_PIDFD | SIGCHLD, 0, &held, 0, 0);

	if (!child)
		_exit(0);
	return child;
}

ALWAYS(map_memory, nothing, shared_memory(4096));
ALWAYS(memory_file, nothing, ftruncate(memfd_create("test", 0), 4096));
ALWAYS(sleep, nothing, usleep(1));
ALWAYS(stat, open_file, status_of("file").st_size);
ALWAYS(read_held, open_file, read(held, outcome->data, 4));
ALWAYS(write_held, open_file, write(held, "x", 1));
ALWAYS(truncate_held, open_file, ftruncate(held, 0));
ALWAYS(map_held, open_file, mmap(NULL, 4, PROT_WRITE, MAP_SHARED, held, 0));
ALWAYS(lock_held, open_file, flock(held, LOCK_EX));
ALWAYS(query_held, open_file, ioctl(held, FS_IOC_GETFLAGS, outcome->data));
ALWAYS(isatty, open_file, -isatty(held));
ALWAYS(pipe, nothing, pipe(ends) ?: echo());
ALWAYS(eventfd, nothing, eventfd(0, 0));
ALWAYS(new_socketpair, nothing, socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) ?: echo());
ALWAYS(old_socketpair, socket_pair, echo());
ALWAYS(named_packet_pair, nothing, echo_with_credentials(SOCK_SEQPACKET));
ALWAYS(named_datagram_pair, nothing, echo_with_credentials(SOCK_DGRAM));
ALWAYS(packet_peer_closed, nothing, outlive_peer(SOCK_SEQPACKET), .usual_error = EPIPE);
ALWAYS(datagram_peer_closed, nothing, outlive_peer(SOCK_DGRAM), .usual_error = ENOTCONN);
ALWAYS(unix_socket, nothing, socket(AF_UNIX, SOCK_STREAM, 0));
ALWAYS(socket_name, inet_socket, address_of(held).size);
ALWAYS(socket_type, inet_socket, socket_option(held, SO_TYPE));
ALWAYS(socket_queue, inet_socket, ioctl(held, SIOCATMARK, outcome->data));
ALWAYS(close_socket, inet_socket, close(held));
ALWAYS(dev_null, nothing, open("/dev/null", O_WRONLY | O_CREAT | O_TRUNC, 0644));
ALWAYS(dev_zero, nothing, open("/dev/zero", O_RDWR));
ALWAYS(dev_random, nothing, open("/dev/random", O_RDONLY));
ALWAYS(dev_urandom, nothing, open("/dev/urandom", O_RDONLY));
ALWAYS(signal_own_thread, nothing, signal_self(false));
ALWAYS(signal_own_process, nothing, signal_self(true));
ALWAYS(own_priority, nothing, setpriority(PRIO_PROCESS, 0, 5));
ALWAYS(own_scheduler, nothing, sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){}));
ALWAYS(own_limit, nothing, setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 77, 77 }));
ALWAYS(own_group, nothing, setpgid(0, 0));
ALWAYS(own_name, nothing, prctl(PR_SET_NAME, "test"));
ALWAYS(name_of_a_sibling, nothing, name_sibling(), .before = start_sibling);
ALWAYS(reopen_file_stream, open_file, open("/dev/stdin", O_RDWR | O_CREAT | O_TRUNC, 0644),
	.before = file_stream);
ALWAYS(reopen_terminal_stream, nothing, open("/dev/stdin", O_WRONLY), .before = terminal_stream);
ALWAYS(own_sigio, open_file, fcntl(held, F_SETOWN, getpid()));
ALWAYS(narrow_by_file, nothing, -promise(" "));
ALWAYS(narrow_by_policy, nothing, -declare(0, KILL));

ALWAYS(pidfd, nothing, syscall(SYS_pidfd_open, getppid(), 0));
ALWAYS(same_user, nothing, setuid(0) ?: setreuid(0, 0));
ALWAYS(same_group, nothing, setgid(0) ?: setregid(0, 0));
ALWAYS(same_groups, nothing, setgroups(0, NULL), .before = no_groups);
ALWAYS(same_capabilities, nothing, set_same_capabilities());
ALWAYS(write_strips_setuid, nothing, write(held, "x", 1), .before = setuid_file);
ALWAYS(overlay_reopens, overlay_file, read(held, outcome->data, 4));
WITH(WPATH, overlay_copies_up, overlay, open("merged/file", O_WRONLY));
WITH(RPATH, creat_flag_on_uncached_file, overlay, open("merged/file", O_RDONLY | O_CREAT, 0644));
WITH(RPATH, status_of_another_process, nothing, *read_text(format("/proc/%d/stat", getppid())));
WITH(PROC, fork_with_pidfd, nothing, fork_with_pidfd());

TEST_F(allowed, works_and_logs_nothing)
{
	try_operation(&variant->row, variant->row.also, KILL);
	expect_done(_metadata, &variant->row);
	EXPECT_STREQ("", outcome->log);
}

TEST(an_exiting_thread_sends_its_death_signal)
{
	EXPECT_EQ(KILLED, fate_of(in_thread(leave_a_child, NULL)));
}

TEST(a_crash_is_no_violation_and_writes_no_core)
{
	int log = log_open();
	pid_t child;

	enter_empty_directory();
	child = must(fork());
	if (!child) {
		must(setrlimit(RLIMIT_CORE, &(struct rlimit){ RLIM_INFINITY, RLIM_INFINITY }));
		confine(0, KILL);
		abort();
	}
	EXPECT_EQ(-SIGABRT, fate_of(child));
	EXPECT_STREQ("", log_lines(log, false));
	EXPECT_FALSE(exists("core"));
}

TEST_HARNESS_MAIN
