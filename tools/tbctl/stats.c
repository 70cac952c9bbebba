// SPDX-License-Identifier: MIT
/* The file of --stats. */

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "output.h"
#include "quantity.h"
#include "stats.h"

static bool is_open_as(const struct stat *file, int fd)
{
	struct stat other;

	return fstat(fd, &other) == 0 && other.st_dev == file->st_dev &&
	       other.st_ino == file->st_ino;
}

/* With /dev/stdout or /dev/stderr, the stats follow the command's output. */
static int empty(int fd)
{
	struct stat file;

	if (fstat(fd, &file) < 0)
		return -1;
	if (!S_ISREG(file.st_mode) || is_open_as(&file, STDOUT_FILENO) ||
	    is_open_as(&file, STDERR_FILENO))
		return 0;
	return ftruncate(fd, 0);
}

int stats_open(const char *path)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_NOCTTY | O_CLOEXEC, 0666), given;

	if (fd < 0 || empty(fd) < 0)
		die("cannot write --stats to %s: %s", path, strerror(errno));
	if (sscanf(path, "/dev/fd/%d", &given) == 1 && given > STDERR_FILENO)
		fcntl(given, F_SETFD, FD_CLOEXEC);
	return fd;
}

static const char *outcome(const struct report *report)
{
	if (report->limit != LIMIT_NONE)
		return limit_name(report->limit);
	if (report->violations && !report->denies && !report->complains)
		return "violation";
	return WIFSIGNALED(report->wait_status) ? "signal" : "exit";
}

static double seconds(uint64_t time)
{
	return (double)time / MICROSECONDS;
}

void stats_write(int fd, const struct report *report, bool in_cgroup, const char *transaction)
{
	const struct usage *usage = &report->usage;
	int status = report->wait_status;
	bool exited = WIFEXITED(status);
	char *number = formatted("%d", exited ? WEXITSTATUS(status) : WTERMSIG(status));
	char *end = transaction ? formatted("\"%s\"", transaction) : NULL;

	/* The command may have written to the file by its name. */
	if (empty(fd) < 0 ||
	    dprintf(fd,
		    "{\"outcome\": \"%s\", \"exit_code\": %s, \"signal\": %s, \"violations\": %lu, "
		    "\"wall_time\": %.6f, \"user_time\": %.6f, \"system_time\": %.6f, "
		    "\"peak_memory\": %" PRIu64 ", \"enforced_by\": \"%s\", \"transaction\": %s}\n",
		    outcome(report), exited ? number : "null", exited ? "null" : number,
		    report->violations, seconds(usage->wall_time), seconds(usage->user_time),
		    seconds(usage->system_time), usage->peak_memory,
		    in_cgroup ? "cgroup" : "rlimits", end ?: "null") < 0 ||
	    close(fd) < 0)
		die("the command has run, but --stats cannot be written: %s", strerror(errno));
	free(number);
	free(end);
}
