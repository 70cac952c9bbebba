// SPDX-License-Identifier: GPL-2.0-only
/* The module's own code for promise strings and log lines, run in user space. */

#include "module.h"
#include "module_shim.h"

static struct task_struct task, *const current = &task;

/* The library has functions of these names. */
#define tb_parse_promises kernel_parse_promises
#define tb_mode_name kernel_mode_name

#include <threadbox/promises.c>
#include <threadbox/line.c>

static u8 index_of(const char *word, const char *first, const char *second)
{
	return same_text(word, first) ? 0 : same_text(word, second) ? 1 : 2;
}

/* Only a unix address holds text, and only the kernel's printf can spell the others. */
static int make_address(const char *text, struct sockaddr_un *address)
{
	const char *name = text + strlen("unix:");

	address->sun_family = AF_UNIX;
	memcpy(address->sun_path, name, strlen(name));
	if (*name == '@')
		address->sun_path[0] = '\0';
	return offsetof(struct sockaddr_un, sun_path) + strlen(name);
}

static dev_t make_device(const char *text)
{
	unsigned int high, low;

	return text && sscanf(text, "%u:%u", &high, &low) == 2 ? makedev(high, low) : 0;
}

char *kernel_line(const struct event *event, bool as_fields)
{
	struct tb_policy policy = { .promises = event->declared };
	const struct tb_layer layer = {
		.kind = index_of(event->layer, "thread", "scope"),
		.mode = index_of(event->mode, "kill", "deny"),
		.events = same_text(event->layer, "run"),
		.policy = &policy,
		.label = &policy,
	};
	const struct super_block filesystem = { make_device(event->device) };
	const struct dentry dentry = { event->path, &filesystem };
	const struct path path = { !event->device, &dentry };
	struct sockaddr_un address = { 0 };
	const struct tb_request request = {
		.promise = event->promise ?: TB_FORBIDDEN,
		.unless = event->unless,
		.operation = event->operation,
		.path = event->path ? &path : NULL,
		.address = event->address ? (struct sockaddr *)&address : NULL,
		.address_length = event->address ? make_address(event->address, &address) : 0,
		.needs_promise = event->needs_promise,
	};

	if (event->named)
		strcpy(policy.name, event->name);
	task = (struct task_struct){ .tgid = event->pid, .pid = event->tid, .fs = true };
	strcpy(task.comm, event->comm);
	return tb_format_line(&layer, event->kind == EVENT_DECLARED ? NULL : &request,
			      event->granted, as_fields ? TB_FIELDS : TB_SENTENCE, 0);
}
