/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Threadbox - an index of ranges of hosts and ports
 */
#ifndef _SECURITY_THREADBOX_ADDRESS_MAP_H
#define _SECURITY_THREADBOX_ADDRESS_MAP_H

#include "arena.h"

/* The bits of a host, from the most significant bit of @high on. */
struct tb_host {
	u64 high;
	u64 low;
};

/**
 * struct tb_range - some ports of the hosts that share a prefix
 * @host: The prefix. The bits after it do not count.
 * @length: How many bits the prefix has.
 * @first_port: In host order.
 * @last_port: Likewise.
 * @rank: Not 0. Where ranges overlap, the highest rank counts.
 */
struct tb_range {
	struct tb_host host;
	u8 length;
	u16 first_port;
	u16 last_port;
	u32 rank;
};

/**
 * struct tb_address_map - ranges, sorted for searching; all zeros is an empty map
 * @prefixes: Each distinct prefix, in the order of its first host.
 * @spans: The ports of each prefix in turn, in order and without overlaps.
 * @prefix_count: Entries at @prefixes.
 * @span_count: Entries at @spans.
 */
struct tb_address_map {
	struct tb_prefix *prefixes;
	struct tb_span *spans;
	u32 prefix_count;
	u32 span_count;
};

int tb_map_build(struct tb_address_map *map, struct tb_range *ranges, u32 count,
		 struct tb_arena *arena);
u32 tb_map_rank(const struct tb_address_map *map, struct tb_host host, u16 port);
bool tb_maps_equal(const struct tb_address_map *a, const struct tb_address_map *b);

#endif /* _SECURITY_THREADBOX_ADDRESS_MAP_H */
