// SPDX-License-Identifier: MIT
/* Writing the learned policy. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <threadbox.h>
#include <unistd.h>

#include "learn_io.h"
#include "learn_rules.h"
#include "output.h"
#include "promises.h"

#define PLAIN_BYTES "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789/._-+:*[]@"

static void print_option(FILE *out, const char *option, const char *value)
{
	if (*value && !value[strspn(value, PLAIN_BYTES)]) {
		fprintf(out, "%s = %s\n", option, value);
		return;
	}
	fprintf(out, "%s = \"", option);
	for (const unsigned char *byte = (const unsigned char *)value; *byte; byte++) {
		if (*byte < ' ' || *byte > '~')
			fprintf(out, "\\x%02x", *byte);
		else
			fprintf(out, *byte == '"' || *byte == '\\' ? "\\%c" : "%c", *byte);
	}
	fputs("\"\n", out);
}

/* Closes @out. */
static bool print_policy(FILE *out, const struct profile *profile)
{
	char promises[TB_PROMISES_SIZE];
	bool written;

	if (!out)
		return false;
	fputs("# Learned by tbctl. It allows what was seen, and no more.\nversion = 1\n", out);
	if (profile->named && tb_check_name(profile->name) >= 0)
		print_option(out, "name", profile->name);
	if (profile->promises)
		fprintf(out, "promises = %s\n", tb_format_promises(profile->promises, promises));
	for (int kind = 0; kind < RULE_KINDS; kind++)
		for (size_t i = 0; i < profile->rules[kind].count; i++)
			print_option(out, rule_names[kind], profile->rules[kind].items[i]);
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

static void replace_file(const struct profile *profile, const char *path)
{
	char *draft = formatted("%s.XXXXXX", path);
	struct threadbox_policy *loaded;
	int fd = mkstemp(draft), error;

	if (fd < 0)
		die_of_output(path, errno);
	if (fchmod(fd, mode_for(path)) < 0 || !print_policy(fdopen(fd, "w"), profile) ||
	    rename(draft, path) < 0) {
		error = errno;
		unlink(draft);
		die_of_output(path, error);
	}
	free(draft);
	loaded = threadbox_policy_load(path);
	if (!loaded)
		die("the policy was written, but needs an edit to load: %s", threadbox_error());
	threadbox_policy_free(loaded);
}

void learn_write_policy(const struct profile *profile, const char *path)
{
	char *target = realpath(path, NULL);

	if (!is_stream(path))
		replace_file(profile, target ?: path);
	else if (!print_policy(fopen(path, "ae"), profile))
		die_of_output(path, errno);
	free(target);
}
