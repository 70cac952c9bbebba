// SPDX-License-Identifier: MIT
/* The files that a ruleset was made from, by which a kept one is known to be out of date. */

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "common/arrays.h"
#include "landlock/evidence.h"

/* This is STATX_MNT_ID_UNIQUE, which Linux has had since 6.8. */
#define UNIQUE_MOUNT_ID 0x4000U
/*
 * Older kernels reuse mount ids. A filesystem that was mounted again then looks unchanged, although
 * it has lost its rules, so a ruleset is trusted only for this many seconds.
 */
#define SECONDS_WITHOUT_UNIQUE_IDS 5
/* A file's times advance in ticks, so a change this soon after another may leave no trace. */
#define TICK_NANOSECONDS (20 * 1000 * 1000)
#define NANOSECONDS 1000000000LL
#define UNSETTLED (-1)

enum kind { SAME_FILE, SAME_CONTENTS, GROUP };

/* Every field is 0 for a path that leads nowhere. */
struct sighting {
	uint64_t device, inode, mount;
	int64_t changed;
};

struct tb_fact {
	char *path;
	enum kind kind;
	int flags;
	/* A group has this many facts after it. */
	size_t members;
	struct sighting seen;
};

int tb_examine(int directory, const char *path, int flags, struct statx *status)
{
	return statx(directory, path, flags | AT_NO_AUTOMOUNT,
		     STATX_TYPE | STATX_MODE | STATX_INO | STATX_CTIME | UNIQUE_MOUNT_ID, status);
}

static struct sighting sighting_of(const struct statx *status)
{
	if (!status)
		return (struct sighting) { 0 };
	return (struct sighting) {
		.device = (uint64_t)status->stx_dev_major << 32 | status->stx_dev_minor,
		.inode = status->stx_ino,
		.mount = status->stx_mnt_id,
		.changed = status->stx_ctime.tv_sec * NANOSECONDS + status->stx_ctime.tv_nsec,
	};
}

static struct sighting look_at(const char *path, int flags)
{
	struct statx status;

	return sighting_of(tb_examine(AT_FDCWD, path, flags, &status) < 0 ? NULL : &status);
}

/* Returns @seen, with a time that matches no other if its own is too recent to rely on. */
static struct sighting settled(struct sighting seen)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	if (llabs(now.tv_sec * NANOSECONDS + now.tv_nsec - seen.changed) < TICK_NANOSECONDS)
		seen.changed = UNSETTLED;
	return seen;
}

static time_t seconds_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec;
}

static void add(struct tb_evidence *evidence, const char *path, struct tb_fact fact)
{
	struct tb_fact *facts = tb_with_room(evidence->facts, evidence->count, sizeof(*facts));

	if (facts) {
		evidence->facts = facts;
		fact.path = strdup(path);
	}
	if (fact.path)
		facts[evidence->count++] = fact;
	else
		evidence->is_whole = false;
}

void tb_note_file(struct tb_evidence *evidence, const char *path, int flags,
		  const struct statx *status)
{
	/* /proc makes a file anew once it has left the cache, and only its time shows that. */
	enum kind kind = tb_is_within(path, "/proc") ? SAME_CONTENTS : SAME_FILE;

	if (!evidence->is_whole)
		return;
	if (status && !(status->stx_mask & UNIQUE_MOUNT_ID) && !evidence->expires)
		evidence->expires = seconds_now() + SECONDS_WITHOUT_UNIQUE_IDS;
	add(evidence, path,
	    (struct tb_fact) { .kind = kind, .flags = flags, .seen = sighting_of(status) });
}

static void note_with_time(struct tb_evidence *evidence, const char *path, enum kind kind)
{
	if (evidence->is_whole)
		add(evidence, path,
		    (struct tb_fact) { .kind = kind, .seen = settled(look_at(path, 0)) });
}

void tb_note_contents(struct tb_evidence *evidence, const char *path)
{
	note_with_time(evidence, path, SAME_CONTENTS);
}

size_t tb_begin_group(struct tb_evidence *evidence, const char *directory)
{
	note_with_time(evidence, directory, GROUP);
	return evidence->count;
}

void tb_end_group(struct tb_evidence *evidence, size_t group)
{
	if (evidence->is_whole)
		evidence->facts[group - 1].members = evidence->count - group;
}

bool tb_evidence_holds(struct tb_evidence *evidence)
{
	evidence->is_whole &= !evidence->expires || seconds_now() < evidence->expires;
	for (size_t i = 0; evidence->is_whole && i < evidence->count; i++) {
		struct tb_fact *fact = &evidence->facts[i];
		struct sighting seen = look_at(fact->path, fact->flags);

		if (fact->kind == SAME_FILE)
			seen.changed = fact->seen.changed;
		if (!memcmp(&seen, &fact->seen, sizeof(seen)))
			i += fact->members;
		else if (fact->kind == GROUP)
			fact->seen = settled(seen);
		else
			evidence->is_whole = false;
	}
	return evidence->is_whole;
}

void tb_evidence_clear(struct tb_evidence *evidence)
{
	while (evidence->count)
		free(evidence->facts[--evidence->count].path);
	free(evidence->facts);
	*evidence = (struct tb_evidence) { 0 };
}
