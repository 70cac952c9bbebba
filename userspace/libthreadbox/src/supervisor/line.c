// SPDX-License-Identifier: MIT
/* The supervisor's log lines and records, which are worded as the module's are. */

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include "supervisor/verdict.h"
#include "violations/inbox.h"

#define ESCAPED(size) (4 * (size))
#define ARGUMENT_LABEL " argument="
/* At worst each byte of the arguments is the NUL of an empty one. */
#define ARGUMENTS_SIZE (THREADBOX_ARGUMENTS_SIZE * (sizeof(ARGUMENT_LABEL) - 1))
#define LINE_SIZE (ESCAPED(PATH_MAX + THREADBOX_NAME_SIZE + 256) + ARGUMENTS_SIZE + 512)
#define REMEMBERED 1024
#define BURST 200
#define BURST_SECONDS 5

struct line {
	size_t length;
	char text[LINE_SIZE];
};

__attribute__((format(printf, 2, 3))) static void print(struct line *line, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	line->length += vsnprintf(line->text + line->length, LINE_SIZE - line->length, format,
				  arguments);
	va_end(arguments);
}

static void print_byte(struct line *line, unsigned char byte, bool escapes)
{
	if (escapes || byte < ' ' || byte > '~' || byte == '\\')
		print(line, "\\x%02x", byte);
	else
		line->text[line->length++] = byte;
}

/* A value ends at the next blank. */
static void print_word(struct line *line, const void *text, size_t size)
{
	for (const unsigned char *next = text; size--; next++)
		print_byte(line, *next, *next == ' ');
}

/* A name keeps its blanks, but can pass neither for a detail nor for the start of a line. */
static void print_name(struct line *line, const char *name)
{
	for (const unsigned char *next = (const void *)name; *next; next++)
		print_byte(line, *next, *next == '=' || (*next == ':' && next[1] <= ' '));
}

static void print_layer(struct line *line, struct tb_call *call, const struct tb_layer *layer)
{
	const struct tb_status *status = tb_status_of(call);
	const struct threadbox_policy *policy = layer->policy;
	const char *thread_name = status ? status->name : "?";
	const char *name = *policy->name ? policy->name : thread_name;
	char promises[TB_PROMISES_SIZE];

	if (call->sandbox->logs_fields) {
		print(line, " name=");
		print_word(line, name, strlen(name));
	} else {
		print(line, " for Thread: ");
		print_name(line, name);
	}
	print(line, " pid=%d tid=%d comm=", status ? status->process : getpid(), call->thread);
	print_word(line, thread_name, strlen(thread_name));
	print(line, " mode=%s layer=%s%s declared=", tb_mode_name(tb_policy_mode(policy)),
	      layer->kind, *policy->name ? "" : " named=no");
	tb_format_promises(policy->promises, promises);
	for (const char *next = promises; *next; next++)
		print_byte(line, *next == ' ' ? ',' : *next, false);
}

static void print_address(struct line *line, const struct threadbox_address_rule *address)
{
	char host[INET6_ADDRSTRLEN];

	if (address->family == AF_UNIX) {
		bool is_abstract = !address->address[0];

		print(line, "unix:%s", is_abstract ? "@" : "");
		print_word(line, address->address + is_abstract, address->length - is_abstract);
		return;
	}
	inet_ntop(address->family, address->ip, host, sizeof(host));
	print(line, address->family == AF_INET6 ? "[%s]:%u" : "%s:%u", host, address->port);
}

static bool is_beyond_rules(const struct tb_request *request)
{
	return request->promise & (THREADBOX_PROMISE_NET | THREADBOX_PROMISE_UNIX) &&
	       (!request->ask || request->needs_promise);
}

static void print_request(struct line *line, const struct tb_request *request)
{
	char promises[TB_PROMISES_SIZE];

	if (request->unless)
		print(line, " unless=%s", tb_format_promises(request->unless, promises));
	if (is_beyond_rules(request))
		print(line, " rules=no");
	print(line, " operation=%s", request->operation);
	if (request->address && request->address->length) {
		print(line, " address=");
		print_address(line, request->address);
	}
	if (request->place) {
		print(line, " path=");
		print_word(line, request->place->path, strlen(request->place->path));
	}
}

static uint64_t mix_text(uint64_t hash, const char *text)
{
	while (*text)
		hash = (hash ^ (unsigned char)*text++) * 0x100000001b3;
	return hash;
}

/* A server may meet the same violation in every request, or a new one each time. */
static bool is_worth_printing(uint64_t hash)
{
	static _Atomic uint64_t remembered[REMEMBERED];
	static _Atomic int64_t period;
	static atomic_int printed;
	int64_t now = tb_file_clock_now() / (BURST_SECONDS * INT64_C(1000000000));

	if (remembered[hash % REMEMBERED] == hash)
		return false;
	if (atomic_exchange(&period, now) != now)
		printed = 0;
	if (printed++ >= BURST)
		return false;
	remembered[hash % REMEMBERED] = hash;
	return true;
}

/* A run must lose no line, so it is waited for. A stalled standard error must not stall calls. */
static void publish(const struct tb_call *call, struct line *line)
{
	struct pollfd output = { .fd = STDERR_FILENO, .events = POLLOUT };

	print(line, "\n");
	if (call->sandbox->events >= 0) {
		while (send(call->sandbox->events, line->text, line->length, MSG_NOSIGNAL) < 0 &&
		       errno == EINTR)
			;
	} else if (poll(&output, 1, 0) == 1 && output.revents == POLLOUT) {
		if (write(STDERR_FILENO, line->text, line->length) < 0)
			return;
	}
}

/* Starts a line with the @event that a program reads, or with the @words that a person does. */
static void begin(struct line *line, const struct tb_call *call, const char *event,
		  const char *words)
{
	line->length = 0;
	if (call->sandbox->logs_fields)
		print(line, "event=%s", event);
	else
		print(line, "threadbox: %s", words);
}

void tb_log_note(const struct tb_call *call, const char *text)
{
	struct line line;

	begin(&line, call, "note text=", "note: ");
	if (call->sandbox->logs_fields)
		print_word(&line, text, strlen(text));
	else
		print(&line, "%s", text);
	publish(call, &line);
}

void tb_log_kill(const struct tb_call *call, pid_t process)
{
	const char separator = call->sandbox->logs_fields ? '=' : ' ';
	struct line line;

	begin(&line, call, "killed", "killing a process");
	print(&line, " pid%c%d tid%c%d", separator, process, separator, call->thread);
	publish(call, &line);
}

static void begin_verdict(struct line *line, const struct tb_call *call,
			  const struct tb_layer *layer, uint32_t promise)
{
	const char *verdict = tb_enforces(layer) ? "denied" : "allowed";
	char word[TB_PROMISES_SIZE];

	begin(line, call, verdict, tb_format_promises(promise, word));
	if (call->sandbox->logs_fields)
		print(line, " promise=%s", word);
	else
		print(line, "%s: %s", promise ? " promise" : "forbidden operation", verdict);
}

void tb_log(struct tb_call *call, const struct tb_layer *layer, const struct tb_request *request,
	    bool granted)
{
	struct line line;
	uint64_t hash;
	size_t details;

	if (!request) {
		begin(&line, call, "declared", "sandbox declared");
		print_layer(&line, call, layer);
		publish(call, &line);
		return;
	}
	begin_verdict(&line, call, layer, request->promise);
	hash = mix_text(mix_text(1, line.text), layer->policy->name);
	print_layer(&line, call, layer);
	details = line.length;
	if (!tb_enforces(layer))
		print(&line, " granted=%s", granted ? "yes" : "no");
	print_request(&line, request);
	line.text[line.length] = '\0';
	if (call->sandbox->events >= 0 ||
	    (tb_policy_mode(layer->policy) == THREADBOX_MODE_KILL && !request->never_kills) ||
	    is_worth_printing(mix_text(hash, line.text + details)))
		publish(call, &line);
}

void tb_log_use(struct tb_call *call, const struct tb_request *request, uint64_t id,
		const char *arguments, size_t size)
{
	const struct tb_status *status = tb_status_of(call);
	char promise[TB_PROMISES_SIZE];
	struct line line;

	line.length = 0;
	print(&line, "event=use id=%" PRIu64 " pid=%d promise=%s", id,
	      status ? status->process : call->thread,
	      tb_format_promises(request->promise, promise));
	for (size_t used = 0, length; used < size; used += length + 1) {
		length = strnlen(arguments + used, size - used);
		print(&line, ARGUMENT_LABEL);
		print_word(&line, arguments + used, length);
	}
	print_request(&line, request);
	publish(call, &line);
}

/*
 * The signal is pending while the call goes on, and most calls then start again unnoticed. One that
 * waits on a socket with a timeout would fail, and one that sends could stop half way.
 */
static bool survives_signal(const struct tb_call *call)
{
	struct timeval timeout = { 0 };
	socklen_t size = sizeof(timeout);
	int fd = (int)call->arguments[0];

	switch (call->number) {
	case SYS_connect:
		getsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, &size);
		return !timerisset(&timeout);
	case SYS_accept:
	case SYS_accept4:
	case SYS_sendto:
	case SYS_sendmsg:
	case SYS_sendmmsg:
		return fcntl(fd, F_GETFL) & O_NONBLOCK;
	case SYS_msgsnd:
	case SYS_msgrcv:
	case SYS_semop:
	case SYS_semtimedop:
		return false;
	default:
		return true;
	}
}

void tb_record(const struct tb_call *call, const struct tb_layer *layer,
	       const struct tb_request *request)
{
	const struct threadbox_policy *policy = layer->policy;
	struct threadbox_record record = {
		.policy_id = policy->id,
		.flags = (tb_enforces(layer) ? THREADBOX_RECORD_REFUSED : 0) |
			 (policy->is_for_work ? THREADBOX_RECORD_STEP : 0) |
			 (is_beyond_rules(request) ? THREADBOX_RECORD_NEEDS_PROMISE : 0),
		.promise = request->promise,
		.declared = policy->promises,
	};
	struct line address;

	if (call->sandbox->events >= 0)
		return;
	snprintf(record.operation, sizeof(record.operation), "%s", request->operation);
	snprintf(record.name, sizeof(record.name), "%s", policy->name);
	if (request->address && request->address->length) {
		address.length = 0;
		print_address(&address, request->address);
		memcpy(record.address, address.text, address.length);
	}
	if (request->place)
		snprintf(record.path, sizeof(record.path), "%s", request->place->path);
	if (call->thread == call->sandbox->founder) {
		tb_inbox_deliver(call->thread, &record, policy->is_for_work &&
				 (tb_enforces(layer) || survives_signal(call)));
		return;
	}
	if (tb_is_own_thread(call->thread))
		tb_inbox_deliver(call->thread, &record, false);
	record.flags |= THREADBOX_RECORD_PASSED_ON;
	tb_inbox_deliver(call->sandbox->founder, &record, false);
}
