// SPDX-License-Identifier: MIT
/* Finding the program behind a command, and what it opens in order to start. */

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <paths.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <threadbox_tool.h>
#include <unistd.h>

#include "common/output.h"
#include "launch/program.h"

/* These match the kernel's limits on the length of a "#!" line and on nested interpreters. */
#define HEADER_SIZE 256
#define INTERPRETERS_MAX 5
#define BLANKS " \t"

static const struct {
	const char *action, *path, *pattern;
} needed_to_start[] = {
	/* A program's RPATH or RUNPATH can put its libraries anywhere. */
	{ "read", "/", "*.so" },
	{ "read", "/", "*.so.[0-9]*" },
	/* Shells look for their terminal before they read a command. */
	{ "use", "/dev/tty", NULL },
};

void die_of_exec(const char *name, int error)
{
	if (error != ENOENT)
		say_error("cannot run %s: %s", name, strerror(error));
	else if (!strchr(name, '/'))
		say_error("cannot run %s: command not found: check its spelling, and PATH", name);
	else if (access(name, F_OK) == 0)
		say_error("cannot run %s: its interpreter or loader does not exist", name);
	else
		say_error("cannot run %s: %s", name, strerror(error));
	exit(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

static void allow(const char *action, const char *path, const char *pattern)
{
	if (threadbox_baseline_add(action, path, pattern) < 0)
		die("%s", threadbox_error());
}

static void prepare_to_start(const char *path)
{
	/* Landlock requires read access to a program in order to run it. */
	if (tb_backend_kind() == TB_COMPAT)
		allow("read", path, NULL);
	/* Without SHELL in its environment, bash reads /etc/passwd before it reads a command. */
	if (!strcmp(basename(path), "bash") && setenv("SHELL", path, false) < 0)
		die("out of memory");
}

/* Returns the errno that exec would give, or 0. */
static int why_not_runnable(const char *path)
{
	struct stat status;

	if (stat(path, &status) < 0)
		return errno;
	if (!S_ISREG(status.st_mode))
		return S_ISDIR(status.st_mode) ? EISDIR : EACCES;
	return access(path, X_OK) < 0 ? errno : 0;
}

static char *search(const char *name, const char *fallback_path)
{
	const char *places = getenv("PATH") ?: fallback_path ?: _PATH_DEFPATH;
	int error = ENOENT;

	if (!*name || strchr(name, '/')) {
		error = why_not_runnable(name);
		if (error)
			die_of_exec(name, error);
		return allocated(strdup(name));
	}
	do {
		int length = strcspn(places, ":");
		char *path = formatted("%.*s/%s", length ?: 1, length ? places : ".", name);
		int reason = why_not_runnable(path);

		if (!reason)
			return path;
		/* A directory that cannot be searched is no sign that the command is in it. */
		if (reason == EACCES && access(path, F_OK) == 0)
			error = reason;
		free(path);
		places += length;
	} while (*places++);
	die_of_exec(name, error);
}

/*
 * Reads a script's first line. Returns false for a binary, and for a file that can be run but not
 * read.
 */
static bool read_script_header(const char *path, char header[HEADER_SIZE])
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	ssize_t length;

	if (fd < 0)
		return false;
	length = read(fd, header, HEADER_SIZE - 1);
	close(fd);
	if (length < 0)
		return false;
	header[length] = '\0';
	header[strcspn(header, "\n")] = '\0';
	return strncmp(header, ELFMAG, SELFMAG);
}

/* Returns an argv made of the words of @interpreter, then the program's path and arguments. */
static char **interpreted_by(char *interpreter, const struct program *program)
{
	size_t count = 1, used = 0;
	char **argv, *rest;

	while (program->argv[count])
		count++;
	argv = allocated(calloc(strlen(interpreter) + count + 1, sizeof(*argv)));
	for (const char *word = strtok_r(interpreter, BLANKS, &rest); word;
	     word = strtok_r(NULL, BLANKS, &rest))
		argv[used++] = allocated(strdup(word));
	argv[used++] = program->path;
	memcpy(argv + used, program->argv + 1, count * sizeof(*argv));
	return argv;
}

/*
 * Returns the command that "#!/usr/bin/env X" or "env -S X ARGUMENT..." runs, or NULL if env would
 * do more than run it.
 */
static char *command_of_env(const char *interpreter, char *command)
{
	char *end;

	if (strcmp(interpreter, "/usr/bin/env") && strcmp(interpreter, "/bin/env"))
		return NULL;
	command += strspn(command, BLANKS);
	for (end = strchr(command, '\0'); end > command && strchr(BLANKS, end[-1]);)
		*--end = '\0';
	if (!strncmp(command, "-S", 2))
		command += 2 + strspn(command + 2, BLANKS);
	else if (strpbrk(command, BLANKS))
		return NULL;
	if (!*command || *command == '-' || command[strcspn(command, "=" BLANKS)] == '=')
		return NULL;
	return strpbrk(command, "\\'\"$#") ? NULL : command;
}

void program_find(char **argv, const char *fallback_path, struct program *program)
{
	char header[HEADER_SIZE], shell[] = _PATH_BSHELL;

	*program = (struct program){ .path = search(argv[0], fallback_path), .argv = argv };
	for (size_t i = 0; i < COUNT_OF(needed_to_start); i++)
		allow(needed_to_start[i].action, needed_to_start[i].path,
		      needed_to_start[i].pattern);
	for (int depth = 0; read_script_header(program->path, header); depth++) {
		const char *interpreter = NULL;
		char *command = NULL;

		allow("read", program->path, NULL);
		if (!strncmp(header, "#!", 2))
			interpreter = strtok_r(header + 2, BLANKS, &command);
		if (interpreter) {
			prepare_to_start(interpreter);
			command = command_of_env(interpreter, command);
		}
		if (!command) {
			program->shell_argv = interpreted_by(shell, program);
			return;
		}
		if (depth == INTERPRETERS_MAX)
			die_of_exec(argv[0], ELOOP);
		/* env's own exec would need the proc promise, so its work is done here. */
		program->argv = interpreted_by(command, program);
		program->path = search(program->argv[0], fallback_path);
	}
	prepare_to_start(program->path);
}

void program_allow(const struct program *program, struct threadbox_policy *policy)
{
	if (tb_backend_kind() == TB_COMPAT && tb_policy_has_execute_rule(policy) &&
	    threadbox_policy_set(policy, "execute", program->path) < 0)
		die("%s", threadbox_error());
}

void program_exec(const struct program *program, const struct threadbox_policy *policy)
{
	tb_exec(policy, program->path, program->argv);
	if (errno == ENOEXEC && program->shell_argv)
		tb_exec(policy, program->shell_argv[0], program->shell_argv);
}
