/* SPDX-License-Identifier: MIT */
/* The proxy's two processes: Python with mitmproxy, and a copy of tbctl that answers it. */
#ifndef THREADBOX_PROXY_PROCESSES_H
#define THREADBOX_PROXY_PROCESSES_H

#include <threadbox.h>

#include "proxy/mitmproxy.h"

struct proxy_link {
	/* This socket carries the listener to the proxy, and the proxy's messages back. */
	int messages;
	/* The proxy writes to these files: the command's CA bundle, and Python's own errors. */
	int bundle, log;
};

/*
 * Starts both processes, which end when tbctl does. @rules ends with NULL. @bundle_path is removed
 * when they end, unless it is NULL.
 */
struct proxy_link start_processes(const struct mitmproxy *mitmproxy,
				  const struct threadbox_policy *policy, char *const *rules,
				  const char *bundle_path);

#endif
