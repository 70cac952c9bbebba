/* SPDX-License-Identifier: MIT */
/* One line of the kernel's log or of a run, taken apart. Parsing makes no system call. */
#ifndef THREADBOX_EVENT_H
#define THREADBOX_EVENT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <threadbox_tool.h>

enum event_kind {
	/* The line is not from Threadbox. */
	EVENT_FOREIGN,
	/* The line is from Threadbox, but is truncated or garbled. */
	EVENT_BROKEN,
	EVENT_DENIED,
	EVENT_ALLOWED,
	EVENT_DECLARED,
	EVENT_KILLED,
	EVENT_DROPPED,
	/* The policy of an observed run has allowed something. */
	EVENT_USE,
	/* The compat backend has a message for the user. */
	EVENT_NOTE,
	EVENT_OTHER,
};

/* Strings are unescaped and point into the line; they are NULL where it has no such detail. */
struct event {
	enum event_kind kind;
	/* This is one THREADBOX_PROMISE_* bit, or 0 for a forbidden operation. */
	uint32_t promise;
	uint32_t declared;
	/* The use is in the baseline of any policy that has this promise. */
	uint32_t unless;
	bool granted;
	bool named;
	/* Only the promise can allow this use: no rule can. */
	bool needs_promise;
	long pid, tid;
	unsigned long dropped;
	const char *name, *comm, *mode, *layer, *operation, *path, *address;
	/* This is "MAJOR:MINOR" if @path is relative to that filesystem's root. */
	const char *device;
	/* This is the message of a note. */
	const char *text;
	/* Unless this is 0, the use waits for an answer that names it. */
	uint64_t id;
	/* For an exec, so many strings follow each other at @arguments. */
	size_t argument_count;
	const char *arguments;
};

/* Parses @line in place. It has no newline, and may have a dmesg or journalctl prefix. */
void event_parse(char *line, struct event *event);
/* Does the same for a line of a run with THREADBOX_RUN_FIELDS. It is in fields.c. */
void event_parse_run(char *line, struct event *event);

/*
 * Turns each \xNN except \x00 into its byte, in place. Returns false if an escape is truncated or
 * garbled.
 */
bool event_unescape(char *text);
/* If *@text begins with "@key=", steps past that detail and returns its value, unescaped. */
char *event_take_detail(char **text, const char *key);

/* The next two functions are in text.c. The caller frees what they return. */

/* Returns the path in the caller's file tree, even if the event has a device; or NULL. */
char *event_full_path(const struct event *event);
/*
 * Describes the operation in text that is safe on a terminal, such as "read /etc/passwd" or
 * "connect to 127.0.0.1:80".
 */
char *event_describe(const struct event *event);

#endif
