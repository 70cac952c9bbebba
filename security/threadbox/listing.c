// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - the "threads" file
 */

#include <linux/cred.h>
#include <linux/pid_namespace.h>
#include <linux/sched/task.h>
#include <linux/security.h>
#include <linux/seq_buf.h>
#include <linux/seq_file.h>

#include "line.h"
#include "listing.h"
#include "table.h"

/**
 * struct listing - one open "threads" file
 * @ns: The opener's, in which ids are shown.
 * @only: The thread to look up, or 0 for all.
 * @line: Holds the longest line.
 */
struct listing {
	struct pid_namespace *ns;
	pid_t only;
	char line[4 * (THREADBOX_NAME_SIZE + TASK_COMM_LEN) + 256];
};

static void *listing_start(struct seq_file *file, loff_t *position)
{
	const struct listing *listing = file->private;

	if (listing->only)
		return *position ? NULL : tb_table_find(listing->only, listing->ns);
	return tb_table_next(position);
}

static void *listing_next(struct seq_file *file, void *task, loff_t *position)
{
	put_task_struct(task);
	++*position;
	return listing_start(file, position);
}

static void listing_stop(struct seq_file *file, void *task)
{
	if (task)
		put_task_struct(task);
}

static bool may_see(const struct cred *reader, struct task_struct *task)
{
	const struct cred *cred;

	guard(rcu)();
	cred = __task_cred(task);
	return (uid_eq(reader->euid, cred->uid) && uid_eq(reader->euid, cred->euid)) ||
	       !security_capable(reader, cred->user_ns, CAP_SYS_PTRACE, CAP_OPT_NOAUDIT);
}

static int listing_show(struct seq_file *file, void *entry)
{
	struct listing *listing = file->private;
	struct task_struct *task = entry;
	pid_t tid = task_pid_nr_ns(task, listing->ns);
	struct threadbox_state state;
	char comm[TASK_COMM_LEN];
	struct seq_buf out;

	tb_thread_describe(tb_thread(task), &state);
	if (!tid || !(state.layers + state.ceilings) || !may_see(file->file->f_cred, task))
		return SEQ_SKIP;
	get_task_comm(comm, task);
	seq_buf_init(&out, listing->line, sizeof(listing->line));
	seq_buf_printf(&out, "pid=%d tid=%d uid=%u ", task_tgid_nr_ns(task, listing->ns), tid,
		       from_kuid_munged(seq_user_ns(file), task_uid(task)));
	tb_print_state(&out, &state);
	seq_buf_puts(&out, " comm=");
	tb_print_word(&out, comm, sizeof(comm));
	seq_buf_puts(&out, " name=");
	tb_print_word(&out, state.name, sizeof(state.name));
	seq_printf(file, "%s\n", seq_buf_str(&out));
	return 0;
}

static const struct seq_operations listing_ops = {
	.start = listing_start,
	.next = listing_next,
	.stop = listing_stop,
	.show = listing_show,
};

static int listing_open(struct inode *inode, struct file *file)
{
	struct listing *listing = __seq_open_private(file, &listing_ops, sizeof(*listing));

	if (!listing)
		return -ENOMEM;
	listing->ns = get_pid_ns(task_active_pid_ns(current));
	return 0;
}

static ssize_t listing_write(struct file *file, const char __user *user, size_t length,
			     loff_t *offset)
{
	struct seq_file *seq = file->private_data;
	struct listing *listing = seq->private;
	int tid;
	int err = kstrtoint_from_user(user, length, 10, &tid);

	if (err || tid <= 0)
		return err ?: -EINVAL;
	guard(mutex)(&seq->lock);
	listing->only = tid;
	return length;
}

static int listing_release(struct inode *inode, struct file *file)
{
	const struct seq_file *seq = file->private_data;
	const struct listing *listing = seq->private;

	put_pid_ns(listing->ns);
	return seq_release_private(inode, file);
}

const struct file_operations tb_threads_fops = {
	.open = listing_open,
	.read = seq_read,
	.write = listing_write,
	.llseek = seq_lseek,
	.release = listing_release,
};
