// SPDX-License-Identifier: MIT
/*
 * Finding the files that a policy's rules by name match now. No symbolic link is followed, since
 * the module too judges a file by the name that it really has.
 */

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "ask/grants.h"
#include "ask/matches.h"
#include "common/error.h"
#include "common/pattern.h"
#include "common/text.h"
#include "policy/names.h"
#include "policy/paths.h"

struct search {
	const struct threadbox_policy *policy;
	const struct tb_path_rule *rule;
	struct tb_rules *matches;
	/* This is the pattern's last name. */
	const char *wanted;
	bool is_deep;
	/* This is the file that is being looked at. It is empty for the root. */
	char path[TB_NAME_RULE_SIZE];
};

static const char *path_of(const struct search *search)
{
	return *search->path ? search->path : "/";
}

static int fail_to_search(const struct search *search)
{
	if (tb_is_shortage(errno))
		return tb_fail_short(errno);
	return tb_fail(EINVAL, "cannot search %.400s for matches: %s: start the pattern at another "
		       "directory", path_of(search), tb_describe(errno));
}

static int add_match(struct search *search, const struct stat *status)
{
	const struct tb_path_rule match = {
		.path = search->path,
		.kind = search->rule->kind,
		.device = status->st_dev,
		.inode = status->st_ino,
		.source = search->rule->source,
	};

	if (search->matches->path_count >= THREADBOX_RULES_MAX)
		return tb_fail(EINVAL, "patterns can match at most %d files without the module: "
			       "name the directories that hold them", THREADBOX_RULES_MAX);
	return tb_rules_add_path(search->matches, &match);
}

static bool has_rule_within(const struct tb_rules *rules, const char *path)
{
	for (size_t i = 0; i < rules->path_count; i++)
		if (tb_is_within(rules->paths[i].path, path))
			return true;
	return false;
}

/* Returns 1 if the match settles all that lies beneath it, 0 if it does not, and -1 on failure. */
static int take_match(struct search *search)
{
	const struct tb_path_rule *nearest;
	struct stat status;

	if (lstat(search->path, &status) < 0)
		return errno == ENOENT || errno == ENOTDIR ? 1 : fail_to_search(search);
	nearest = tb_nearest_rule(search->policy, search->path);
	if (S_ISLNK(status.st_mode) || nearest != search->rule)
		return 0;
	/* A read-only mount would not close a FIFO or a socket. */
	if (nearest->kind == THREADBOX_RULE_READ && !S_ISREG(status.st_mode) &&
	    !S_ISDIR(status.st_mode))
		return 1;
	if (add_match(search, &status) < 0)
		return -1;
	return !has_rule_within(&search->policy->rules, search->path);
}

/* The sandbox could guess the names in such a directory, or give itself the right to list it. */
static int take_unlisted(struct search *search)
{
	const struct tb_path_rule *nearest = tb_nearest_rule(search->policy, search->path);
	struct stat status;

	if (lstat(search->path, &status) < 0 ||
	    (status.st_uid != geteuid() && access(search->path, X_OK) < 0))
		return 0;
	if (search->rule->kind == THREADBOX_RULE_READ &&
	    (!nearest || nearest->kind != THREADBOX_RULE_WRITE))
		return 0;
	return add_match(search, &status);
}

static bool is_kernels_own(DIR *entries)
{
	struct statfs filesystem;

	return fstatfs(dirfd(entries), &filesystem) == 0 &&
	       (filesystem.f_type == PROC_SUPER_MAGIC || filesystem.f_type == SYSFS_MAGIC);
}

static int search_directory(struct search *search, bool is_top);

static int visit(struct search *search, const struct dirent *entry)
{
	size_t length = strlen(search->path);
	bool matches = tb_name_matches(search->wanted, entry->d_name, strlen(entry->d_name));
	bool descends = search->is_deep && (entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN);
	int result = 0;

	if ((!matches && !descends) || !strcmp(entry->d_name, ".") || !strcmp(entry->d_name, ".."))
		return 0;
	snprintf(search->path + length, sizeof(search->path) - length, "/%s", entry->d_name);
	if (matches)
		result = take_match(search);
	if (result == 0 && descends)
		result = search_directory(search, false);
	search->path[length] = '\0';
	return result < 0 ? -1 : 0;
}

static int search_directory(struct search *search, bool is_top)
{
	int fd = open(path_of(search), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC), result = 0;
	DIR *entries = fd < 0 ? NULL : fdopendir(fd);

	if (!entries) {
		if (fd >= 0)
			tb_close(fd);
		if (errno == ENOENT || errno == ENOTDIR || errno == ELOOP)
			return 0;
		return errno == EACCES && !is_top ? take_unlisted(search) : fail_to_search(search);
	}
	for (bool goes_on = is_top || !is_kernels_own(entries); goes_on && result == 0;) {
		const struct dirent *entry;

		errno = 0;
		/* cppcheck-suppress readdirCalled ; no other thread has this stream */
		entry = readdir(entries);
		goes_on = entry;
		result = entry ? visit(search, entry) : errno ? fail_to_search(search) : 0;
	}
	closedir(entries);
	return result;
}

static int expand(struct search *search)
{
	char *slash = strrchr(tb_spell_name_rule(search->rule, search->path), '/');
	const char *pattern = search->rule->pattern;
	char real[PATH_MAX];

	search->wanted = basename(pattern);
	search->is_deep = strstr(pattern, TB_ANY_DEPTH);
	if (tb_check_object(search->rule) < 0)
		return -1;
	if (search->is_deep)
		slash -= strlen(TB_ANY_DEPTH);
	*slash = '\0';
	/* A directory that was missing may be there now, or a link may have taken its name. */
	if (strcmp(path_of(search), search->rule->path) &&
	    (!realpath(search->path, real) || strcmp(real, search->path)))
		return tb_is_shortage(errno) ? tb_fail_short(errno) : 0;
	if (strpbrk(pattern, TB_WILDCARDS))
		return search_directory(search, true);
	*slash = '/';
	return take_match(search);
}

static bool makes_readable(const struct threadbox_policy *policy, const struct tb_path_rule *rule)
{
	const struct tb_path_rule *outer = tb_nearest_object_rule(&policy->rules, rule->path);

	return rule->kind == THREADBOX_RULE_READ && (!outer || outer->kind == THREADBOX_RULE_HIDE);
}

int tb_find_matches(const struct threadbox_policy *policy, bool only_grants,
		    struct tb_rules *matches)
{
	for (size_t i = 0; i < policy->names.path_count; i++) {
		struct search search = { .policy = policy, .matches = matches };

		search.rule = &policy->names.paths[i];
		if (tb_is_idle(search.rule) ||
		    (only_grants && !makes_readable(policy, search.rule)))
			continue;
		errno = 0;
		if (expand(&search) < 0)
			return tb_fail_at(policy->file, &search.rule->source);
	}
	return 0;
}
