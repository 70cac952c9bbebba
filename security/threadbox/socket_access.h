/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Threadbox - how a layer answers for a socket
 */
#ifndef _SECURITY_THREADBOX_SOCKET_ACCESS_H
#define _SECURITY_THREADBOX_SOCKET_ACCESS_H

#include "check.h"

int tb_check_socket(struct sock *sk, const char *operation, bool reroutes);
int tb_check_far_end(struct sock *sk, const char *operation);
int tb_check_socket_command(struct sock *sk, bool about_interfaces);
int tb_check_new_socket(int family, int type, int protocol);
int tb_check_address(struct sock *sk, const char *operation, u32 access,
		     const struct sockaddr *address, int length);
int tb_check_peer(const struct sock *sk, const struct sock *peer);

#endif /* _SECURITY_THREADBOX_SOCKET_ACCESS_H */
