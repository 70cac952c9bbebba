// SPDX-License-Identifier: MIT
/* A backend's record, turned into what a program is told. */

#include <sys/stat.h>

#include "common/text.h"
#include "policy/registry.h"
#include "violations/violation.h"

#define RPATH THREADBOX_PROMISE_RPATH
#define WPATH THREADBOX_PROMISE_WPATH
#define NET THREADBOX_PROMISE_NET
#define UNIX THREADBOX_PROMISE_UNIX
#define PROC THREADBOX_PROMISE_PROC

/* With no option, the cure is the promise; with neither, there is none. */
struct cure {
	const char *option, *value;
	uint32_t promise;
	bool removes;
};

/* A path within its filesystem is the whole path too if that filesystem is the root. */
static const char *whole_path(const struct threadbox_record *record)
{
	struct stat status;

	if (record->device && (lstat(record->path, &status) < 0 || status.st_dev != record->device))
		return NULL;
	return *record->path == '/' ? record->path : NULL;
}

/* libc uses some files on the way to a socket or a semaphore, and the baseline then covers them. */
static uint32_t promise_behind(const struct threadbox_policy *policy, const struct tb_use *use)
{
	if (use->path && use->promise == RPATH && policy->baseline &&
	    !(tb_policy_reach(policy) & NET) && tb_baseline_reads_with(NET, use->path))
		return NET;
	if (use->path && use->promise == WPATH && strcmp(use->operation, "mkdir") &&
	    tb_baseline_opens_with(policy, UNIX, use->path))
		return UNIX;
	return use->promise;
}

/* The narrowest cure is chosen. */
static struct cure choose_cure(const struct threadbox_policy *policy, const struct tb_use *use,
			       const struct tb_answer *answer)
{
	bool is_promised = policy->promises & use->promise;
	/* An execute rule only limits the proc promise, so it is no cure without that. */
	bool rule_helps = answer->value && !answer->rule_is_given &&
			  (is_promised || use->promise != PROC);
	uint32_t promise = promise_behind(policy, use);

	if (answer->hidden_by)
		return (struct cure) { "hide", answer->hidden_by, use->promise, true };
	if (answer->blocked_by && !rule_helps)
		return (struct cure) { "block", answer->blocked_by, use->promise, true };
	if (answer->pinned_by)
		return (struct cure) { answer->pinned_by, answer->pinned_path, use->promise, true };
	if (answer->tmp_cures)
		return (struct cure) { "tmp", "true", promise, false };
	if (rule_helps && promise == use->promise)
		return (struct cure) { answer->rule, answer->value, promise, false };
	return (struct cure) { .promise = promise };
}

static const char *append(char **end, const char *text)
{
	const char *start = *end;

	*end = stpcpy(*end, text) + 1;
	return start;
}

static struct tb_violation *build(const struct threadbox_record *record, const struct cure *cure)
{
	bool is_socket = record->promise & (NET | UNIX), is_own;
	char promise[TB_PROMISES_SIZE], *target, *cure_text, *end;
	struct tb_violation *violation = NULL;
	const char *option = cure->option ?: "promises";

	tb_format_promises(cure->promise, promise);
	if (asprintf(&target, "%s%s", is_socket && *record->path ? "unix:" : "",
		     *record->path ? record->path : record->address) < 0)
		return NULL;
	if (asprintf(&cure_text, "%s = %s", option, cure->value ?: promise) < 0)
		goto free_target;
	if (!cure->option && !(cure->promise & ~record->declared))
		*cure_text = '\0';
	violation = malloc(sizeof(*violation) + strlen(record->name) + strlen(promise) +
			   strlen(record->operation) + strlen(target) + strlen(cure_text) + 5);
	if (!violation)
		goto free_cure;
	end = violation->text;
	is_own = !(record->flags & THREADBOX_RECORD_PASSED_ON);
	violation->told = (struct threadbox_violation) {
		.count = record->count,
		.serial = is_own ? record->serial : 0,
		.lost = record->lost,
		.refused = record->flags & THREADBOX_RECORD_REFUSED,
		.cure_removes = cure->removes,
		.is_in_work = record->flags & THREADBOX_RECORD_STEP,
	};
	violation->told.sandbox = append(&end, record->name);
	violation->told.promise = append(&end, promise);
	violation->told.operation = append(&end, record->operation);
	violation->told.target = append(&end, target);
	violation->told.cure = append(&end, cure_text);
	violation->told.phrase = tb_phrase_for(violation->told.operation, *target);
	violation->depends_on_target = cure->option && strcmp(cure->option, "tmp");
	violation->is_cured_by_any_address = !cure->option && cure->promise & (NET | UNIX) &&
					     !(record->flags & THREADBOX_RECORD_NEEDS_PROMISE);
free_cure:
	free(cure_text);
free_target:
	free(target);
	return violation;
}

/* A policy that has been freed is taken to have had no rules. */
static struct threadbox_policy *policy_of(const struct threadbox_record *record)
{
	char promises[TB_PROMISES_SIZE];

	return tb_hold_policy_with_id(record->policy_id) ?:
	       threadbox_policy_new(tb_format_promises(record->declared, promises), NULL);
}

struct tb_violation *tb_violation_from(const struct threadbox_record *record)
{
	const struct tb_use use = {
		.promise = record->promise,
		.needs_promise = record->flags & THREADBOX_RECORD_NEEDS_PROMISE,
		.operation = record->operation,
		.path = whole_path(record),
		.address = *record->address ? record->address : NULL,
	};
	struct threadbox_policy *policy = record->promise ? policy_of(record) : NULL;
	struct cure cure = { .promise = record->promise };
	struct tb_answer answer = { 0 };
	struct tb_violation *violation;

	if (policy && tb_policy_ask(policy, &use, &answer) == 0)
		cure = choose_cure(policy, &use, &answer);
	else
		answer.value = NULL;
	violation = build(record, &cure);
	free(answer.value);
	threadbox_policy_free(policy);
	return violation;
}

bool tb_violation_is_part_of(const struct tb_violation *violation, const struct tb_violation *other)
{
	const struct threadbox_violation *a = &violation->told, *b = &other->told;
	bool has_same_promise = !strcmp(a->promise, b->promise);

	if (strcmp(a->sandbox, b->sandbox) || a->refused != b->refused)
		return false;
	if (violation->is_cured_by_any_address && other->depends_on_target)
		return has_same_promise && !a->refused;
	/* One open() can create a file, write it and read it, and a write rule allows all three. */
	if (*a->target && !strcmp(a->target, b->target))
		return has_same_promise || (!a->refused && !strcmp(b->promise, "wpath"));
	return *a->cure && !violation->depends_on_target && !strcmp(a->cure, b->cure);
}
