// SPDX-License-Identifier: MIT
/* Writing the learned policy. */

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <threadbox_tool.h>
#include <unistd.h>

#include "common/escape.h"
#include "common/output.h"
#include "learn/io.h"
#include "learn/rules.h"

/* A note may hold a path or a name that the command chose. */
__attribute__((format(printf, 1, 2))) static void say_as_text(const char *format, ...)
{
	char *raw = NULL, *text;
	va_list arguments;

	va_start(arguments, format);
	text = as_text(allocated(vasprintf(&raw, format, arguments) < 0 ? NULL : raw));
	va_end(arguments);
	say("%s", text);
	free(text);
	free(raw);
}

/* The library would take a path that is gone for a pattern, though the command chose that name. */
static bool add_rule(struct threadbox_policy *policy, int kind, const char *value)
{
	struct stat status;

	if (kind == RULE_READ && stat(value, &status) < 0)
		say_as_text("the policy leaves out read \"%s\": %s", value, strerror(errno));
	else if (threadbox_policy_set(policy, rule_names[kind], value) < 0)
		say("the policy leaves out %s", threadbox_error());
	else
		return true;
	return false;
}

/* A rule that the library refuses is left out, and @whole is then set to false. */
static struct threadbox_policy *policy_of(const struct profile *profile, bool *whole)
{
	char promises[TB_PROMISES_SIZE];
	struct threadbox_policy *policy = allocated(
		threadbox_policy_new(tb_format_promises(profile->promises, promises), NULL));

	/* If the command's name is not a valid sandbox name, the policy is left unnamed. */
	if (profile->named)
		threadbox_policy_set(policy, "name", profile->name);
	for (int kind = 0; kind < RULE_KINDS; kind++) {
		const struct strings *rules = &profile->rules[kind];

		for (size_t i = 0; i < rules->count; i++)
			*whole &= add_rule(policy, kind, rules->items[i]);
	}
	return policy;
}

static char *new_file(const struct threadbox_policy *command)
{
	char *policy = allocated(threadbox_policy_text(command));
	char *text = formatted("# Learned by tbctl. It allows what was seen, and little more.\n%s",
			       policy);

	free(policy);
	return text;
}

/* Returns the text of @merged made wider, or else that of a new file at @path. */
static char *policy_text(const struct findings *findings, const char *merged, const char *path,
			 bool *whole)
{
	struct tb_widening widening = { .path = merged ?: path, .note = say_as_text };
	struct tb_addition *additions = NULL;
	size_t count = 0;
	char *text;

	for (const struct profile *profile = &findings->command; profile; profile = profile->next) {
		if (count && !profile->named)
			continue;
		additions = allocated(reallocarray(additions, count + 1, sizeof(*additions)));
		additions[count] = (struct tb_addition) {
			count ? profile->name : NULL, policy_of(profile, whole),
		};
		count++;
	}
	/* A new file starts as the command's policy, so only the sandboxes are added to it. */
	widening.text = merged ? NULL : new_file(additions->policy);
	widening.additions = merged ? additions : additions + 1;
	widening.count = merged ? count : count - 1;
	text = tb_policy_file_widened(&widening);
	if (!text)
		die("%s was not written: %s", path, threadbox_error());
	while (count--)
		threadbox_policy_free((struct threadbox_policy *)additions[count].policy);
	free((char *)widening.text);
	free(additions);
	return text;
}

/* Writes the policy and closes @out. Returns false on failure, or if @out is NULL. */
static bool print_policy(FILE *out, const char *text)
{
	bool written;

	if (!out)
		return false;
	fputs(text, out);
	written = !fflush(out) && !ferror(out) && (!fsync(fileno(out)) || errno == EINVAL);
	return !fclose(out) && written;
}

/* A pipe or a device, such as /dev/stdout, is written to and never replaced. */
static bool is_stream(const char *path)
{
	struct stat status;

	return !strcmp(path, "/dev/stdout") || (!stat(path, &status) && !S_ISREG(status.st_mode));
}

static _Noreturn void die_of_output(const char *path, int error)
{
	die("cannot write the policy to %s: %s", path, strerror(error));
}

void learn_check_output(const char *path)
{
	char *directory = strchr(path, '/') ? parent_path(path) : allocated(strdup("."));
	struct stat status;

	if (!*path)
		die("--output needs the name of a file");
	if (!stat(path, &status) && S_ISDIR(status.st_mode))
		die_of_output(path, EISDIR);
	if (access(is_stream(path) ? path : directory, W_OK) < 0)
		die_of_output(path, errno);
	free(directory);
}

static mode_t mode_for(const char *path)
{
	mode_t mask = umask(0);
	struct stat status;

	umask(mask);
	return stat(path, &status) ? 0666 & ~mask : status.st_mode & 0777;
}

static void replace_file(const char *text, const char *path)
{
	char *draft = formatted("%s.XXXXXX", path);
	int fd = mkstemp(draft), error;

	if (fd < 0)
		die_of_output(path, errno);
	if (fchmod(fd, mode_for(path)) < 0 || !print_policy(fdopen(fd, "w"), text) ||
	    rename(draft, path) < 0) {
		error = errno;
		unlink(draft);
		die_of_output(path, error);
	}
	free(draft);
	if (tb_policy_file_has_rules(path) < 0)
		die("the policy was written, but needs an edit to load: %s", threadbox_error());
}

void learn_write_policy(const struct findings *findings, const char *merged, const char *path)
{
	bool whole = true;
	char *target = realpath(path, NULL), *text = policy_text(findings, merged, path, &whole);

	if (!is_stream(path))
		replace_file(text, target ?: path);
	else if (!print_policy(fopen(path, "ae"), text))
		die_of_output(path, errno);
	free(target);
	free(text);
	if (!whole)
		die("the policy was written, but needs an edit: add a rule for what it leaves out");
}
