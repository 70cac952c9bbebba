// SPDX-License-Identifier: MIT
/* The compat backend's seccomp filters. */

#include <errno.h>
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
#include "compat/libseccomp.h"
#include "compat/program.h"
#include "supervisor/supervisor.h"

#define RULES_MAX 512
#define CALL_NAME_SIZE 32

struct draft {
	const struct tb_libseccomp *library;
	const struct tb_filter_key *key;
	struct tb_call_rule *rules;
	/* This goes on counting beyond RULES_MAX. */
	size_t count;
	/* The rules that are being added hand their calls to the supervisor. */
	bool hands_over;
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
	struct tb_call_rule *rule = &draft->rules[draft->count++ % RULES_MAX];

	*rule = (struct tb_call_rule) { .call = call, .action = action_for(draft, error) };
	memcpy(rule->conditions, conditions, count * sizeof(*conditions));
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

	if (call >= 0 && call < TB_FIRST_UNKNOWN_CALL) {
		add(draft, error, call, conditions, count);
		return;
	}
	snprintf(word, sizeof(word), " %s ", name);
	if (!strstr(tb_architecture(draft->library->arch_native())->absent_calls, word))
		strcpy(draft->unknown_call, name);
}

static void add_refusal(struct draft *draft, const struct tb_refusal *refusal)
{
	struct tb_condition conditions[TB_COUNT(refusal->conditions)];
	unsigned int count = 0;
	char name[CALL_NAME_SIZE];

	for (; count < TB_COUNT(conditions) && refusal->conditions[count].comparison; count++) {
		conditions[count] = refusal->conditions[count];
		if (conditions[count].datum_a == TB_EXEC_KEY)
			conditions[count].datum_a = draft->key->exec_key;
	}
	if (refusal->conditions[0].datum_a == TB_EXEC_KEY && !draft->key->exec_key)
		count = 0;
	for (const char *calls = refusal->calls; *calls; calls += strspn(calls, " ")) {
		size_t length = strcspn(calls, " ");

		tb_copy(name, calls, length < sizeof(name) ? length : sizeof(name) - 1);
		add_named(draft, refusal->error, name, conditions, count);
		calls += length;
	}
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

/* The refusals come first, so the supervisor gets no call that is refused anyway. */
static int build(const struct tb_filter_key *key, struct sock_fprog *program)
{
	struct draft draft = { .library = tb_libseccomp(), .key = key };
	uint32_t foreign = action_for(&draft, 0);
	struct sock_filter *earlier = program->filter;
	int result;

	draft.rules = malloc(RULES_MAX * sizeof(*draft.rules));
	if (!draft.rules)
		return tb_fail_no_memory();
	add_refusals(&draft);
	draft.hands_over = true;
	add_handovers(&draft);
	if (*draft.unknown_call)
		result = tb_fail(ENOSYS, "libseccomp has no number for %s(), so a filter would "
				 "leave it open: install libseccomp 2.5.1 or later",
				 draft.unknown_call);
	else if (draft.count > RULES_MAX)
		result = tb_fail_no_memory();
	else
		result = tb_make_program(draft.rules, draft.count, foreign, program);
	free(draft.rules);
	if (result == 0)
		free(earlier);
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

static void put_in_own_pid(const struct sock_fprog *filter)
{
	pid_t pid = getpid();

	for (size_t i = 0; i < filter->len; i++)
		if (filter->filter[i].k == TB_OWN_PID)
			filter->filter[i].k = pid;
}

void tb_prepare_filter(const struct tb_filter_key *key)
{
	tb_lock();
	filter_for(key);
	tb_unlock();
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
		put_in_own_pid(copy);
	}
	tb_unlock();
	return copy->filter ? 0 : filter ? tb_fail_no_memory() : -1;
}
