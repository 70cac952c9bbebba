// SPDX-License-Identifier: MIT
/* Listing what a commit would do, as text or as JSON. */

#include <stdlib.h>

#include "common/escape.h"
#include "common/json.h"
#include "common/output.h"
#include "transaction/step.h"

/* Returns the word to list a step with, or NULL if a user would not call the step a change. */
static const char *verb(const struct step *step)
{
	bool was_directory = S_ISDIR(step->before.st_mode);

	switch (step->action) {
	case REMOVE:
		return "removed";
	case MAKE_DIRECTORY:
		return was_directory ? NULL : "added";
	case PUT:
		return step->before.st_mode && !was_directory ? "changed" : "added";
	default:
		return was_directory && !same_access(&step->before, &step->after) ? "changed"
										  : NULL;
	}
}

static bool is_listed(const struct commit *commit, const struct step *step)
{
	return verb(step) && !(commit->resumed && step_is_done(commit, step));
}

static bool is_about_directory(const struct step *step)
{
	return S_ISDIR(step->action == REMOVE ? step->before.st_mode : step->after.st_mode);
}

static struct commit open_with_conflicts(const struct transaction *transaction)
{
	struct commit commit = commit_open(transaction);

	if (commit.resumed)
		commit_find_late_conflicts(&commit);
	return commit;
}

static int finish(struct commit *commit)
{
	or_die(fflush(stdout), "write to", "standard output");
	return commit_close(commit, commit->plan.conflicts ? EXIT_FAILURE : EXIT_SUCCESS);
}

static void list_step(const struct listing *listing, const struct step *step)
{
	const char *slash = is_about_directory(step) ? "/" : "";
	char *path = as_text(step->path);

	if (!listing->quiet)
		printf("%-8s%s%s\n", verb(step), path, slash);
	if (listing->fd)
		or_die(dprintf(listing->fd, "%s %s%s%c", verb(step), step->path, slash, '\0'),
		       "record", "the changes");
	free(path);
}

int changes_list(const struct transaction *transaction)
{
	struct commit commit = open_with_conflicts(transaction);

	for (size_t i = 0; i < commit.plan.count; i++)
		if (is_listed(&commit, &commit.plan.steps[i]))
			list_step(&transaction->listing, &commit.plan.steps[i]);
	return finish(&commit);
}

/* A conflict over a directory's attributes gets an entry, though the text has no line for it. */
static void print_step(struct json *json, const struct commit *commit, const struct step *step)
{
	bool conflict = plan_has_conflict(&commit->plan, step->path);
	bool is_over_attributes =
		conflict && step->action == SET_ATTRIBUTES && S_ISDIR(step->before.st_mode);

	if (!is_listed(commit, step) && !is_over_attributes)
		return;
	json_begin_object(json, NULL);
	json_text(json, "change", verb(step) ?: "changed");
	json_text(json, "path", step->path);
	json_bool(json, "is_directory", is_about_directory(step));
	json_bool(json, "conflict", conflict);
	json_end_object(json);
}

static void print_json(const struct transaction *transaction, const struct commit *commit)
{
	static const char *const states[] = {
		[STORE_NONE] = "none", [STORE_DEBRIS] = "none", [STORE_RUNNING] = "cut-short",
		[STORE_HELD] = "held", [STORE_COMMITTING] = "committing",
	};
	struct json json = { .out = stdout };

	json_begin_object(&json, NULL);
	json_text(&json, "directory", transaction->directory);
	json_text(&json, "state", states[store_state(transaction)]);
	json_begin_array(&json, "changes");
	for (size_t i = 0; i < commit->plan.count; i++)
		print_step(&json, commit, &commit->plan.steps[i]);
	json_end_array(&json);
	json_end_object(&json);
}

int changes_list_json(const struct transaction *transaction)
{
	struct commit commit = open_with_conflicts(transaction);

	print_json(transaction, &commit);
	return finish(&commit);
}

void print_json_without_changes(const struct transaction *transaction)
{
	print_json(transaction, &(struct commit){ 0 });
	flush_output();
}
