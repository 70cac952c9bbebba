/* SPDX-License-Identifier: MIT */
/* Small helpers for growing and hashing arrays. */
#ifndef THREADBOX_ARRAYS_H
#define THREADBOX_ARRAYS_H

#include <stdint.h>
#include <stdlib.h>

#include "common/private.h"

/*
 * Returns @array with room for one more than its @count items, or NULL with @array untouched. It
 * doubles the array whenever @count is a power of two, so no capacity has to be kept.
 */
static inline void *tb_with_room(void *array, size_t count, size_t size)
{
	return count & (count - 1) ? array : reallocarray(array, count ? 2 * count : 1, size);
}

/* Returns @hash with @value added to it. */
static inline uint64_t tb_mix(uint64_t hash, uint64_t value)
{
	hash = (hash ^ value) * 0x9e3779b97f4a7c15;
	return hash ^ hash >> 32;
}

#endif
