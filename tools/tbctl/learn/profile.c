// SPDX-License-Identifier: MIT
/* Sorting events into profiles. This runs for every event, so it has to be quick. */

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <threadbox_tool.h>

#include "common/output.h"
#include "learn/profile.h"
#include "learn/rules.h"

#define FORBIDDEN_SHOWN 16

const char *const rule_names[RULE_KINDS] = { "read", "write", "connect", "bind" };

static int compare_uses(const void *a, const void *b)
{
	return strcmp(((const struct use *)a)->target, ((const struct use *)b)->target);
}

static struct use *find_use(const struct uses *uses, const char *target)
{
	struct use key = { .target = (char *)target };
	struct use **found = tfind(&key, &uses->index, compare_uses);

	return found ? *found : NULL;
}

unsigned int uses_of(const struct uses *uses, const char *target)
{
	const struct use *use = find_use(uses, target);

	return use ? use->kinds : 0;
}

static void add_use(struct uses *uses, const char *target, unsigned int kind, uint32_t unless)
{
	struct use *use = find_use(uses, target);

	if (!use) {
		use = allocated(malloc(sizeof(*use)));
		*use = (struct use) { allocated(strdup(target)), unless, 0, uses->first };
		uses->first = use;
		allocated(tsearch(use, &uses->index, compare_uses));
	}
	use->kinds |= kind;
	use->unless &= unless;
}

static unsigned int kind_of(const struct event *event)
{
	static const struct {
		const char *operation;
		unsigned int kind;
	} kinds[] = {
		{ "create", USE_CREATE }, { "mkdir", USE_ENTRY }, { "symlink", USE_ENTRY },
		{ "link", USE_ENTRY }, { "rename", USE_ENTRY }, { "unlink", USE_ENTRY },
		{ "rmdir", USE_ENTRY }, { "connect", USE_CONNECT }, { "send", USE_SEND },
		{ "bind", USE_BIND }, { "listen", USE_LISTEN },
	};

	if (event->promise == THREADBOX_PROMISE_RPATH)
		return USE_READ;
	for (size_t i = 0; event->operation && i < sizeof(kinds) / sizeof(*kinds); i++)
		if (!strcmp(event->operation, kinds[i].operation))
			return kinds[i].kind;
	return event->promise == THREADBOX_PROMISE_WPATH ? USE_WRITE : 0;
}

/* record_file() and record_socket() return false if no rule can grant the use. */
static bool record_file(struct profile *profile, const struct event *event)
{
	char *path = event->path ? event_full_path(event) : NULL;
	bool known = path && *path == '/';

	if (known)
		add_use(&profile->files, path, kind_of(event), event->unless);
	free(path);
	return known;
}

static bool record_socket(struct profile *profile, const struct event *event)
{
	const char *target = event->path;
	unsigned int kind = kind_of(event);

	if (!event->address && !event->path)
		return !(kind & (USE_BIND | USE_CONNECT));
	/* Any other use that names an address is of an earlier connection, judged by its peer. */
	if (!kind && event->address)
		kind = USE_CONNECT;
	if (event->promise == THREADBOX_PROMISE_NET && event->address) {
		add_use(&profile->inet, event->address, kind, 0);
		return true;
	}
	if (!target) {
		if (strncmp(event->address, "unix:", strlen("unix:")))
			return false;
		target = event->address + strlen("unix:");
		/* The kernel logs the socket's real path in the next event. */
		if (kind == USE_BIND && *target != '@')
			return true;
	}
	add_use(&profile->local, target, kind, 0);
	return true;
}

static void record_forbidden(struct profile *profile, const struct event *event)
{
	if (profile->forbidden.count >= FORBIDDEN_SHOWN)
		return;
	strings_add(&profile->forbidden, event_describe(event));
	strings_sort_unique(&profile->forbidden);
}

static void record_use(const struct findings *findings, struct profile *profile,
		       const struct event *event)
{
	/*
	 * The kernel's log shows only the first use of a promise. Even if the baseline covers that
	 * use, it may not have covered a later one.
	 */
	uint32_t unless = findings->from_log ? 0 : event->unless;
	int index = ffs((int)event->promise) - 1;
	char **example;

	if (!event->promise) {
		record_forbidden(profile, event);
		return;
	}
	if (unless) {
		example = &profile->conditional_uses[index][__builtin_ctz(unless)];
	} else {
		example = &profile->examples[index];
		profile->used |= event->promise;
	}
	if (!*example)
		*example = event_describe(event);
	if (!findings->with_rules)
		return;
	if (event->needs_promise || !(event->promise & (FILE_PROMISES | SOCKET_PROMISES)) ||
	    !((event->promise & FILE_PROMISES) ? record_file : record_socket)(profile, event))
		profile->beyond_rules |= event->promise;
}

static int compare_profiles(const void *left, const void *right)
{
	const struct profile *a = left, *b = right;

	return a->named != b->named ? a->named - b->named : strcmp(a->name, b->name);
}

static struct profile *sandbox_of(struct findings *findings, const struct event *event)
{
	struct profile key = { .name = (char *)(event->name ?: ""), .named = event->named };
	struct profile **found = tfind(&key, &findings->sandbox_index, compare_profiles);
	struct profile *sandbox;

	if (found)
		return *found;
	sandbox = allocated(malloc(sizeof(*sandbox)));
	*sandbox = key;
	sandbox->name = allocated(strdup(key.name));
	sandbox->language = language_of(event, !findings->from_log) ?: findings->language;
	allocated(tsearch(sandbox, &findings->sandbox_index, compare_profiles));
	(findings->last ?: &findings->command)->next = sandbox;
	findings->last = sandbox;
	return sandbox;
}

void learn_event(const struct event *event, void *context)
{
	struct findings *findings = context;
	struct profile *sandbox;
	bool of_run;

	if (event->kind == EVENT_DROPPED)
		findings->dropped += event->dropped;
	if (event->kind == EVENT_BROKEN || (event->kind == EVENT_FOREIGN && !findings->from_log))
		findings->broken++;
	if (event->kind != EVENT_ALLOWED && event->kind != EVENT_DENIED &&
	    event->kind != EVENT_DECLARED)
		return;
	findings->lines++;
	/* No sandbox inside a learning run enforces, so a denial comes from one around tbctl. */
	if (event->kind == EVENT_DENIED && !findings->from_log) {
		findings->refusal = findings->refusal ?: event_describe(event);
		return;
	}
	of_run = event->layer && !strcmp(event->layer, "run");
	if (event->kind != EVENT_DECLARED && (of_run || findings->from_log))
		record_use(findings, &findings->command, event);
	if (of_run)
		return;
	sandbox = sandbox_of(findings, event);
	sandbox->declared |= event->declared;
	if (event->kind != EVENT_DECLARED)
		record_use(findings, sandbox, event);
}

/* Returns whether a rule would have to open the whole directory of shared memory to writing. */
static bool rules_open_shared_memory(const struct findings *findings, const struct profile *profile)
{
	bool found = false;

	for (const struct use *use = profile->files.first; use; use = use->next) {
		if (!tb_is_within(use->target, "/dev/shm") || use->kinds == USE_READ ||
		    !is_transient(findings, use->target))
			continue;
		/* The unix promise does not reach this use, so it would not save the rule. */
		if (use->unless != THREADBOX_PROMISE_UNIX)
			return false;
		found = true;
	}
	return found;
}

/*
 * Shared memory and semaphores are files, which the baseline grants with unix. That promise is
 * chosen unless the policy can write there anyway, or a rule can name the very file.
 */
static void prefer_unix(const struct findings *findings, struct profile *profile)
{
	int wpath = __builtin_ctz(THREADBOX_PROMISE_WPATH);
	int sockets = __builtin_ctz(THREADBOX_PROMISE_UNIX);
	uint32_t promised = findings->with_rules ? profile->beyond_rules : profile->used;
	char *example = profile->conditional_uses[wpath][sockets];

	if (!example || promised & THREADBOX_PROMISE_WPATH ||
	    (findings->with_rules && !rules_open_shared_memory(findings, profile)))
		return;
	profile->used |= THREADBOX_PROMISE_UNIX;
	profile->examples[sockets] = profile->examples[sockets] ?: example;
}

static void derive_promises(struct profile *profile)
{
	/*
	 * The promises are visited from last to first, because adding wpath may make the baseline
	 * cover a use of rpath.
	 */
	for (int index = PROMISE_COUNT - 1; index >= 0; index--) {
		for (int condition = 0; condition < PROMISE_COUNT; condition++) {
			char *example = profile->conditional_uses[index][condition];

			if (!example || profile->used & (1U << condition))
				continue;
			profile->used |= 1U << index;
			profile->examples[index] = profile->examples[index] ?: example;
		}
	}
	profile->promises = profile->used;
}

void learn_derive_policies(struct findings *findings)
{
	for (struct profile *profile = &findings->command; profile; profile = profile->next) {
		prefer_unix(findings, profile);
		derive_promises(profile);
		if (!findings->with_rules)
			continue;
		learn_address_rules(findings, profile);
		learn_path_rules(findings, profile);
		for (int kind = 0; kind < RULE_KINDS; kind++)
			strings_sort_unique(&profile->rules[kind]);
	}
}
