// SPDX-License-Identifier: MIT
/* Places that a rule cannot name, and places that it should not. */

#include <fcntl.h>
#include <fts.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <threadbox_tool.h>

#include "common/output.h"
#include "learn/rules.h"

static const char *const secret_names[] = {
	".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".pki", ".password-store",
	".netrc", ".pgpass", ".git-credentials", "gcloud", "keyrings", "secrets", NULL,
};

static const char *const secret_places[] = {
	"/etc/ssh", "/etc/ssl/private", "/etc/pki/tls/private", "/etc/letsencrypt",
	"/etc/sudoers.d", "/etc/security", "/etc/wireguard", "/etc/kubernetes", "/etc/credstore",
	"/etc/NetworkManager/system-connections", "/run/secrets", "/run/credentials", "/run/user",
	NULL,
};

static bool is_among(const char *text, const char *const *list)
{
	while (*list && strcmp(text, *list))
		list++;
	return *list;
}

char *parent_path(const char *path)
{
	const char *slash = strrchr(path, '/');

	return formatted("%.*s", slash > path ? (int)(slash - path) : 1, path);
}

bool is_transient(const struct findings *findings, const char *path)
{
	unsigned int kinds = uses_of(&findings->command.files, path);
	struct statx status;

	if (kinds & USE_ENTRY || tb_numbered_in(path))
		return true;
	/* A rule on a symbolic link would be a rule on its target. */
	if (statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_TYPE | STATX_BTIME, &status) < 0 ||
	    S_ISLNK(status.stx_mode))
		return true;
	if (!(kinds & USE_CREATE) || S_ISCHR(status.stx_mode))
		return false;
	if (!(status.stx_mask & STATX_BTIME))
		return true;
	if (status.stx_btime.tv_sec != findings->started.tv_sec)
		return status.stx_btime.tv_sec > findings->started.tv_sec;
	return status.stx_btime.tv_nsec >= findings->started.tv_nsec;
}

char *stable_ancestor(const struct findings *findings, const char *path)
{
	char *prefix = allocated(strdup(path)), *end = prefix;

	while (end) {
		end = strchr(end + 1, '/');
		if (end)
			*end = '\0';
		if (is_transient(findings, prefix)) {
			char *parent = parent_path(prefix);

			free(prefix);
			return parent;
		}
		if (end)
			*end = '/';
	}
	return prefix;
}

static void add_home(struct strings *homes, const char *home)
{
	char *real = home ? realpath(home, NULL) : NULL;

	if (real)
		strings_add(homes, real);
}

static bool holds_home(const char *directory)
{
	static struct strings homes;
	const struct passwd *user;

	if (!homes.count) {
		strings_add(&homes, allocated(strdup("/root")));
		add_home(&homes, getenv("HOME"));
		add_home(&homes, "/home");
		/* cppcheck-suppress getpwentCalled ; tbctl has one thread. */
		while ((user = getpwent()))
			add_home(&homes, user->pw_dir);
		endpwent();
	}
	for (size_t i = 0; i < homes.count; i++)
		if (tb_is_within(homes.items[i], directory))
			return true;
	return tb_is_within(directory, "/home") &&
	       strrchr(directory, '/') <= directory + strlen("/home");
}

static bool has_secret_component(const char *directory)
{
	char *copy = allocated(strdup(directory)), *rest = copy;
	bool found = false;

	while (rest && !found)
		found = is_among(strsep(&rest, "/"), secret_names);
	free(copy);
	return found;
}

/* Returns true if the directory cannot be searched, to be safe. */
static bool has_secret_beneath(const char *directory)
{
	char *roots[] = { (char *)directory, NULL };
	const FTSENT *entry;
	bool found = false;
	FTS *walk;

	/* These trees are skipped because they are large and hold no user's files. */
	if (tb_is_within(directory, "/usr") || tb_is_within(directory, "/proc") ||
	    tb_is_within(directory, "/sys"))
		return false;
	walk = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT | FTS_XDEV, NULL);
	if (!walk)
		return true;
	while (!found && (entry = fts_read(walk)))
		found = is_among(entry->fts_name, secret_names);
	fts_close(walk);
	return found;
}

const char *why_too_broad(const char *directory)
{
	if (!strcmp(directory, "/"))
		return "every file";
	if (!strcmp(directory, "/proc"))
		return "the entries of other processes";
	if (holds_home(directory))
		return "a home directory";
	for (const char *const *place = secret_places; *place; place++)
		if (tb_is_within(*place, directory) || tb_is_within(directory, *place))
			return "credentials";
	return has_secret_component(directory) || has_secret_beneath(directory) ? "credentials" :
										  NULL;
}

/* Returns the length of the start of @path that is a tree of code, or 0. */
static size_t code_tree_length(const char *path)
{
	static const char *const system[] = {
		"/usr/include", "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/share",
		"/usr/local/include", "/usr/local/lib", "/usr/local/share", NULL,
	};
	static const char *const names[] = {
		"/include/", "/site-packages/", "/node_modules/", "/templates/", NULL,
	};

	for (const char *const *tree = system; *tree; tree++)
		if (tb_is_within(path, *tree))
			return strlen(*tree);
	for (const char *const *name = names; *name; name++)
		if (strstr(path, *name))
			return strstr(path, *name) - path + strlen(*name) - 1;
	return 0;
}

char *code_directory(const char *path)
{
	static const char *const suffixes[] = {
		".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".rs", ".go", ".java", NULL,
	};
	size_t length = code_tree_length(path);

	if (length)
		return formatted("%.*s", (int)length, path);
	return is_among(strrchr(basename(path), '.') ?: "", suffixes) ? parent_path(path) : NULL;
}

bool is_shared_directory(const char *directory)
{
	static const char *const shared[] = {
		"/tmp", "/var/tmp", "/dev/shm", "/var/lib", "/mnt", "/media", "/srv", NULL,
	};

	return is_among(directory, shared);
}
