/* SPDX-License-Identifier: MIT */
/* The files that a ruleset was made from, by which a kept one is known to be out of date. */
#ifndef THREADBOX_LANDLOCK_EVIDENCE_H
#define THREADBOX_LANDLOCK_EVIDENCE_H

#include <sys/stat.h>
#include <time.h>

#include "policy/rules.h"

struct tb_evidence {
	struct tb_fact *facts;
	size_t count;
	/* Nothing is noted unless this is set. It is cleared if memory runs out. */
	bool is_whole;
	/* If this is not 0, the facts count only until then, in seconds of the monotonic clock. */
	time_t expires;
};

/* Works like statx() with the mask that the notes need. */
int tb_examine(int directory, const char *path, int flags, struct statx *status);

/*
 * Notes that @path leads to the file with @status, or to none if that is NULL. @flags is 0 or
 * AT_SYMLINK_NOFOLLOW.
 */
void tb_note_file(struct tb_evidence *evidence, const char *path, int flags,
		  const struct statx *status);
/* Notes a file or directory that is about to be read, so that any change to it counts. */
void tb_note_contents(struct tb_evidence *evidence, const char *path);
/*
 * Notes a directory. The files that are noted next, up to tb_end_group(), are in it, and are looked
 * at again only after it has changed. Returns the argument for tb_end_group().
 */
size_t tb_begin_group(struct tb_evidence *evidence, const char *directory);
void tb_end_group(struct tb_evidence *evidence, size_t group);

bool tb_evidence_holds(struct tb_evidence *evidence);
void tb_evidence_clear(struct tb_evidence *evidence);

#endif
