// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - an index of ranges of hosts and ports
 */

/*
 * Two prefixes are either apart or one holds the other. So the prefixes that hold a host are all
 * among the last one that starts at or before it and those around that one. A look-up finds that
 * prefix by binary search, and then the port in each prefix that holds the host.
 */

#include <linux/bitmap.h>
#include <linux/bsearch.h>
#include <linux/err.h>
#include <linux/sched.h>
#include <linux/sort.h>

#include "address_map.h"

#define PORT_COUNT	(U16_MAX + 1)
#define NO_PREFIX	U32_MAX

/**
 * struct tb_prefix - the hosts of some ranges
 * @first: The first host.
 * @last: The last host.
 * @outer: The index of the nearest prefix that holds this one, or NO_PREFIX.
 * @first_span: The index of its first span.
 * @span_count: How many spans it has.
 */
struct tb_prefix {
	struct tb_host first;
	struct tb_host last;
	u32 outer;
	u32 first_span;
	u32 span_count;
};

/* Ports of one prefix that have the same rank. */
struct tb_span {
	u16 first_port;
	u16 last_port;
	u32 rank;
};

static bool is_before(struct tb_host a, struct tb_host b)
{
	return a.high < b.high || (a.high == b.high && a.low < b.low);
}

/* Returns the bits that follow a prefix of @length bits. */
static struct tb_host rest_mask(u8 length)
{
	return (struct tb_host) {
		.high = length < 64 ? U64_MAX >> length : 0,
		.low = length <= 64 ? U64_MAX : length < 128 ? U64_MAX >> (length - 64) : 0,
	};
}

/* A prefix sorts before those that it holds. */
static int compare_prefixes(const struct tb_range *a, const struct tb_range *b)
{
	return is_before(b->host, a->host) - is_before(a->host, b->host) ?: a->length - b->length;
}

static int compare_ranges(const void *left, const void *right)
{
	const struct tb_range *a = left, *b = right;

	/* sort() itself never yields the processor. */
	cond_resched();
	return compare_prefixes(a, b) ?: (a->rank < b->rank) - (a->rank > b->rank);
}

static int compare_port(const void *port, const void *element)
{
	const struct tb_span *span = element;

	return (*(const u16 *)port > span->last_port) - (*(const u16 *)port < span->first_port);
}

static int compare_spans(const void *left, const void *right)
{
	return compare_port(&((const struct tb_span *)left)->first_port, right);
}

static struct tb_prefix *add_prefix(struct tb_address_map *map, const struct tb_range *range)
{
	struct tb_prefix *prefix = &map->prefixes[map->prefix_count];
	struct tb_host rest = rest_mask(range->length);
	u32 outer = map->prefix_count ? map->prefix_count - 1 : NO_PREFIX;

	while (outer != NO_PREFIX && is_before(map->prefixes[outer].last, range->host))
		outer = map->prefixes[outer].outer;
	prefix->first = range->host;
	prefix->last.high = range->host.high | rest.high;
	prefix->last.low = range->host.low | rest.low;
	prefix->outer = outer;
	prefix->first_span = map->span_count;
	map->prefix_count++;
	return prefix;
}

/* Gives @range those of its ports that no range of a higher rank has @taken. */
static void add_spans(struct tb_address_map *map, const struct tb_range *range,
		      unsigned long *taken)
{
	unsigned int limit = range->last_port + 1, start = range->first_port, end;

	while ((start = find_next_zero_bit(taken, limit, start)) < limit) {
		end = find_next_bit(taken, limit, start);
		bitmap_set(taken, start, end - start);
		map->spans[map->span_count++] = (struct tb_span) { start, end - 1, range->rank };
		start = end;
	}
}

/* @ranges are sorted, and @taken is clear before and after. */
static void fill(struct tb_address_map *map, const struct tb_range *ranges, u32 count,
		 unsigned long *taken)
{
	for (u32 i = 0; i < count;) {
		const struct tb_range *leader = &ranges[i];
		struct tb_prefix *prefix = add_prefix(map, leader);
		struct tb_span *spans = map->spans + prefix->first_span;

		for (; i < count && !compare_prefixes(leader, &ranges[i]); i++) {
			add_spans(map, &ranges[i], taken);
			cond_resched();
		}
		prefix->span_count = map->span_count - prefix->first_span;
		sort(spans, prefix->span_count, sizeof(*spans), compare_spans, NULL);
		for (u32 j = 0; j < prefix->span_count; j++)
			bitmap_clear(taken, spans[j].first_port,
				     spans[j].last_port - spans[j].first_port + 1);
	}
}

static int build(struct tb_address_map *map, const struct tb_range *ranges, u32 count,
		 struct tb_arena *arena, struct tb_arena *scratch)
{
	unsigned long *taken = tb_arena_alloc(scratch, bitmap_size(PORT_COUNT));
	struct tb_address_map draft = {
		.prefixes = tb_arena_alloc(scratch, array_size(count, sizeof(*draft.prefixes))),
		/* Each span ends where some range ends, or just before one starts. */
		.spans = tb_arena_alloc(scratch, array3_size(2, count, sizeof(*draft.spans))),
	};
	int err = PTR_ERR_OR_ZERO(taken) ?: PTR_ERR_OR_ZERO(draft.prefixes) ?:
		  PTR_ERR_OR_ZERO(draft.spans);

	if (err)
		return err;
	fill(&draft, ranges, count, taken);
	*map = draft;
	map->prefixes = tb_arena_copy(arena, draft.prefixes,
				      draft.prefix_count * sizeof(*draft.prefixes));
	map->spans = tb_arena_copy(arena, draft.spans, draft.span_count * sizeof(*draft.spans));
	return PTR_ERR_OR_ZERO(map->prefixes) ?: PTR_ERR_OR_ZERO(map->spans);
}

/**
 * tb_map_build() - make a map
 * @map: An empty map. It must not be searched if this fails.
 * @ranges: What it is to hold. This changes them, and does not keep them.
 * @count: Entries at @ranges.
 * @arena: Holds the map's memory.
 *
 * Context: May sleep.
 * Return: 0, or an error of tb_arena_charge().
 */
int tb_map_build(struct tb_address_map *map, struct tb_range *ranges, u32 count,
		 struct tb_arena *arena)
{
	struct tb_arena scratch = {};
	int err;

	if (!count)
		return 0;
	for (u32 i = 0; i < count; i++) {
		struct tb_host rest = rest_mask(ranges[i].length);

		ranges[i].host.high &= ~rest.high;
		ranges[i].host.low &= ~rest.low;
	}
	sort(ranges, count, sizeof(*ranges), compare_ranges, NULL);
	err = build(map, ranges, count, arena, &scratch);
	tb_arena_free(&scratch);
	return err;
}

/* Returns the index of the last prefix that starts at or before @host, or NO_PREFIX. */
static u32 find_prefix(const struct tb_address_map *map, struct tb_host host)
{
	u32 start = 0, end = map->prefix_count;

	while (start < end) {
		u32 middle = (start + end) / 2;

		if (is_before(host, map->prefixes[middle].first))
			end = middle;
		else
			start = middle + 1;
	}
	return start ? start - 1 : NO_PREFIX;
}

/**
 * tb_map_rank() - look an address up, in any context
 * @map: The map.
 * @host: The address's host.
 * @port: Its port, in host order.
 *
 * Return: The highest rank among the ranges that hold the address, or 0 if none does.
 */
u32 tb_map_rank(const struct tb_address_map *map, struct tb_host host, u16 port)
{
	u32 rank = 0;

	for (u32 i = find_prefix(map, host); i != NO_PREFIX; i = map->prefixes[i].outer) {
		const struct tb_prefix *prefix = &map->prefixes[i];
		const struct tb_span *span;

		if (is_before(prefix->last, host))
			continue;
		span = __inline_bsearch(&port, map->spans + prefix->first_span, prefix->span_count,
					sizeof(*span), compare_port);
		if (span)
			rank = max(rank, span->rank);
	}
	return rank;
}

/**
 * tb_maps_equal() - compare two maps
 * @a: One map.
 * @b: The other.
 *
 * Return: true if they were built from the same ranges; false if any look-up would differ.
 */
bool tb_maps_equal(const struct tb_address_map *a, const struct tb_address_map *b)
{
	if (a->prefix_count != b->prefix_count || a->span_count != b->span_count)
		return false;
	return !a->prefix_count ||
	       (!memcmp(a->prefixes, b->prefixes, a->prefix_count * sizeof(*a->prefixes)) &&
		!memcmp(a->spans, b->spans, a->span_count * sizeof(*a->spans)));
}
