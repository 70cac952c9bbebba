/* SPDX-License-Identifier: MIT */
/* What the files that handle socket calls share. */
#ifndef THREADBOX_SUPERVISOR_SOCKETS_H
#define THREADBOX_SUPERVISOR_SOCKETS_H

#include <sys/socket.h>

#include "supervisor/verdict.h"

/* A slow call looks this often for a signal, or for the end of its caller. */
#define TB_TICK_MILLISECONDS 100

struct tb_socket {
	/* The supervisor's copy, or a negative errno. */
	int fd;
	int family, type, protocol;
};

/* The supervisor's copy of an address. */
struct tb_destination {
	struct sockaddr_storage address;
	socklen_t length;
	/* This is the file of a unix socket, if the address has a path. */
	struct tb_place place;
};

/* sockets.c */

/* Reads an IP address as the protocols will, or a unix one. Returns false if they refuse it. */
bool tb_read_address(int family, const struct tb_destination *destination,
		     struct threadbox_address_rule *address);
int tb_copy_destination(const struct tb_call *call, uint64_t address, uint32_t length,
			struct tb_destination *destination);
/*
 * Judges a use of @destination, and may rewrite it to name the file that was judged. The caller
 * leaves its place afterwards.
 */
int tb_judge_destination(struct tb_call *call, const struct tb_socket *socket,
			 const char *operation, struct tb_destination *destination);
/* Judges the use of an option that chooses the first host that packets go to. */
int tb_judge_routing(struct tb_call *call, int level, int name);
bool tb_blocks(const struct tb_socket *socket);
/* Returns SO_SNDTIMEO in ticks, or LONG_MAX if there is none. */
long tb_ticks_to_wait(const struct tb_socket *socket);

/* sending.c */

long tb_send(struct tb_call *call, const struct tb_socket *socket);

/* lending.c */

/* Makes the socket that the caller asks for, and keeps a copy. */
long tb_lend_socket(struct tb_call *call);
/* Returns a copy of the caller's descriptor if that was lent, or else -ENOSYS. */
int tb_find_lent(const struct tb_call *call, int fd);
/* Drops the kept copy of @fd's socket, so that the socket closes when the caller closes it. */
void tb_end_loan(int fd);
/* Drops the copies of sockets that their callers have closed. */
void tb_end_stale_loans(void);

#endif
