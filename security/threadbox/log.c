// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - log lines
 */

#define pr_fmt(fmt) "threadbox: " fmt

#include <linux/cred.h>
#include <linux/dcache.h>
#include <linux/fs.h>
#include <linux/hash.h>
#include <linux/in6.h>
#include <linux/ratelimit.h>
#include <linux/seq_buf.h>
#include <linux/slab.h>
#include <linux/sysctl.h>
#include <linux/un.h>
#include <net/ipv6.h>

#include "log.h"

#define LOG_INTERVAL	(5 * HZ)
#define BUDGET_BITS	5
#define ESCAPED(size)	(4 * (size))
/* The longest line without a path. */
#define LINE_SIZE	(ESCAPED(THREADBOX_NAME_SIZE + TASK_COMM_LEN + UNIX_PATH_MAX) + 384)

/* By user, so that one cannot drown out the rest; and by mode, so that no kill is drowned out. */
static struct ratelimit_state budgets[THREADBOX_MODE_COMPLAIN + 1][1 << BUDGET_BITS];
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

static bool within_budget(u32 mode)
{
	/* Guards the budgets, whose own lock drops a line whenever it is contended. */
	static DEFINE_SPINLOCK(lock);
	struct ratelimit_state *budget;
	bool allowed;

	budget = &budgets[mode][hash_32(__kuid_val(current_uid()), BUDGET_BITS)];
	scoped_guard(spinlock_irqsave, &lock) {
		budget->burst = READ_ONCE(log_burst);
		allowed = __ratelimit(budget);
	}
	if (!allowed)
		drop_line();
	return allowed;
}

static void print_byte(struct seq_buf *out, u8 byte, bool escape)
{
	if (escape || byte < ' ' || byte > '~' || byte == '\\')
		seq_buf_printf(out, "\\x%02x", byte);
	else
		seq_buf_putc(out, byte);
}

/* A value ends at the next blank. */
void tb_print_word(struct seq_buf *out, const char *text, size_t size)
{
	for (size_t i = 0; i < size && text[i]; i++)
		print_byte(out, text[i], text[i] == ' ');
}

/* A name keeps its blanks, but can pass neither for a detail nor for the start of a line. */
static void print_name(struct seq_buf *out, const char *name, size_t size)
{
	for (size_t i = 0; i < size && name[i]; i++)
		print_byte(out, name[i], name[i] == '=' || (name[i] == ':' && name[i + 1] <= ' '));
}

static void print_layer(struct seq_buf *out, const struct tb_layer *layer)
{
	static const char *const kinds[] = { "thread", "scope", "ceiling" };
	char comm[TASK_COMM_LEN];

	/* Some hooks hold the task lock, which get_task_comm() may take. */
	memcpy(comm, current->comm, sizeof(comm));
	comm[sizeof(comm) - 1] = '\0';
	seq_buf_puts(out, " for Thread: ");
	print_name(out, layer->label->name[0] ? layer->label->name : comm, THREADBOX_NAME_SIZE);
	seq_buf_printf(out, " pid=%d tid=%d comm=", current->tgid, current->pid);
	tb_print_word(out, comm, sizeof(comm));
	seq_buf_printf(out, " mode=%s layer=%s%s declared=", tb_mode_name(layer->mode),
		       kinds[layer->kind], layer->label->name[0] ? "" : " named=no");
	tb_print_promises(out, layer->policy->promises);
}

static void print_address(struct seq_buf *out, const struct sockaddr *address, int length)
{
	const struct sockaddr_un *local = (const void *)address;
	int size = min_t(int, length - offsetof(struct sockaddr_un, sun_path), UNIX_PATH_MAX);

	if (size <= 0)
		return;
	if (address->sa_family == AF_UNIX) {
		seq_buf_puts(out, " address=unix:");
		if (local->sun_path[0]) {
			tb_print_word(out, local->sun_path, size);
			return;
		}
		seq_buf_putc(out, '@');
		for (int i = 1; i < size; i++)
			print_byte(out, local->sun_path[i], local->sun_path[i] == ' ');
	} else if ((address->sa_family == AF_INET && length >= sizeof(struct sockaddr_in)) ||
		   (address->sa_family == AF_INET6 && length >= SIN6_LEN_RFC2133)) {
		seq_buf_printf(out, " address=%pISpc", address);
	}
}

/* Without a mount, all that is known is the path within the filesystem. */
static const char *spell_path(const struct path *path, char *buffer)
{
	const char *text = ERR_PTR(-ENOENT);

	if (!buffer)
		return NULL;
	if (path->mnt)
		text = d_absolute_path(path, buffer, PATH_MAX);
	if (IS_ERR(text))
		text = dentry_path_raw(path->dentry, buffer, PATH_MAX);
	return IS_ERR(text) ? NULL : text;
}

static void print_request(struct seq_buf *out, const struct tb_request *request, const char *path)
{
	seq_buf_printf(out, " operation=%s", request->operation);
	if (request->address)
		print_address(out, request->address, request->address_length);
	if (!path)
		return;
	if (!request->path->mnt)
		seq_buf_printf(out, " device=%u:%u", MAJOR(request->path->dentry->d_sb->s_dev),
			       MINOR(request->path->dentry->d_sb->s_dev));
	seq_buf_puts(out, " path=");
	tb_print_word(out, path, PATH_MAX);
}

static void log_request(const struct tb_layer *layer, const struct tb_request *request,
			bool granted)
{
	gfp_t gfp = (request->path ? GFP_KERNEL : GFP_ATOMIC) | __GFP_NOWARN;
	char *path_buffer = request->path ? kmalloc(PATH_MAX, gfp) : NULL;
	const char *path = spell_path(request->path, path_buffer);
	size_t size = LINE_SIZE + (path ? ESCAPED(strlen(path)) : 0);
	char *line = kmalloc(size, gfp);
	struct seq_buf out;

	if (!line) {
		drop_line();
		goto out;
	}
	seq_buf_init(&out, line, size);
	tb_print_promises(&out, request->promise);
	seq_buf_puts(&out, request->promise == TB_FORBIDDEN ? "forbidden operation" : " promise");
	seq_buf_puts(&out, tb_enforces(layer) ? ": denied" : ": allowed");
	print_layer(&out, layer);
	if (!tb_enforces(layer))
		seq_buf_printf(&out, " granted=%s", str_yes_no(granted));
	print_request(&out, request, path);
	if (tb_enforces(layer))
		pr_warn("%s\n", seq_buf_str(&out));
	else
		pr_info("%s\n", seq_buf_str(&out));
	kfree(line);
out:
	kfree(path_buffer);
}

void tb_log_violation(const struct tb_layer *layer, const struct tb_request *request)
{
	bool kill = layer->mode == THREADBOX_MODE_KILL;

	if (!within_budget(layer->mode)) {
		if (kill)
			drop_line();
		return;
	}
	log_request(layer, request, false);
	if (kill)
		pr_warn("killing a process pid %d tid %d\n", current->tgid, current->pid);
}

/* Once for each promise; with rules, once for a use that they grant and once for any other. */
void tb_log_use(struct tb_layer *layer, const struct tb_request *request, bool granted)
{
	unsigned int bit = __ffs(request->promise) + (granted ? BITS_PER_BYTE : 0);

	if (!test_bit(bit, &layer->logged) && !test_and_set_bit(bit, &layer->logged) &&
	    within_budget(layer->mode))
		log_request(layer, request, granted);
}

void tb_log_announcement(void)
{
	if (within_budget(THREADBOX_MODE_COMPLAIN))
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
	for (size_t mode = 0; mode < ARRAY_SIZE(budgets); mode++) {
		for (size_t i = 0; i < ARRAY_SIZE(budgets[mode]); i++) {
			ratelimit_state_init(&budgets[mode][i], LOG_INTERVAL, log_burst);
			/* report_dropped() speaks for all of them. */
			ratelimit_set_flags(&budgets[mode][i], RATELIMIT_MSG_ON_RELEASE);
		}
	}
}
