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
	/* Whatever thread appears next in this process began with these layers. */
	struct tb_layer *next_thread;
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
	*task = (struct task) { id, layers, layers, NULL };
	if (!tsearch(task, &tasks, compare))
		abort();
	return task;
}

/* Returns the threads of @process one by one, and then NULL. @threads starts as NULL. */
static struct task *next_thread_of(const struct task *process, DIR **threads)
{
	char path[TB_PROC_PATH_SIZE];
	const struct dirent *entry;

	snprintf(path, sizeof(path), "/proc/%d/task", process->id);
	*threads = *threads ?: opendir(path);
	/* cppcheck-suppress readdirCalled ; no other thread has this stream */
	while (*threads && (entry = readdir(*threads))) {
		long id = tb_parse_number(entry->d_name);

		if (id > 0)
			return find(id) ?: add(id, process->next_thread);
	}
	if (*threads)
		closedir(*threads);
	return NULL;
}

static bool has_child(const struct task *thread, pid_t child)
{
	char path[TB_PROC_PATH_SIZE];
	bool is_found = false;
	FILE *children;

	snprintf(path, sizeof(path), "/proc/%d/task/%d/children", thread->id, thread->id);
	children = fopen(path, "re");
	for (pid_t id; children && !is_found && fscanf(children, "%d", &id) == 1;)
		is_found = id == child;
	if (children)
		fclose(children);
	return is_found;
}

static struct tb_layer *layers_from(const struct task *parent, pid_t child)
{
	struct tb_layer *layers = parent->layers;
	const struct task *thread;

	for (DIR *threads = NULL; (thread = next_thread_of(parent, &threads));)
		if (thread->layers != parent->layers && has_child(thread, child))
			layers = thread->layers;
	return layers;
}

/* The kernel does not say which thread started a new thread, so the latest that asked is taken. */
static struct task *task_of(struct tb_call *call, pid_t id)
{
	struct task *task = find(id);
	const struct task *parent;

	if (task || !tb_status_of(call))
		return task ?: add(id, call->sandbox->layers);
	if (call->status.process != id)
		return add(id, task_of(call, call->status.process)->next_thread);
	parent = find(call->status.parent);
	return add(id, parent ? layers_from(parent, id) : call->sandbox->layers);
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
	struct task *process, *thread;

	if (!tb_status_of(call) ||
	    tb_copy_in(call, &declared, call->arguments[2], sizeof(declared)) < 0)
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
	push(task_of(call, call->thread), &layer);
	for (DIR *threads = NULL; is_ceiling && (thread = next_thread_of(process, &threads));)
		push(thread, &layer);
	tb_log(call, &layer, NULL, false);
	return 0;
}

/* Listing the threads settles which layers the earlier new ones have. */
static void note_new_thread(struct tb_call *call)
{
	struct task *process = task_of(call, call->status.process);
	DIR *threads = NULL;

	while (process->next_thread != call->layers && next_thread_of(process, &threads))
		;
	process->next_thread = call->layers;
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
	if (call->number == SYS_clone && call->arguments[0] & CLONE_THREAD && tb_status_of(call))
		note_new_thread(call);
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
	struct threadbox_path_rule *list =
		rules ? calloc(rules->path_count + 1, sizeof(*list)) : NULL;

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
		result = prctl(PR_THREADBOX, TB_DECLARE_TO_LEARNER, &declared,
			       (unsigned long)extent, 0UL);
		if (result < 0)
			tb_fail(errno,
				"tbctl learn did not take this sandbox: %s: run the program as "
				"tbctl's own user",
				tb_describe(errno));
	}
	tb_unlock();
	free(baseline);
	return result;
}
