// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - records of a thread's violations, for the thread itself to read
 */

#include <linux/fs.h>
#include <linux/sched/signal.h>
#include <linux/seq_buf.h>
#include <linux/slab.h>
#include <linux/task_work.h>
#include <linux/uaccess.h>

#include "inbox.h"
#include "line.h"
#include "sized.h"
#include "users.h"

/* Two records are of the same violation if they agree from this offset on. */
#define IDENTITY	offsetof(struct threadbox_record, policy_id)

static_assert(sizeof_field(struct threadbox_record, path) == PATH_MAX);

/**
 * struct tb_inbox - a thread's records; it is made when the thread first needs it
 * @usage: Held by the thread, and by each task that has inherited one of its steps.
 * @user: Whom the thread ran as when this was made, and who pays for @entries.
 * @lock: Covers @entries, @length, @serial and @lost.
 * @entries: Oldest first.
 * @length: How many there are.
 * @serial: That of the newest record.
 * @lost: See &struct threadbox_record.
 * @signal_work: Sends @signal. Only the thread itself uses this and the next two fields.
 * @signal: If not 0, @signal_work is pending.
 * @signal_serial: The value that goes with @signal.
 */
struct tb_inbox {
	refcount_t usage;
	struct tb_user *user;
	spinlock_t lock; /* a leaf */
	struct list_head entries;
	u32 length;
	u32 serial;
	u32 lost;
	struct callback_head signal_work;
	int signal;
	u32 signal_serial;
};

struct entry {
	struct list_head node;
	size_t size;
	/* A struct threadbox_record, without the unused end of its path. */
	u8 bytes[] __aligned(8);
};

static struct threadbox_record *record_in(struct entry *entry)
{
	return (struct threadbox_record *)entry->bytes;
}

/* Sent from inside the system call, the signal would interrupt a call that is allowed to go on. */
static void send_signal(struct callback_head *work)
{
	struct tb_inbox *inbox = container_of(work, struct tb_inbox, signal_work);
	struct kernel_siginfo info;

	clear_siginfo(&info);
	info.si_signo = inbox->signal;
	info.si_code = SI_QUEUE;
	info.si_int = inbox->signal_serial;
	inbox->signal = 0;
	send_sig_info(info.si_signo, &info, current);
}

static struct tb_inbox *own_inbox(gfp_t gfp)
{
	struct tb_thread *thread = tb_thread(current);
	struct tb_inbox *inbox = thread->inbox;

	if (inbox)
		return inbox;
	inbox = kzalloc(sizeof(*inbox), gfp);
	if (!inbox)
		return NULL;
	inbox->user = tb_user_get(gfp & ~__GFP_ACCOUNT);
	if (!inbox->user) {
		kfree(inbox);
		return NULL;
	}
	refcount_set(&inbox->usage, 1);
	spin_lock_init(&inbox->lock);
	INIT_LIST_HEAD(&inbox->entries);
	init_task_work(&inbox->signal_work, send_signal);
	thread->inbox = inbox;
	return inbox;
}

static size_t memory_for(size_t record_size)
{
	return kmalloc_size_roundup(struct_size_t(struct entry, bytes, record_size));
}

static void free_entry(struct tb_inbox *inbox, struct entry *entry)
{
	tb_user_uncharge(inbox->user, memory_for(entry->size));
	kfree(entry);
}

/**
 * tb_inbox_put() - give back a reference to an inbox, in any context
 * @inbox: The inbox, or NULL.
 */
void tb_inbox_put(struct tb_inbox *inbox)
{
	struct entry *entry, *next;

	if (!inbox || !refcount_dec_and_test(&inbox->usage))
		return;
	list_for_each_entry_safe(entry, next, &inbox->entries, node)
		free_entry(inbox, entry);
	tb_user_put(inbox->user);
	kfree(inbox);
}

static void describe_target(struct threadbox_record *record, const struct tb_request *request)
{
	const char *path;
	struct seq_buf out;
	dev_t device = 0;

	if (request->address) {
		seq_buf_init(&out, record->address, sizeof(record->address) - 1);
		tb_print_address(&out, "", request->address, request->address_length);
	}
	if (!request->path)
		return;
	path = tb_spell_path(request->path, record->path, &device) ?: "";
	memmove(record->path, path, strlen(path) + 1);
	record->device = new_encode_dev(device);
}

/* The caller frees the record. */
static struct threadbox_record *describe(const struct tb_layer *layer,
					 const struct tb_request *request, gfp_t gfp)
{
	struct threadbox_record *record = kzalloc(sizeof(*record), gfp);

	if (!record)
		return NULL;
	record->count = 1;
	record->policy_id = layer->policy->id;
	record->flags = (tb_enforces(layer) ? THREADBOX_RECORD_REFUSED : 0) |
			(layer->is_step ? THREADBOX_RECORD_STEP : 0) |
			(tb_is_beyond_rules(request) ? THREADBOX_RECORD_NEEDS_PROMISE : 0);
	record->promise = request->promise & THREADBOX_PROMISE_ALL;
	record->declared = layer->policy->promises;
	strscpy(record->operation, request->operation);
	strscpy_pad(record->name, layer->label->name, sizeof(record->name));
	describe_target(record, request);
	return record;
}

static struct entry *make_entry(struct tb_inbox *inbox, const struct threadbox_record *record,
				gfp_t gfp)
{
	size_t size = offsetof(struct threadbox_record, path) + strlen(record->path) + 1;
	struct entry *entry = kmalloc(memory_for(size), gfp);

	if (!entry || !tb_user_charge(inbox->user, memory_for(size))) {
		kfree(entry);
		return NULL;
	}
	entry->size = size;
	memcpy(entry->bytes, record, size);
	return entry;
}

/* Needs the inbox's lock. */
static struct entry *remove_oldest(struct tb_inbox *inbox)
{
	struct entry *entry = list_first_entry_or_null(&inbox->entries, struct entry, node);

	if (entry) {
		list_del(&entry->node);
		WRITE_ONCE(inbox->length, inbox->length - 1);
	}
	return entry;
}

/* Returns the serial of a new record, or 0. Without @record, the violation is counted as lost. */
static u32 deliver(struct tb_inbox *inbox, const struct threadbox_record *record, gfp_t gfp)
{
	struct entry *new = record ? make_entry(inbox, record, gfp) : NULL, *old;

	guard(spinlock_irqsave)(&inbox->lock);
	if (!new) {
		inbox->lost++;
		return 0;
	}
	list_for_each_entry(old, &inbox->entries, node) {
		if (old->size != new->size ||
		    memcmp(old->bytes + IDENTITY, new->bytes + IDENTITY, new->size - IDENTITY))
			continue;
		record_in(old)->count += record_in(old)->count < U32_MAX;
		list_move_tail(&old->node, &inbox->entries);
		free_entry(inbox, new);
		return 0;
	}
	if (inbox->length == THREADBOX_RECORDS_MAX) {
		old = remove_oldest(inbox);
		inbox->lost += record_in(old)->count;
		free_entry(inbox, old);
	}
	inbox->serial = inbox->serial + 1 ?: 1;
	record_in(new)->serial = inbox->serial;
	list_add_tail(&new->node, &inbox->entries);
	WRITE_ONCE(inbox->length, inbox->length + 1);
	return inbox->serial;
}

/* Returns the innermost step that the calling thread has entered itself, or NULL. */
static const struct tb_layer *own_step(void)
{
	const struct tb_layer *layer = tb_thread(current)->layers;

	while (layer && !(layer->is_step && layer->kind == TB_LAYER_SCOPE))
		layer = layer->outer;
	return layer;
}

static void ask_for_signal(struct tb_inbox *inbox, u32 serial)
{
	const struct tb_layer *step = own_step();

	if (!step || !step->signal || inbox->signal)
		return;
	if (task_work_add(current, &inbox->signal_work, TWA_RESUME))
		return;
	inbox->signal = step->signal;
	inbox->signal_serial = serial;
}

/**
 * tb_inbox_record() - keep a violation for the calling thread to read
 * @layer: The layer that refuses it, or would.
 * @request: The violation.
 *
 * Return: true if the thread has no record of the same violation yet.
 */
bool tb_inbox_record(const struct tb_layer *layer, const struct tb_request *request)
{
	struct tb_inbox *founder = tb_thread(current)->founder_inbox, *inbox;
	gfp_t gfp = tb_gfp_for(request) | __GFP_ACCOUNT;
	struct threadbox_record *record;
	u32 serial = 0;

	/* A learning run makes a violation of nearly everything, and reports that itself. */
	if (layer->mode != layer->policy->mode || (layer->events && !tb_enforces(layer)))
		return false;
	record = describe(layer, request, gfp);
	inbox = own_inbox(gfp);
	if (inbox)
		serial = deliver(inbox, record, gfp);
	if (serial)
		ask_for_signal(inbox, serial);
	if (founder && layer->is_step && layer->kind != TB_LAYER_SCOPE) {
		if (record)
			record->flags |= THREADBOX_RECORD_PASSED_ON;
		deliver(founder, record, gfp);
	}
	kfree(record);
	return serial;
}

/**
 * tb_inbox_has_records() - ask whether there is a record to take
 * @inbox: A thread's inbox, or NULL.
 *
 * Return: true if there is.
 */
bool tb_inbox_has_records(const struct tb_inbox *inbox)
{
	return inbox && READ_ONCE(inbox->length);
}

/**
 * tb_inbox_take() - hand the calling thread its oldest record
 * @user: Where to put it.
 * @size: The bytes at @user. Those beyond the record are zeroed.
 *
 * Context: May sleep.
 * Return: 1, or 0 if there is no record, or a negative errno.
 */
int tb_inbox_take(struct threadbox_record __user *user, size_t size)
{
	int result = tb_check_size(size, offsetofend(struct threadbox_record, path));
	struct tb_inbox *inbox = tb_thread(current)->inbox;
	struct entry *entry;

	if (result)
		return result;
	if (!tb_inbox_has_records(inbox))
		return 0;
	/* This comes first, so that a bad pointer loses no record. */
	if (clear_user(user, size))
		return -EFAULT;
	scoped_guard(spinlock_irqsave, &inbox->lock) {
		/* Other threads only add records, so there still is one. */
		entry = remove_oldest(inbox);
		record_in(entry)->lost = inbox->lost;
		inbox->lost = 0;
	}
	result = copy_to_user(user, entry->bytes, entry->size) ? -EFAULT : 1;
	free_entry(inbox, entry);
	return result;
}

/**
 * tb_inbox_inherit() - lead the violations of a new task to the thread whose step it inherits
 * @child: The task, which has its layers by now.
 *
 * Context: May sleep.
 * Return: 0 or -ENOMEM.
 */
int tb_inbox_inherit(struct tb_thread *child)
{
	struct tb_inbox *founder = tb_thread(current)->founder_inbox;

	if (!child->layers)
		return 0;
	if (own_step()) {
		founder = own_inbox(GFP_KERNEL_ACCOUNT);
		if (!founder)
			return -ENOMEM;
	}
	if (founder)
		refcount_inc(&founder->usage);
	child->founder_inbox = founder;
	return 0;
}
