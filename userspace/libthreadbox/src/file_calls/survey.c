// SPDX-License-Identifier: MIT
/* What lies above a place, and what kind of file it is. */

#include <linux/major.h>
#include <string.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "common/pattern.h"
#include "common/text.h"
#include "file_calls/file_call.h"
#include "policy/names.h"

struct climb {
	const struct tb_place *place;
	struct tb_survey survey;
	/* The climb has reached this directory, or the place itself. It is empty for the root. */
	char path[PATH_MAX];
	/* Its inode number is 0 if there is no such file. */
	struct stat status;
	/* These count bytes of the place's path: up to the nearest rule, and beneath the scope. */
	size_t rule_length, beneath;
};

static bool is_on(const struct tb_path_rule *rule, const struct stat *status)
{
	return rule->inode == status->st_ino && rule->device == status->st_dev;
}

static void visit_objects(struct climb *climb, const struct tb_rules *rules)
{
	uint32_t kind = 0;

	for (size_t i = 0; i < rules->path_count; i++)
		if (rules->paths[i].kind <= THREADBOX_RULE_HIDE && rules->paths[i].kind > kind &&
		    is_on(&rules->paths[i], &climb->status))
			kind = rules->paths[i].kind;
	climb->survey.is_beneath_write |= kind == THREADBOX_RULE_WRITE;
	if (kind && !climb->survey.kind) {
		climb->survey.kind = kind;
		climb->rule_length = strlen(climb->path);
	}
}

/* A rule's path counts as well as its inode, since the directory could be removed and made anew. */
static void visit_names(struct climb *climb, const struct tb_rules *names)
{
	const char *path = climb->place->path, *rest = path + strlen(climb->path);

	rest += *rest == '/';
	for (size_t i = 0; i < names->path_count; i++) {
		const struct tb_path_rule *rule = &names->paths[i];
		struct tb_fit fit;

		if (tb_is_idle(rule) || (!is_on(rule, &climb->status) &&
					 strcmp(rule->path, *climb->path ? climb->path : "/")))
			continue;
		fit = tb_fit_pattern(rule->pattern, rest);
		climb->survey.is_on_way |= fit.is_on_way;
		if (fit.length && rest - path + fit.length > climb->rule_length)
			climb->survey.is_named = true;
		if (fit.beneath && (!climb->survey.scope || fit.beneath < climb->beneath)) {
			climb->survey.scope = rule;
			climb->beneath = fit.beneath;
		}
	}
}

struct tb_survey tb_survey(const struct threadbox_policy *policy, const struct tb_place *place)
{
	struct climb climb = { .place = place };
	char *slash;

	strcpy(climb.path, place->path);
	if (place->object >= 0)
		climb.status = place->status;
	for (;;) {
		visit_objects(&climb, &policy->rules);
		visit_names(&climb, &policy->names);
		slash = strrchr(climb.path, '/');
		if (!slash)
			break;
		*slash = '\0';
		if (stat(*climb.path ? climb.path : "/", &climb.status) < 0) {
			climb.status.st_ino = 0;
			climb.survey.is_partial = true;
		}
	}
	for (size_t i = 0; i < policy->names.path_count; i++)
		climb.survey.is_on_way |= !tb_is_idle(&policy->names.paths[i]) &&
					  tb_is_within(policy->names.paths[i].path, place->path);
	return climb.survey;
}

bool tb_is_guarded(const struct tb_survey *survey)
{
	return survey->kind == THREADBOX_RULE_HIDE ||
	       (survey->kind == THREADBOX_RULE_READ && survey->is_beneath_write);
}

/*
 * These are /dev/null, zero, random and urandom, the caller's standard streams, and threads' names.
 */
bool tb_is_open_to_all(const struct tb_call *call, const struct tb_place *place)
{
	const struct stat *status = &place->status;
	unsigned int minor = minor(status->st_rdev);
	char path[TB_PROC_PATH_SIZE];
	struct stat stream;

	if (S_ISCHR(status->st_mode) && major(status->st_rdev) == MEM_MAJOR)
		return minor == 3 || minor == 5 || minor == 8 || minor == 9;
	if (tb_is_within(place->path, "/proc") && !strcmp(basename(place->path), "comm"))
		return true;
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (stat(tb_callers_descriptor(call, fd, path), &stream) == 0 &&
		    stream.st_dev == status->st_dev && stream.st_ino == status->st_ino)
			return true;
	return false;
}

/* The kernel's own filesystems count no blocks. */
bool tb_is_stored(const struct tb_place *place)
{
	struct statfs filesystem;

	return fstatfs(place->object, &filesystem) == 0 && filesystem.f_blocks;
}
