// SPDX-License-Identifier: MIT
/* Takes one measurement under one sandbox, and prints a name and a figure on each line. */
#include <err.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

#include "micro.h"

static const struct {
	const char *name;
	void (*take)(const struct sandbox *sandbox, int count);
} measurements[] = {
	{ "calls", measure_calls },
	{ "depths", measure_depths },
	{ "confine", measure_confining },
	{ "scope", measure_scope },
	{ "crowd", measure_crowd },
	{ "memory", measure_memory },
	{ "hosts", measure_hosts },
	{ "ports", measure_ports },
	{ "writable_mounts", measure_writable_mounts },
	{ "hidden_mounts", measure_hidden_mounts },
	{ "other_mounts", measure_other_mounts },
	{ "names", measure_names },
	{ "globs", measure_globs },
};

static void prepare_nothing(int rules)
{
	(void)rules;
}

static void enter_nothing(void)
{
}

const struct sandbox no_sandbox = { "none", prepare_nothing, enter_nothing };

static const struct sandbox *const sandboxes[] = {
	&no_sandbox, &with_threadbox, &with_landlock,
	&with_seccomp, &with_seccomp_tree, &with_seccomp_short,
};

static _Noreturn void usage(void)
{
	errx(2, "usage: micro calls|depths|confine|scope SANDBOX RULES\n"
		"       micro crowd|memory SANDBOX THREADS\n"
		"       micro hosts|ports|names|globs threadbox RULES\n"
		"       micro writable_mounts|hidden_mounts|other_mounts threadbox MOUNTS\n"
		"SANDBOX is none, threadbox, landlock, seccomp, seccomp_tree or seccomp_short");
}

static const struct sandbox *sandbox_named(const char *name)
{
	for (size_t i = 0; i < COUNT(sandboxes); i++)
		if (!strcmp(name, sandboxes[i]->name))
			return sandboxes[i];
	usage();
}

static void enter_empty_tmpfs(void)
{
	must(unshare(CLONE_NEWNS));
	must(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	must(mount("bench", "/tmp", "tmpfs", 0, NULL));
	must(chdir("/tmp"));
}

int main(int argc, char **argv)
{
	int count;

	if (argc != 4 || sscanf(argv[3], "%d", &count) != 1 || count < 0)
		usage();
	for (size_t i = 0; i < COUNT(measurements); i++) {
		if (strcmp(argv[1], measurements[i].name))
			continue;
		enter_empty_tmpfs();
		measurements[i].take(sandbox_named(argv[2]), count);
		return 0;
	}
	usage();
}
