// SPDX-License-Identifier: MIT
/*
 * Inside tbctl learn, a program tells the supervisor of each sandbox instead of entering it. The
 * supervisor is then in another process than its callers, so this file may allocate memory.
 */

#include <dirent.h>
#include <errno.h>
#include <sched.h>
#include <search.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "baseline/baseline.h"
#include "common/error.h"
#include "common/lock.h"
#include "common/text.h"
#include "supervisor/verdict.h"

/* What is known of a thread. A process's first thread also holds what is known of the process. */
struct task {
	pid_t id;
	struct tb_layer *layers;
	/* Whatever thread, or process, appears next in this process began with these layers. */
	struct tb_layer *next_child[2];
	/* The process's latest baseline, which its sandboxes share. */
	struct tb_baseline_copy *baseline;
};

/* Nothing here is freed, since other threads may have inherited it. It lasts for one run. */
static void *tasks;
static _Atomic int64_t began;

static int compare(const void *a, const void *b)
{
	return ((const struct task *)a)->id - ((const struct task *)b)->id;
}

static struct task *find(pid_t id)
{
	struct task **found = tfind(&(struct task) { .id = id }, &tasks, compare);

	return found ? *found : NULL;
}

static struct task *add(pid_t id, struct tb_layer *layers)
{
	struct task *task = malloc(sizeof(*task));

	if (!task)
		abort();
	*task = (struct task) { id, layers, { layers, layers }, NULL };
	if (!tsearch(task, &tasks, compare))
		abort();
	return task;
}

/* The kernel does not say which thread started a new one, so the latest that asked is taken. */
static struct task *task_of(struct tb_call *call, pid_t id)
{
	const struct task *origin = NULL;
	struct task *task = find(id);
	bool is_thread = false;

	if (task)
		return task;
	if (tb_status_of(call)) {
		is_thread = call->status.process != id;
		origin = is_thread ? task_of(call, call->status.process) : find(call->status.parent);
	}
	return add(id, origin ? origin->next_child[is_thread] : call->sandbox->layers);
}

/* Calls @visit for each thread of @process, after giving a new one the layers that it began with. */
static void visit_threads(struct task *process, void (*visit)(struct task *, const struct tb_layer *),
			  const struct tb_layer *layer)
{
	char path[TB_PROC_PATH_SIZE];
	const struct dirent *entry;
	DIR *threads;

	snprintf(path, sizeof(path), "/proc/%d/task", process->id);
	threads = opendir(path);
	while (threads && (entry = readdir(threads))) {
		long id = tb_parse_number(entry->d_name);
		struct task *thread = id < 0 ? NULL : find(id) ?: add(id, process->next_child[true]);

		if (thread && visit)
			visit(thread, layer);
	}
	if (threads)
		closedir(threads);
}

static void push(struct task *thread, const struct tb_layer *model)
{
	struct tb_layer *layer;

	for (layer = thread->layers; layer; layer = layer->outer)
		if (layer->kind == model->kind && layer->reach == model->reach &&
		    !strcmp(layer->policy->name, model->policy->name))
			return;
	layer = malloc(sizeof(*layer));
	if (!layer)
		abort();
	*layer = *model;
	layer->outer = thread->layers;
	thread->layers = layer;
}

static int read_rule(const struct tb_call *call, uint64_t address, struct tb_rules *rules)
{
	char path[PATH_MAX], pattern[PATH_MAX];
	struct threadbox_path_rule rule;

	if (tb_copy_in(call, &rule, address, sizeof(rule)) < 0 ||
	    tb_copy_string(call, path, rule.path, sizeof(path)) < 0 ||
	    (rule.pattern && tb_copy_string(call, pattern, rule.pattern, sizeof(pattern)) < 0))
		return -1;
	return tb_rules_add_path(rules, &(struct tb_path_rule) {
		path, rule.pattern ? pattern : NULL, rule.kind, rule.flags, rule.access,
		rule.when, rule.error, .source.option = "",
	});
}

static struct tb_baseline_copy *read_baseline(const struct tb_call *call, struct task *process,
					      const struct threadbox_policy_attr *declared)
{
	const struct tb_rules *system = &call->sandbox->layers[0].baseline->rules;
	struct tb_baseline_copy *copy = process->baseline;

	if (copy && copy->revision == declared->id)
		return copy;
	copy = calloc(1, sizeof(*copy));
	if (!copy)
		abort();
	for (uint32_t i = 0; i < declared->path_count; i++)
		if (read_rule(call, declared->paths + i * sizeof(struct threadbox_path_rule),
			      &copy->rules) < 0)
			break;
	tb_make_canonical(&copy->rules);
	copy->rules.addresses = system->addresses;
	copy->rules.address_count = system->address_count;
	copy->revision = declared->id;
	return process->baseline = copy;
}

static long declare(struct tb_call *call)
{
	struct threadbox_policy_attr declared;
	bool is_ceiling = call->arguments[3] == TB_PROCESS;
	struct tb_layer layer = { .kind = is_ceiling ? "ceiling" : "thread", .began = &began };
	struct task *process;

	if (!tb_status_of(call) || tb_copy_in(call, &declared, call->arguments[2], sizeof(declared)) < 0)
		return -EPERM;
	declared.name[sizeof(declared.name) - 1] = '\0';
	layer.policy = threadbox_policy_new("", declared.name);
	if (!layer.policy)
		return -errno;
	layer.reach = layer.policy->promises = declared.promises & THREADBOX_PROMISE_ALL;
	layer.policy->complain = true;
	began = *call->sandbox->layers[0].began;
	process = task_of(call, call->status.process);
	if (declared.path_count)
		layer.baseline = read_baseline(call, process, &declared);
	if (is_ceiling)
		visit_threads(process, push, &layer);
	else
		push(task_of(call, call->thread), &layer);
	tb_log(call, &layer, NULL, false);
	return 0;
}

static void note_clone(struct tb_call *call, bool is_thread)
{
	struct task *process = task_of(call, call->status.process);

	if (is_thread && process->next_child[true] != call->layers)
		visit_threads(process, NULL, NULL);
	process->next_child[is_thread] = call->layers;
}

static bool is_fork(int number)
{
#ifdef SYS_fork
	if (number == SYS_fork || number == SYS_vfork)
		return true;
#endif
	return number == SYS_clone;
}

long tb_follow_learned(struct tb_call *call)
{
	struct task *thread;

	if (!(call->sandbox->duties & TB_DUTY_LEARN))
		return TB_NOT_HANDLED;
	if (call->number == SYS_prctl)
		return declare(call);
	thread = task_of(call, call->thread);
	call->layers = thread->layers;
	if (is_fork(call->number) && tb_status_of(call))
		note_clone(call, call->number == SYS_clone && call->arguments[0] & CLONE_THREAD);
	if (call->number != SYS_exit)
		return TB_NOT_HANDLED;
	/* Another thread may get this one's number. */
	tdelete(thread, &tasks, compare);
	free(thread);
	return TB_CONTINUE;
}

/* The caller holds the lock, and frees what this returns. */
static struct threadbox_path_rule *list_baseline(struct threadbox_policy_attr *declared)
{
	const struct tb_rules *rules = tb_baseline_rules();
	struct threadbox_path_rule *list = rules ? calloc(rules->path_count + 1, sizeof(*list)) : NULL;

	if (rules && !list)
		tb_fail_no_memory();
	for (size_t i = 0; list && i < rules->path_count; i++) {
		const struct tb_path_rule *rule = &rules->paths[i];

		list[declared->path_count++] = (struct threadbox_path_rule) {
			(uintptr_t)rule->path, (uintptr_t)rule->pattern, rule->kind, rule->flags,
			rule->access, rule->when, rule->error, 0,
		};
	}
	declared->paths = (uintptr_t)list;
	declared->id = tb_baseline_revision;
	return list;
}

/* The structures are the module's, because tbctl and the program may be of different releases. */
int tb_declare_to_learner(const struct threadbox_policy *policy, enum tb_extent extent)
{
	struct threadbox_policy_attr declared = { .promises = policy->promises };
	struct threadbox_path_rule *baseline = NULL;
	int result = -1;

	memcpy(declared.name, policy->name, sizeof(declared.name));
	tb_lock();
	if (!policy->baseline || (baseline = list_baseline(&declared))) {
		result = prctl(PR_THREADBOX, TB_DECLARE_TO_LEARNER, &declared, (unsigned long)extent, 0UL);
		if (result < 0)
			tb_fail(errno, "tbctl learn did not take this sandbox: %s: run the program as "
				"tbctl's own user", tb_describe(errno));
	}
	tb_unlock();
	free(baseline);
	return result;
}
