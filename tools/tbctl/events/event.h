/* SPDX-License-Identifier: MIT */
/* One line of the kernel's log, taken apart. Parsing makes no system call. */
#ifndef THREADBOX_EVENT_H
#define THREADBOX_EVENT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <threadbox_tool.h>

enum event_kind {
	/* Not Threadbox's. */
	EVENT_FOREIGN,
	/* Threadbox's, but cut short or garbled. */
	EVENT_BROKEN,
	EVENT_DENIED,
	EVENT_ALLOWED,
	EVENT_DECLARED,
	EVENT_KILLED,
	EVENT_DROPPED,
	EVENT_OTHER,
};

/* Strings are unescaped and point into the line; they are NULL where it has no such detail. */
struct event {
	enum event_kind kind;
	/* One THREADBOX_PROMISE_* bit, or 0 for a forbidden operation. */
	uint32_t promise;
	uint32_t declared;
	/* The use is in the baseline of any policy that has this promise. */
	uint32_t unless;
	bool granted;
	bool named;
	/* No rule could stand for the promise in this use. */
	bool needs_promise;
	long pid, tid;
	unsigned long dropped;
	const char *name, *comm, *mode, *layer, *operation, *path, *address;
	/* "MAJOR:MINOR", if @path is relative to that filesystem's root. */
	const char *device;
};

/* Changes @line, which has no newline, and may begin as dmesg or journalctl begin theirs. */
void event_parse(char *line, struct event *event);

/* Turns each \xNN but \x00 into its byte, in place. False if an escape is cut or garbled. */
bool event_unescape(char *text);
/* If *@text begins with "@key=", steps past that detail and returns its value, unescaped. */
char *event_take_detail(char **text, const char *key);

/* In event_text.c. The caller frees what they return. */

/* The path in the caller's file tree, even if the event has a device; or NULL. */
char *event_full_path(const struct event *event);
/* What was done, safe on a terminal: "read /etc/passwd", "connect to 127.0.0.1:80". */
char *event_describe(const struct event *event);

#endif
