/* SPDX-License-Identifier: MIT */
/* Sizes, durations and counts, as people write them. */
#ifndef THREADBOX_QUANTITY_H
#define THREADBOX_QUANTITY_H

#include <stdint.h>

#define MICROSECONDS 1000000ULL

enum quantity { QUANTITY_SIZE, QUANTITY_DURATION, QUANTITY_COUNT };

/* Returns bytes, microseconds or a count, or 0 if @text is invalid, not positive or too large. */
uint64_t parse_quantity(const char *text, enum quantity kind);
/* Returns a description of the valid values, for an error message. */
const char *quantity_hint(enum quantity kind);

#endif
