// SPDX-License-Identifier: GPL-2.0-only
/* What no promise allows: violations, and probes that are refused quietly. */
#include "operation.h"

#include <linux/bpf.h>
#include <linux/io_uring.h>
#include <linux/keyctl.h>
#include <linux/netlink.h>
#include <linux/perf_event.h>
#include <linux/sockios.h>
#include <netinet/in.h>
#include <sys/klog.h>
#include <sys/ptrace.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>

/* Set aside for local use, so no driver answers. */
#define NO_DISK			makedev(60, 0)
#define SYSLOG_SIZE_UNREAD	9
#define SYSLOG_SIZE_BUFFER	10
#define DMESG_RESTRICT		"/proc/sys/kernel/dmesg_restrict"

FIXTURE(forbidden) {};

FIXTURE_VARIANT(forbidden) {
	struct operation row;
};

FIXTURE_SETUP(forbidden) {}

FIXTURE_TEARDOWN(forbidden) {}

FIXTURE(quiet) {};

FIXTURE_VARIANT(quiet) {
	struct operation row;
};

FIXTURE_SETUP(quiet) {}

FIXTURE_TEARDOWN(quiet) {}

#define FORBIDDEN(...)	DEFINE_ROW(forbidden, __VA_ARGS__)
#define QUIET(...)	DEFINE_ROW(quiet, __VA_ARGS__)

static pid_t other;
static int held;

static void neighbour(void)
{
	other = start_idle_process();
}

static void mounts(void)
{
	must(unshare(CLONE_NEWNS));
	must(mkdir("free", 0755));
	must(mkdir("mounted", 0755));
	must(mount("test", "mounted", "tmpfs", 0, NULL));
	make_file("mounted/file");
	held = must(open("/proc/self/ns/uts", O_RDONLY));
}

static void one_file(void)
{
	make_file("old");
}

static void disk(void)
{
	must(mknod("disk", S_IFBLK | 0600, NO_DISK));
}

static void terminal(void)
{
	held = open_terminal();
}

static void own_hostname(void)
{
	must(unshare(CLONE_NEWUTS));
}

static void packet_socket(void)
{
	held = must(socket(AF_PACKET, SOCK_DGRAM, 0));
}

/* With dmesg_restrict set, the capability check refuses first, and quietly. */
static void public_log(void)
{
	held = atoi(read_text(DMESG_RESTRICT));
	must(-write_text(DMESG_RESTRICT, "0"));
}

static bool restore_log(bool result)
{
	must(-write_text(DMESG_RESTRICT, format("%d", held)));
	return result;
}

static long add_key(void)
{
	return syscall(SYS_add_key, "user", "test", "x", 1, KEY_SPEC_THREAD_KEYRING);
}

static void own_key(void)
{
	held = must(add_key());
}

/* With every permission for its owner, so that nothing but the sandbox refuses. */
static void open_key(void)
{
	own_key();
	must(syscall(SYS_keyctl, KEYCTL_SETPERM, held, 0x3f3f0000));
}

static void open_keyring(void)
{
	held = must(syscall(SYS_add_key, "keyring", "test", NULL, 0, KEY_SPEC_THREAD_KEYRING));
	must(syscall(SYS_keyctl, KEYCTL_SETPERM, held, 0x3f3f0000));
}

static long copy_memory(long call)
{
	struct iovec byte = { &held, 1 };

	return syscall(call, other, &byte, 1, &byte, 1, 0);
}

static long clone_with(long flags)
{
	long child = syscall(SYS_clone, flags | SIGCHLD, 0, 0, 0, 0);

	if (!child)
		_exit(0);
	return child;
}

static long make_bpf_map(void)
{
	union bpf_attr attr = {
		.map_type = BPF_MAP_TYPE_ARRAY, .key_size = 4, .value_size = 4, .max_entries = 1,
	};

	return syscall(SYS_bpf, BPF_MAP_CREATE, &attr, offsetof(union bpf_attr, map_flags));
}

#define PERF_PARANOID "/proc/sys/kernel/perf_event_paranoid"

static char usual_paranoia[16];

/* At Debian's level of 3, the kernel refuses a sandbox before it asks any security module. */
static void lower_paranoia(void)
{
	snprintf(usual_paranoia, sizeof(usual_paranoia), "%.15s", read_text(PERF_PARANOID));
	must(-write_text(PERF_PARANOID, "2"));
}

/* Returns whether the event was opened. */
static bool restore_paranoia(void)
{
	must(-write_text(PERF_PARANOID, usual_paranoia));
	return SUCCEEDED;
}

static long open_perf_event(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE, .size = sizeof(attr), .disabled = 1,
		.exclude_kernel = 1,
	};

	return syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
}

FORBIDDEN(ptrace_attach, neighbour, ptrace(PTRACE_SEIZE, other, 0, 0), SUCCEEDED);
FORBIDDEN(ptrace_traceme, nothing, ptrace(PTRACE_TRACEME, 0, 0, 0), SUCCEEDED);
FORBIDDEN(read_memory, neighbour, copy_memory(SYS_process_vm_readv), SUCCEEDED);
FORBIDDEN(write_memory, neighbour, copy_memory(SYS_process_vm_writev), SUCCEEDED);
FORBIDDEN(take_descriptor, neighbour,
	  syscall(SYS_pidfd_getfd, syscall(SYS_pidfd_open, other, 0), helper_fd, 0), SUCCEEDED);
FORBIDDEN(own_mem_file, nothing, open("/proc/self/mem", O_RDWR), SUCCEEDED);
FORBIDDEN(thread_mem_file, nothing, open("/proc/thread-self/mem", O_RDONLY), SUCCEEDED);
FORBIDDEN(other_mem_file, neighbour, open(format("/proc/%d/mem", other), O_RDONLY), SUCCEEDED);
FORBIDDEN(mount, mounts, mount("mounted", "free", NULL, MS_BIND, NULL), exists("free/file"));
FORBIDDEN(user_namespace, nothing, unshare(CLONE_NEWUSER), SUCCEEDED);
FORBIDDEN(clone_user_namespace, nothing, clone_with(CLONE_NEWUSER), SUCCEEDED);
FORBIDDEN(clone_pid_namespace, nothing, clone_with(CLONE_NEWPID), SUCCEEDED);
FORBIDDEN(chroot, nothing, chroot("."), SUCCEEDED);
FORBIDDEN(bpf, nothing, make_bpf_map(), SUCCEEDED);
FORBIDDEN(perf, lower_paranoia, open_perf_event(), restore_paranoia());
FORBIDDEN(packet_socket, nothing, socket(AF_PACKET, SOCK_DGRAM, 0), SUCCEEDED);
FORBIDDEN(held_packet_socket, packet_socket, recv(held, outcome->data, 1, MSG_DONTWAIT), SUCCEEDED,
	  .usual_error = EAGAIN);
FORBIDDEN(command_to_packet_socket, packet_socket, ioctl(held, SIOCGIFCONF, outcome->data),
	  SUCCEEDED);
FORBIDDEN(leave_whiteout, one_file, renameat2(AT_FDCWD, "old", AT_FDCWD, "new", RENAME_WHITEOUT),
	  exists("new"));
FORBIDDEN(make_character_device, nothing, mknod("new", S_IFCHR, makedev(1, 3)), exists("new"));
FORBIDDEN(make_block_device, nothing, mknod("new", S_IFBLK, NO_DISK), exists("new"));
FORBIDDEN(open_block_device, disk, open("disk", O_RDONLY), SUCCEEDED, .usual_error = ENXIO);
FORBIDDEN(tiocsti, terminal, ioctl(held, TIOCSTI, "x"), SUCCEEDED);
FORBIDDEN(tioclinux, terminal, ioctl(held, TIOCLINUX, "x"), SUCCEEDED, .usual_error = ENOTTY);
FORBIDDEN(syslog, public_log, klogctl(SYSLOG_SIZE_BUFFER, NULL, 0), restore_log(SUCCEEDED));

QUIET(io_uring, nothing, syscall(SYS_io_uring_setup, 1, &(struct io_uring_params){}), SUCCEEDED);
QUIET(userfaultfd, nothing, syscall(SYS_userfaultfd, 1), SUCCEEDED);
QUIET(add_key, nothing, add_key(), SUCCEEDED);
QUIET(new_keyring, nothing, syscall(SYS_keyctl, KEYCTL_JOIN_SESSION_KEYRING, NULL), SUCCEEDED);
QUIET(read_key, nothing, syscall(SYS_keyctl, KEYCTL_READ, held, outcome->data, 1),
	outcome->data[0], .before = own_key, .refusal = ENOKEY);
QUIET(invalidate_key, nothing, syscall(SYS_keyctl, KEYCTL_INVALIDATE, held), SUCCEEDED,
	.before = open_key);
QUIET(invalidate_keyring, nothing, syscall(SYS_keyctl, KEYCTL_INVALIDATE, held), SUCCEEDED,
	.before = open_keyring);
QUIET(find_keyring, nothing, syscall(SYS_request_key, "keyring", "test", NULL, 0), SUCCEEDED,
	.before = open_keyring);
QUIET(netlink, nothing, socket(AF_NETLINK, SOCK_RAW, NETLINK_KOBJECT_UEVENT), SUCCEEDED);
QUIET(inspect_process, neighbour, readlink(format("/proc/%d/cwd", other), outcome->data, 8),
	outcome->data[0], .refusal = EACCES);
QUIET(inspect_personality, neighbour,
	read(open(format("/proc/%d/personality", other), O_RDONLY), outcome->data, 8),
	outcome->data[0]);
QUIET(unshare_mounts, nothing, unshare(CLONE_NEWNS), SUCCEEDED);
QUIET(join_namespace, mounts, setns(held, 0), SUCCEEDED);
QUIET(unmount, mounts, umount("mounted"), !exists("mounted/file"));
QUIET(fsopen, nothing, syscall(SYS_fsopen, "tmpfs", 0), SUCCEEDED);
QUIET(set_hostname, own_hostname, sethostname("test", 4), SUCCEEDED);
QUIET(privileged_syslog, nothing, klogctl(SYSLOG_SIZE_UNREAD, NULL, 0), SUCCEEDED);
QUIET(raw_socket, nothing, socket(AF_INET, SOCK_RAW, IPPROTO_ICMP), SUCCEEDED);
/* These three are asked in a way that changes nothing even when it is allowed. */
QUIET(load_module, nothing, syscall(SYS_init_module, "", 0, ""), SUCCEEDED, .usual_error = ENOEXEC);
QUIET(reboot, nothing, syscall(SYS_reboot, 0, 0, 0, NULL), SUCCEEDED, .usual_error = EINVAL);
QUIET(set_time, nothing, syscall(SYS_settimeofday, NULL, NULL), SUCCEEDED);

TEST_F(forbidden, works_unconfined)
{
	try_operation(&variant->row, 0, UNCONFINED);
	expect_done(_metadata, &variant->row);
}

TEST_F(forbidden, kills_under_every_promise)
{
	try_operation(&variant->row, ALL, KILL);
	expect_stopped(_metadata, &variant->row, KILL, "forbidden operation");
}

TEST_F(forbidden, fails_in_deny_mode)
{
	try_operation(&variant->row, ALL, DENY);
	expect_stopped(_metadata, &variant->row, DENY, "forbidden operation");
}

TEST_F(quiet, works_unconfined)
{
	try_operation(&variant->row, 0, UNCONFINED);
	expect_done(_metadata, &variant->row);
}

TEST_F(quiet, is_refused_without_a_kill)
{
	try_operation(&variant->row, ALL, KILL);
	EXPECT_EQ(0, outcome->fate);
	EXPECT_EQ(variant->row.refusal ?: EPERM, outcome->error);
	EXPECT_FALSE(outcome->happened);
	EXPECT_STREQ("", outcome->log);
}

TEST_HARNESS_MAIN
