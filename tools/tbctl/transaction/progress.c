// SPDX-License-Identifier: MIT
/* What earlier attempts at a commit did that the files themselves cannot show. */

#include <fcntl.h>
#include <unistd.h>

#include "transaction/progress.h"

void progress_read(const struct transaction *transaction, struct plan *plan)
{
	int fd = openat(transaction->store_fd, "progress", O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return;
	for (size_t i = 0; i < plan->count && read(fd, &plan->steps[i].progress, 1) == 1; i++)
		;
	close(fd);
}

int progress_open(const struct transaction *transaction, const struct plan *plan)
{
	int fd = openat(transaction->store_fd, "progress", O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	/* The room is taken now, before the commit's own files can use it up. */
	if (fd >= 0)
		posix_fallocate(fd, 0, plan->count);
	return fd;
}

void progress_record(int fd, const struct plan *plan, struct step *step, enum progress progress)
{
	const char letter = progress;

	if (pwrite(fd, &letter, 1, step - plan->steps) == 1)
		step->progress = letter;
}
