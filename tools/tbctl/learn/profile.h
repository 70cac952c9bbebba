/* SPDX-License-Identifier: MIT */
/* What a command, and each sandbox in it, was seen to use. */
#ifndef THREADBOX_LEARN_PROFILE_H
#define THREADBOX_LEARN_PROFILE_H

#include <threadbox_tool.h>
#include <time.h>

#include "common/strings.h"
#include "events/event.h"
#include "learn/language.h"

#define PROMISE_COUNT 7
#define FILE_PROMISES (THREADBOX_PROMISE_RPATH | THREADBOX_PROMISE_WPATH)
#define SOCKET_PROMISES (THREADBOX_PROMISE_NET | THREADBOX_PROMISE_UNIX)

enum use_kind {
	USE_READ = 1 << 0,
	USE_WRITE = 1 << 1,
	/* The file was opened with O_CREAT. It may have existed already. */
	USE_CREATE = 1 << 2,
	/* The name was made, removed or renamed. */
	USE_ENTRY = 1 << 3,
	USE_CONNECT = 1 << 4,
	USE_SEND = 1 << 5,
	USE_BIND = 1 << 6,
	USE_LISTEN = 1 << 7,
};

struct use {
	/* A path, an IP address with its port, or "@" and an abstract name. */
	char *target;
	uint32_t unless;
	unsigned int kinds;
	struct use *next;
};

struct uses {
	void *index;
	struct use *first;
};

enum rule_kind { RULE_READ, RULE_WRITE, RULE_CONNECT, RULE_BIND, RULE_KINDS };

struct profile {
	char *name;
	bool named;
	enum language language;
	uint32_t declared, used;
	/* These promises had a use that no rule can grant. */
	uint32_t beyond_rules;
	char *examples[PROMISE_COUNT];
	/* [a][b] is a use of promise a that the baseline covers for a policy with promise b. */
	char *conditional_uses[PROMISE_COUNT][PROMISE_COUNT];
	struct strings forbidden;
	struct uses files, inet, local;

	/* learn_derive_policies() fills in these two. */
	uint32_t promises;
	struct strings rules[RULE_KINDS];
	struct profile *next;
};

struct findings {
	bool with_rules, from_log;
	/* This is the language of a sandbox whose own process tells nothing. */
	enum language language;
	struct timespec started;
	/*
	 * The command's profile heads a list of the sandboxes' profiles, in the order first seen.
	 */
	struct profile command;
	struct profile *last;
	void *sandbox_index;
	unsigned long lines, dropped, broken;
	/* This describes the first operation that a sandbox around tbctl refused. */
	char *refusal;
	bool complete;
};

extern const char *const rule_names[RULE_KINDS];

/* Returns how @target was used, as enum use_kind bits. */
unsigned int uses_of(const struct uses *uses, const char *target);
/* Records one event. @context is a struct findings. */
void learn_event(const struct event *event, void *context);
/* Gives each profile its promises and rules. */
void learn_derive_policies(struct findings *findings);

#endif
