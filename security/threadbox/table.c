// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - the table of sandboxed threads
 */

/*
 * The table serves listing and look-up by id. Hooks never search it: a task's
 * blob is its entry. An entry leaves when its task is freed, which can be after
 * the id was reused, so keys may repeat and only tb_is_live() tells them apart.
 */

#include <linux/hashtable.h>
#include <linux/pid_namespace.h>
#include <linux/sched/task.h>

#include "table.h"

/* A leaf lock: tasks are freed in any context. */
static DEFINE_SPINLOCK(table_lock);
static DEFINE_HASHTABLE(table, 12);
/* A child gets its entry before it gets its id. */
static HLIST_HEAD(unkeyed);
static unsigned int size;

static struct hlist_head *bucket(pid_t tid, pid_t tgid)
{
	return &table[hash_64((u64)tgid << 32 | tid, HASH_BITS(table))];
}

static void rekey(struct tb_thread *thread)
{
	hlist_del_init(&thread->node);
	WRITE_ONCE(thread->tid, thread->task->pid);
	thread->tgid = thread->task->tgid;
	hlist_add_head(&thread->node, bucket(thread->tid, thread->tgid));
}

/**
 * tb_table_add() - put a thread in the table, in any context
 * @thread: The thread, which may be there already. The calling thread moves to its present key.
 */
void tb_table_add(struct tb_thread *thread)
{
	guard(spinlock_irqsave)(&table_lock);
	if (hlist_unhashed(&thread->node)) {
		size++;
		hlist_add_head(&thread->node, &unkeyed);
	}
	if (thread->task == current)
		rekey(thread);
}

/**
 * tb_table_remove() - take a thread out of the table, in any context
 * @thread: A thread that is being freed, and need not be there.
 */
void tb_table_remove(struct tb_thread *thread)
{
	/* Nobody adds a dying thread, so unconfined tasks can skip the lock. */
	if (hlist_unhashed_lockless(&thread->node) && !READ_ONCE(thread->tid))
		return;
	guard(spinlock_irqsave)(&table_lock);
	hlist_del_init(&thread->node);
	size--;
}

/**
 * tb_table_size() - count the table's entries, for finding leaks
 *
 * Return: Their number.
 */
unsigned int tb_table_size(void)
{
	guard(spinlock_irqsave)(&table_lock);
	return size;
}

/**
 * tb_is_live() - ask whether a thread's id still leads to it
 * @thread: The thread.
 *
 * Context: The caller holds the RCU read lock.
 * Return: true if so. Its task can then be referenced.
 */
bool tb_is_live(const struct tb_thread *thread)
{
	struct task_struct *task = thread->task;

	return pid_task(find_pid_ns(READ_ONCE(task->pid), &init_pid_ns), PIDTYPE_PID) == task &&
	       !(READ_ONCE(task->flags) & PF_EXITING);
}

static void key_children(void)
{
	struct hlist_node *next;
	struct tb_thread *thread;

	hlist_for_each_entry_safe(thread, next, &unkeyed, node)
		if (tb_is_live(thread))
			rekey(thread);
}

/**
 * tb_table_find() - look a confined thread up by its id
 * @nr: The id.
 * @ns: The namespace that the id is from.
 *
 * Return: Its counted task, or NULL if the table does not have it.
 */
struct task_struct *tb_table_find(pid_t nr, struct pid_namespace *ns)
{
	struct task_struct *task;
	struct tb_thread *thread;

	guard(rcu)();
	task = find_task_by_pid_ns(nr, ns);
	if (!task)
		return NULL;
	guard(spinlock_irqsave)(&table_lock);
	key_children();
	hlist_for_each_entry(thread, bucket(task->pid, task->tgid), node)
		if (thread->task == task && tb_is_live(thread))
			return get_task_struct(task);
	return NULL;
}

static struct tb_thread *lowest_from(const struct hlist_head *head, u32 tid)
{
	struct tb_thread *thread, *lowest = NULL;

	hlist_for_each_entry(thread, head, node)
		if (thread->tid >= tid && (!lowest || thread->tid < lowest->tid) &&
		    tb_is_live(thread))
			lowest = thread;
	return lowest;
}

/**
 * tb_table_next() - step through the table
 * @position: Where to start, and then where the task is. A position is a bucket and a tid, so it
 *	stays good as threads come and go.
 *
 * Return: The first counted task at or after @position, or NULL.
 */
struct task_struct *tb_table_next(loff_t *position)
{
	u32 tid = lower_32_bits(*position);

	for (u64 index = upper_32_bits(*position); index < HASH_SIZE(table); index++, tid = 0) {
		struct tb_thread *thread;

		guard(rcu)();
		guard(spinlock_irqsave)(&table_lock);
		if (!index && !tid)
			key_children();
		thread = lowest_from(&table[index], tid);
		if (thread) {
			*position = index << 32 | thread->tid;
			return get_task_struct(thread->task);
		}
	}
	return NULL;
}
