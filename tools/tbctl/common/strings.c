// SPDX-License-Identifier: MIT
/* Lists of strings. */

#include <stdlib.h>
#include <string.h>

#include "common/output.h"
#include "common/strings.h"

void strings_add(struct strings *strings, char *item)
{
	size_t count = strings->count++;

	/* The capacity doubles whenever the count reaches a power of two. */
	if (!(count & (count - 1)))
		strings->items = allocated(reallocarray(strings->items, count ? 2 * count : 1,
							sizeof(*strings->items)));
	strings->items[count] = item;
}

static int compare(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

void strings_sort_unique(struct strings *strings)
{
	size_t kept = 1;

	if (!strings->count)
		return;
	qsort(strings->items, strings->count, sizeof(*strings->items), compare);
	for (size_t i = 1; i < strings->count; i++) {
		if (strcmp(strings->items[i], strings->items[kept - 1]))
			strings->items[kept++] = strings->items[i];
		else
			free(strings->items[i]);
	}
	strings->count = kept;
}

void strings_clear(struct strings *strings)
{
	while (strings->count)
		free(strings->items[--strings->count]);
	free(strings->items);
	strings->items = NULL;
}
