// SPDX-License-Identifier: MIT
/* The guest's first process: reads the job from the initramfs, runs it and reports its status. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/reboot.h>
#include <unistd.h>

#include "init.h"

int must(int result, const char *what)
{
	if (result >= 0)
		return result;
	dprintf(open("/dev/kmsg", O_WRONLY), "<3>guest init: %s: %s\n", what, strerror(errno));
	reboot(RB_AUTOBOOT);
	_exit(1);
}

/* Reads a file of NUL-terminated strings. */
static char **read_list(const char *path)
{
	FILE *file = fdopen(must(open(path, O_RDONLY), path), "r");
	char **items = NULL;

	must(file ? 0 : -1, path);
	for (size_t count = 0;; count++) {
		char **grown = reallocarray(items, count + 1, sizeof(*items));
		char *item = NULL;
		size_t size = 0;

		must(grown ? 0 : -1, path);
		items = grown;
		if (getdelim(&item, &size, '\0', file) < 0) {
			free(item);
			fclose(file);
			items[count] = NULL;
			return items;
		}
		items[count] = item;
	}
}

int main(void)
{
	char **settings = read_list("/settings");
	const struct job job = {
		.argv = read_list("/argv"),
		.env = read_list("/env"),
		.reachable = read_list("/reachable"),
		.binds = read_list("/binds"),
		.links = read_list("/links"),
		.cwd = settings[0],
		.uid = strtoul(settings[1], NULL, 10),
		.gid = strtoul(settings[2], NULL, 10),
		.terminal = !strcmp(settings[3], "true"),
	};
	int status_port;

	set_up_system(&job);
	/* The host announces this port last, so the others are ready once it is. */
	status_port = open_port("status");
	must(dprintf(status_port, "%d\n", run_command(&job)), "report the status");
	/* QEMU runs with -no-reboot, so this ends it. */
	return reboot(RB_AUTOBOOT);
}
