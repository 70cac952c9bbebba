// SPDX-License-Identifier: MIT
/* The files that rules name, and that measurements open. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "micro.h"

#define DEEPEST 24

const char *directory_name(int index)
{
	static _Thread_local char name[16];

	sprintf(name, "%d", index);
	return name;
}

static char *directory_at_depth(int depth, const char *suffix)
{
	static _Thread_local char path[2 * DEEPEST + 8];
	int length = sprintf(path, "%s", directory_name(0));

	while (--depth)
		length += sprintf(path + length, "/d");
	sprintf(path + length, "%s", suffix);
	return path;
}

const char *file_at_depth(int depth)
{
	return directory_at_depth(depth, "/f");
}

void make_tree(int directories)
{
	for (int i = 1; i < directories; i++)
		must(mkdir(directory_name(i), 0755));
	for (int depth = 1; depth <= DEEPEST; depth++) {
		must(mkdir(directory_at_depth(depth, ""), 0755));
		close(must(creat(file_at_depth(depth), 0644)));
	}
	close(must(creat(OUTSIDE_THE_RULES, 0644)));
}
