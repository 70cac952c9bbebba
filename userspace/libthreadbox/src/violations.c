// SPDX-License-Identifier: MIT
/* The entry points with which a thread learns of its own violations. */

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#include "choice.h"
#include "violations/inbox.h"
#include "violations/violation.h"

/* This holds each thread's latest violation, and frees it as the thread ends. */
static pthread_key_t latest;
static pthread_once_t latest_once = PTHREAD_ONCE_INIT;
static bool has_key;

void threadbox_signal_violations(int signal)
{
	tb_violation_signal = signal;
}

bool threadbox_has_violations(void)
{
	const struct tb_backend *backend = tb_backend_in_use;

	return backend && backend->has_records();
}

/* Every backend is asked, because another program may have made the sandbox before an exec. */
static bool take_record(struct threadbox_record *record)
{
	if (tb_backend_in_use)
		return tb_backend_in_use->take_record(record);
	for (const struct tb_backend *const *backend = tb_backends; *backend; backend++)
		if ((*backend)->take_record(record))
			return true;
	return false;
}

/* Moves the violations to @taken, but for those that another's cure covers. Returns how many. */
static size_t take_all(struct tb_violation *taken[THREADBOX_RECORDS_MAX], uint32_t *lost)
{
	struct threadbox_record record;
	size_t count = 0;

	while (count < THREADBOX_RECORDS_MAX && take_record(&record)) {
		struct tb_violation *new = tb_violation_from(&record);
		size_t kept = 0;

		*lost += record.lost + (new ? 0 : record.count);
		for (size_t i = 0; new && i < count; i++) {
			if (tb_violation_is_part_of(new, taken[i])) {
				free(new);
				new = NULL;
			}
		}
		for (size_t i = 0; i < count; i++) {
			if (new && tb_violation_is_part_of(taken[i], new))
				free(taken[i]);
			else
				taken[kept++] = taken[i];
		}
		count = kept;
		if (new)
			taken[count++] = new;
	}
	return count;
}

struct threadbox_violation *threadbox_take_violations(void)
{
	struct tb_violation *taken[THREADBOX_RECORDS_MAX];
	int error = errno;
	uint32_t lost = 0;
	size_t count = take_all(taken, &lost);

	for (size_t i = 0; i < count; i++) {
		tb_tally(taken[i]);
		taken[i]->told.lost = i ? 0 : lost;
		taken[i]->told.next = i + 1 < count ? &taken[i + 1]->told : NULL;
	}
	errno = error;
	return count ? &taken[0]->told : NULL;
}

void threadbox_violations_free(struct threadbox_violation *violations)
{
	while (violations) {
		struct threadbox_violation *next = violations->next;

		free(violations);
		violations = next;
	}
}

static void make_key(void)
{
	has_key = pthread_key_create(&latest, free) == 0;
}

const struct threadbox_violation *threadbox_last_violation(void)
{
	struct threadbox_violation *violations;

	pthread_once(&latest_once, make_key);
	if (!has_key)
		return NULL;
	violations = threadbox_take_violations();
	while (violations) {
		struct threadbox_violation *next = violations->next;
		void *earlier = pthread_getspecific(latest);

		violations->next = NULL;
		free(pthread_setspecific(latest, violations) ? violations : earlier);
		violations = next;
	}
	return pthread_getspecific(latest);
}
