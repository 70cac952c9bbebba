// SPDX-License-Identifier: MIT
/* The file of --stats. */

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <threadbox_tool.h>
#include <unistd.h>

#include "common/json.h"
#include "common/output.h"
#include "contain/stats.h"

static bool is_open_as(const struct stat *file, int fd)
{
	struct stat other;

	return fstat(fd, &other) == 0 && other.st_dev == file->st_dev &&
	       other.st_ino == file->st_ino;
}

/*
 * Empties a regular file, unless it is standard output or error: there the stats follow the
 * command's output.
 */
static int truncate_stats(int fd)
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

	if (fd < 0 || truncate_stats(fd) < 0)
		die("cannot write --stats to %s: %s", path, strerror(errno));
	if (sscanf(path, "/dev/fd/%d", &given) == 1 && given > STDERR_FILENO)
		fcntl(given, F_SETFD, FD_CLOEXEC);
	return fd;
}

static const char *outcome(const struct report *report)
{
	if (report->limit != LIMIT_NONE)
		return limit_name(report->limit);
	if (report->violations && report->mode == THREADBOX_MODE_KILL)
		return "violation";
	return WIFSIGNALED(report->wait_status) ? "signal" : "exit";
}

static void print_stats(FILE *out, const struct report *report, bool in_cgroup,
			const char *transaction)
{
	struct json json = { .out = out };
	int status = report->wait_status;

	json_begin_object(&json, NULL);
	json_text(&json, "outcome", outcome(report));
	if (WIFEXITED(status)) {
		json_integer(&json, "exit_code", WEXITSTATUS(status));
		json_null(&json, "signal");
	} else {
		json_null(&json, "exit_code");
		json_integer(&json, "signal", WTERMSIG(status));
	}
	json_integer(&json, "violations", report->violations);
	json_seconds(&json, "wall_time", report->usage.wall_time);
	json_seconds(&json, "user_time", report->usage.user_time);
	json_seconds(&json, "system_time", report->usage.system_time);
	json_integer(&json, "peak_memory", report->usage.peak_memory);
	json_text(&json, "enforced_by", in_cgroup ? "cgroup" : "rlimits");
	json_text(&json, "transaction", transaction);
	json_end_object(&json);
}

void stats_write(int fd, const struct report *report, bool in_cgroup, const char *transaction)
{
	/* The file is emptied again, because the command may have written to it by its name. */
	FILE *out = truncate_stats(fd) < 0 ? NULL : fdopen(fd, "a");

	if (out)
		print_stats(out, report, in_cgroup, transaction);
	if (!out || fclose(out))
		die("the command has run, but --stats cannot be written: %s", strerror(errno));
}
