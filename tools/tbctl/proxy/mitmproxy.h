/* SPDX-License-Identifier: MIT */
/* Finding an installed mitmproxy that the command cannot have changed. */
#ifndef THREADBOX_PROXY_MITMPROXY_H
#define THREADBOX_PROXY_MITMPROXY_H

#include <threadbox.h>

#define MITMPROXY_CURE "run `pipx install mitmproxy`, or install threadbox with its proxy extra"

struct mitmproxy {
	/* mitmdump is never run. It only tells which Python can import mitmproxy. */
	char *mitmdump, *python;
};

/* Dies with the cure if there is none. */
struct mitmproxy find_mitmproxy(const struct threadbox_policy *policy);
/* Dies if @policy, which a transaction may have widened since, lets the command change it. */
void check_mitmproxy(const struct mitmproxy *mitmproxy, const struct threadbox_policy *policy);

#endif
