// SPDX-License-Identifier: MIT
/* Work whose cost must not grow with the number of rules or mounts. */
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "micro.h"

/* The receiver's rule is added last and sorts last, so a search in either order ends there. */
#define HOST "127.2.0.1"
#define PORT 65535
#define HOST_WITHOUT_RULE "127.3.0.1"

#define WRITABLE "work"
#define HIDDEN WRITABLE "/hidden"
#define ELSEWHERE "elsewhere"
/* The hook for times is given no mount, so a file on a mount beneath the rule is its hard case. */
#define MOUNTED WRITABLE "/mounted"

static int sender, receiver;
static struct sockaddr_in destination;
static const char *file;

static void begin(const struct sandbox *sandbox, int count)
{
	if (sandbox != &with_threadbox || count < 1)
		errx(1, "this measures only threadbox, with a count of 1 or more");
	begin_policy("");
}

static struct sockaddr_in address_of(const char *host)
{
	return (struct sockaddr_in){ AF_INET, htons(PORT), .sin_addr.s_addr = inet_addr(host) };
}

static void send_datagram(void)
{
	must(sendto(sender, "", 1, 0, &destination, sizeof(destination)));
}

/* A full queue would drop datagrams, which is cheaper than delivering them. */
static int empty_queue(void)
{
	char byte;

	send_datagram();
	must(recv(receiver, &byte, 1, MSG_DONTWAIT));
	while (recv(receiver, &byte, 1, MSG_DONTWAIT) > 0)
		;
	return 0;
}

static void report_send(void)
{
	struct sockaddr_in other = address_of(HOST_WITHOUT_RULE);

	add_rule("connect", "%s:%d", HOST, PORT);
	destination = address_of(HOST);
	sender = must(socket(AF_INET, SOCK_DGRAM, 0));
	receiver = must(socket(AF_INET, SOCK_DGRAM, 0));
	must(bind(receiver, &destination, sizeof(destination)));
	with_threadbox.enter();
	report("cost", cost_of(send_datagram, 1, empty_queue));
	prove_refused(sendto(sender, "", 1, 0, &other, sizeof(other)), "a send without a rule");
}

void measure_hosts(const struct sandbox *sandbox, int rules)
{
	begin(sandbox, rules);
	for (int i = 1; i < rules; i++)
		add_rule("connect", "127.1.%d.%d:%d", i / 256, i % 256, PORT);
	report_send();
}

void measure_ports(const struct sandbox *sandbox, int rules)
{
	begin(sandbox, rules);
	for (int port = 1; port < rules; port++)
		add_rule("connect", "%s:%d", HOST, port);
	report_send();
}

static void mount_tmpfs(const char *directory)
{
	must(mkdir(directory, 0755));
	must(mount("bench", directory, "tmpfs", 0, NULL));
}

/* This is the system call that glibc makes for utimes(). */
static int touch(const char *path)
{
	return utimensat(AT_FDCWD, path, NULL, 0);
}

static void set_times(void)
{
	must(touch(MOUNTED "/f"));
}

static int hold_nothing(void)
{
	return 0;
}

/* The file's own mount counts as one, and is made last. The others go beneath @parent. */
static void report_utimes(const struct sandbox *sandbox, int mounts, const char *parent)
{
	begin(sandbox, mounts);
	must(mkdir(WRITABLE, 0755));
	must(mkdir(HIDDEN, 0755));
	must(mkdir(ELSEWHERE, 0755));
	for (int i = 1; i < mounts; i++) {
		char path[64];

		sprintf(path, "%s/%d", parent, i);
		mount_tmpfs(path);
	}
	mount_tmpfs(MOUNTED);
	close(must(creat(MOUNTED "/f", 0644)));
	close(must(creat(HIDDEN "/f", 0644)));
	close(must(creat(ELSEWHERE "/f", 0644)));
	add_rule("write", WRITABLE);
	add_rule("hide", HIDDEN);
	sandbox->enter();
	report("cost", cost_of(set_times, 1, hold_nothing));
	prove_refused(touch(HIDDEN "/f"), "setting a hidden file's times");
	prove_refused(touch(ELSEWHERE "/f"), "setting times outside the rule");
}

void measure_writable_mounts(const struct sandbox *sandbox, int mounts)
{
	report_utimes(sandbox, mounts, WRITABLE);
}

void measure_hidden_mounts(const struct sandbox *sandbox, int mounts)
{
	report_utimes(sandbox, mounts, HIDDEN);
}

void measure_other_mounts(const struct sandbox *sandbox, int mounts)
{
	report_utimes(sandbox, mounts, ELSEWHERE);
}

static int open_file(void)
{
	return must(open(file, O_RDONLY));
}

static void open_and_close(void)
{
	close(open_file());
}

/* Every pattern is on the directory of the read rule, and none matches the file that is opened. */
static void report_open(const struct sandbox *sandbox, int patterns, bool are_globs)
{
	char hidden[64];

	begin(sandbox, patterns);
	make_tree(1);
	add_rule("read", "%s", directory_name(0));
	for (int i = 1; i <= patterns; i++)
		add_rule("hide", "%s/**/%s.%d", directory_name(0), are_globs ? "*" : "key", i);
	sprintf(hidden, "%s/key.%d", directory_name(0), patterns);
	close(must(creat(hidden, 0644)));
	sandbox->enter();
	file = file_at_depth(3);
	report("cost", cost_of(open_and_close, 1, open_file));
	prove_refused(open(hidden, O_RDONLY), "opening a file that a pattern hides");
}

void measure_names(const struct sandbox *sandbox, int patterns)
{
	report_open(sandbox, patterns, false);
}

void measure_globs(const struct sandbox *sandbox, int patterns)
{
	report_open(sandbox, patterns, true);
}
