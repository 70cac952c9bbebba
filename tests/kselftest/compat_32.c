// SPDX-License-Identifier: GPL-2.0-only
/* The ways into the kernel that only 32-bit programs have. */
#include "promise_table.h"
#include "rules.h"

#include <linux/fs.h>
#include <linux/net.h>
#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/shm.h>
#include <sys/un.h>

_Static_assert(sizeof(long) == 4, "build this with a 32-bit compiler");

static struct sockaddr_in address;
static int server, client, object;

static void inet_pair(int type)
{
	socklen_t size = sizeof(address);

	address = (struct sockaddr_in){ AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	server = must(socket(AF_INET, type | SOCK_NONBLOCK, 0));
	client = must(socket(AF_INET, type, 0));
	must(bind(server, (void *)&address, size));
	must(getsockname(server, (void *)&address, &size));
}

static void udp(void)
{
	inet_pair(SOCK_DGRAM);
}

static long send_message(void)
{
	struct iovec part = { "x", 1 };
	struct msghdr header = {
		.msg_name = &address, .msg_namelen = sizeof(address),
		.msg_iov = &part, .msg_iovlen = 1,
	};

#ifndef __arm__
	return syscall(SYS_socketcall, SYS_SENDMSG, (long[6]) { client, (long)&header });
#else
	return sendmsg(client, &header, 0);
#endif
}

/*
 * 32-bit Arm has neither socketcall() nor ipc(). It makes each of their calls directly, as the
 * 32-bit builds of sockets_test.c and ipc_test.c do.
 */
#ifndef __arm__
/* From <linux/ipc.h>, which clashes with libc's headers. */
enum { SEMOP = 1, SEMGET = 2, MSGSND = 11, MSGGET = 13, SHMAT = 21, SHMGET = 23 };

#define KEY 1
#define socketcall(call, ...) syscall(SYS_socketcall, call, (long[6]) { __VA_ARGS__ })
#define ipc(call, first, second, third, pointer) \
	syscall(SYS_ipc, call, first, second, third, pointer, 0)

static struct sockaddr_un named = { AF_UNIX, "socket" };
static struct { long type; char text[1]; } message = { 1 };
static long word;

static void tcp(void)
{
	inet_pair(SOCK_STREAM);
	must(listen(server, 1));
}

static void local(void)
{
	server = must(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0));
	client = must(socket(AF_UNIX, SOCK_STREAM, 0));
	must(bind(server, (void *)&named, sizeof(named)));
	must(listen(server, 1));
}

NEEDS(NET, socketcall_socket, nothing, socketcall(SYS_SOCKET, AF_INET, SOCK_STREAM), SUCCEEDED);
NEEDS(NET, socketcall_connect, tcp,
	socketcall(SYS_CONNECT, client, (long)&address, sizeof(address)),
	accept(server, NULL, NULL) >= 0);
NEEDS(NET, socketcall_listen, tcp, socketcall(SYS_LISTEN, client, 1), SUCCEEDED);
NEEDS(NET, socketcall_sendto, udp,
	socketcall(SYS_SENDTO, client, (long)"x", 1, 0, (long)&address, sizeof(address)),
	recv(server, &word, 1, 0) == 1);
NEEDS(NET, socketcall_sendmsg, udp, send_message(), recv(server, &word, 1, 0) == 1);
NEEDS(UNIX, socketcall_connect_unix, local,
	socketcall(SYS_CONNECT, client, (long)&named, sizeof(named)),
	accept(server, NULL, NULL) >= 0);

static void no_objects(void)
{
	must(unshare(CLONE_NEWIPC));
}

static void memory(void)
{
	no_objects();
	object = must(shmget(KEY, 4096, IPC_CREAT | 0600));
}

static void semaphore(void)
{
	no_objects();
	object = must(semget(KEY, 1, IPC_CREAT | 0600));
}

static void queue(void)
{
	no_objects();
	object = must(msgget(KEY, IPC_CREAT | 0600));
}

NEEDS(UNIX, ipc_shmget, no_objects, ipc(SHMGET, KEY, 1, IPC_CREAT, NULL), shmget(KEY, 0, 0) >= 0);
NEEDS(UNIX, ipc_semget, no_objects, ipc(SEMGET, KEY, 1, IPC_CREAT, NULL), semget(KEY, 0, 0) >= 0);
NEEDS(UNIX, ipc_msgget, no_objects, ipc(MSGGET, KEY, IPC_CREAT, 0, NULL), msgget(KEY, 0) >= 0);
NEEDS(UNIX, ipc_shmat, memory, ipc(SHMAT, object, 0, &word, NULL), SUCCEEDED);
NEEDS(UNIX, ipc_semop, semaphore, ipc(SEMOP, object, 1, 0, &(struct sembuf){ .sem_op = 1 }),
	semctl(object, 0, GETVAL) == 1);
NEEDS(UNIX, ipc_msgsnd, queue, ipc(MSGSND, object, 1, 0, &message),
	msgrcv(object, &message, 1, 0, IPC_NOWAIT) == 1);
#endif

static void open_file(void)
{
	make_file("file");
	object = must(open("file", O_RDONLY));
}

static int file_flags(void)
{
	int flags;

	must(ioctl(object, FS_IOC32_GETFLAGS, &flags));
	return flags;
}

NEEDS(WPATH, ioctl_setflags, open_file, ioctl(object, FS_IOC32_SETFLAGS, &(int){ FS_NODUMP_FL }),
	file_flags() & FS_NODUMP_FL);
NEEDS(WPATH, truncate64, open_file, syscall(SYS_truncate64, "file", 0, 0, 0),
	!status_of("file").st_size);
NEEDS(WPATH, chown32, open_file, syscall(SYS_chown32, "file", NOBODY, NOBODY),
	status_of("file").st_uid == NOBODY);
NEEDS(ID, setuid32, nothing, syscall(SYS_setuid32, NOBODY), SUCCEEDED);

TEST(reading_flags_needs_no_promise)
{
	enter_empty_directory();
	open_file();
	EXPECT_EQ(0, IN_CHILD((confine(0, KILL), file_flags() & FS_NODUMP_FL)));
}

TEST(the_policy_ioctl_reads_rules)
{
	enter_empty_directory();
	make_file("granted");
	make_file("other");
	udp();
	may_read("granted");
	address_rule(CONNECT, "127.0.0.1", ntohs(address.sin_port));
	confine_by_rules(DENY);

	EXPECT_EQ(0, error_of(open("granted", O_RDONLY)));
	EXPECT_EQ(EPERM, error_of(open("other", O_RDONLY)));
	EXPECT_EQ(0, error_of(send_message()));
	address.sin_port ^= htons(1);
	EXPECT_EQ(EPERM, error_of(send_message()));
}

TEST(the_prctl_carries_whole_tokens)
{
	__u64 token = scope(NET, DENY);

	EXPECT_EQ(NET, state().promises);
	EXPECT_EQ(1, state().scopes);
	EXPECT_EQ(EPERM, try_reading());
	EXPECT_EQ(0, leave(token));
	EXPECT_EQ(0, try_reading());
	EXPECT_EQ(KILLED, IN_CHILD(leave(scope(NET, DENY) ^ (1ULL << 63))));
}

TEST_HARNESS_MAIN
