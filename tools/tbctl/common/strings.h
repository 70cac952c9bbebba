/* SPDX-License-Identifier: MIT */
/* A list of strings that grows. */
#ifndef THREADBOX_STRINGS_H
#define THREADBOX_STRINGS_H

#include <stddef.h>

struct strings {
	char **items;
	size_t count;
};

/* Takes ownership of @item. */
void strings_add(struct strings *strings, char *item);
void strings_sort_unique(struct strings *strings);
void strings_clear(struct strings *strings);

#endif
