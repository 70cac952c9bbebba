// SPDX-License-Identifier: MIT
/* Reading a policy from a file, or from another process. */

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "address/address.h"
#include "common/arrays.h"
#include "common/error.h"
#include "common/text.h"
#include "file/file.h"
#include "policy/names.h"
#include "policy/options.h"
#include "policy/paths.h"

struct loader {
	struct threadbox_policy *policy;
	struct tb_entry entry;
	/* This is the entry's value after resolve_path(). */
	char value[PATH_MAX + TB_LINE_SIZE];
	/* The line that set each single-valued option. */
	unsigned int set_at[TB_PATH_RULE];
	bool has_variables;
	/* Each of these readers is just before a read rule that has failed once. */
	struct tb_reader *put_off;
	size_t put_off_count;
};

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

static int expand_variables(struct tb_entry *entry)
{
	if (tb_expand_variables(entry->value) < 0)
		return -1;
	/* A comment may mention a variable that is not set. It then is no part of a path. */
	if (tb_expand_variables(entry->commented) < 0)
		*entry->commented = '\0';
	return 0;
}

static int apply_entry(struct loader *loader, unsigned int line)
{
	const struct tb_option *option = tb_find_option(loader->entry.option);
	const char *value = loader->entry.value, *path;

	if (option->id < TB_PATH_RULE) {
		if (loader->set_at[option->id])
			return tb_fail(EINVAL, "%s is set on line %u already: keep one of them",
				       option->name, loader->set_at[option->id]);
		loader->set_at[option->id] = line;
	}
	if (loader->has_variables && expand_variables(&loader->entry) < 0)
		return -1;
	path = path_in(option, value);
	if (path && (check_comment(loader, option) < 0 || resolve_path(loader, value, path) < 0))
		return -1;
	return tb_set_option(loader->policy, option, path ? loader->value : value, line);
}

/* A missing path may be read if a write rule lies above it, and that rule may come later. */
static int put_off(struct loader *loader, const struct tb_reader *before)
{
	struct tb_reader *list;

	if (errno != EINVAL || tb_find_option(loader->entry.option)->kind != THREADBOX_RULE_READ)
		return -1;
	list = tb_with_room(loader->put_off, loader->put_off_count, sizeof(*list));
	if (!list)
		return tb_fail_no_memory();
	loader->put_off = list;
	list[loader->put_off_count++] = *before;
	return 0;
}

/* Applies the line that sets ignore_missing if @is_early, and otherwise every other line. */
static int apply_entries(struct loader *loader, const struct tb_policy_file *file,
			 struct tb_reader reader, bool is_early)
{
	for (struct tb_reader before = reader;
	     tb_reader_next(&reader, &loader->entry) > 0 && !loader->entry.is_heading;
	     before = reader) {
		if (reader.line == file->version_at ||
		    is_early != (tb_find_option(loader->entry.option)->id == TB_IGNORE_MISSING))
			continue;
		if (apply_entry(loader, reader.line) < 0 && put_off(loader, &before) < 0)
			return tb_fail_at_line(file, &reader);
	}
	return 0;
}

/* The file's syntax and the names of its options have been checked already. */
static int load(struct loader *loader, const struct tb_policy_file *file,
		const struct tb_part *part)
{
	struct tb_reader reader = part->start;

	loader->has_variables = file->version >= TB_SECTIONS_VERSION;
	if (part->name && threadbox_policy_set(loader->policy, "name", part->name) < 0)
		return tb_fail_at_line(file, &reader);
	if (apply_entries(loader, file, reader, true) < 0 ||
	    apply_entries(loader, file, reader, false) < 0)
		return -1;
	for (size_t i = 0; i < loader->put_off_count; i++) {
		reader = loader->put_off[i];
		tb_reader_next(&reader, &loader->entry);
		if (apply_entry(loader, reader.line) < 0)
			return tb_fail_at_line(file, &reader);
	}
	return tb_policy_check(loader->policy);
}

/* The promises add up, and any other setting in @part replaces the policy's own. */
static int add_part(struct threadbox_policy *policy, const struct tb_policy_file *file,
		    const struct tb_part *part)
{
	struct loader *loader = calloc(1, sizeof(*loader));
	uint32_t promises = policy->promises;
	int result;

	/* The lines of earlier rules are in another file. */
	for (size_t i = 0; i < policy->rules.path_count; i++)
		policy->rules.paths[i].source.line = 0;
	for (size_t i = 0; i < policy->names.path_count; i++)
		policy->names.paths[i].source.line = 0;
	for (size_t i = 0; i < policy->rules.address_count; i++)
		policy->rules.addresses[i].source.line = 0;
	free(policy->file);
	policy->file = strdup(file->path);
	if (loader && policy->file) {
		loader->policy = policy;
		result = load(loader, file, part);
		free(loader->put_off);
	} else {
		result = tb_fail_no_memory();
	}
	free(loader);
	policy->promises |= promises;
	return result;
}

struct threadbox_policy *tb_part_load(const struct tb_policy_file *file, const struct tb_part *part)
{
	struct threadbox_policy *policy = threadbox_policy_new("", NULL);

	if (!policy || add_part(policy, file, part) == 0)
		return policy;
	threadbox_policy_free(policy);
	return NULL;
}

static int check_own_policy(const struct tb_policy_file *file)
{
	if (file->part_count == 1 || file->parts->first_option)
		return 0;
	return tb_fail(EINVAL, "%s has only sections, and no policy of its own: name a section, or "
		       "apply them all with threadbox.install()", file->path);
}

struct threadbox_policy *threadbox_policy_load(const char *path)
{
	struct threadbox_policy *policy = NULL;
	struct tb_policy_file file;

	if (tb_file_open(&file, path) == 0 && check_own_policy(&file) == 0)
		policy = tb_part_load(&file, file.parts);
	tb_file_close(&file);
	return policy;
}

struct threadbox_policy *threadbox_policy_load_section(const char *path, const char *section)
{
	struct threadbox_policy *policy = NULL;
	struct tb_policy_file file;

	if (tb_file_open(&file, path) == 0) {
		const struct tb_part *part = section ? tb_file_section(&file, section) : NULL;

		if (part)
			policy = tb_part_load(&file, part);
		else
			tb_fail(EINVAL, "%s has no section [%.256s]: add it, or name another", path,
				section ?: "");
	}
	tb_file_close(&file);
	return policy;
}

void threadbox_sections_free(struct threadbox_section *sections)
{
	while (sections) {
		struct threadbox_section *next = sections->next;

		threadbox_policy_free(sections->policy);
		free((void *)sections->name);
		free(sections);
		sections = next;
	}
}

/* Someone who writes a rule above the sections may take it for a default of them all. */
static int check_first_part(const struct tb_policy_file *file)
{
	struct threadbox_policy *policy;
	bool is_named;

	if (file->part_count == 1)
		return tb_fail(EINVAL, "%s has no sections: write version = %d, and a line such as "
			       "[yaml] above the options for that package", file->path,
			       TB_SECTIONS_VERSION);
	if (!file->parts->first_option)
		return 0;
	policy = tb_part_load(file, file->parts);
	if (!policy)
		return -1;
	is_named = *policy->name;
	threadbox_policy_free(policy);
	if (is_named)
		return 0;
	return tb_fail(EINVAL, "%s:%u: a line above the first section holds for none of them: move "
		       "it into a section or, if these lines are a command's policy, add a name",
		       file->path, file->parts->first_option);
}

static int load_sections(const struct tb_policy_file *file, struct threadbox_section **link)
{
	for (size_t i = 1; i < file->part_count; i++, link = &(*link)->next) {
		*link = calloc(1, sizeof(**link));
		if (!*link || !((*link)->name = strdup(file->parts[i].name)))
			return tb_fail_no_memory();
		(*link)->line = file->parts[i].start.line;
		(*link)->policy = tb_part_load(file, &file->parts[i]);
		if (!(*link)->policy)
			return -1;
	}
	return 0;
}

struct threadbox_section *threadbox_sections_load(const char *path)
{
	struct threadbox_section *sections = NULL;
	struct tb_policy_file file;

	if (tb_file_open(&file, path) < 0 || check_first_part(&file) < 0 ||
	    load_sections(&file, &sections) < 0) {
		threadbox_sections_free(sections);
		sections = NULL;
	}
	tb_file_close(&file);
	return sections;
}

/*
 * The sender's paths were canonical, so if one now resolves elsewhere, a part of it has been
 * replaced by a symbolic link.
 */
static int check_not_redirected(const struct tb_path_rule *rule)
{
	const char *sent = strchr(rule->source.value, '/') ?: rule->source.value;
	char text[TB_NAME_RULE_SIZE];

	if (rule->pattern && !rule->access ? !strcmp(sent, tb_spell_name_rule(rule, text)) :
	    rule->pattern ? tb_is_within(sent, rule->path) : !strcmp(sent, rule->path))
		return 0;
	return tb_fail(EINVAL, "%.400s has been replaced by a symbolic link since the rule was "
		       "added: make a new policy", sent);
}

int tb_policy_add_file(struct threadbox_policy *policy, const struct tb_policy_file *file)
{
	size_t first = policy->rules.path_count, first_name = policy->names.path_count;
	size_t warned = strlen(threadbox_policy_warnings(policy));

	if (check_own_policy(file) < 0 || add_part(policy, file, file->parts) < 0)
		return -1;
	for (size_t i = first; file->is_received && i < policy->rules.path_count; i++)
		if (check_not_redirected(&policy->rules.paths[i]) < 0)
			return -1;
	for (size_t i = first_name; file->is_received && i < policy->names.path_count; i++)
		if (check_not_redirected(&policy->names.paths[i]) < 0)
			return -1;
	/* The sender has given these warnings already. */
	if (file->is_received && policy->warnings)
		policy->warnings[warned] = '\0';
	return 0;
}
