// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - sending lines to the log, and to runs
 */

#define pr_fmt(fmt) "threadbox: " fmt

#include <linux/cred.h>
#include <linux/hash.h>
#include <linux/jiffies.h>
#include <linux/slab.h>
#include <linux/sysctl.h>

#include "line.h"
#include "log.h"

#define LOG_INTERVAL	(5 * HZ)
#define BUDGET_BITS	5

/* Not a struct ratelimit_state, which drops lines when contended, and sees a new burst late. */
struct budget {
	u64 end;
	int spent;
};

/* Lines on violations draw on the budget of their mode, and all other lines on this one. */
#define NO_VIOLATION	(THREADBOX_MODE_COMPLAIN + 1)

/* Each user has their own, so that one cannot drown out the rest. */
static struct budget budgets[NO_VIOLATION + 1][1 << BUDGET_BITS];
static int log_burst = 200;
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

static bool within_budget(u32 row)
{
	static DEFINE_SPINLOCK(lock);
	struct budget *budget = &budgets[row][hash_32(__kuid_val(current_uid()), BUDGET_BITS)];
	u64 now = get_jiffies_64();
	bool allowed;

	scoped_guard(spinlock_irqsave, &lock) {
		if (now >= budget->end)
			*budget = (struct budget) { .end = now + LOG_INTERVAL };
		allowed = budget->spent < READ_ONCE(log_burst);
		budget->spent += allowed;
	}
	if (!allowed)
		drop_line();
	return allowed;
}

/* Steps through the runs that the calling thread is in, from the innermost; starts at NULL. */
static const struct tb_layer *next_run(const struct tb_layer *run)
{
	run = run ? run->outer : tb_ceilings(tb_thread(current)->process);
	while (run && !run->events)
		run = run->outer;
	return run;
}

/* A run is told of every violation in it, but not of a use that an older layer only logs. */
static bool is_told_about(const struct tb_layer *run, const struct tb_layer *layer)
{
	return tb_enforces(layer) || layer->runs >= run->runs;
}

/* Whether some run with all of @flags is told about @layer. */
static bool has_listener(const struct tb_layer *layer, u32 flags)
{
	const struct tb_layer *run = NULL;

	while ((run = next_run(run)))
		if (is_told_about(run, layer) && (run->events->flags & flags) == flags)
			return true;
	return false;
}

static void tell_runs(const struct tb_layer *layer, u32 flags, const char *line, gfp_t gfp)
{
	const struct tb_layer *run = NULL;

	while ((run = next_run(run)))
		if (is_told_about(run, layer) && (run->events->flags & flags) == flags)
			tb_events_send(run->events, line, gfp);
}

static void publish(const struct tb_layer *layer, const char *line, bool to_log, u32 run_flags,
		    gfp_t gfp)
{
	tell_runs(layer, run_flags, line, gfp);
	if (!to_log)
		return;
	if (!line)
		drop_line();
	else if (tb_enforces(layer))
		pr_warn("%s\n", line);
	else
		pr_info("%s\n", line);
}

static void log_request(const struct tb_layer *layer, const struct tb_request *request,
			bool granted, bool to_log, u32 run_flags)
{
	char *line;

	if (!to_log && !has_listener(layer, run_flags))
		return;
	line = tb_format_line(layer, request, granted, tb_gfp_for(request));
	publish(layer, line, to_log, run_flags, tb_gfp_for(request));
	kfree(line);
}

void tb_log_violation(const struct tb_layer *layer, const struct tb_request *request)
{
	bool to_log = within_budget(layer->mode);
	char line[64];

	log_request(layer, request, false, to_log, 0);
	if (layer->mode != THREADBOX_MODE_KILL)
		return;
	if (!to_log)
		drop_line();
	snprintf(line, sizeof(line), "killing a process pid %d tid %d", current->tgid,
		 current->pid);
	publish(layer, line, to_log, 0, tb_gfp_for(request));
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
		to_log = first && logs_granted_use(layer, request) && within_budget(NO_VIOLATION);
	else
		to_log = (first || further) && within_budget(layer->mode);
	if (is_first_of_kind(layer, request) || first || further)
		log_request(layer, request, granted, to_log, 0);
	else if (request->path || request->address)
		log_request(layer, request, granted, false, THREADBOX_RUN_VERBOSE);
}

/* So that a learner knows of a sandbox that uses nothing. */
void tb_log_declaration(const struct tb_layer *layer)
{
	char *line = tb_format_line(layer, NULL, false, GFP_KERNEL);

	tell_runs(layer, THREADBOX_RUN_LEARN, line, GFP_KERNEL);
	kfree(line);
}

void tb_log_announcement(void)
{
	if (within_budget(NO_VIOLATION))
		pr_info("sandboxing a process pid %d\n", current->tgid);
}

void __init tb_log_init(void)
{
#ifdef CONFIG_SYSCTL
	static struct ctl_table sysctls[] = {
		{
			.procname = "log_burst",
			.data = &log_burst,
			.maxlen = sizeof(log_burst),
			.mode = 0644,
			.proc_handler = proc_dointvec_minmax,
			.extra1 = SYSCTL_ONE,
		},
	};

	register_sysctl_init("kernel/threadbox", sysctls);
#endif
}
