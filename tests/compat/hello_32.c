// SPDX-License-Identifier: MIT
/* Built as a 32-bit program, whose system calls have other numbers than the filter's. */

#include <stdio.h>

int main(void)
{
	printf("%zu bits\n", 8 * sizeof(void *));
	return 0;
}
