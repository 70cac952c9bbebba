// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - audit records of violations
 */

#include <linux/audit.h>
#include <linux/cred.h>
#include <linux/seq_buf.h>
#include <linux/slab.h>

#include "audit.h"
#include "line.h"

static void add_text(struct audit_buffer *record, const char *key, const char *text)
{
	audit_log_format(record, " %s=", key);
	audit_log_untrustedstring(record, text);
}

static void add_target(struct audit_buffer *record, const struct tb_request *request, char *buffer)
{
	const char *path;
	struct seq_buf out;
	dev_t device = 0;

	seq_buf_init(&out, buffer, PATH_MAX);
	if (request->address)
		tb_print_address(&out, "", request->address, request->address_length);
	if (seq_buf_used(&out))
		add_text(record, "address", seq_buf_str(&out));
	path = request->path ? tb_spell_path(request->path, buffer, &device) : NULL;
	if (path && device)
		audit_log_format(record, " dev=%02x:%02x", MAJOR(device), MINOR(device));
	if (path)
		add_text(record, "path", path);
}

/**
 * tb_audit() - record a violation, if auditing is on
 * @layer: The layer that refuses it, or would.
 * @request: The violation.
 *
 * Context: Sleeps only if @request has a path.
 */
void tb_audit(const struct tb_layer *layer, const struct tb_request *request)
{
	DECLARE_SEQ_BUF(promise, 16);
	struct audit_buffer *record;
	char comm[TASK_COMM_LEN];
	char *buffer;

	if (!audit_enabled)
		return;
	/* A hook may hold a directory's lock, so it must not wait for the audit daemon. */
	record = audit_log_start(audit_context(), GFP_ATOMIC | __GFP_NOWARN, THREADBOX_AUDIT_TYPE);
	if (!record)
		return;
	tb_print_promises(&promise, request->promise);
	audit_log_format(record, "lsm=threadbox mode=%s promise=%s op=%s pid=%d tid=%d uid=%u",
			 tb_mode_name(layer->mode),
			 request->promise == TB_FORBIDDEN ? "none" : seq_buf_str(&promise),
			 request->operation, current->tgid, current->pid,
			 from_kuid(&init_user_ns, current_uid()));
	tb_copy_comm(comm);
	add_text(record, "comm", comm);
	add_text(record, "name", layer->label->name);
	buffer = kmalloc(PATH_MAX, tb_gfp_for(request));
	if (buffer)
		add_target(record, request, buffer);
	kfree(buffer);
	audit_log_format(record, " res=%d", !tb_enforces(layer));
	audit_log_end(record);
}
