// SPDX-License-Identifier: MIT
/* The file of --stats. */

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <threadbox_tool.h>
#include <unistd.h>

#include "common/json.h"
#include "common/output.h"
#include "contain/stats.h"

#define OPEN_FLAGS (O_WRONLY | O_CREAT | O_APPEND | O_NOCTTY | O_CLOEXEC)

struct stats_file {
	const char *path;
	int fd;
	/* These describe the file before the command started. The directory's path is canonical. */
	char *directory;
	mode_t mode;
};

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
	/* Truncating changes the times of even an empty file, which a commit would notice. */
	if (!S_ISREG(file.st_mode) || !file.st_size || is_open_as(&file, STDOUT_FILENO) ||
	    is_open_as(&file, STDERR_FILENO))
		return 0;
	return ftruncate(fd, 0);
}

struct stats_file *stats_open(const char *path)
{
	struct stats_file *stats = allocated(malloc(sizeof(*stats)));
	int fd = open(path, OPEN_FLAGS, 0666), given;
	struct stat file;

	if (fd < 0 || truncate_stats(fd) < 0 || fstat(fd, &file) < 0)
		die("cannot write --stats to %s: %s", path, strerror(errno));
	if ((sscanf(path, "/dev/fd/%d", &given) == 1 ||
	     sscanf(path, "/proc/self/fd/%d", &given) == 1) && given > STDERR_FILENO)
		fcntl(given, F_SETFD, FD_CLOEXEC);
	*stats = (struct stats_file){ path, fd, realpath(dirname(strdupa(path)), NULL),
				      file.st_mode };
	return stats;
}

static bool is_in_place(const struct stats_file *stats)
{
	struct stat file;

	return stat(stats->path, &file) == 0 && is_open_as(&file, stats->fd);
}

/* Opens the directory, unless a symbolic link now leads from its path to somewhere else. */
static int open_unmoved(const char *path)
{
	int fd = path ? open(path, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
	char link[32], real[PATH_MAX + 1] = "";

	if (fd < 0)
		return -1;
	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	if (readlink(link, real, PATH_MAX) > 0 && !strcmp(real, path))
		return fd;
	close(fd);
	return -1;
}

/* Puts a new file in place of whatever has the name. O_EXCL keeps it from following a link. */
static void make_anew(struct stats_file *stats)
{
	const char *name = strrchr(stats->path, '/') ? strrchr(stats->path, '/') + 1 : stats->path;
	int directory = open_unmoved(stats->directory), fd;

	if (directory < 0)
		return;
	if (unlinkat(directory, name, 0) < 0)
		unlinkat(directory, name, AT_REMOVEDIR);
	fd = openat(directory, name, OPEN_FLAGS | O_EXCL, stats->mode & 0666);
	close(directory);
	if (fd < 0)
		return;
	say("%s was replaced or removed during the run, so --stats makes it anew", stats->path);
	close(stats->fd);
	stats->fd = fd;
}

void stats_reclaim(struct stats_file *stats)
{
	struct stat file;

	if (!is_in_place(stats))
		make_anew(stats);
	if (!is_in_place(stats) && (!access(stats->path, F_OK) || errno != ENOENT))
		die("the command has run, but %s no longer leads to the file of --stats: trust "
		    "nothing there, and name a file that the command cannot move", stats->path);
	if (S_ISREG(stats->mode) && !fstat(stats->fd, &file) && file.st_mode != stats->mode)
		fchmod(stats->fd, stats->mode & ALLPERMS);
	if (truncate_stats(stats->fd) < 0)
		die("the command has run, but --stats cannot be written: %s", strerror(errno));
}

static const char *outcome(const struct report *report)
{
	if (report->limit != LIMIT_NONE)
		return limit_name(report->limit);
	if (report->aborted)
		return "aborted";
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

void stats_write(struct stats_file *stats, const struct report *report, bool in_cgroup,
		 const char *transaction)
{
	FILE *out;

	/* A commit may have brought in the command's own file of that name. */
	stats_reclaim(stats);
	if (!is_in_place(stats))
		say("--stats is lost, because the directory of %s is gone", stats->path);
	out = fdopen(stats->fd, "a");
	if (out)
		print_stats(out, report, in_cgroup, transaction);
	if (!out || fclose(out))
		die("the command has run, but --stats cannot be written: %s", strerror(errno));
	free(stats->directory);
	free(stats);
}
