// SPDX-License-Identifier: MIT
/* Reading a policy from a file, or from another process. */

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "address/address.h"
#include "common/error.h"
#include "common/text.h"
#include "policy/options.h"
#include "policy/paths.h"
#include "policy/syntax.h"

#define LONGEST_LINE 8191
#define FILE_MIB 16
#define FILE_SIZE (FILE_MIB << 20)
#define NO_BREAK_SPACE "\xc2\xa0"

struct loader {
	struct threadbox_policy *policy;
	struct tb_entry entry;
	/* This is the entry's value after resolve_path(). */
	char value[PATH_MAX + TB_LINE_SIZE];
	/* The line that set each single-valued option. */
	unsigned int set_at[TB_PATH_RULE];
	unsigned int version_at;
	char *text;
	size_t size, room;
};

static bool make_room(struct loader *loader)
{
	char *text;

	if (loader->size < loader->room)
		return true;
	text = realloc(loader->text, loader->room + loader->size + BUFSIZ);
	if (!text)
		return false;
	loader->text = text;
	loader->room += loader->size + BUFSIZ;
	return true;
}

static int fail_to_read(void)
{
	return tb_fail(EINVAL, "cannot read the policy file: %s: check its path and permissions",
		       tb_describe(errno));
}

/* Reads to the end of @fd, or until there are more than @most bytes. */
static int read_text(struct loader *loader, int fd, size_t most)
{
	while (loader->size <= most) {
		ssize_t count;

		if (!make_room(loader))
			return tb_fail_no_memory();
		count = read(fd, loader->text + loader->size, loader->room - loader->size);
		if (!count)
			return 0;
		if (count > 0)
			loader->size += count;
		else if (errno != EINTR)
			return fail_to_read();
	}
	return tb_fail(EINVAL, "a policy file holds at most %d MiB: use fewer rules", FILE_MIB);
}

/* The version is checked first, because a newer format may have lines that this reader rejects. */
static int check_version(struct loader *loader, struct tb_reader reader)
{
	const char *file = loader->policy->file, *value = loader->entry.value;
	int result;

	while ((result = tb_reader_next(&reader, &loader->entry))) {
		if (result < 0 || !tb_is(loader->entry.option, "version"))
			continue;
		loader->version_at = reader.line;
		if (tb_parse_number(value) == TB_FORMAT_VERSION)
			return 0;
		if (tb_parse_number(value) > TB_FORMAT_VERSION)
			return tb_fail(EINVAL,
				       "%s:%u: format version %s is newer than this library, which "
				       "reads version %d: upgrade Threadbox", file, reader.line,
				       value, TB_FORMAT_VERSION);
		return tb_fail(EINVAL, "%s:%u: bad version \"%.32s\": write version = %d", file,
			       reader.line, value, TB_FORMAT_VERSION);
	}
	return tb_fail(EINVAL, "%s: the format version is missing: add the line \"version = %d\"",
		       file, TB_FORMAT_VERSION);
}

/* Returns the path within a rule's value, or NULL if it has none. */
static const char *path_in(const struct tb_option *option, const char *value)
{
	size_t prefix = strlen("unix:");

	if (option->id == TB_PATH_RULE || (option->id == TB_TMP && *value == '/'))
		return value;
	if (option->id == TB_ADDRESS_RULE && tb_is_unix_address(value) && value[prefix] != '@')
		return value + prefix;
	return NULL;
}

/*
 * Copies @value to the loader. @path is the end of @value, and is resolved against the policy
 * file's directory, or against HOME if it starts with ~.
 */
static int resolve_path(struct loader *loader, const char *value, const char *path)
{
	const char *base = loader->policy->file, *slash = strrchr(base, '/');
	int length = slash && *path && *path != '/' ? slash + 1 - base : 0;
	int prefix = path - value;

	if (*path == '~' && (!path[1] || path[1] == '/')) {
		base = secure_getenv("HOME");
		if (!base || *base != '/' || strlen(base) >= PATH_MAX)
			return tb_fail(EINVAL,
				       "\"%.300s\" needs HOME: set it, or write the whole path",
				       value);
		length = strlen(base);
		path++;
	}
	/* After "unix:", a directory named @x would turn the path into an abstract name. */
	snprintf(loader->value, sizeof(loader->value), "%.*s%s%.*s%s", prefix, value,
		 length && *base == '@' ? "./" : "", length, base, path);
	return 0;
}

/* Cutting "/srv/data #2" at its # would grant another directory than its author meant. */
static int check_comment(struct loader *loader, const struct tb_option *option)
{
	char *text = loader->entry.commented;

	while (strlen(text) > strlen(loader->entry.value) && strchr(text, '#')) {
		const char *path = path_in(option, text);
		struct stat status;

		if (path && resolve_path(loader, text, path) == 0 &&
		    lstat(loader->value + (path - text), &status) == 0)
			return tb_fail(EINVAL,
				       "\"%.300s\" exists, but its # would start a comment: put "
				       "the path that you mean in double quotes", text);
		tb_copy_trimmed(text, text, strrchr(text, '#') - text);
	}
	return 0;
}

static int fail_repeated(const char *option, unsigned int line)
{
	return tb_fail(EINVAL, "%s is set on line %u already: keep one of them", option, line);
}

static int apply_entry(struct loader *loader, unsigned int line)
{
	const char *value = loader->entry.value, *path;
	const struct tb_option *option;

	if (tb_is(loader->entry.option, "version"))
		return line == loader->version_at ? 0 :
			fail_repeated("version", loader->version_at);
	option = tb_find_option(loader->entry.option);
	if (!option)
		return -1;
	if (option->id < TB_PATH_RULE) {
		if (loader->set_at[option->id])
			return fail_repeated(option->name, loader->set_at[option->id]);
		loader->set_at[option->id] = line;
	}
	path = path_in(option, value);
	if (path && (check_comment(loader, option) < 0 || resolve_path(loader, value, path) < 0))
		return -1;
	return tb_set_option(loader->policy, option, path ? loader->value : value, line);
}

/*
 * Adds a hint to the error if the text has a no-break space, as text pasted from a web page may.
 * Such a space is not converted, because a file name may hold one.
 */
static int mention_no_break_space(const char *text, const char *end)
{
	if (!memmem(text, end - text, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE)))
		return -1;
	return tb_fail(errno, "%s; a no-break space is not a blank: retype any that should be",
		       threadbox_error());
}

static int load(struct loader *loader, int fd, size_t most_bytes, int longest_line)
{
	struct tb_reader reader;
	int result;

	if (read_text(loader, fd, most_bytes) < 0 ||
	    tb_reader_start(&reader, loader->text, loader->size, longest_line) < 0)
		return tb_fail_within("%s", loader->policy->file);
	if (check_version(loader, reader) < 0)
		return mention_no_break_space(reader.next, reader.end);
	while ((result = tb_reader_next(&reader, &loader->entry))) {
		if (result < 0 || apply_entry(loader, reader.line) < 0) {
			tb_fail_within("%s:%u", loader->policy->file, reader.line);
			return mention_no_break_space(reader.line_start, reader.next);
		}
	}
	return tb_policy_check(loader->policy);
}

static struct threadbox_policy *read_policy(int fd, const char *file, size_t most_bytes,
					    int longest_line)
{
	struct threadbox_policy *policy = threadbox_policy_new("", NULL);
	struct loader *loader = calloc(1, sizeof(*loader));
	int result;

	if (policy && loader && (policy->file = strdup(file))) {
		loader->policy = policy;
		result = load(loader, fd, most_bytes, longest_line);
		free(loader->text);
	} else {
		result = tb_fail_no_memory();
	}
	free(loader);
	if (result == 0)
		return policy;
	threadbox_policy_free(policy);
	return NULL;
}

struct threadbox_policy *threadbox_policy_load(const char *path)
{
	struct threadbox_policy *policy;
	int fd;

	if (!path) {
		tb_fail(EINVAL, "the policy file's path is NULL: name a file");
		return NULL;
	}
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	if (fd < 0) {
		fail_to_read();
		tb_fail_within("%s", path);
		return NULL;
	}
	policy = read_policy(fd, path, FILE_SIZE, LONGEST_LINE);
	tb_close(fd);
	return policy;
}

/*
 * The sender's paths were canonical, so if one now resolves elsewhere, a part of it has been
 * replaced by a symbolic link.
 */
static int check_not_redirected(const struct tb_path_rule *rule)
{
	const char *sent = strchr(rule->source.value, '/') ?: rule->source.value;

	if (rule->pattern ? tb_is_within(sent, rule->path) : !strcmp(sent, rule->path))
		return 0;
	return tb_fail(EINVAL, "%.400s has been replaced by a symbolic link since the rule was "
		       "added: make a new policy", sent);
}

struct threadbox_policy *tb_policy_receive(int fd)
{
	struct threadbox_policy *policy = read_policy(fd, "the policy", SIZE_MAX, TB_LINE_SIZE - 1);

	for (size_t i = 0; policy && i < policy->rules.path_count; i++) {
		if (check_not_redirected(&policy->rules.paths[i]) < 0) {
			threadbox_policy_free(policy);
			return NULL;
		}
	}
	return policy;
}
