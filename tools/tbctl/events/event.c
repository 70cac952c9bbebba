// SPDX-License-Identifier: MIT
/* One line of the kernel's log, taken apart. Details must come in the kernel's order. */

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <threadbox_tool.h>

#include "events/event.h"
#include "events/prefix.h"

#define DIGITS "0123456789"

/*
 * This list only serves to detect a line that was truncated within an operation's name. Unlisted
 * operations are accepted too. tests/tbctl/test_log_lines.py checks the list against the kernel's
 * source.
 */
static const char *const operations[] = {
	"accept", "access", "anon_inode", "bind", "bpf", "capability", "capset", "cgroup", "chattr",
	"chmod", "chown", "chroot", "connect", "create", "disconnect", "exec", "fork", "getsockopt",
	"getxattr", "inject", "io_uring", "ioctl", "ioprio_set", "ipc_control", "ipc_create",
	"ipc_get", "ipc_read", "key", "leave_scope", "link", "list", "listen", "mkdir", "mknod",
	"mmap", "module", "mount", "mq_open", "mq_unlink", "msgsnd", "namespace", "open", "perf",
	"prlimit", "ptrace", "read", "receive", "removeacl", "removexattr", "rename", "rmdir",
	"schedule", "semop", "send", "setacl", "setgid", "setgroups", "setown", "setpgid",
	"setpriority", "setsockopt", "setuid", "setxattr", "shmat", "shutdown", "signal", "socket",
	"source_route", "symlink", "syslog", "tcsetpgrp", "thread", "truncate", "unlink", "utimes",
	"watch", "write", NULL,
};

bool event_unescape(char *text)
{
	char *out = text;

	while (*text) {
		/* A NUL, which an abstract socket's name may hold, would end the string. */
		if (*text != '\\' || !strncmp(text, "\\x00", 4)) {
			*out++ = *text++;
		} else if (text[1] == 'x' && isxdigit((unsigned char)text[2]) &&
			   isxdigit((unsigned char)text[3])) {
			*out++ = (char)strtol((char[]){ text[2], text[3], '\0' }, NULL, 16);
			text += 4;
		} else {
			*out = '\0';
			return false;
		}
	}
	*out = '\0';
	return true;
}

static bool skip(char **text, const char *expected)
{
	if (strncmp(*text, expected, strlen(expected)))
		return false;
	*text += strlen(expected);
	return true;
}

char *event_take_detail(char **text, const char *key)
{
	char *value = *text;
	char *end;

	if (!skip(&value, key) || !skip(&value, "="))
		return NULL;
	end = value + strcspn(value, " ");
	*text = *end ? end + 1 : end;
	*end = '\0';
	if (event_unescape(value))
		return value;
	/* Some text is left unread, so that a garbled detail cannot pass for an absent one. */
	*text = value - 1;
	return NULL;
}

static bool take_number(char **text, long *number)
{
	if (!isdigit((unsigned char)**text))
		return false;
	/* No id exceeds INT_MAX, and the same bound keeps a sum of counts from overflowing. */
	*number = strtol(*text, text, 10);
	return *number <= INT_MAX;
}

static bool take_id(char **text, const char *key, long *id)
{
	char *value = event_take_detail(text, key);

	return value && take_number(&value, id) && !*value;
}

static bool is_among(const char *word, const char *const *words)
{
	for (; word && *words; words++)
		if (!strcmp(word, *words))
			return true;
	return false;
}

static bool parse_promise(const char *word, uint32_t *promise)
{
	return !tb_parse_promises(word, promise) && __builtin_popcount(*promise) == 1;
}

static bool is_whole_operation(const char *word)
{
	if (is_among(word, operations))
		return true;
	for (const char *const *known = operations; *known; known++)
		if (!strncmp(*known, word, strlen(word)))
			return false;
	return true;
}

static bool is_number(const char *text)
{
	return *text && !text[strspn(text, DIGITS)];
}

static bool is_whole_address(const char *address)
{
	const char *port = strrchr(address, ':');

	if (!strncmp(address, "unix:", strlen("unix:")))
		return address[strlen("unix:")];
	return port && is_number(port + 1) && (*address != '[' || port[-1] == ']');
}

static bool is_device(const char *device)
{
	size_t major = strspn(device, DIGITS);

	return major && device[major] == ':' && is_number(device + major + 1);
}

/* The kernel escapes "=" and ": " in a name, so the first "=" is that of the pid. */
static bool take_name(char **text, struct event *event)
{
	char *name = *text;
	char *end = strstr(name, " pid=");

	if (!end)
		return false;
	*end = '\0';
	*text = end + 1;
	event->name = name;
	return !strchr(name, '=') && !strstr(name, ": ") && event_unescape(name);
}

static bool take_sandbox(char **text, struct event *event)
{
	static const char *const modes[] = { "kill", "deny", "complain", NULL };
	static const char *const layers[] = { "thread", "scope", "ceiling", "run", NULL };
	const char *declared;

	if (!skip(text, " for Thread: ") || !take_name(text, event) ||
	    !take_id(text, "pid", &event->pid) || !take_id(text, "tid", &event->tid))
		return false;
	event->comm = event_take_detail(text, "comm");
	event->mode = event_take_detail(text, "mode");
	event->layer = event_take_detail(text, "layer");
	event->named = !skip(text, "named=no ");
	declared = event_take_detail(text, "declared");
	return event->comm && is_among(event->mode, modes) && is_among(event->layer, layers) &&
	       declared && !tb_parse_promises(declared, &event->declared);
}

static bool parse_request(char *text, struct event *event)
{
	const char *unless = event_take_detail(&text, "unless");

	if (unless && !parse_promise(unless, &event->unless))
		return false;
	event->needs_promise = skip(&text, "rules=no ");
	event->operation = event_take_detail(&text, "operation");
	if (!event->operation || !*event->operation ||
	    (!*text && !is_whole_operation(event->operation)))
		return false;
	event->address = event_take_detail(&text, "address");
	event->device = event_take_detail(&text, "device");
	event->path = event_take_detail(&text, "path");
	return !*text && (!event->address || is_whole_address(event->address)) &&
	       (!event->device || (is_device(event->device) && event->path)) &&
	       (!event->path || *event->path);
}

static enum event_kind parse_verdict(char *text, struct event *event)
{
	bool allowed = skip(&text, "allowed");

	if ((!allowed && !skip(&text, "denied")) || !take_sandbox(&text, event))
		return EVENT_BROKEN;
	if (allowed) {
		event->granted = skip(&text, "granted=yes ");
		if (!event->granted && !skip(&text, "granted=no "))
			return EVENT_BROKEN;
	}
	if (!parse_request(text, event))
		return EVENT_BROKEN;
	return allowed ? EVENT_ALLOWED : EVENT_DENIED;
}

static enum event_kind parse_message(char *text, struct event *event)
{
	char *word = text;
	long count;
	bool whole;

	if (skip(&text, "killing a process pid ")) {
		whole = take_number(&text, &event->pid) && skip(&text, " tid ") &&
			take_number(&text, &event->tid) && !*text;
		return whole ? EVENT_KILLED : EVENT_BROKEN;
	}
	if (skip(&text, "sandboxing a process pid "))
		return take_number(&text, &event->pid) && !*text ? EVENT_OTHER : EVENT_BROKEN;
	if (skip(&text, "sandbox declared"))
		return take_sandbox(&text, event) && !*text ? EVENT_DECLARED : EVENT_BROKEN;
	if (skip(&text, "forbidden operation: "))
		return parse_verdict(text, event);
	if (take_number(&text, &count)) {
		event->dropped = (unsigned long)count;
		return strcmp(text, " lines dropped") ? EVENT_BROKEN : EVENT_DROPPED;
	}
	text += strcspn(text, " ");
	if (!skip(&text, " promise: "))
		return EVENT_BROKEN;
	word[strcspn(word, " ")] = '\0';
	return parse_promise(word, &event->promise) ? parse_verdict(text, event) : EVENT_BROKEN;
}

void event_parse(char *line, struct event *event)
{
	size_t length = strlen(line);
	enum event_kind kind;

	/* Lines end with a carriage return in a log that was saved from a serial console. */
	if (length && line[length - 1] == '\r')
		line[length - 1] = '\0';
	*event = (struct event){ .kind = EVENT_FOREIGN };
	line = skip_log_prefix(line);
	if (!skip(&line, "threadbox:"))
		return;
	kind = skip(&line, " ") ? parse_message(line, event) : EVENT_BROKEN;
	if (kind == EVENT_BROKEN)
		*event = (struct event){ 0 };
	event->kind = kind;
}
