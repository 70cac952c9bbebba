// SPDX-License-Identifier: MIT
/* The compat backend's seccomp filters. */

#include <errno.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <linux/threadbox.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/error.h"
#include "common/lock.h"
#include "common/text.h"
#include "compat/calls.h"
#include "compat/filter.h"
#include "supervisor/supervisor.h"

/* Calls that came after the table of refusals was written might do anything. */
#define FIRST_UNKNOWN_CALL 463
#define LAST_UNKNOWN_CALL 511
#define CALL_NAME_SIZE 32

struct draft {
	const struct tb_libseccomp *library;
	const struct tb_filter_key *key;
	void *filter;
	/* The draft is of the part of the filter that hands calls to the supervisor. */
	bool hands_over;
	/* This holds the first failure, as a negative errno. */
	int error;
	/* This names a call that the filter has to refuse, but that has no number. */
	char unknown_call[CALL_NAME_SIZE];
};

static uint32_t action_for(const struct draft *draft, int error)
{
	if (draft->hands_over)
		return SECCOMP_RET_USER_NOTIF;
	if (error || draft->key->mode != THREADBOX_MODE_KILL)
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

static bool is_handed_over(const struct tb_filter_key *key, const struct tb_refusal *refusal)
{
	uint32_t duty = refusal->error ? refusal->duty : TB_DUTY_VIOLATIONS;

	return (duty & key->duties && !(refusal->unless & key->allowed)) ||
	       (duty && key->duties & TB_DUTY_WATCH && !refusal->is_unwatched);
}

static bool is_refused(const struct tb_filter_key *key, const struct tb_refusal *refusal)
{
	uint32_t duty = refusal->error ? refusal->duty : TB_DUTY_VIOLATIONS;

	/*
	 * Complain mode still hides the calls that a filter cannot read, so that it sees their
	 * uses.
	 */
	if (key->mode == THREADBOX_MODE_COMPLAIN)
		return refusal->error == ENOSYS && !refusal->unless;
	return !(refusal->unless & key->allowed) && !(duty & key->duties);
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
	conditions[1].datum_a = TB_PROBE_SUPERVISION;
	add(draft, TB_ANSWERED | draft->key->supervision, SYS_prctl, conditions, 2);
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

static void add_refusals(struct draft *draft)
{
	const struct tb_filter_key *key = draft->key;

	for (size_t i = 0; i < tb_refusal_count; i++)
		if (is_refused(key, &tb_refusals[i]))
			add_refusal(draft, &tb_refusals[i]);
	for (size_t i = 0; key->has_ports && i < tb_port_refusal_count; i++)
		add_refusal(draft, &tb_port_refusals[i]);
	add_probes(draft);
}

static void add_handovers(struct draft *draft)
{
	for (size_t i = 0; i < tb_handover_count; i++)
		if (tb_handovers[i].duty & draft->key->duties)
			add_refusal(draft, &tb_handovers[i]);
	for (size_t i = 0; i < tb_refusal_count; i++)
		if (is_handed_over(draft->key, &tb_refusals[i]))
			add_refusal(draft, &tb_refusals[i]);
}

static int build_part(const struct tb_filter_key *key, bool hands_over, struct sock_fprog *program)
{
	struct draft draft = { .library = tb_libseccomp(), .key = key };

	draft.filter = draft.library->init(SECCOMP_RET_ALLOW);
	if (!draft.filter)
		return tb_fail_no_memory();
	draft.error = draft.library->attr_set(draft.filter, TB_ATTRIBUTE_BAD_ARCH,
					      action_for(&draft, 0));
	/* On loading a filter, the kernel runs it for every call. A tree halves the whole cost. */
	if (draft.library->makes_trees)
		draft.library->attr_set(draft.filter, TB_ATTRIBUTE_OPTIMIZE, TB_AS_TREE);
	draft.hands_over = hands_over;
	(hands_over ? add_handovers : add_refusals)(&draft);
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

/* Appends @second to @first, so that it decides whatever @first would allow. */
static int chain(struct sock_fprog *first, const struct sock_fprog *second)
{
	struct sock_filter *code =
		reallocarray(first->filter, first->len + second->len, sizeof(*code));

	if (!code)
		return tb_fail_no_memory();
	for (unsigned int i = 0; i < first->len; i++)
		if (code[i].code == (BPF_RET | BPF_K) && code[i].k == SECCOMP_RET_ALLOW)
			code[i] =
				(struct sock_filter)BPF_STMT(BPF_JMP | BPF_JA, first->len - i - 1);
	memcpy(code + first->len, second->filter, second->len * sizeof(*code));
	*first = (struct sock_fprog) { first->len + second->len, code };
	return 0;
}

/*
 * The parts are made apart, as libseccomp cannot say which of two actions on one call comes first.
 */
static int build(const struct tb_filter_key *key, struct sock_fprog *program)
{
	/* libseccomp has no ranges of calls, and a test for each would slow the loading down. */
	struct sock_filter range[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, FIRST_UNKNOWN_CALL, 0, 2),
		BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, LAST_UNKNOWN_CALL, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	const struct sock_fprog unknown = { TB_COUNT(range), range };
	struct sock_fprog refusals = { 0 }, handovers = { 0 };
	int result = build_part(key, false, &refusals) ?: chain(&refusals, &unknown);

	if (result == 0 && key->duties)
		result = build_part(key, true, &handovers) ?: chain(&refusals, &handovers);
	free(handovers.filter);
	free(result < 0 ? refusals.filter : program->filter);
	if (result == 0)
		*program = refusals;
	return result;
}

/* The caller holds the lock, and the filter is valid until the lock is released. */
static const struct sock_fprog *filter_for(const struct tb_filter_key *key)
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

int tb_copy_filter(const struct tb_filter_key *key, struct sock_fprog *copy)
{
	const struct sock_fprog *filter;

	tb_lock();
	filter = filter_for(key);
	*copy = (struct sock_fprog) { 0 };
	if (filter && (copy->filter = calloc(filter->len, sizeof(*filter->filter)))) {
		copy->len = filter->len;
		memcpy(copy->filter, filter->filter, filter->len * sizeof(*filter->filter));
	}
	tb_unlock();
	return copy->filter ? 0 : filter ? tb_fail_no_memory() : -1;
}
