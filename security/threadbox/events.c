// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - the event channel of a run
 */

#include <linux/file.h>
#include <linux/fs.h>
#include <linux/poll.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/task_work.h>
#include <linux/uaccess.h>

#include "events.h"
#include "sized.h"
#include "users.h"

/* A hook never waits for the reader: past this, lines are counted instead. */
#define QUEUE_BYTES SZ_64M
/* Past this, the threads of an observed run pause between system calls. */
#define PACE_BYTES SZ_1M
/*
 * Another signal would make the call fail with an error that its caller does not expect. An exec
 * waits with cred_guard_mutex held, which nothing that freezes or thaws tasks takes.
 */
#define UNTIL_KILLED (TASK_KILLABLE | TASK_FREEZABLE_UNSAFE)

struct line {
	struct list_head node;
	size_t length;
	char text[];
};

/* @verdict is 0 or a negative errno once @node has left its list. */
struct question {
	struct list_head node;
	u64 id;
	int verdict;
};

struct pause {
	struct callback_head work;
	struct tb_events *events;
};

static void put_events(struct tb_events *events)
{
	if (!refcount_dec_and_test(&events->usage))
		return;
	tb_user_put(events->user);
	kfree(events);
}

static size_t line_size(const struct line *line)
{
	return kmalloc_size_roundup(struct_size(line, text, line->length + 1));
}

static struct line *make_line(const struct tb_events *events, const char *text, gfp_t gfp)
{
	const char *prefix = tb_wording_of(events) == TB_SENTENCE ? "threadbox: " : "";
	size_t length = strlen(prefix) + strlen(text) + 1;
	struct line *line = kmalloc(struct_size(line, text, length + 1), gfp | __GFP_ACCOUNT);

	if (line)
		line->length = scnprintf(line->text, length + 1, "%s%s\n", prefix, text);
	return line;
}

/**
 * tb_events_send() - queue a line for the reader, or count it as dropped
 * @events: The channel.
 * @text: The line, in the channel's wording. NULL says that a line was lost.
 * @gfp: For the queue's copy. It decides whether this may sleep.
 *
 * Return: true if the line is on its way.
 */
bool tb_events_send(struct tb_events *events, const char *text, gfp_t gfp)
{
	bool is_wanted = text && !READ_ONCE(events->closed);
	struct line *line = is_wanted ? make_line(events, text, gfp) : NULL;
	bool is_queued;

	guard(spinlock_irqsave)(&events->readers.lock);
	is_queued = line && !events->closed && events->bytes < QUEUE_BYTES &&
		    tb_user_charge(events->user, line_size(line));
	if (is_queued) {
		list_add_tail(&line->node, &events->lines);
		events->bytes += line_size(line);
	} else {
		kfree(line);
		events->dropped++;
	}
	wake_up_locked_poll(&events->readers, EPOLLIN | EPOLLRDNORM);
	return is_queued;
}

static bool is_behind(struct tb_events *events)
{
	guard(spinlock_irqsave)(&events->readers.lock);
	return events->bytes > PACE_BYTES;
}

static void wait_for_reader(struct callback_head *work)
{
	struct pause *pause = container_of(work, struct pause, work);
	struct tb_events *events = pause->events;

	if (!(current->flags & PF_EXITING))
		wait_event_state(events->writers, !is_behind(events), UNTIL_KILLED);
	put_events(events);
	kfree(pause);
}

/**
 * tb_events_keep_pace() - hold the calling thread back if the reader is far behind
 * @events: The channel.
 *
 * The thread waits on its way to user space, where it has no lock.
 *
 * Context: May sleep.
 */
void tb_events_keep_pace(struct tb_events *events)
{
	struct pause *pause;

	if (!is_behind(events))
		return;
	pause = kmalloc(sizeof(*pause), GFP_KERNEL_ACCOUNT);
	if (!pause)
		return;
	pause->events = events;
	refcount_inc(&events->usage);
	init_task_work(&pause->work, wait_for_reader);
	if (!task_work_add(current, &pause->work, TWA_RESUME))
		return;
	put_events(events);
	kfree(pause);
}

static bool is_settled(struct tb_events *events, const struct question *question)
{
	guard(spinlock_irqsave)(&events->readers.lock);
	return events->closed || list_empty(&question->node);
}

/**
 * tb_events_ask() - send a line, and wait for the answer to it
 * @events: The channel.
 * @id: What the answer has to name.
 * @text: The line.
 *
 * Context: Sleeps until the answer comes, the channel closes or the thread is killed.
 * Return: 0 if the reader has allowed the use, or -EPERM.
 */
int tb_events_ask(struct tb_events *events, u64 id, const char *text)
{
	struct question question = { .id = id, .verdict = -EPERM };

	scoped_guard(spinlock_irqsave, &events->readers.lock)
		list_add_tail(&question.node, &events->questions);
	if (tb_events_send(events, text, GFP_KERNEL | __GFP_NOWARN))
		wait_event_state(events->writers, is_settled(events, &question), UNTIL_KILLED);
	guard(spinlock_irqsave)(&events->readers.lock);
	list_del(&question.node);
	return question.verdict;
}

static int take_answer(struct tb_events *events, const struct threadbox_answer *answer)
{
	struct question *question;

	guard(spinlock_irqsave)(&events->readers.lock);
	if (!(events->flags & THREADBOX_RUN_OBSERVED))
		return -EINVAL;
	if (events->lost)
		atomic_or(answer->drop, events->lost);
	list_for_each_entry(question, &events->questions, node) {
		if (question->id != answer->id)
			continue;
		question->verdict = answer->flags & THREADBOX_ANSWER_ALLOW ? 0 : -EPERM;
		list_del_init(&question->node);
		break;
	}
	return 0;
}

static long events_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	struct tb_events *events = file->private_data;
	struct threadbox_answer answer;
	int err;

	/* The command's number holds the size of the caller's structure, which may have grown. */
	if ((cmd ^ THREADBOX_IOC_ANSWER) & ~IOCSIZE_MASK)
		return -ENOTTY;
	err = tb_copy_sized(&answer, sizeof(answer), offsetofend(typeof(answer), drop),
			    (void __user *)arg, _IOC_SIZE(cmd));
	if (err)
		return err;
	if (answer.flags & ~THREADBOX_ANSWER_ALLOW || answer.drop & ~THREADBOX_PROMISE_ALL)
		return -EINVAL;
	err = take_answer(events, &answer);
	wake_up_all(&events->writers);
	return err;
}

static bool has_news(struct tb_events *events)
{
	guard(spinlock_irqsave)(&events->readers.lock);
	return events->dropped || !list_empty(&events->lines);
}

static struct line *take_line(struct tb_events *events, size_t room)
{
	struct line *line;

	guard(spinlock_irqsave)(&events->readers.lock);
	line = list_first_entry_or_null(&events->lines, struct line, node);
	if (!line || line->length > room)
		return NULL;
	list_del(&line->node);
	events->bytes -= line_size(line);
	tb_user_uncharge(events->user, line_size(line));
	return line;
}

static ssize_t read_dropped(struct tb_events *events, char __user *user, size_t size)
{
	char text[64];
	size_t length;

	scoped_guard(spinlock_irqsave, &events->readers.lock) {
		length = scnprintf(text, sizeof(text), tb_wording_of(events) == TB_FIELDS ?
				   "event=dropped count=%lu\n" : "threadbox: %lu lines dropped\n",
				   events->dropped);
		if (!events->dropped || length > size)
			return 0;
		events->dropped = 0;
	}
	return copy_to_user(user, text, length) ? -EFAULT : length;
}

static ssize_t events_read(struct file *file, char __user *user, size_t size, loff_t *offset)
{
	struct tb_events *events = file->private_data;
	struct line *line;
	ssize_t done;

	if (!has_news(events) && file->f_flags & O_NONBLOCK)
		return -EAGAIN;
	if (wait_event_interruptible(events->readers, has_news(events)))
		return -ERESTARTSYS;
	done = read_dropped(events, user, size);
	while (done >= 0 && (line = take_line(events, size - done))) {
		done = copy_to_user(user + done, line->text, line->length) ? -EFAULT :
									     done + line->length;
		kfree(line);
	}
	if (!is_behind(events))
		wake_up_all(&events->writers);
	/* As for /dev/kmsg, when the buffer cannot hold one line. */
	return done ?: -EINVAL;
}

static __poll_t events_poll(struct file *file, poll_table *wait)
{
	struct tb_events *events = file->private_data;

	poll_wait(file, &events->readers, wait);
	return has_news(events) ? EPOLLIN | EPOLLRDNORM : 0;
}

static int events_open(struct inode *inode, struct file *file)
{
	struct tb_events *events = kzalloc(sizeof(*events), GFP_KERNEL_ACCOUNT);

	if (!events)
		return -ENOMEM;
	events->user = tb_user_get(GFP_KERNEL);
	if (!events->user) {
		kfree(events);
		return -ENOMEM;
	}
	refcount_set(&events->usage, 1);
	init_waitqueue_head(&events->readers);
	init_waitqueue_head(&events->writers);
	INIT_LIST_HEAD(&events->lines);
	INIT_LIST_HEAD(&events->questions);
	file->private_data = events;
	return stream_open(inode, file);
}

static int events_release(struct inode *inode, struct file *file)
{
	struct tb_events *events = file->private_data;
	struct line *line;

	scoped_guard(spinlock_irqsave, &events->readers.lock)
		WRITE_ONCE(events->closed, true);
	while ((line = take_line(events, SIZE_MAX))) {
		kfree(line);
		cond_resched();
	}
	wake_up_all(&events->writers);
	put_events(events);
	return 0;
}

const struct file_operations tb_events_fops = {
	.open = events_open,
	.read = events_read,
	.poll = events_poll,
	.unlocked_ioctl = events_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.release = events_release,
};

/**
 * tb_events_claim() - give a channel to a run; two runs never share one
 * @fd: An open "events" file.
 * @flags: THREADBOX_RUN_* bits.
 * @lost: Belongs to the run's ceiling, which calls tb_events_disown() before it is freed.
 *
 * Return: A counted reference, or an ERR_PTR().
 */
struct tb_events *tb_events_claim(int fd, u32 flags, atomic_t *lost)
{
	struct tb_events *events;

	CLASS(fd, f)(fd);
	if (fd_empty(f) || fd_file(f)->f_op != &tb_events_fops)
		return ERR_PTR(-EBADF);
	events = fd_file(f)->private_data;
	if (atomic_xchg(&events->claimed, 1))
		return ERR_PTR(-EEXIST);
	scoped_guard(spinlock_irqsave, &events->readers.lock) {
		events->flags = flags;
		events->lost = lost;
	}
	refcount_inc(&events->usage);
	return events;
}

/**
 * tb_events_disown() - undo tb_events_claim(), in any context
 * @events: The channel.
 */
void tb_events_disown(struct tb_events *events)
{
	scoped_guard(spinlock_irqsave, &events->readers.lock)
		events->lost = NULL;
	put_events(events);
}
