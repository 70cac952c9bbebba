/* SPDX-License-Identifier: GPL-2.0-only */
/* The files that rows about paths start from. */
#ifndef THREADBOX_TEST_TREE_H
#define THREADBOX_TEST_TREE_H

#include "rule_table.h"

static void prepare_world(void)
{
	static const char *const directories[] = {
		"ro", "ro/sub", "rw", "rw/sub", "rw/up", "rw/up/island", "rw/up/hidden",
		"rw/up/hidden/inner", "rw2", "out",
	};

	for (size_t i = 0; i < ARRAY_SIZE(directories); i++) {
		must(mkdir(directories[i], 0755));
		make_file(format("%s/file", directories[i]));
	}
	must(symlink("../out/file", "rw/to_out"));
	must(symlink("../out/new", "rw/dangling"));
	must(symlink("../ro/file", "out/to_ro"));
}

static unsigned long world_digest(void)
{
	return tree_digest();
}

static inline long read_file(const char *path)
{
	int fd = open(path, O_RDONLY);

	return fd < 0 ? fd : read(fd, outcome->data, 4);
}

static inline long write_file(const char *path)
{
	int fd = open(path, O_WRONLY | O_CREAT, 0644);

	return fd < 0 ? fd : write(fd, "longer", 6);
}

static inline long list(const char *path)
{
	return open(path, O_RDONLY | O_DIRECTORY);
}

#endif
