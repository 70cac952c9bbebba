// SPDX-License-Identifier: MIT
/* Reading a thread's status file in /proc. */

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "common/text.h"
#include "supervisor/call.h"

#define STATUS_SIZE (16 * 1024)

struct reader {
	const char *text;
	bool is_incomplete;
};

/* @key starts with a newline, which the kernel escapes in the one field that a caller controls. */
static const char *field(struct reader *reader, const char *key)
{
	const char *found = strstr(reader->text, key);

	reader->is_incomplete |= !found;
	return found ? found + strlen(key) : "";
}

static uint64_t number(struct reader *reader, const char *key, int base)
{
	return strtoull(field(reader, key), NULL, base);
}

/* Returns how many numbers the line has, which may be more than @room. */
static size_t list(struct reader *reader, const char *key, uint32_t *numbers, size_t room)
{
	const char *next = field(reader, key);
	size_t count = 0;

	while (*(next += strspn(next, TB_BLANKS)) >= '0' && *next <= '9') {
		char *end;
		uint32_t value = strtoul(next, &end, 10);

		if (count < room)
			numbers[count] = value;
		count++;
		next = end;
	}
	return count;
}

bool tb_parse_status(const char *text, struct tb_status *status)
{
	struct tb_credentials *credentials = &status->credentials;
	struct reader reader = { .text = text };
	const char *name = field(&reader, "Name:\t");

	snprintf(status->name, sizeof(status->name), "%.*s", (int)strcspn(name, "\n"), name);
	status->umask = number(&reader, "\nUmask:", 8);
	status->process = number(&reader, "\nTgid:", 10);
	status->parent = number(&reader, "\nPPid:", 10);
	status->threads = number(&reader, "\nThreads:", 10);
	status->filters = number(&reader, "\nSeccomp_filters:", 10);
	status->pending = number(&reader, "\nSigPnd:", 16);
	status->shared_pending = number(&reader, "\nShdPnd:", 16);
	status->blocked = number(&reader, "\nSigBlk:", 16);
	status->ignored = number(&reader, "\nSigIgn:", 16);
	status->caught = number(&reader, "\nSigCgt:", 16);
	credentials->inheritable = number(&reader, "\nCapInh:", 16);
	credentials->permitted = number(&reader, "\nCapPrm:", 16);
	credentials->effective = number(&reader, "\nCapEff:", 16);
	credentials->group_count = list(&reader, "\nGroups:", credentials->groups, TB_GROUPS_MAX);
	return list(&reader, "\nUid:", credentials->uids, TB_ID_KINDS) == TB_ID_KINDS &&
	       list(&reader, "\nGid:", credentials->gids, TB_ID_KINDS) == TB_ID_KINDS &&
	       credentials->group_count <= TB_GROUPS_MAX && !reader.is_incomplete;
}

int tb_read_status(pid_t thread, struct tb_status *status)
{
	char path[TB_PROC_PATH_SIZE], text[STATUS_SIZE];
	ssize_t length;
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/status", thread);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return -errno;
	length = read(fd, text, sizeof(text) - 1);
	close(fd);
	text[length < 0 ? 0 : length] = '\0';
	return tb_parse_status(text, status) ? 0 : -EPERM;
}

const struct tb_status *tb_status_of(struct tb_call *call)
{
	if (!call->has_status)
		call->has_status = tb_read_status(call->thread, &call->status) == 0;
	return call->has_status ? &call->status : NULL;
}

/* If the count cannot be read, every caller will seem to have narrowed its sandbox. */
long tb_count_own_filters(void)
{
	struct tb_status status;

	if (prctl(PR_GET_SECCOMP) == 0 || tb_read_status(gettid(), &status) < 0)
		return 0;
	return status.filters;
}
