// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - sending lines to the log, and to runs
 */

#define pr_fmt(fmt) "threadbox: " fmt

#include <linux/slab.h>

#include "audit.h"
#include "line.h"
#include "log.h"
#include "users.h"

#define KILLING "killing a process pid %d tid %d"

static atomic_long_t dropped;

static void report_dropped(struct work_struct *work)
{
	long count = atomic_long_xchg(&dropped, 0);

	if (count)
		pr_warn("%ld lines dropped\n", count);
}

static DECLARE_DELAYED_WORK(report_work, report_dropped);

static void drop_line(void)
{
	atomic_long_inc(&dropped);
	schedule_delayed_work(&report_work, HZ);
}

static bool within_budget(unsigned int budget)
{
	bool allowed = tb_user_may_log(budget);

	if (!allowed)
		drop_line();
	return allowed;
}

/*
 * Steps through the runs with all of @flags that are told about @layer, from the innermost; starts
 * at NULL. A run is told of every violation in it, but not of a use that an older layer only logs.
 */
static const struct tb_layer *next_listener(const struct tb_layer *run,
					    const struct tb_layer *layer, u32 flags)
{
	run = run ? run->outer : tb_ceilings(tb_thread(current)->process);
	while (run && !(run->events && (run->events->flags & flags) == flags &&
			(tb_enforces(layer) || layer->runs >= run->runs)))
		run = run->outer;
	return run;
}

static void tell_runs(const struct tb_layer *layer, const struct tb_request *request, bool granted,
		      u32 flags)
{
	gfp_t gfp = request ? tb_gfp_for(request) : GFP_KERNEL;
	const struct tb_layer *run = NULL;

	while ((run = next_listener(run, layer, flags))) {
		enum tb_wording wording = tb_wording_of(run->events);
		char *line = tb_format_line(layer, request, granted, wording, gfp);

		tb_events_send(run->events, line, gfp);
		kfree(line);
	}
}

static void write_to_log(const struct tb_layer *layer, const struct tb_request *request,
			 bool granted)
{
	char *line = tb_format_line(layer, request, granted, TB_SENTENCE, tb_gfp_for(request));

	if (!line)
		drop_line();
	else if (tb_enforces(layer))
		pr_warn("%s\n", line);
	else
		pr_info("%s\n", line);
	kfree(line);
	if (!granted)
		tb_audit(layer, request);
}

static void tell_runs_of_kill(const struct tb_layer *layer, gfp_t gfp)
{
	const struct tb_layer *run = NULL;
	char line[64];

	while ((run = next_listener(run, layer, 0))) {
		snprintf(line, sizeof(line), tb_wording_of(run->events) == TB_FIELDS ?
			 "event=killed pid=%d tid=%d" : KILLING, current->tgid, current->pid);
		tb_events_send(run->events, line, gfp);
	}
}

/**
 * tb_log_violation() - report what an enforcing layer refuses
 * @layer: That layer.
 * @request: The violation.
 *
 * Context: Sleeps only if @request has a path.
 */
void tb_log_violation(const struct tb_layer *layer, const struct tb_request *request)
{
	bool to_log = within_budget(layer->mode);

	tell_runs(layer, request, false, 0);
	if (to_log)
		write_to_log(layer, request, false);
	if (layer->mode != THREADBOX_MODE_KILL)
		return;
	tell_runs_of_kill(layer, tb_gfp_for(request));
	if (to_log)
		pr_warn(KILLING "\n", current->tgid, current->pid);
	else
		drop_line();
}

/* Each row of a layer's bitmap has a bit for each promise. */
enum use_row {
	ROW_REFUSED,
	ROW_GRANTED,
	ROW_BEYOND_RULES,
	ROW_OTHER,
	ROW_READ_UNLESS,
	ROW_WRITE_UNLESS,
	ROW_COUNT,
};

static_assert(ROW_COUNT * BITS_PER_BYTE <= TB_LOGGED_BITS);

static bool is_first(struct tb_layer *layer, enum use_row row, u32 promise)
{
	unsigned int bit = row * BITS_PER_BYTE + __ffs(promise);

	return !test_bit(bit, layer->logged) && !test_and_set_bit(bit, layer->logged);
}

/* A learner tells more kinds of use apart than the log does. */
static bool is_first_of_kind(struct tb_layer *layer, const struct tb_request *request)
{
	if (request->unless)
		return is_first(layer, request->promise == TB_RPATH ? ROW_READ_UNLESS :
				ROW_WRITE_UNLESS, request->unless);
	return is_first(layer, tb_is_beyond_rules(request) ? ROW_BEYOND_RULES : ROW_OTHER,
			request->promise);
}

/* A step is entered for every request, so its granted uses would never end. */
static bool logs_granted_use(const struct tb_layer *layer, const struct tb_request *request)
{
	return tb_promised(layer, request->promise) && !layer->is_step;
}

/* Without rules one line says all, as the promise is the cure for every later violation. */
static bool logs_each_violation(const struct tb_layer *layer)
{
	return layer->is_step || layer->policy->paths.count || layer->policy->addresses.count;
}

/**
 * tb_log_use() - log what a layer in complain mode has let through
 * @layer: That layer.
 * @request: The use.
 * @granted: The layer would have allowed it.
 * @is_new: It is a violation, and the thread has no record of the same one.
 */
void tb_log_use(struct tb_layer *layer, const struct tb_request *request, bool granted, bool is_new)
{
	bool first = is_first(layer, granted ? ROW_GRANTED : ROW_REFUSED, request->promise);
	bool further = is_new && logs_each_violation(layer);
	bool to_log;

	if (granted)
		to_log = first && logs_granted_use(layer, request) && within_budget(TB_OTHER_LINES);
	else
		to_log = (first || further) && within_budget(layer->mode);
	if (is_first_of_kind(layer, request) || first || further)
		tell_runs(layer, request, granted, 0);
	else if (request->path || request->address)
		tell_runs(layer, request, granted, THREADBOX_RUN_VERBOSE);
	if (to_log)
		write_to_log(layer, request, granted);
}

/**
 * tb_log_declaration() - tell learning runs of a new layer, which may go on to use nothing
 * @layer: The layer.
 *
 * Context: May sleep.
 */
void tb_log_declaration(const struct tb_layer *layer)
{
	tell_runs(layer, NULL, false, THREADBOX_RUN_LEARN);
}

/**
 * tb_log_announcement() - note in the log that the calling process uses sandboxes
 */
void tb_log_announcement(void)
{
	if (within_budget(TB_OTHER_LINES))
		pr_info("sandboxing a process pid %d\n", current->tgid);
}
