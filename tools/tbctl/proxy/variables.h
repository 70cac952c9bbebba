/* SPDX-License-Identifier: MIT */
/* The environment variables by which programs find a proxy and its CA. */
#ifndef THREADBOX_PROXY_VARIABLES_H
#define THREADBOX_PROXY_VARIABLES_H

#include <stdbool.h>

/* Warns if the environment names a proxy already, since tbctl's does not go through it. */
void warn_of_upstream_proxy(void);
/* @address is HOST:PORT. */
void set_proxy_variables(const char *address, bool network_is_private);
void set_bundle_variables(const char *path);

#endif
