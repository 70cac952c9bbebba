// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - the wording of log lines
 */

#include <linux/dcache.h>
#include <linux/fs.h>
#include <linux/fs_struct.h>
#include <linux/hex.h>
#include <linux/in6.h>
#include <linux/seq_buf.h>
#include <linux/slab.h>
#include <linux/un.h>
#include <net/ipv6.h>

#include "line.h"

#define ESCAPED(size)	(4 * (size))
#define ARGUMENT_LABEL	" argument="
/* The longest line without a path. */
#define LINE_SIZE	(ESCAPED(THREADBOX_NAME_SIZE + TASK_COMM_LEN + UNIX_PATH_MAX) + 384)

static void print_byte(struct seq_buf *out, u8 byte, bool escape)
{
	const char escaped[] = { '\\', 'x', hex_asc_hi(byte), hex_asc_lo(byte) };

	if (escape || byte < ' ' || byte > '~' || byte == '\\')
		seq_buf_putmem(out, escaped, sizeof(escaped));
	else
		seq_buf_putc(out, byte);
}

/**
 * tb_print_word() - print text as a value, which ends at the next blank
 * @out: Where to print.
 * @text: Any bytes. Those that could forge a line or a detail are escaped.
 * @size: The most bytes to read, if there is no NUL before.
 */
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

/**
 * tb_copy_comm() - get the calling thread's name, even in a hook that holds the task lock
 * @comm: Room for TASK_COMM_LEN bytes.
 */
void tb_copy_comm(char *comm)
{
	memcpy(comm, current->comm, TASK_COMM_LEN);
	comm[TASK_COMM_LEN - 1] = '\0';
}

/**
 * tb_print_state() - print the details that sum up a thread's sandbox, but for its name
 * @out: Where to print.
 * @state: The sandbox.
 */
void tb_print_state(struct seq_buf *out, const struct threadbox_state *state)
{
	seq_buf_printf(out, "mode=%s promises=", tb_mode_name(state->mode));
	tb_print_promises(out, state->promises);
	seq_buf_printf(out, " layers=%u scopes=%u ceilings=%u", state->layers, state->scopes,
		       state->ceilings);
}

static void print_layer(struct seq_buf *out, const struct tb_layer *layer, enum tb_wording wording)
{
	static const char *const kinds[] = { "thread", "scope", "ceiling" };
	char comm[TASK_COMM_LEN];
	const char *name = layer->label->name[0] ? layer->label->name : comm;

	tb_copy_comm(comm);
	if (wording == TB_FIELDS) {
		seq_buf_puts(out, " name=");
		tb_print_word(out, name, THREADBOX_NAME_SIZE);
	} else {
		seq_buf_puts(out, " for Thread: ");
		print_name(out, name, THREADBOX_NAME_SIZE);
	}
	seq_buf_printf(out, " pid=%d tid=%d comm=", current->tgid, current->pid);
	tb_print_word(out, comm, sizeof(comm));
	seq_buf_printf(out, " mode=%s layer=%s%s declared=", tb_mode_name(layer->mode),
		       layer->events ? "run" : kinds[layer->kind],
		       layer->label->name[0] ? "" : " named=no");
	tb_print_promises(out, layer->policy->promises);
}

/**
 * tb_print_address() - print a socket address
 * @out: Where to print.
 * @label: Goes before it. Not even this is printed for an address that names nothing.
 * @address: The address.
 * @length: Its size.
 */
void tb_print_address(struct seq_buf *out, const char *label, const struct sockaddr *address,
		      int length)
{
	const struct sockaddr_un *local = (const void *)address;
	int size = min_t(int, length - offsetof(struct sockaddr_un, sun_path), UNIX_PATH_MAX);

	if (size <= 0)
		return;
	if (address->sa_family == AF_UNIX) {
		seq_buf_printf(out, "%sunix:", label);
		if (local->sun_path[0]) {
			tb_print_word(out, local->sun_path, size);
			return;
		}
		seq_buf_putc(out, '@');
		for (int i = 1; i < size; i++)
			print_byte(out, local->sun_path[i], local->sun_path[i] == ' ');
	} else if ((address->sa_family == AF_INET && length >= sizeof(struct sockaddr_in)) ||
		   (address->sa_family == AF_INET6 && length >= SIN6_LEN_RFC2133)) {
		seq_buf_printf(out, "%s%pISpc", label, address);
	}
}

/**
 * tb_spell_path() - get a file's path as the calling thread sees it
 * @path: The file. Its mount may be NULL.
 * @buffer: Room for PATH_MAX bytes.
 * @device: If the thread cannot see the file, this is set to its filesystem's device, and the path
 *	is relative to the root of that.
 *
 * Context: May sleep.
 * Return: The path, somewhere in @buffer; or NULL if it is too long.
 */
const char *tb_spell_path(const struct path *path, char *buffer, dev_t *device)
{
	const char *text = NULL;
	struct path root;

	if (path->mnt && current->fs) {
		get_fs_root(current->fs, &root);
		text = __d_path(path, &root, buffer, PATH_MAX);
		path_put(&root);
	}
	if (!text) {
		text = dentry_path_raw(path->dentry, buffer, PATH_MAX);
		*device = path->dentry->d_sb->s_dev;
	}
	return IS_ERR(text) ? NULL : text;
}

static void print_request(struct seq_buf *out, const struct tb_request *request, const char *path,
			  dev_t device)
{
	if (request->unless) {
		seq_buf_puts(out, " unless=");
		tb_print_promises(out, request->unless);
	}
	if (tb_is_beyond_rules(request))
		seq_buf_puts(out, " rules=no");
	seq_buf_printf(out, " operation=%s", request->operation);
	if (request->address)
		tb_print_address(out, " address=", request->address, request->address_length);
	if (!path)
		return;
	if (device)
		seq_buf_printf(out, " device=%u:%u", MAJOR(device), MINOR(device));
	seq_buf_puts(out, " path=");
	tb_print_word(out, path, PATH_MAX);
}

static void print_verdict(struct seq_buf *out, const struct tb_layer *layer,
			  const struct tb_request *request, enum tb_wording wording)
{
	const char *verdict = tb_enforces(layer) ? "denied" : "allowed";
	bool is_forbidden = request->promise == TB_FORBIDDEN;

	if (wording == TB_FIELDS)
		seq_buf_printf(out, "event=%s promise=", verdict);
	tb_print_promises(out, request->promise);
	if (wording == TB_SENTENCE)
		seq_buf_printf(out, "%s: %s", is_forbidden ? "forbidden operation" : " promise",
			       verdict);
}

/**
 * tb_format_line() - word what a layer has made of a request
 * @layer: The layer.
 * @request: The request. With NULL, the line says that @layer was declared.
 * @granted: In complain mode, the layer would have allowed it.
 * @wording: Whom the line is for.
 * @gfp: For the line's memory.
 *
 * Return: The line, which the caller frees; or NULL.
 */
char *tb_format_line(const struct tb_layer *layer, const struct tb_request *request, bool granted,
		     enum tb_wording wording, gfp_t gfp)
{
	dev_t device = 0;
	bool has_path = request && request->path;
	char *path_buffer = has_path ? kmalloc(PATH_MAX, gfp) : NULL;
	const char *path = path_buffer ? tb_spell_path(request->path, path_buffer, &device) : NULL;
	size_t size = LINE_SIZE + (path ? ESCAPED(strlen(path)) : 0);
	char *line = !has_path || path_buffer ? kmalloc(size, gfp) : NULL;
	struct seq_buf out;

	if (line) {
		seq_buf_init(&out, line, size);
		if (request) {
			print_verdict(&out, layer, request, wording);
			print_layer(&out, layer, wording);
			if (!tb_enforces(layer))
				seq_buf_printf(&out, " granted=%s", str_yes_no(granted));
			print_request(&out, request, path, device);
		} else {
			seq_buf_puts(&out, wording == TB_FIELDS ? "event=declared" :
								  "sandbox declared");
			print_layer(&out, layer, wording);
		}
		seq_buf_str(&out);
	}
	kfree(path_buffer);
	return line;
}

static void print_arguments(struct seq_buf *out, const char *arguments, size_t size)
{
	for (size_t used = 0; used < size; used += strnlen(arguments + used, size - used) + 1) {
		seq_buf_puts(out, ARGUMENT_LABEL);
		tb_print_word(out, arguments + used, size - used);
	}
}

/**
 * tb_format_use() - word a line for the reader of an observed run
 * @request: What the layers have allowed.
 * @id: What the answer has to name, or 0 if nothing waits for one.
 * @arguments: For an exec, strings that each end with NUL, or with the last byte.
 * @size: The bytes at @arguments.
 *
 * Context: May sleep.
 * Return: The line, which the caller frees; or NULL.
 */
char *tb_format_use(const struct tb_request *request, u64 id, const char *arguments, size_t size)
{
	char *buffer __free(kfree) = kmalloc(PATH_MAX, GFP_KERNEL_ACCOUNT);
	size_t room = LINE_SIZE + ESCAPED(size);
	const char *path = NULL;
	struct seq_buf out;
	dev_t device = 0;
	char *line;

	if (!buffer)
		return NULL;
	if (request->path)
		path = tb_spell_path(request->path, buffer, &device);
	room += path ? ESCAPED(strlen(path)) : 0;
	for (size_t i = 0; i < size; i++)
		room += arguments[i] ? 0 : strlen(ARGUMENT_LABEL);
	line = kmalloc(room, GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!line)
		return NULL;
	seq_buf_init(&out, line, room);
	seq_buf_printf(&out, "event=use id=%llu pid=%d promise=", id, task_tgid_vnr(current));
	tb_print_promises(&out, request->promise);
	print_arguments(&out, arguments, size);
	print_request(&out, request, path, device);
	seq_buf_str(&out);
	return line;
}
