// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - losing promises by reading a file
 */

/*
 * Pipes, files and shared memory carry what one process has read to all the others,
 * so the loss is kept in the ceiling that they share, and not in a thread.
 */

#include "check.h"
#include "mounts.h"
#include "path_grants.h"
#include "taint.h"

/**
 * tb_apply_taints() - take away the promises that reading a file costs
 * @path: The file, which the calling thread may now read. Its mount may be NULL.
 *
 * Context: May sleep.
 */
void tb_apply_taints(const struct path *path)
{
	struct tb_layer *layer = tb_ceilings(tb_thread(current)->process);

	if (tb_kernel_is_acting())
		return;
	for (; layer; layer = layer->outer) {
		const struct tb_paths *paths = &layer->policy->paths;
		struct tb_query query = { .path = path, .access = TB_TAINT };

		/* Each walk finds one rule that still has something to take. */
		while ((query.conditions = paths->losable & ~atomic_read(&layer->lost))) {
			enum tb_match match = tb_paths_match(paths, &query);

			if (match == TB_MATCH_NONE && !path->mnt)
				match = tb_paths_match_mounted(paths, &query, TB_MATCH_GRANT);
			if (match == TB_MATCH_NONE)
				break;
			/* Fully ordered: the loss is seen before anything that was read can be. */
			atomic_fetch_or(query.grant ? query.grant->when : paths->losable,
					&layer->lost);
		}
	}
}
