// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - the event channel of a run
 */

#include <linux/file.h>
#include <linux/fs.h>
#include <linux/poll.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "asking.h"
#include "events.h"

/* A hook never waits for the reader: past this, lines are counted instead. */
#define QUEUE_BYTES SZ_64M

struct line {
	struct list_head node;
	size_t length;
	char text[];
};

static size_t line_size(const struct line *line)
{
	return struct_size(line, text, line->length);
}

static struct line *make_line(const char *text, gfp_t gfp)
{
	size_t length = strlen("threadbox: ") + strlen(text) + 1;
	struct line *line = kmalloc(struct_size(line, text, length + 1), gfp | __GFP_ACCOUNT);

	if (line)
		line->length = scnprintf(line->text, length + 1, "threadbox: %s\n", text);
	return line;
}

/* Without @text, a line was lost. */
void tb_events_send(struct tb_events *events, const char *text, gfp_t gfp)
{
	struct line *line = text && !READ_ONCE(events->closed) ? make_line(text, gfp) : NULL;

	guard(spinlock_irqsave)(&events->readers.lock);
	if (line && !events->closed && events->bytes < QUEUE_BYTES) {
		list_add_tail(&line->node, &events->lines);
		events->bytes += line_size(line);
	} else {
		kfree(line);
		events->dropped++;
	}
	wake_up_locked_poll(&events->readers, EPOLLIN | EPOLLRDNORM);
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
	return line;
}

static ssize_t read_dropped(struct tb_events *events, char __user *user, size_t size)
{
	char text[64];
	size_t length;

	scoped_guard(spinlock_irqsave, &events->readers.lock) {
		length = scnprintf(text, sizeof(text), "threadbox: %lu lines dropped\n",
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
	refcount_set(&events->usage, 1);
	init_waitqueue_head(&events->readers);
	INIT_LIST_HEAD(&events->lines);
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
	tb_events_put(events);
	return 0;
}

const struct file_operations tb_events_fops = {
	.open = events_open,
	.read = events_read,
	.poll = events_poll,
	.release = events_release,
};

/* Returns a counted reference, once: two runs never share a channel. */
struct tb_events *tb_events_claim(int fd, u32 flags)
{
	struct tb_events *events;

	CLASS(fd, f)(fd);
	if (fd_empty(f) || fd_file(f)->f_op != &tb_events_fops)
		return ERR_PTR(-EBADF);
	events = fd_file(f)->private_data;
	if (atomic_xchg(&events->claimed, 1))
		return ERR_PTR(-EEXIST);
	events->flags = flags;
	refcount_inc(&events->usage);
	tb_asking_hold();
	return events;
}

void tb_events_put(struct tb_events *events)
{
	if (!events || !refcount_dec_and_test(&events->usage))
		return;
	if (atomic_read(&events->claimed))
		tb_asking_release();
	kfree(events);
}
