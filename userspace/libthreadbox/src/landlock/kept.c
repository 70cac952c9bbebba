// SPDX-License-Identifier: MIT
/* Keeping rulesets between calls, because an application's has a rule for each file of code. */

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include "baseline/baseline.h"
#include "common/error.h"
#include "common/lock.h"
#include "landlock/landlock.h"
#include "landlock/ruleset.h"

#define KEPT_MAX 16
#define FIRST_REAL_TIME_SIGNAL 32
/* These flags say who uses a ruleset, and do not change what is in it. */
#define KEEPING_FLAGS (TB_RULESET_KEEP | TB_RULESET_FOR_CHILDREN)

/* Besides its policy and the files in its evidence, a ruleset depends only on these. */
struct circumstances {
	unsigned long baseline_revision;
	uint64_t streams, guards;
	unsigned int flags;
};

struct kept {
	/* This is 0 in a free slot, as no kept descriptor has a standard stream's number. */
	int fd;
	/* This is NULL once the ruleset is of no more use. Its last user then closes it. */
	const struct threadbox_policy *policy;
	unsigned int users;
	bool is_for_children, is_inherited;
	unsigned long last_use;
	dev_t device;
	struct circumstances circumstances;
	struct tb_evidence evidence;
};

/* The lock guards all of these. */
static struct kept slots[KEPT_MAX];
static unsigned long uses;
static unsigned int taken;

/*
 * A program may close a kept descriptor and reuse its number, and all rulesets share one inode. So
 * a kept one is marked by its F_SETSIG setting, which means nothing to a ruleset. The mark depends
 * on an address, so that another copy of this library is likely to use another.
 */
static int own_mark(void)
{
	return FIRST_REAL_TIME_SIGNAL + (uintptr_t)slots / 4096 % 31;
}

static bool is_open(const struct kept *slot)
{
	struct stat status;

	return fcntl(slot->fd, F_GETSIG) == own_mark() && fstat(slot->fd, &status) == 0 &&
	       status.st_dev == slot->device;
}

static void vacate(struct kept *slot)
{
	tb_evidence_clear(&slot->evidence);
	*slot = (struct kept) { 0 };
}

static void retire(struct kept *slot)
{
	slot->policy = NULL;
	if (slot->users || !slot->fd)
		return;
	if (is_open(slot))
		close(slot->fd);
	vacate(slot);
}

static bool are_same(const struct circumstances *a, const struct circumstances *b)
{
	return a->baseline_revision == b->baseline_revision && a->streams == b->streams &&
	       a->guards == b->guards && a->flags == b->flags;
}

static struct kept *find(const struct threadbox_policy *policy, const struct circumstances *now)
{
	for (struct kept *slot = slots; slot < slots + KEPT_MAX; slot++) {
		if (slot->policy != policy || slot->circumstances.flags != now->flags)
			continue;
		if (are_same(&slot->circumstances, now) && is_open(slot) &&
		    (slot->is_inherited || tb_evidence_holds(&slot->evidence)))
			return slot;
		retire(slot);
	}
	return NULL;
}

/* Returns the slot that has been idle longest, emptied; or NULL if all are in use. */
static struct kept *free_slot(void)
{
	struct kept *oldest = NULL;

	for (struct kept *slot = slots; slot < slots + KEPT_MAX; slot++)
		if (!slot->users && (!oldest || slot->last_use < oldest->last_use))
			oldest = slot;
	if (oldest)
		retire(oldest);
	return oldest;
}

/* Takes over the descriptor and the evidence of @fresh, or returns NULL. */
static struct kept *keep(struct kept fresh)
{
	struct stat status;
	struct kept *slot;

	if (!fresh.evidence.is_whole || fresh.fd <= STDERR_FILENO || fstat(fresh.fd, &status) < 0)
		return NULL;
	slot = free_slot();
	if (!slot || fcntl(fresh.fd, F_SETSIG, own_mark()) < 0)
		return NULL;
	*slot = fresh;
	slot->device = status.st_dev;
	return slot;
}

/* A slot can have the number of a new descriptor only if the program has closed the slot's own. */
static void drop_slots_with(int fd)
{
	for (struct kept *slot = slots; slot < slots + KEPT_MAX; slot++)
		if (slot->fd == fd)
			vacate(slot);
}

static int take(const struct tb_order *order)
{
	struct kept fresh = {
		.policy = order->policy,
		.circumstances = { tb_baseline_revision, tb_streams_digest(), order->guards.digest,
				   order->flags & ~KEEPING_FLAGS },
		/* A confined thread may be unable to list what others can. */
		.evidence.is_whole = order->flags & TB_RULESET_KEEP && !order->caller->layers,
	};
	struct kept *slot = find(order->policy, &fresh.circumstances);

	if (!slot) {
		fresh.fd = tb_build_ruleset(order, &fresh.evidence);
		/* The first ruleset loads the baseline, which counts as a revision. */
		fresh.circumstances.baseline_revision = tb_baseline_revision;
		drop_slots_with(fresh.fd);
		slot = keep(fresh);
	}
	if (!slot) {
		tb_evidence_clear(&fresh.evidence);
		return fresh.fd;
	}
	slot->users++;
	slot->is_for_children = order->flags & TB_RULESET_FOR_CHILDREN;
	slot->last_use = ++uses;
	return slot->fd;
}

int tb_ruleset_take(const struct threadbox_policy *policy, const struct threadbox_state *caller,
		    unsigned int flags)
{
	struct tb_order order = { .policy = policy, .caller = caller, .flags = flags };
	int ruleset;

	if (tb_find_guards(policy, &order.guards) < 0)
		return -1;
	tb_lock();
	ruleset = take(&order);
	taken += ruleset >= 0;
	tb_unlock();
	tb_guards_clear(&order.guards);
	return ruleset;
}

void tb_ruleset_put(int ruleset)
{
	struct kept *slot = slots;
	int error = errno;

	tb_lock();
	taken--;
	while (slot < slots + KEPT_MAX && !(slot->users && slot->fd == ruleset))
		slot++;
	if (slot == slots + KEPT_MAX)
		close(ruleset);
	else if (!--slot->users && !slot->policy)
		retire(slot);
	tb_unlock();
	errno = error;
}

/* cppcheck-suppress constParameter ; this is a backend's release() */
void tb_ruleset_forget(struct threadbox_policy *policy)
{
	int error = errno;

	tb_lock();
	for (struct kept *slot = slots; slot < slots + KEPT_MAX; slot++)
		if (slot->policy == policy)
			retire(slot);
	tb_unlock();
	errno = error;
}

void tb_close_inherited_rulesets(void)
{
	int error = errno;

	tb_lock();
	for (struct kept *slot = slots; slot < slots + KEPT_MAX; slot++)
		if (slot->is_inherited)
			retire(slot);
	tb_unlock();
	errno = error;
}

unsigned int tb_rulesets_taken(void)
{
	return taken;
}

/* A child that held a ruleset could add rules to it, and so widen its parent's sandboxes. */
static void close_in_child(void)
{
	taken = 0;
	for (struct kept *slot = slots; slot < slots + KEPT_MAX; slot++) {
		slot->users = 0;
		slot->is_inherited = slot->is_for_children;
		if (!slot->is_inherited)
			retire(slot);
	}
}

__attribute__((constructor)) static void watch_forks(void)
{
	pthread_atfork(NULL, NULL, close_in_child);
}
