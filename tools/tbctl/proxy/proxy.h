/* SPDX-License-Identifier: MIT */
/* The proxy that enforces --domain and --http. It runs outside the sandbox. */
#ifndef THREADBOX_PROXY_H
#define THREADBOX_PROXY_H

#include <stdbool.h>
#include <threadbox.h>

struct proxy;

/* Each adds a rule, making *proxy if it is NULL, and dies with the cure if the rule is bad. */
void proxy_add_domain(struct proxy **proxy, const char *rule);
void proxy_add_http(struct proxy **proxy, const char *rule);

/*
 * Starts the proxy and waits until it is ready, or dies with the cure. tbctl's main thread calls
 * this before it makes any namespace or changes its environment. The proxy obeys the block rules
 * of @policy, and runs no code from a place that @policy lets the command write.
 */
void proxy_start(struct proxy *proxy, const struct threadbox_policy *policy);

/*
 * The process that starts the command calls this, once the mounts are made and environ is the
 * command's. It listens on loopback there, hands that socket to the proxy, and sets the proxy and
 * CA variables. It lets @policy read the CA bundle and, unless the network is private, connect to
 * the proxy.
 */
void proxy_attach(struct proxy *proxy, struct threadbox_policy *policy, bool network_is_private);

/*
 * The same process polls this descriptor, and calls proxy_report() when it is readable and once
 * more at the end. It is -1 once the proxy has gone.
 */
int proxy_fd(const struct proxy *proxy);
/* Says each new distinct refusal, and returns how many refusals it read. It never blocks. */
unsigned long proxy_report(struct proxy *proxy);

#endif
