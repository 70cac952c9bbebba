/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Threadbox - where a socket leads
 */
#ifndef _SECURITY_THREADBOX_PEERS_H
#define _SECURITY_THREADBOX_PEERS_H

#include <linux/in6.h>
#include <linux/net.h>
#include <linux/path.h>

/*
 * This bit of socket->flags marks what accept() returned. A security blob would be the usual
 * place, but it costs every socket() an allocation, whether or not anything is confined.
 */
#define TB_SOCK_ACCEPTED 31

/**
 * struct tb_far_end - what a socket is connected to
 * @address: As getpeername() gives it.
 * @length: The size of @address.
 * @path: For a unix socket with a file, that file; the caller puts it. Otherwise all NULL.
 */
struct tb_far_end {
	struct sockaddr_storage address;
	int length;
	struct path path;
};

bool tb_find_far_end(struct sock *sk, struct tb_far_end *end);
bool tb_is_own_ipv4(const struct sock *sk, const u8 *host);
bool tb_is_own_ipv6(const struct sock *sk, const struct in6_addr *host);

#endif /* _SECURITY_THREADBOX_PEERS_H */
