// SPDX-License-Identifier: MIT
/* The compat backend's seccomp filters. */

#include <errno.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <linux/threadbox.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/error.h"
#include "common/text.h"
#include "compat/calls.h"
#include "compat/filter.h"

/* Calls that came after the table of refusals was written might do anything. */
#define FIRST_UNKNOWN_CALL 463
#define LAST_UNKNOWN_CALL 511
#define CALL_NAME_SIZE 32

struct draft {
	const struct tb_libseccomp *library;
	const struct tb_filter_key *key;
	void *filter;
	/* This holds the first failure, as a negative errno. */
	int error;
	/* This names a call that the filter has to refuse, but that has no number. */
	char unknown_call[CALL_NAME_SIZE];
};

static uint32_t action_for(const struct draft *draft, int error)
{
	if (error || draft->key->deny)
		return SECCOMP_RET_ERRNO | (error ?: EPERM);
	return SECCOMP_RET_KILL_PROCESS;
}

static void add(struct draft *draft, int error, int call, const struct tb_condition *conditions,
		unsigned int count)
{
	draft->error = draft->error ?: draft->library->rule_add_array(
		draft->filter, action_for(draft, error), call, count, conditions);
}

/*
 * libseccomp gives a negative number to a call that it does not know, that the architecture lacks,
 * or that goes through another call. Only a call that is known to be absent may be left out.
 */
static void add_named(struct draft *draft, int error, const char *name,
		      const struct tb_condition *conditions, unsigned int count)
{
	const char *number = strchr(name, '=');
	int call = number ? atoi(number + 1) : draft->library->syscall_resolve_name(name);
	char word[CALL_NAME_SIZE + 2];

	snprintf(word, sizeof(word), " %s ", name);
	if (call >= 0)
		add(draft, error, call, conditions, count);
	else if (!strstr(tb_architecture(draft->library->arch_native())->absent_calls, word))
		strcpy(draft->unknown_call, name);
}

static void add_refusal(struct draft *draft, const struct tb_refusal *refusal)
{
	struct tb_condition conditions[TB_COUNT(refusal->conditions)];
	unsigned int count = 0;
	char name[CALL_NAME_SIZE];
	int length;

	if (refusal->unless & draft->key->allowed)
		return;
	for (; count < TB_COUNT(conditions) && refusal->conditions[count].comparison; count++) {
		conditions[count] = refusal->conditions[count];
		if (conditions[count].datum_a == TB_OWN_PID)
			conditions[count].datum_a = draft->key->pid;
		else if (conditions[count].datum_a == TB_EXEC_KEY)
			conditions[count].datum_a = draft->key->exec_key;
	}
	if (refusal->conditions[0].datum_a == TB_EXEC_KEY && !draft->key->exec_key)
		count = 0;
	for (const char *calls = refusal->calls; sscanf(calls, "%31s%n", name, &length) == 1;
	     calls += length)
		add_named(draft, refusal->error, name, conditions, count);
}

static void add_probes(struct draft *draft)
{
	struct tb_condition conditions[] = {
		{ 0, TB_EQ, PR_THREADBOX, 0 },
		{ 1, TB_EQ, TB_PROBE_IDENTITY, 0 },
		{ 2, TB_EQ, draft->key->identity, 0 },
	};

	add(draft, TB_ANSWERED, SYS_prctl, conditions, 3);
	for (size_t i = 0; i < TB_COUNT(draft->key->answers); i++) {
		conditions[1].datum_a = TB_PROBE_USABLE + i;
		add(draft, TB_ANSWERED | draft->key->answers[i], SYS_prctl, conditions, 2);
	}
}

/* Returns 0 or a negative errno. */
static int read_program(int fd, struct sock_fprog *program)
{
	const size_t room = BPF_MAXINSNS * sizeof(struct sock_filter);
	struct sock_filter *code = malloc(room);
	ssize_t size = code ? read(fd, code, room) : -1;

	/* libseccomp does not report a short write, so a full pipe may hold half a filter. */
	if (size <= 0 || (size_t)size == room || size >= fcntl(fd, F_GETPIPE_SZ)) {
		free(code);
		return -ENOMEM;
	}
	free(program->filter);
	*program = (struct sock_fprog) { size / sizeof(*code), realloc(code, size) ?: code };
	/* cppcheck-suppress memleak ; @program keeps the block if realloc() fails */
	return 0;
}

/*
 * Returns 0 or a negative errno. The filter goes through a pipe, because RLIMIT_FSIZE applies to
 * every file, even to one in memory.
 */
static int export(const struct draft *draft, struct sock_fprog *program)
{
	int ends[2], error;

	if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) < 0)
		return -errno;
	error = draft->library->export_bpf(draft->filter, ends[1]) ?:
		read_program(ends[0], program);
	close(ends[0]);
	close(ends[1]);
	return error;
}

static int build(const struct tb_filter_key *key, struct sock_fprog *program)
{
	struct draft draft = { .library = tb_libseccomp(), .key = key };

	draft.filter = draft.library->init(SECCOMP_RET_ALLOW);
	if (!draft.filter)
		return tb_fail_no_memory();
	draft.error = draft.library->attr_set(draft.filter, TB_ATTRIBUTE_BAD_ARCH,
					      action_for(&draft, 0));
	for (size_t i = 0; i < tb_refusal_count; i++)
		add_refusal(&draft, &tb_refusals[i]);
	for (size_t i = 0; key->allowed & TB_CALLS_PORTS && i < tb_port_refusal_count; i++)
		add_refusal(&draft, &tb_port_refusals[i]);
	for (int call = FIRST_UNKNOWN_CALL; call <= LAST_UNKNOWN_CALL; call++)
		add(&draft, ENOSYS, call, NULL, 0);
	add_probes(&draft);
	if (!draft.error && !*draft.unknown_call)
		draft.error = export(&draft, program);
	draft.library->release(draft.filter);
	if (*draft.unknown_call)
		return tb_fail(ENOSYS, "libseccomp has no number for %s(), so a filter would leave "
			       "it open: install libseccomp 2.5.1 or later", draft.unknown_call);
	if (tb_is_shortage(-draft.error))
		return tb_fail_short(-draft.error);
	if (!draft.error)
		return 0;
	return tb_fail(-draft.error, "cannot build a seccomp filter: %s: check that libseccomp is "
		       "2.5.1 or later", tb_describe(-draft.error));
}

const struct sock_fprog *tb_filter_for(const struct tb_filter_key *key)
{
	static struct {
		struct tb_filter_key key;
		struct sock_fprog program;
	} cache[32];
	static size_t oldest;
	size_t slot = oldest;

	for (size_t i = 0; i < TB_COUNT(cache); i++)
		if (cache[i].program.filter && !memcmp(&cache[i].key, key, sizeof(*key)))
			return &cache[i].program;
	if (build(key, &cache[slot].program) < 0)
		return NULL;
	cache[slot].key = *key;
	oldest = (slot + 1) % TB_COUNT(cache);
	return &cache[slot].program;
}
