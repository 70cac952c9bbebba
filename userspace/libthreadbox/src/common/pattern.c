// SPDX-License-Identifier: MIT
/* Checking and matching the patterns of rules by name. */

#include <errno.h>
#include <limits.h>
#include <string.h>

#include "common/error.h"
#include "common/pattern.h"

/* Returns the bracket that closes the set at @set, or NULL. A first "]" is a member. */
static const char *end_of_set(const char *set)
{
	set += 1 + (set[1] == '!');
	return *set ? strchr(set + 1, ']') : NULL;
}

static int check_set(const char *set, const char *end)
{
	if (!end)
		return tb_fail(EINVAL, "a [ is not closed: add the ], or write [[] for a plain [");
	if (set[1] == '^')
		return tb_fail(EINVAL, "[^...] is not understood: write [!...]");
	for (const char *next = set + 1 + (set[1] == '!'); next < end; next++) {
		if (*next & 0x80 || (*next == '[' && next[1] == ':'))
			return tb_fail(EINVAL, "[] takes only ASCII characters and ranges of them: "
				       "write them out, as in [a-z0-9], or use *");
		if (next[1] == '-' && next + 2 < end && *next > next[2])
			return tb_fail(EINVAL, "the range %.3s is empty: swap its ends", next);
	}
	return 0;
}

/* What a shell would expand must not be taken for plain text, or the rule would match nothing. */
static int check_last_name(const char *name)
{
	const char *brace = strchr(name, '{'), *comma = brace ? strchr(brace, ',') : NULL;

	if (comma && strchr(comma, '}'))
		return tb_fail(EINVAL, "{a,b} is not expanded: write one rule for each");
	if (strstr(name, "**"))
		return tb_fail(EINVAL, "** stands only between slashes, before the last name: "
			       "write DIR/**/NAME, or name the directory to cover all in it");
	if (strpbrk(name, TB_WILDCARDS) && strchr(name, '\\'))
		return tb_fail(EINVAL, "\\ escapes nothing in a pattern: write [*], [?] or [[] for "
			       "those characters, and ? for a backslash");
	for (; (name = strchr(name, '[')); name = end_of_set(name))
		if (check_set(name, end_of_set(name)) < 0)
			return -1;
	return 0;
}

static bool is_deep(const char *rest)
{
	return !strncmp(rest, TB_ANY_DEPTH, strlen(TB_ANY_DEPTH));
}

int tb_check_pattern(const char *pattern)
{
	for (;; pattern += strcspn(pattern, "/") + 1) {
		int length = strcspn(pattern, "/");

		if (length > NAME_MAX)
			return tb_fail(EINVAL, "a name has more than %d bytes: shorten it",
				       NAME_MAX);
		if (length == 2 && !strncmp(pattern, "..", 2))
			return tb_fail(EINVAL, ".. follows a directory that does not exist: write "
				       "the path without it");
		if (!pattern[length])
			return check_last_name(pattern);
		if (strcspn(pattern, TB_WILDCARDS) < (size_t)length &&
		    (!is_deep(pattern) || strchr(pattern + length + 1, '/')))
			return tb_fail(EINVAL, "only the last name may hold a wildcard, or follow "
				       "**: write DIR/NAME or DIR/**/NAME");
	}
}

/* Returns what follows the first item of @wanted if that item matches @byte, and otherwise NULL. */
static const char *match_byte(const char *wanted, unsigned char byte)
{
	bool is_inverted, is_member = false;
	const char *end;

	if (*wanted != '[')
		return *wanted == '?' || (unsigned char)*wanted == byte ? wanted + 1 : NULL;
	end = end_of_set(wanted);
	is_inverted = wanted[1] == '!';
	for (const char *next = wanted + 1 + is_inverted; next < end; next++) {
		unsigned char first = *next;

		if (next[1] == '-' && next + 2 < end)
			next += 2;
		is_member |= first <= byte && byte <= (unsigned char)*next;
	}
	return is_member != is_inverted ? end + 1 : NULL;
}

/* After a mismatch, only the latest star need take one more byte. */
bool tb_name_matches(const char *wanted, const char *name, size_t length)
{
	const char *after_star = NULL;
	size_t star_end = 0;

	for (size_t at = 0; at < length;) {
		if (*wanted == '*') {
			after_star = ++wanted;
			star_end = at;
		} else if ((wanted = match_byte(wanted, name[at]))) {
			at++;
		} else if (after_star) {
			wanted = after_star;
			at = ++star_end;
		} else {
			return false;
		}
	}
	return !wanted[strspn(wanted, "*")];
}

struct tb_fit tb_fit_pattern(const char *pattern, const char *path)
{
	struct tb_fit fit = { 0 };
	const char *name = path;
	size_t length;

	while (*name && !is_deep(pattern) && pattern[length = strcspn(pattern, "/")]) {
		if (strncmp(pattern, name, length) || (name[length] && name[length] != '/'))
			return fit;
		pattern += length + 1;
		name += length + !!name[length];
	}
	fit.is_on_way = !*name;
	if (is_deep(pattern)) {
		pattern += strlen(TB_ANY_DEPTH);
		fit.beneath = strlen(name);
	}
	while (*name) {
		length = strcspn(name, "/");
		if (tb_name_matches(pattern, name, length))
			fit.length = name + length - path;
		if (!fit.beneath)
			break;
		name += length + !!name[length];
	}
	return fit;
}
