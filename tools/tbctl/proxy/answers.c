// SPDX-License-Identifier: MIT
/* Answering the proxy's questions about the policy, so that only the library judges rules. */

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <threadbox_tool.h>
#include <unistd.h>

#include "proxy/answers.h"
#include "proxy/reach.h"

/* Returns the block rule that covers @address, or any IP block rule if @address is empty. */
static const char *blocked_by(const struct threadbox_policy *policy, const char *address)
{
	const struct tb_use use = {
		.promise = THREADBOX_PROMISE_NET,
		.needs_promise = !*address,
		.operation = "connect",
		.address = *address ? address : NULL,
	};
	struct tb_answer answer;

	/* The proxy ends if a question gets no answer. */
	if (tb_policy_ask(policy, &use, &answer) < 0)
		_exit(EXIT_FAILURE);
	free(answer.value);
	return answer.blocked_by;
}

/* A question is a letter and its subject. The answer is "n", or "y" and a detail. */
void answer_questions(int fd, const struct threadbox_policy *policy)
{
	char question[PATH_MAX + 2], answer[512];
	ssize_t length;

	while ((length = TEMP_FAILURE_RETRY(recv(fd, question, sizeof(question) - 1, 0))) > 0) {
		const char *detail;

		question[length] = '\0';
		if (*question == 'b')
			detail = blocked_by(policy, question + 1);
		else
			detail = command_can_change(policy, question + 1) ? "" : NULL;
		snprintf(answer, sizeof(answer), "%c%s", detail ? 'y' : 'n', detail ?: "");
		send(fd, answer, strlen(answer), MSG_NOSIGNAL);
	}
}
