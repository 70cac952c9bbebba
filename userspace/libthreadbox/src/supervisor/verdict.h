/* SPDX-License-Identifier: MIT */
/* Judging what a caller is about to do, as the module would. */
#ifndef THREADBOX_SUPERVISOR_VERDICT_H
#define THREADBOX_SUPERVISOR_VERDICT_H

#include "supervisor/call.h"

#define TB_FORBIDDEN 0

/* A file that the supervisor has found. Its descriptors are O_PATH ones, or -1. */
struct tb_place {
	/* This is -1 if the name is free. */
	int object;
	/* With @name, this is set if the place was found as an entry of a directory. */
	int parent;
	struct stat status;
	/* It is a pipe, a socket or a file in memory, which no path leads to and no rule covers. */
	bool is_anonymous;
	/* This is canonical. */
	char path[PATH_MAX];
	char name[NAME_MAX + 1];
};

/* Where a path starts, and the path itself, as they were copied from the caller. */
struct tb_route {
	/* /proc/self means this thread. */
	pid_t thread;
	int start;
	char path[PATH_MAX];
};

enum tb_lookup {
	TB_FOLLOW = 1 << 0,
	/* The last name may be free, and its directory is wanted too. */
	TB_ENTRY = 1 << 1,
	/* The path is only to be reported, so one from another mount namespace will do. */
	TB_ANY_NAME = 1 << 2,
};

enum tb_verdict { TB_GRANTED, TB_EXEMPT, TB_QUIET, TB_REFUSED };

struct tb_request {
	uint32_t promise;
	const char *operation;
	/* If this is NULL, the promise alone decides. */
	enum tb_verdict (*ask)(const struct tb_layer *layer, struct tb_request *request);
	/* A THREADBOX_ACCESS_* bit, for a rule to grant. */
	uint32_t access;
	const struct tb_place *place;
	const struct threadbox_address_rule *address;
	/* No rule can stand for the promise in this use. */
	bool needs_promise;
	/* libc does this unasked, so a refusal is no violation. */
	bool is_probe;
	/* A violation is an error even in kill mode, as it is where there is no supervisor. */
	bool never_kills;
	/* Nothing is logged, and nobody is killed. */
	bool is_dry_run;

	/* An ask function sets these. */
	int quiet_error;
	uint32_t unless;
	/* Some layer grants it in a way that Landlock knows nothing of. */
	bool is_beyond_landlock;
};

/* verdict.c */

/* Asks every layer, logs and kills as the answers demand, and returns 0 or a negative errno. */
int tb_judge(struct tb_call *call, struct tb_request *request);
int tb_require(struct tb_call *call, uint32_t promise, const char *operation);

/* observer.c */

/* In an observed run, reports a use that the layers allow. Returns -EPERM if that is refused. */
int tb_observe(struct tb_call *call, const struct tb_request *request);
/* Returns the answer to a call that Landlock decides on, if its lookup has failed with @error. */
long tb_answer_unfound(const struct tb_call *call, int error);

/* line.c */

/* @id and the @size bytes of @arguments are as in the module's lines for an observed run. */
void tb_log_use(struct tb_call *call, const struct tb_request *request, uint64_t id,
		const char *arguments, size_t size);
/* With no @request, the line says that @layer was declared. */
void tb_log(struct tb_call *call, const struct tb_layer *layer, const struct tb_request *request,
	    bool granted);
/* Keeps a violation for the program to read, if the program is this process. */
void tb_record(const struct tb_call *call, const struct tb_layer *layer,
	       const struct tb_request *request);
void tb_log_note(const struct tb_call *call, const char *text);
void tb_log_kill(const struct tb_call *call, pid_t process);

/* places.c */

/* @address is that of the path, or 0 for the descriptor itself. The caller closes the start. */
int tb_take_route(const struct tb_call *call, int directory, uint64_t address,
		  struct tb_route *route);
/* Works like tb_take_route() for a path that is in @route already. */
int tb_start_route(const struct tb_call *call, int directory, struct tb_route *route);
void tb_end_route(struct tb_route *route);
/* An empty path leads to the start. tb_leave_place() is needed only after a success. */
int tb_find_place(const struct tb_route *route, enum tb_lookup lookup, struct tb_place *place);
void tb_leave_place(struct tb_place *place);

/* grants.c */

enum tb_verdict tb_ask_file(const struct tb_layer *layer, struct tb_request *request);
enum tb_verdict tb_ask_program(const struct tb_layer *layer, struct tb_request *request);
enum tb_verdict tb_ask_socket(const struct tb_layer *layer, struct tb_request *request);
enum tb_verdict tb_ask_address(const struct tb_layer *layer, struct tb_request *request);
/* This is for connecting a datagram socket, which sends nothing. */
enum tb_verdict tb_ask_datagram_peer(const struct tb_layer *layer, struct tb_request *request);

#endif
