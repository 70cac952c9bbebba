// SPDX-License-Identifier: MIT
/* Showing that a figure was taken under the sandbox that it is named for. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <unistd.h>

#include "micro.h"

static bool is_refusal(long result)
{
	return result < 0 && (errno == EPERM || errno == EACCES);
}

void prove_refused(long result, const char *what)
{
	if (!is_refusal(result))
		errx(1, "the sandbox did not refuse %s", what);
}

static bool is_refused(const char *path, int flags)
{
	int fd = open(path, flags);

	if (is_refusal(fd))
		return true;
	close(must(fd));
	return false;
}

void prove(const struct sandbox *sandbox, int rules)
{
	bool refused = is_refused(OUTSIDE_THE_RULES, rules ? O_RDONLY : O_WRONLY);

	if (refused != (sandbox != &no_sandbox) || is_refused(file_at_depth(1), O_RDONLY))
		errx(1, "the sandbox \"%s\" is not what binds this thread", sandbox->name);
}
