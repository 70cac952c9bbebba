// SPDX-License-Identifier: MIT
/* tbctl ps: the confined threads, from the kernel's table. */

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <threadbox_tool.h>

#include "cmd/commands.h"
#include "cmd/flags.h"
#include "common/escape.h"
#include "common/json.h"
#include "common/output.h"
#include "events/event.h"

#define ROW "%7s %7s %5s %-8s %6s %8s %-20s %-15s %s"

static const char help[] =
	"usage: tbctl ps [--json] [PID]\n"
	"List confined threads: all that you may see, or those of one process.\n"
	"Only root sees other users' threads.\n"
	"\n"
	"      --json  print a JSON array\n"
	"  -h, --help  show this help\n";

enum field { PID, TID, UID, MODE, PROMISES, LAYERS, SCOPES, CEILINGS, COMM, NAME, FIELDS };

static const char *const keys[FIELDS] = {
	"pid", "tid", "uid", "mode", "promises", "layers", "scopes", "ceilings", "comm", "name",
};

struct thread {
	char *line;
	/* The fields point into @line. */
	const char *field[FIELDS];
	uint32_t promises;
};

static long long number(const struct thread *thread, enum field field)
{
	return strtoll(thread->field[field], NULL, 10);
}

static struct thread parse_thread(const char *line)
{
	struct thread thread = { .line = allocated(strndup(line, strcspn(line, "\n"))) };
	char *rest = thread.line;

	for (size_t i = 0; i < FIELDS; i++) {
		thread.field[i] = event_take_detail(&rest, keys[i]);
		if (!thread.field[i])
			die("the kernel's list of threads lacks \"%s\": use the tbctl that came "
			    "with this kernel", keys[i]);
	}
	if (tb_parse_promises(thread.field[PROMISES], &thread.promises))
		die("%s", threadbox_error());
	return thread;
}

static int by_ids(const void *left, const void *right)
{
	enum field field = number(left, PID) == number(right, PID) ? TID : PID;

	return (int)(number(left, field) - number(right, field));
}

/* Returns the confined threads of process @pid, or of every process if @pid is 0. */
static struct thread *read_threads(long pid, size_t *count)
{
	int fd = tb_open_threads();
	struct thread *threads = NULL;
	char *line = NULL;
	size_t size = 0;
	FILE *table;

	if (fd < 0)
		die("%s", threadbox_error());
	/* cppcheck-suppress invalidFunctionArg ; die() does not return */
	table = allocated(fdopen(fd, "r"));
	*count = 0;
	while (getline(&line, &size, table) > 0) {
		struct thread thread = parse_thread(line);

		if (pid && number(&thread, PID) != pid) {
			free(thread.line);
			continue;
		}
		threads = allocated(reallocarray(threads, *count + 1, sizeof(*threads)));
		threads[(*count)++] = thread;
	}
	if (ferror(table))
		die("cannot read the kernel's list of threads: %s", strerror(errno));
	free(line);
	fclose(table);
	if (threads)
		qsort(threads, *count, sizeof(*threads), by_ids);
	return threads;
}

static void write_field(struct json *json, const struct thread *thread, enum field field)
{
	if (field == PROMISES)
		json_promises(json, keys[field], thread->promises);
	else if (field == MODE || field == COMM || field == NAME)
		json_text(json, keys[field], thread->field[field]);
	else
		json_integer(json, keys[field], number(thread, field));
}

static void show_json(const struct thread *threads, size_t count)
{
	struct json json = { .out = stdout };

	json_begin_array(&json, NULL);
	for (size_t i = 0; i < count; i++) {
		json_begin_object(&json, NULL);
		for (enum field field = PID; field < FIELDS; field++)
			write_field(&json, &threads[i], field);
		json_end_object(&json);
	}
	json_end_array(&json);
}

static void show_table(const struct thread *threads, size_t count)
{
	printf("%s" ROW "%s\n", colour(stdout, BOLD), "PID", "TID", "UID", "MODE", "LAYERS",
	       "CEILINGS", "PROMISES", "COMMAND", "NAME", colour(stdout, PLAIN));
	for (size_t i = 0; i < count; i++) {
		const char *const *field = threads[i].field;
		char *comm = as_text(field[COMM]), *name = as_text(field[NAME]);

		printf(ROW "\n", field[PID], field[TID], field[UID], field[MODE], field[LAYERS],
		       field[CEILINGS], *field[PROMISES] ? field[PROMISES] : "-", comm,
		       *name ? name : "-");
		free(comm);
		free(name);
	}
}

static int list_threads(long pid, bool json)
{
	size_t count;
	struct thread *threads = read_threads(pid, &count);

	(json ? show_json : show_table)(threads, count);
	for (size_t i = 0; i < count; i++)
		free(threads[i].line);
	free(threads);
	if (count || !pid)
		return 0;
	say("no confined thread in process %ld: it has none, has ended, or is another user's, "
	    "which only root sees", pid);
	return 1;
}

static long parse_pid(const char *text)
{
	char *end;
	long pid = strtol(text, &end, 10);

	if (!isdigit((unsigned char)*text) || *end || pid <= 0 || pid > INT_MAX)
		die("\"%s\" is not a process id: see \"tbctl ps --help\"", text);
	return pid;
}

int cmd_ps(int argc, char **argv)
{
	static const struct option options[] = {
		{ "json", no_argument, NULL, 'j' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	static const struct syntax syntax = { ":h", options, help };
	bool json = false;

	while (next_flag(argc, argv, &syntax, NULL) == 'j')
		json = true;
	expect_arguments(argc, argv, 1);
	need_module("ps");
	return list_threads(optind < argc ? parse_pid(argv[optind]) : 0, json);
}
