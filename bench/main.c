// SPDX-License-Identifier: MIT
/* Prints the tables that are named, or all. Under --icount a nanosecond is an instruction. */
#include <err.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

#include "bench.h"

static const struct {
	const char *name;
	void (*print)(void);
} tables[] = {
	{ "open", bench_open },
};

#define TABLE_COUNT (sizeof(tables) / sizeof(*tables))

static void print_table(const char *name)
{
	for (size_t i = 0; i < TABLE_COUNT; i++) {
		if (strcmp(name, tables[i].name))
			continue;
		must(mount("bench", "/tmp", "tmpfs", 0, NULL));
		must(chdir("/tmp"));
		tables[i].print();
		return;
	}
	errx(2, "no table is named %s: run without arguments to print them all", name);
}

int main(int argc, char **argv)
{
	must(unshare(CLONE_NEWNS));
	must(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	for (int i = 1; i < argc; i++)
		print_table(argv[i]);
	for (size_t i = 0; argc == 1 && i < TABLE_COUNT; i++)
		print_table(tables[i].name);
	return 0;
}
