/* SPDX-License-Identifier: MIT */
/* Ending a run's open connections, whose use the compat backend cannot refuse. */
#ifndef THREADBOX_CONNECTIONS_H
#define THREADBOX_CONNECTIONS_H

#include <stdbool.h>

/*
 * Shuts down each IP socket of the other processes, but for the standard streams. The
 * caller is a keeper. Returns false if a socket was out of reach.
 */
bool end_connections(void);

#endif
