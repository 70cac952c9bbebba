// SPDX-License-Identifier: MIT
/* What the supervisor keeps for each filter. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "baseline/baseline.h"
#include "common/error.h"
#include "common/lock.h"
#include "supervisor/call.h"

#define FILE_DUTIES \
	(TB_DUTY_READS | TB_DUTY_WRITES | TB_DUTY_ENTRIES | TB_DUTY_WATCH | TB_DUTY_NAMES)

static void release_baseline(struct tb_baseline_copy *copy)
{
	if (!copy || --copy->references)
		return;
	tb_rules_truncate(&copy->rules, 0, 0);
	free(copy);
}

void tb_make_canonical(struct tb_rules *rules)
{
	for (size_t i = 0; i < rules->path_count; i++) {
		char *canonical = realpath(rules->paths[i].path, NULL);

		if (!canonical)
			continue;
		free((void *)rules->paths[i].path);
		rules->paths[i].path = canonical;
	}
}

/* The caller holds the lock. */
static struct tb_baseline_copy *copy_baseline(void)
{
	const struct tb_rules *rules = tb_baseline_rules();
	struct tb_baseline_copy *copy = rules ? calloc(1, sizeof(*copy)) : NULL;

	if (!copy) {
		if (rules)
			tb_fail_no_memory();
		return NULL;
	}
	copy->references = 1;
	copy->revision = tb_baseline_revision;
	if (tb_rules_add_all(&copy->rules, rules) == 0)
		return copy;
	release_baseline(copy);
	return NULL;
}

/* Making the paths canonical takes time, and only a sandbox whose files are watched needs it. */
static struct tb_baseline_copy *hold_baseline(bool canonical)
{
	static struct tb_baseline_copy *newest;
	struct tb_baseline_copy *copy;

	tb_lock();
	copy = newest;
	if (!copy || copy->revision != tb_baseline_revision || canonical > copy->is_canonical) {
		copy = copy_baseline();
		if (copy && (copy->is_canonical = canonical))
			tb_make_canonical(&copy->rules);
		release_baseline(newest);
		newest = copy;
	}
	if (copy)
		copy->references++;
	tb_unlock();
	return copy;
}

static int add_layer(struct tb_sandbox *sandbox, struct threadbox_policy *policy,
		     enum tb_extent extent)
{
	size_t index = sandbox->count++;
	struct tb_layer *layer = &sandbox->layers[index];

	*layer = (struct tb_layer) {
		.policy = tb_policy_hold(policy),
		.kind = extent == TB_NEXT_PROGRAM ? "run" : "thread",
		.reach = tb_policy_reach(policy),
		.has_only_ports = tb_policy_has_only_ports(policy),
		.began = &sandbox->clocks.began[index],
		.outer = index ? layer - 1 : NULL,
	};
	sandbox->clocks.began[index] = tb_file_clock_now();
	if (!policy->baseline)
		return 0;
	layer->baseline = hold_baseline(sandbox->duties & FILE_DUTIES);
	return layer->baseline ? 0 : -1;
}

struct tb_sandbox *tb_sandbox_new(const struct tb_supervision *supervision)
{
	struct tb_sandbox *sandbox =
		calloc(1, sizeof(*sandbox) + supervision->count * sizeof(struct tb_layer));
	int result = 0;

	if (!sandbox) {
		tb_fail_no_memory();
		return NULL;
	}
	sandbox->references = 1;
	sandbox->listener = -1;
	sandbox->founder = gettid();
	sandbox->events = supervision->events;
	sandbox->logs_fields = supervision->logs_fields;
	sandbox->duties = supervision->duties;
	if (sandbox->duties & FILE_DUTIES)
		sandbox->filters = tb_count_own_filters() + 1;
	for (size_t i = 0; result == 0 && i < supervision->count; i++)
		result = add_layer(sandbox, supervision->policies[i], supervision->extent);
	if (result == 0)
		return sandbox;
	tb_sandbox_release(sandbox);
	return NULL;
}

struct tb_clocks *tb_sandbox_clocks(struct tb_sandbox *sandbox)
{
	return &sandbox->clocks;
}

void tb_sandbox_hold(struct tb_sandbox *sandbox)
{
	sandbox->references++;
}

void tb_sandbox_release(struct tb_sandbox *sandbox)
{
	int error = errno;

	if (--sandbox->references)
		return;
	tb_supervisor_forget(sandbox);
	for (size_t i = 0; i < sandbox->count; i++) {
		release_baseline(sandbox->layers[i].baseline);
		threadbox_policy_free(sandbox->layers[i].policy);
	}
	free(sandbox);
	errno = error;
}

bool tb_sandbox_bars(const struct tb_sandbox *sandbox, uint32_t promises)
{
	for (size_t i = 0; i < sandbox->count; i++)
		if (tb_enforces(&sandbox->layers[i]) && !(sandbox->layers[i].reach & promises))
			return true;
	return false;
}
