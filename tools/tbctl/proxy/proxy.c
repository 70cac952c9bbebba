// SPDX-License-Identifier: MIT
/* The proxy that enforces --domain and --http. It runs outside the sandbox. */

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <threadbox_tool.h>
#include <unistd.h>

#include "common/output.h"
#include "common/policies.h"
#include "proxy/mitmproxy.h"
#include "proxy/processes.h"
#include "proxy/proxy.h"
#include "proxy/syntax.h"
#include "proxy/variables.h"

#define MESSAGE_SIZE 4096
/* One report reads more than the socket holds, but a flood of refusals cannot keep it going. */
#define MESSAGES_AT_ONCE 4096
#define COPY_SIZE (1024 * 1024)

/* A message from link.py is one of these letters, and then any text that is to be said. */
enum { READY = 'r', FAILED = 'f', REFUSED = 'v', NOTE = 'n' };

struct proxy {
	/* The list ends with NULL. */
	char **rules;
	size_t count;
	/* Only HTTP rules need a CA. Without them, @bundle_path stays NULL. */
	bool has_http_rule;
	char *bundle_path;
	struct mitmproxy mitmproxy;
	struct proxy_link link;
};

static void add_rule(struct proxy **made, char *fields)
{
	struct proxy *proxy = *made = *made ?: allocated(calloc(1, sizeof(*proxy)));

	proxy->rules = allocated(reallocarray(proxy->rules, proxy->count + 2, sizeof(fields)));
	proxy->rules[proxy->count++] = fields;
	proxy->rules[proxy->count] = NULL;
}

void proxy_add_domain(struct proxy **proxy, const char *rule)
{
	add_rule(proxy, parse_domain_rule(rule));
}

void proxy_add_http(struct proxy **proxy, const char *rule)
{
	add_rule(proxy, parse_http_rule(rule));
	(*proxy)->has_http_rule = true;
}

static ssize_t receive(const struct proxy *proxy, char message[MESSAGE_SIZE], int flags)
{
	ssize_t length =
		TEMP_FAILURE_RETRY(recv(proxy->link.messages, message, MESSAGE_SIZE - 1, flags));

	message[length > 0 ? length : 0] = '\0';
	return length;
}

/* The last line of a traceback names the error. */
static _Noreturn void die_of_log(int log)
{
	char text[MESSAGE_SIZE] = "", *line;
	off_t size = lseek(log, 0, SEEK_END), start = size < MESSAGE_SIZE ? 0 : size - MESSAGE_SIZE;

	/* This leaves out the final newline. */
	if (size < 1 || pread(log, text, size - start - 1, start) <= 0)
		strcpy(text, "it gave no reason");
	line = strrchr(text, '\n');
	die("the proxy did not start (%s): to install mitmproxy afresh, " MITMPROXY_CURE,
	    line ? line + 1 : text);
}

void proxy_start(struct proxy *proxy, const struct threadbox_policy *policy)
{
	char message[MESSAGE_SIZE];

	if (proxy->has_http_rule) {
		uint64_t name;

		if (getrandom(&name, sizeof(name), 0) != sizeof(name))
			die("cannot get random bytes: %s", strerror(errno));
		proxy->bundle_path = formatted("/tmp/threadbox-ca-%016" PRIx64 ".pem", name);
	}
	proxy->mitmproxy = find_mitmproxy(policy);
	proxy->link = start_processes(&proxy->mitmproxy, policy, proxy->rules, proxy->bundle_path);
	receive(proxy, message, 0);
	if (*message == FAILED)
		die("%s", message + 1);
	if (*message != READY)
		die_of_log(proxy->link.log);
	close(proxy->link.log);
	warn_of_upstream_proxy();
}

static void hand_over(const struct proxy *proxy, int listener)
{
	union {
		struct cmsghdr header;
		char space[CMSG_SPACE(sizeof(listener))];
	} control = { .space = { 0 } };
	const struct msghdr message = {
		.msg_iov = &(struct iovec){ "l", 1 },
		.msg_iovlen = 1,
		.msg_control = control.space,
		.msg_controllen = sizeof(control),
	};

	control.header.cmsg_len = CMSG_LEN(sizeof(listener));
	control.header.cmsg_level = SOL_SOCKET;
	control.header.cmsg_type = SCM_RIGHTS;
	memcpy(CMSG_DATA(&control.header), &listener, sizeof(listener));
	if (sendmsg(proxy->link.messages, &message, MSG_NOSIGNAL) < 0)
		die("cannot reach the proxy: %s; try again", strerror(errno));
}

/* Returns the address at which the proxy now listens. */
static char *listen_on_loopback(const struct proxy *proxy)
{
	struct sockaddr_in address = {
		.sin_family = AF_INET,
		.sin_addr.s_addr = htonl(INADDR_LOOPBACK),
	};
	int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	socklen_t size = sizeof(address);

	if (listener < 0 || bind(listener, (struct sockaddr *)&address, size) < 0 ||
	    listen(listener, SOMAXCONN) < 0 ||
	    getsockname(listener, (struct sockaddr *)&address, &size) < 0)
		die("cannot listen on 127.0.0.1 for the proxy: %s; check that loopback is up",
		    strerror(errno));
	hand_over(proxy, listener);
	close(listener);
	return formatted("127.0.0.1:%u", ntohs(address.sin_port));
}

/* The bundle has to be a real file, because many programs close the descriptors they inherit. */
static void write_bundle(const struct proxy *proxy)
{
	int file = open(proxy->bundle_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0444);
	ssize_t copied = -1;
	off_t offset = 0;

	while (file >= 0 && (copied = sendfile(file, proxy->link.bundle, &offset, COPY_SIZE)) > 0)
		;
	if (copied < 0)
		die("cannot write the CA bundle for --http to /tmp: %s; add --private-tmp",
		    strerror(errno));
	close(file);
}

/* A rule that is not needed would be an error beside rpath, and an island beneath a write rule. */
static void allow_reading(struct threadbox_policy *policy, const char *path)
{
	char *canonical = realpath(path, NULL);
	const struct tb_use use = {
		.promise = THREADBOX_PROMISE_RPATH,
		.operation = "read",
		.path = canonical ?: path,
	};
	struct tb_answer answer;

	check_library(tb_policy_ask(policy, &use, &answer));
	if (answer.hidden_by && tb_policy_promises(policy) & THREADBOX_PROMISE_RPATH)
		die("--http keeps its CA bundle in /tmp, but %s is hidden: use --private-tmp",
		    answer.hidden_by);
	if (!answer.allowed)
		check_library(threadbox_policy_set(policy, "read", path));
	free(answer.value);
	free(canonical);
}

static void allow_connecting(struct threadbox_policy *policy, const char *address)
{
	const struct tb_use use = {
		.promise = THREADBOX_PROMISE_NET,
		.operation = "connect",
		.address = address,
	};
	struct tb_answer answer;

	check_library(threadbox_policy_set(policy, "connect", address));
	check_library(tb_policy_ask(policy, &use, &answer));
	if (answer.blocked_by)
		die("--block %s covers the proxy's own address: add --private-network, or block "
		    "127.0.0.0/8 instead", answer.blocked_by);
	free(answer.value);
}

void proxy_attach(struct proxy *proxy, struct threadbox_policy *policy, bool network_is_private)
{
	char *address;

	check_mitmproxy(&proxy->mitmproxy, policy);
	address = listen_on_loopback(proxy);
	set_proxy_variables(address, network_is_private);
	if (!network_is_private)
		allow_connecting(policy, address);
	free(address);
	if (!proxy->bundle_path)
		return;
	write_bundle(proxy);
	allow_reading(policy, proxy->bundle_path);
	set_bundle_variables(proxy->bundle_path);
}

int proxy_fd(const struct proxy *proxy)
{
	return proxy->link.messages;
}

unsigned long proxy_report(struct proxy *proxy)
{
	unsigned long refusals = 0;

	for (int i = 0; i < MESSAGES_AT_ONCE && proxy->link.messages >= 0; i++) {
		char message[MESSAGE_SIZE];
		ssize_t length = receive(proxy, message, MSG_DONTWAIT);

		if (length < 0 && errno == EAGAIN)
			break;
		if (length <= 0) {
			say("the proxy has ended, so no domain can be reached: "
			    "start the run again");
			close(proxy->link.messages);
			proxy->link.messages = -1;
		}
		refusals += *message == REFUSED;
		if (length > 1)
			say("%s", message + 1);
	}
	return refusals;
}
