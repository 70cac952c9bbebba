// SPDX-License-Identifier: MIT
/* What a tree of processes has used. */

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/output.h"
#include "contain/quantity.h"
#include "contain/usage.h"

/* Fields of /proc/PID/stat, numbered as in proc(5). */
enum { STATE = 3, UTIME = 14, STIME, CUTIME, CSTIME, THREADS = 20, RSS = 24 };

ssize_t read_text(int directory, const char *file, char text[TEXT_SIZE])
{
	int fd = openat(directory, file, O_RDONLY | O_CLOEXEC);
	ssize_t length;

	if (fd < 0)
		return -1;
	length = read(fd, text, TEXT_SIZE - 1);
	close(fd);
	text[MAX(length, 0)] = '\0';
	return length;
}

uint64_t read_keyed_number(int directory, const char *file, const char *key)
{
	char text[TEXT_SIZE], *rest = text;
	const char *line;

	if (read_text(directory, file, text) <= 0)
		return 0;
	while ((line = strsep(&rest, "\n")))
		if (!strncmp(line, key, strlen(key)))
			return strtoull(line + strlen(key), NULL, 10);
	return 0;
}

static bool read_stat(int directory, int id, uint64_t fields[RSS + 1])
{
	char text[TEXT_SIZE], file[32], *rest;

	snprintf(file, sizeof(file), "%d/stat", id);
	/* The process name may hold any character, so parsing starts at the last parenthesis. */
	rest = read_text(directory, file, text) > 0 ? strrchr(text, ')') : NULL;
	if (!rest)
		return false;
	rest += strlen(") S");
	for (int field = STATE + 1; field <= RSS; field++)
		fields[field] = strtoull(rest, &rest, 10);
	return true;
}

/* Steps to the next process or thread but PID 1. Returns 0 after the last. */
static int next_id(DIR *directory)
{
	const struct dirent *entry;

	/* cppcheck-suppress readdirCalled */
	while ((entry = readdir(directory)))
		if (atoi(entry->d_name) > 1)
			return atoi(entry->d_name);
	return 0;
}

/*
 * Returns the memory of a process or thread. With @proportional, a shared page is divided among the
 * processes that map it, which is slower to measure.
 */
static uint64_t memory_of(int directory, int id, bool proportional)
{
	uint64_t fields[RSS + 1], kibibytes;
	char file[32];

	snprintf(file, sizeof(file), "%d/smaps_rollup", id);
	kibibytes = proportional ? read_keyed_number(directory, file, "Pss:") : 0;
	if (kibibytes)
		return kibibytes * 1024;
	return read_stat(directory, id, fields) ? fields[RSS] * getpagesize() : 0;
}

/* A process whose first thread has ended shows its memory only under the others. */
static uint64_t memory_of_threads(int pid)
{
	uint64_t memory = 0;
	char path[32];
	DIR *threads;
	int tid;

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	threads = opendir(path);
	if (!threads)
		return 0;
	while (!memory && (tid = next_id(threads)))
		memory = memory_of(dirfd(threads), tid, false);
	closedir(threads);
	return memory;
}

static uint64_t proportional_memory(DIR *proc)
{
	uint64_t total = 0;
	int pid;

	rewinddir(proc);
	while ((pid = next_id(proc)))
		total += memory_of(dirfd(proc), pid, true) ?: memory_of_threads(pid);
	return total;
}

void usage_from_reaped(struct usage *usage)
{
	struct rusage reaped;

	getrusage(RUSAGE_CHILDREN, &reaped);
	usage->user_time = reaped.ru_utime.tv_sec * MICROSECONDS + reaped.ru_utime.tv_usec;
	usage->system_time = reaped.ru_stime.tv_sec * MICROSECONDS + reaped.ru_stime.tv_usec;
	usage->peak_memory = MAX(usage->peak_memory, (uint64_t)reaped.ru_maxrss * 1024);
}

static DIR *open_proc(void)
{
	DIR *proc = opendir("/proc");

	if (!proc)
		die("cannot watch the command in /proc: %s", strerror(errno));
	return proc;
}

void usage_from_proc(struct usage *usage)
{
	uint64_t tick = MICROSECONDS / sysconf(_SC_CLK_TCK), memory = 0, fields[RSS + 1];
	DIR *proc = open_proc();
	int pid, processes = 0;

	usage_from_reaped(usage);
	usage->tasks = 0;
	while ((pid = next_id(proc))) {
		if (!read_stat(dirfd(proc), pid, fields))
			continue;
		processes++;
		usage->tasks += fields[THREADS];
		usage->user_time += (fields[UTIME] + fields[CUTIME]) * tick;
		usage->system_time += (fields[STIME] + fields[CSTIME]) * tick;
		memory += fields[RSS] ? fields[RSS] * getpagesize() : memory_of_threads(pid);
	}
	if (processes > 1 && memory > usage->peak_memory)
		memory = proportional_memory(proc);
	closedir(proc);
	/*
	 * During a vfork() two processes show the same memory, so a sum counts towards the peak
	 * only if two samples in a row reach it.
	 */
	usage->peak_memory = MAX(usage->peak_memory,
				 processes > 1 ? MIN(memory, usage->last_memory) : memory);
	usage->last_memory = memory;
}
