// SPDX-License-Identifier: GPL-2.0-only
/* Does one thing as a new program, and exits with its answer or its error. */
#include "sandbox.h"

int main(int argc, char **argv)
{
	if (argc == 3 && !strcmp(argv[1], "leave"))
		return leave(strtoull(argv[2], NULL, 10));
	if (argc == 3 && !strcmp(argv[1], "read"))
		return error_of(open(argv[2], O_RDONLY));
	if (argc == 2 && !strcmp(argv[1], "scopes"))
		return state().scopes;
	if (argc == 2 && !strcmp(argv[1], "is_root"))
		return !geteuid();
	return 255;
}
