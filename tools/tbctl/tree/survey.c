// SPDX-License-Identifier: MIT
/* Noting each directory's status and names, from the top of a tree down. */

#include <errno.h>
#include <fcntl.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/output.h"
#include "tree/survey.h"

/* Work is counted in names read. */
#define WORK_TO_EXAMINE 4
#define WORK_TO_OPEN 25

/* A directory that is known to have been at @path at the survey's moment. */
struct directory {
	char *path;
	struct stat state;
	/* These say that the state and the names are still those of that moment. */
	bool has_state, has_names;
	bool is_sorted;
	char **names;
	size_t count, room;
	struct directory *next;
};

struct survey {
	int top;
	struct moment *moment;
	void *by_path;
	/* The directories form a queue. @stream is open on the first, once its turn has begun. */
	struct directory *first, *last;
	DIR *stream;
	int work;
};

static int by_path(const void *left, const void *right)
{
	return strcmp(((const struct directory *)left)->path,
		      ((const struct directory *)right)->path);
}

static struct directory *find(const struct survey *survey, const char *path)
{
	const struct directory key = { .path = (char *)path };
	struct directory **found = tfind(&key, &survey->by_path, by_path);

	return found ? *found : NULL;
}

/* Takes over @path. */
static void enqueue(struct survey *survey, char *path, const struct stat *state, bool has_state)
{
	struct directory *directory = allocated(malloc(sizeof(*directory)));

	*directory = (struct directory){ .path = path, .state = *state, .has_state = has_state };
	allocated(tsearch(directory, &survey->by_path, by_path));
	*(survey->first ? &survey->last->next : &survey->first) = directory;
	survey->last = directory;
}

struct survey *survey_begin(int top, struct moment *moment)
{
	struct survey *survey = allocated(malloc(sizeof(*survey)));
	struct stat state = stat_place((struct place){ top, "." });

	*survey = (struct survey){ .top = top, .moment = moment };
	enqueue(survey, formatted("."), &state, true);
	return survey;
}

/* Returns NULL if the directory cannot be read, or is no longer at its path. */
static DIR *open_first(const struct survey *survey)
{
	struct place place = place_open(survey->top, survey->first->path);
	int fd = place.parent < 0 ? -1 : open_directory(place.parent, place.name);
	DIR *stream = NULL;
	struct stat state;

	place_close(place);
	if (fd < 0)
		return NULL;
	if (!fstat(fd, &state) && is_same_file(&state, &survey->first->state))
		stream = fdopendir(fd);
	if (!stream)
		close(fd);
	return stream;
}

static bool is_first_unchanged(const struct survey *survey)
{
	struct stat state;

	return !fstat(dirfd(survey->stream), &state) && !changed_since(survey->moment, &state);
}

/* Moving a directory here would have changed the ctimes of both it and its new parent. */
static void examine(struct survey *survey, const char *name)
{
	struct stat state;
	bool changed;

	survey->work += WORK_TO_EXAMINE;
	if (fstatat(dirfd(survey->stream), name, &state, AT_SYMLINK_NOFOLLOW) ||
	    !S_ISDIR(state.st_mode))
		return;
	changed = changed_since(survey->moment, &state);
	if (!changed || is_first_unchanged(survey))
		enqueue(survey, path_join(survey->first->path, name), &state, !changed);
}

static void add_name(struct directory *directory, const char *name)
{
	if (directory->count == directory->room) {
		directory->room = directory->room * 2 + 4;
		directory->names =
			allocated(reallocarray(directory->names, directory->room, sizeof(name)));
	}
	directory->names[directory->count++] = allocated(strdup(name));
}

/* Returns false once the first directory has no more entries. */
static bool read_entry(struct survey *survey)
{
	const struct dirent *entry;

	errno = 0;
	/* cppcheck-suppress readdirCalled ; no other thread has this stream */
	entry = readdir(survey->stream);
	if (!entry) {
		survey->first->has_names = !errno && is_first_unchanged(survey);
		return false;
	}
	if (!is_child(entry))
		return true;
	add_name(survey->first, entry->d_name);
	if (entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN)
		examine(survey, entry->d_name);
	return true;
}

bool survey_continue(struct survey *survey, int names)
{
	for (survey->work = 0; survey->first && survey->work < names; survey->work++) {
		if (!survey->stream) {
			survey->stream = open_first(survey);
			survey->work += WORK_TO_OPEN;
		}
		if (survey->stream && read_entry(survey))
			continue;
		if (survey->stream)
			closedir(survey->stream);
		survey->stream = NULL;
		survey->first = survey->first->next;
	}
	return survey->first;
}

enum answer survey_had_name(struct survey *survey, const char *path, const char *name)
{
	struct directory *directory = find(survey, path);

	if (!directory || !directory->has_names)
		return UNKNOWN;
	if (!directory->count)
		return NO;
	if (!directory->is_sorted)
		qsort(directory->names, directory->count, sizeof(name), by_name);
	directory->is_sorted = true;
	return bsearch(&name, directory->names, directory->count, sizeof(name), by_name) ? YES : NO;
}

const struct stat *survey_status(const struct survey *survey, const char *path)
{
	const struct directory *directory = find(survey, path);

	return directory && directory->has_state ? &directory->state : NULL;
}

bool survey_recognizes(const struct survey *survey, const char *path, const struct stat *now)
{
	const struct directory *directory = find(survey, path);

	return directory && is_same_file(&directory->state, now);
}
