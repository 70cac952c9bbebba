// SPDX-License-Identifier: MIT
/* Runs the case named by its argument. */

#include <stdio.h>

#include "support.h"

static struct {
	const char *name;
	void (*run)(void);
} cases[64];
static size_t count;

void add_case(const char *name, void (*run)(void))
{
	CHECK(count < sizeof(cases) / sizeof(*cases));
	cases[count].name = name;
	cases[count++].run = run;
}

int main(int argc, char **argv)
{
	for (size_t i = 0; argc == 2 && i < count; i++) {
		if (!strcmp(argv[1], cases[i].name)) {
			cases[i].run();
			puts("done");
			return 0;
		}
	}
	return 2;
}
