// SPDX-License-Identifier: MIT
/* Granting what it takes to run programs. */

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <paths.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/error.h"
#include "common/text.h"
#include "landlock/abi.h"
#include "landlock/code_search.h"
#include "landlock/programs.h"

/* Landlock requires read access to a program in order to run it. */
#define RUNNING (FS(EXECUTE) | FS(READ_FILE))
/* These match the kernel's limits on the length of a "#!" line and on nested interpreters. */
#define HEADER_SIZE 256
#define INTERPRETERS_MAX 5
/* A loader is named in one of a program's first segments. */
#define SEGMENTS_MAX 16

static const char *const system_places[] = {
	"/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/libexec", "/usr/local/bin",
};

struct programs {
	struct tb_draft *draft;
	/* These interpreters have been granted. Most programs share one. */
	struct tb_file_list interpreters;
};

static void read_loader(int fd, const Elf64_Ehdr *header, char loader[PATH_MAX])
{
	Elf64_Phdr segments[SEGMENTS_MAX];
	ssize_t size = pread(fd, segments, sizeof(segments), header->e_phoff);

	for (ssize_t i = 0; i < header->e_phnum && i < size / (ssize_t)sizeof(*segments); i++) {
		if (segments[i].p_type == PT_INTERP && segments[i].p_filesz < PATH_MAX) {
			ssize_t length = pread(fd, loader, segments[i].p_filesz,
					       segments[i].p_offset);

			loader[length < 0 ? 0 : length] = '\0';
			return;
		}
	}
}

/*
 * Stores the interpreter or loader that a program names, or "". Returns false unless @path is an
 * executable script or binary that can be read.
 */
static bool read_interpreter(struct tb_draft *draft, const char *path, char interpreter[PATH_MAX])
{
	union {
		char text[HEADER_SIZE + 1];
		Elf64_Ehdr elf;
	} header = { 0 };
	struct stat status;
	bool is_program;
	int fd;

	*interpreter = '\0';
	if (tb_noting_shortage(draft, stat(path, &status)) < 0 || !S_ISREG(status.st_mode) ||
	    !(status.st_mode & 0111))
		return false;
	fd = tb_noting_shortage(draft, open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
	if (fd < 0)
		return false;
	is_program = read(fd, header.text, HEADER_SIZE) > 0;
	if (!memcmp(header.text, "#!", 2)) {
		const char *name = header.text + 2 + strspn(header.text + 2, TB_BLANKS);

		tb_copy(interpreter, name, strcspn(name, TB_BLANKS "\n"));
	} else if (!memcmp(header.text, ELFMAG, SELFMAG)) {
		if (header.elf.e_ident[EI_CLASS] == ELFCLASS64)
			read_loader(fd, &header.elf, interpreter);
	} else {
		is_program = false;
	}
	close(fd);
	return is_program;
}

/* Returns true the first time that it is asked about @path. */
static bool is_new(struct programs *programs, const char *path)
{
	for (size_t i = 0; i < programs->interpreters.count; i++)
		if (!strcmp(programs->interpreters.paths[i], path))
			return false;
	errno = tb_file_list_add(&programs->interpreters, "", path + 1);
	return tb_noting_shortage(programs->draft, errno ? -1 : 0) == 0;
}

/* Only a program is granted, or a script could open any file by naming it as its interpreter. */
static void grant_interpreters(struct programs *programs, const char *program)
{
	char path[PATH_MAX], next[PATH_MAX];

	read_interpreter(programs->draft, program, path);
	for (int depth = 0; depth <= INTERPRETERS_MAX && *path == '/' && is_new(programs, path);
	     depth++) {
		tb_note_contents(programs->draft->evidence, path);
		if (read_interpreter(programs->draft, path, next))
			tb_grant(programs->draft, path, RUNNING, 0);
		strcpy(path, next);
	}
}

static bool is_system_place(const char *path)
{
	for (size_t i = 0; i < TB_COUNT(system_places); i++)
		if (tb_is_within(path, system_places[i]))
			return true;
	return false;
}

/* A rule lets only executable files be read, so those get a rule each. */
static int grant_directory(struct programs *programs, const char *directory)
{
	struct tb_file_list files = { 0 }, directories = { 0 };
	struct tb_draft *draft = programs->draft;
	int result;

	tb_note_contents(draft->evidence, directory);
	result = tb_find_programs(directory, &files, &directories);
	for (size_t i = 0; i < directories.count; i++)
		tb_note_contents(draft->evidence, directories.paths[i]);
	for (size_t i = 0; !result && i < files.count; i++) {
		if (!is_system_place(files.paths[i]))
			tb_grant_more(draft, files.paths[i], FS(READ_FILE), O_NOFOLLOW);
		grant_interpreters(programs, files.paths[i]);
	}
	tb_file_list_clear(&files);
	tb_file_list_clear(&directories);
	/* A program that is built there later needs the system's loader. */
	grant_interpreters(programs, _PATH_BSHELL);
	for (size_t i = 0; i < TB_COUNT(system_places); i++)
		if (tb_is_within(system_places[i], directory))
			tb_grant_more(draft, system_places[i], FS(READ_FILE), O_NOFOLLOW);
	return result;
}

static int grant_execute_rule(struct programs *programs, const struct tb_path_rule *rule)
{
	struct stat status = { 0 };
	bool is_directory = stat(rule->path, &status) == 0 && S_ISDIR(status.st_mode);
	bool readable = is_directory ? is_system_place(rule->path) : status.st_mode & 0111;

	if (tb_grant_rule(programs->draft, rule, readable ? RUNNING : FS(EXECUTE)) < 0)
		return -1;
	if (is_directory)
		return grant_directory(programs, rule->path);
	tb_note_contents(programs->draft->evidence, rule->path);
	grant_interpreters(programs, rule->path);
	/* A program that cannot be read is taken to need the system's loader. */
	if (access(rule->path, R_OK) < 0)
		grant_interpreters(programs, _PATH_BSHELL);
	return 0;
}

int tb_grant_programs(struct tb_draft *draft, const struct threadbox_policy *policy)
{
	struct programs programs = { .draft = draft };
	int result = 0;

	if (!(policy->promises & THREADBOX_PROMISE_PROC))
		return 0;
	for (size_t i = 0; !(draft->handled & FS(EXECUTE)) && i < TB_COUNT(system_places); i++)
		tb_grant_more(draft, system_places[i], FS(READ_FILE), 0);
	for (size_t i = 0; !result && i < policy->rules.path_count; i++) {
		const struct tb_path_rule *rule = &policy->rules.paths[i];

		if (rule->access & THREADBOX_ACCESS_EXECUTE &&
		    grant_execute_rule(&programs, rule) < 0)
			result = tb_fail_at(policy->file, &rule->source);
	}
	tb_file_list_clear(&programs.interpreters);
	return result;
}
