/* SPDX-License-Identifier: MIT */
/* Answering the proxy's questions about the policy, so that only the library judges rules. */
#ifndef THREADBOX_PROXY_ANSWERS_H
#define THREADBOX_PROXY_ANSWERS_H

#include <threadbox.h>

/* Returns when the proxy has closed its end of the socket @fd. link.py asks the questions. */
void answer_questions(int fd, const struct threadbox_policy *policy);

#endif
