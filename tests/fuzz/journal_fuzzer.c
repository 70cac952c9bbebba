// SPDX-License-Identifier: MIT
/* A transaction's baseline and journal: no step leaves the directory, and each survives a write. */

#include <string.h>

#include "fake_system.h"
#include "fuzz.h"

#define openat(directory, ...) ((void)(directory), fake_open())
#define renameat(...) 0
#define fsync(fd) 0

/* For read_step(): plan_read() exits on a damaged file. */
#include <tbctl/transaction/records.c>

static void check_path(const char *path)
{
	char *copy = allocated(strdup(path)), *rest = copy;
	const char *name;

	while ((name = strsep(&rest, "/")))
		CHECK(*name && !same_text(name, ".."));
	free(copy);
}

static void check_same(const struct step *a, const struct step *b)
{
	CHECK(a->action == b->action && a->link == b->link && same_text(a->path, b->path));
	CHECK(!memcmp(&a->before, &b->before, sizeof(a->before)));
	CHECK(!memcmp(&a->after, &b->after, sizeof(a->after)));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct transaction transaction = { .store = "store", .store_fd = -1 };
	struct plan plan = { 0 }, again;
	FILE *file;

	fake_contents(data, size);
	file = fake_fopen();
	for (size_t count = 0; read_step(file, getc(file), &plan);)
		CHECK(plan.count == ++count);
	fclose(file);
	fake_contents("", 0);
	plan_write(&transaction, "journal", &plan);
	again = plan_read(&transaction, "journal");
	CHECK(again.count == plan.count);
	for (size_t i = 0; i < plan.count; i++) {
		check_path(plan.steps[i].path);
		CHECK(plan.steps[i].link <= i);
		check_same(&plan.steps[i], &again.steps[i]);
	}
	plan_free(&plan);
	plan_free(&again);
	return 0;
}
