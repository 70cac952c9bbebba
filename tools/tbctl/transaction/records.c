// SPDX-License-Identifier: MIT
/* Reading and writing the baseline and the journal. */

#include <fcntl.h>
#include <search.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/output.h"
#include "transaction/plan.h"

void plan_add(struct plan *plan, enum action action, const char *path, const struct stat *before,
	      const struct stat *after)
{
	if (plan->count == plan->room) {
		plan->room = plan->room * 2 + 64;
		plan->steps = allocated(reallocarray(plan->steps, plan->room, sizeof(struct step)));
	}
	plan->steps[plan->count++] = (struct step){
		.action = action,
		.path = allocated(strdup(path)),
		.before = *before,
		.after = after ? *after : (struct stat){ 0 },
	};
}

void plan_free(struct plan *plan)
{
	for (size_t i = 0; i < plan->count; i++)
		free(plan->steps[i].path);
	free(plan->steps);
	tdestroy(plan->conflicted, free);
}

static void write_state(FILE *file, const struct stat *state)
{
	const struct timespec times[] = { state->st_atim, state->st_mtim, state->st_ctim };

	fprintf(file, "%o %u %u %ju %jd ", state->st_mode, state->st_uid, state->st_gid,
		(uintmax_t)state->st_ino, (intmax_t)state->st_size);
	for (int i = 0; i < 3; i++)
		fprintf(file, "%jd %ld ", (intmax_t)times[i].tv_sec, times[i].tv_nsec);
}

static bool read_state(FILE *file, struct stat *state)
{
	struct timespec *times[] = { &state->st_atim, &state->st_mtim, &state->st_ctim };
	uintmax_t inode;
	intmax_t number;

	if (fscanf(file, "%o %u %u %ju %jd", &state->st_mode, &state->st_uid, &state->st_gid,
		   &inode, &number) != 5)
		return false;
	state->st_ino = inode;
	state->st_size = number;
	for (int i = 0; i < 3; i++) {
		if (fscanf(file, "%jd %ld", &number, &times[i]->tv_nsec) != 2)
			return false;
		times[i]->tv_sec = number;
	}
	return true;
}

static void write_plan(const struct transaction *transaction, const char *name,
		       const struct plan *plan, bool syncs)
{
	int store = transaction->store_fd;
	int fd = openat(store, "part", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	FILE *file = allocated(fdopen(or_die(fd, "write in", transaction->store), "w"));

	for (size_t i = 0; i < plan->count; i++) {
		const struct step *step = &plan->steps[i];

		fprintf(file, "%c ", step->action);
		write_state(file, &step->before);
		if (step->action != SNAPSHOT) {
			write_state(file, &step->after);
			fprintf(file, "%zu ", step->link);
		}
		fwrite(step->path, 1, strlen(step->path) + 1, file);
	}
	if (fflush(file) || ferror(file) || (syncs && fsync(fd)) ||
	    renameat(store, "part", store, name) || (syncs && fsync(store)))
		or_die(-1, "write in", transaction->store);
	fclose(file);
}

void plan_write(const struct transaction *transaction, const char *name, const struct plan *plan)
{
	write_plan(transaction, name, plan, true);
}

void plan_write_unsynced(const struct transaction *transaction, const char *name,
			 const struct plan *plan)
{
	write_plan(transaction, name, plan, false);
}

static bool stays_inside(const char *path)
{
	char *framed = formatted("/%s/", path);
	bool inside = !strstr(framed, "/../") && !strstr(framed, "//");

	free(framed);
	return inside;
}

static bool read_step(FILE *file, char action, struct plan *plan)
{
	struct stat before = { 0 }, after = { 0 };
	size_t link = 0, room = 0;
	char *path = NULL;
	bool valid = action && strchr("brdpa", action) && read_state(file, &before);

	if (valid && action != SNAPSHOT)
		valid = read_state(file, &after) && fscanf(file, "%zu", &link) == 1;
	valid = valid && link <= plan->count && getc(file) == ' ' &&
		getdelim(&path, &room, '\0', file) > 0 && !feof(file) && stays_inside(path);
	if (valid) {
		plan_add(plan, action, path, &before, &after);
		plan->steps[plan->count - 1].link = link;
	}
	free(path);
	return valid;
}

struct plan plan_read(const struct transaction *transaction, const char *name)
{
	char *path = path_join(transaction->store, name);
	int fd = or_die(openat(transaction->store_fd, name, O_RDONLY | O_CLOEXEC), "read", path);
	FILE *file = allocated(fdopen(fd, "r"));
	struct plan plan = { 0 };
	int action;

	while ((action = getc(file)) != EOF)
		if (!read_step(file, action, &plan))
			die("%s is damaged: copy what you need from %s/upper, "
			    "then discard the rest", path, transaction->store);
	or_die(ferror(file) ? -1 : 0, "read", path);
	fclose(file);
	free(path);
	return plan;
}
