// SPDX-License-Identifier: MIT
/* tbctl log: the kernel's log in plain words. */

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <syslog.h>
#include <threadbox_tool.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "cmd/flags.h"
#include "common/escape.h"
#include "common/json.h"
#include "common/output.h"
#include "events/cause.h"
#include "events/event.h"

#define KMSG "/dev/kmsg"
#define RECORD_SIZE 8192
#define MICROSECONDS 1e6

static const char help[] =
	"usage: tbctl log [-f] [--json]\n"
	"Show violations, and uses in complain mode, from the kernel's log.\n"
	"\n"
	"  -f, --follow  wait for more\n"
	"      --json    print one JSON object a line\n"
	"  -h, --help    show this help\n";

static void write_use(struct json *json, const struct event *event)
{
	char promise[TB_PROMISES_SIZE];
	char *path = event_full_path(event);

	json_text(json, "event", event->kind == EVENT_DENIED ? "denied" : "allowed");
	json_text(json, "promise",
		  event->promise ? tb_format_promises(event->promise, promise) : NULL);
	json_bool(json, "granted", event->granted);
	json_integer(json, "pid", event->pid);
	json_integer(json, "tid", event->tid);
	json_text(json, "name", event->name);
	json_bool(json, "named", event->named);
	json_text(json, "comm", event->comm);
	json_text(json, "mode", event->mode);
	json_text(json, "layer", event->layer);
	json_promises(json, "declared", event->declared);
	json_text(json, "operation", event->operation);
	json_text(json, "address", event->address);
	json_text(json, "path", path ?: event->path);
	json_text(json, "device", path ? NULL : event->device);
	free(path);
}

static void show_json(uint64_t microseconds, const struct event *event, const char *line)
{
	struct json json = { .out = stdout };

	json_begin_object(&json, NULL);
	if (event->kind == EVENT_KILLED) {
		json_text(&json, "event", "killed");
		json_integer(&json, "pid", event->pid);
		json_integer(&json, "tid", event->tid);
	} else if (event->kind == EVENT_DROPPED) {
		json_text(&json, "event", "dropped");
		json_integer(&json, "count", event->dropped);
	} else if (event->kind == EVENT_BROKEN) {
		json_text(&json, "event", "broken");
		json_text(&json, "line", line);
	} else {
		write_use(&json, event);
	}
	json_seconds(&json, "time", microseconds);
	json_end_object(&json);
}

static void show_use(const struct event *event)
{
	char *name = as_text(event->name), *what = event_describe(event);
	bool denied = event->kind == EVENT_DENIED;
	enum colour tone = event->granted ? GREEN : YELLOW;
	char promise[TB_PROMISES_SIZE];

	printf("%s%s%s \"%s\" (pid %ld, tid %ld): %s: ", colour(stdout, denied ? RED : tone),
	       denied ? "denied" : "allowed", colour(stdout, PLAIN), name, event->pid, event->tid,
	       what);
	tb_format_promises(event->promise, promise);
	if (!event->promise)
		puts("no promise allows this");
	else if (event->granted)
		printf("uses %s\n", promise);
	else
		show_cause(event);
	free(name);
	free(what);
}

static void show_text(uint64_t microseconds, const struct event *event, const char *line)
{
	printf("[%12.6f] ", microseconds / MICROSECONDS);
	if (event->kind == EVENT_KILLED) {
		printf("%skilled%s process %ld for what its thread %ld tried\n",
		       colour(stdout, RED), colour(stdout, PLAIN), event->pid, event->tid);
	} else if (event->kind == EVENT_DROPPED) {
		printf("%lu lines dropped: raise the sysctl kernel.threadbox.log_burst\n",
		       event->dropped);
	} else if (event->kind == EVENT_BROKEN) {
		char *text = as_text(line);

		printf("cut short: %s\n", text);
		free(text);
	} else {
		show_use(event);
	}
}

/* A record is "PRIORITY,SEQUENCE,MICROSECONDS,FLAGS;MESSAGE\n". */
static void show_record(char *record, bool json)
{
	char *message = strchr(record, ';');
	unsigned long long stamp;
	unsigned int priority;
	struct event event;
	char *line;

	/*
	 * A program cannot write to /dev/kmsg with the kernel's facility, so checking the facility
	 * rejects forged lines.
	 */
	if (!message || sscanf(record, "%u,%*u,%llu", &priority, &stamp) != 2 || LOG_FAC(priority))
		return;
	message++;
	message[strcspn(message, "\n")] = '\0';
	if (strncmp(message, "threadbox: ", strlen("threadbox: ")))
		return;
	/* /dev/kmsg adds its own escapes to the backslashes in the module's line. */
	event_unescape(message);
	line = allocated(strdup(message));
	event_parse(message, &event);
	if (event.kind != EVENT_OTHER && event.kind != EVENT_DECLARED)
		(json ? show_json : show_text)(stamp, &event, line);
	free(line);
	flush_output();
}

static int show_log(bool follow, bool json)
{
	int fd = open(KMSG, O_RDONLY | O_CLOEXEC | (follow ? 0 : O_NONBLOCK));
	char record[RECORD_SIZE + 1];

	if (fd < 0)
		die("cannot read the kernel log, " KMSG ": %s: run this as root on the host, or "
		    "set the sysctl kernel.dmesg_restrict=0; \"tbctl run\" and \"tbctl learn\" "
		    "need neither", strerror(errno));
	for (;;) {
		/* cppcheck-suppress invalidFunctionArg ; die() does not return */
		ssize_t length = read(fd, record, RECORD_SIZE);

		if (length > 0) {
			record[length] = '\0';
			show_record(record, json);
		} else if (!length || errno == EAGAIN) {
			break;
		} else if (errno == EPIPE) {
			say("the kernel overwrote lines before they were read: boot with a larger "
			    "log_buf_len=");
		} else if (errno != EINTR) {
			die("cannot read " KMSG ": %s", strerror(errno));
		}
	}
	close(fd);
	return 0;
}

int cmd_log(int argc, char **argv)
{
	static const struct option options[] = {
		{ "follow", no_argument, NULL, 'f' },
		{ "json", no_argument, NULL, 'j' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	static const struct syntax syntax = { ":fh", options, help };
	bool follow = false, json = false;
	int flag;

	while ((flag = next_flag(argc, argv, &syntax, NULL)) != -1) {
		follow |= flag == 'f';
		json |= flag == 'j';
	}
	expect_arguments(argc, argv, 0);
	need_module("log");
	return show_log(follow, json);
}
