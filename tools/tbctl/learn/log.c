// SPDX-License-Identifier: MIT
/* Learning from a saved kernel log. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/output.h"
#include "learn/io.h"

#define BOM "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"
#define MARK "threadbox: "
#define BROKEN_SHOWN 10

struct place {
	const char *name;
	unsigned long line;
};

/*
 * Removes the colours that dmesg adds, and the no-break spaces that web pages add. This loses
 * nothing, because the kernel escapes both in its own text.
 */
static void make_plain(char *line)
{
	char *out = line;

	while (*line) {
		if (line[0] == '\033' && line[1] == '[') {
			line += 2 + strspn(line + 2, "0123456789;");
			line += *line == 'm';
		} else if (!strncmp(line, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE))) {
			line += strlen(NO_BREAK_SPACE);
			*out++ = ' ';
		} else {
			*out++ = *line++;
		}
	}
	*out = '\0';
}

static char *trim(char *line)
{
	size_t length;

	if (!strncmp(line, BOM, strlen(BOM)))
		line += strlen(BOM);
	make_plain(line);
	length = strlen(line);
	while (length && strchr(" \t", line[length - 1]))
		line[--length] = '\0';
	return line + strspn(line, " \t");
}

static bool ends_in_part_of_mark(const char *line)
{
	const char *space = strrchr(line, ' '), *word = space ? space + 1 : line;

	return *word && !strncmp(word, MARK, strlen(word));
}

/* Returns whether the line has any text. */
static bool read_line(struct findings *findings, const struct place *place, char *line, bool ended)
{
	const char *fault = NULL;
	struct event event;
	bool cut_early;

	line = trim(line);
	if (!*line)
		return false;
	cut_early = ends_in_part_of_mark(line);
	event_parse(line, &event);
	learn_event(&event, findings);
	if (event.kind == EVENT_BROKEN) {
		fault = "this line is cut short or garbled";
	} else if (!ended && (event.kind != EVENT_FOREIGN || cut_early)) {
		/* A line that was cut within its last value still parses. */
		fault = "this line has no line end; add one if nothing is missing";
		findings->broken++;
	}
	if (fault && findings->broken <= BROKEN_SHOWN)
		say("%s:%lu: %s", place->name, place->line, fault);
	return true;
}

void learn_from_log(struct findings *findings, const char *path)
{
	bool is_stdin = !strcmp(path, "-"), has_text = false;
	const char *name = is_stdin ? "standard input" : path;
	FILE *log = is_stdin ? stdin : fopen(path, "re");
	struct place place = { name, 1 };
	char *buffer = NULL;
	size_t size = 0;
	ssize_t length;

	if (!log)
		die("cannot open the log %s: %s", name, strerror(errno));
	while ((length = getline(&buffer, &size, log)) > 0) {
		if (!has_text &&
		    (!strncmp(buffer, "\xff\xfe", 2) || !strncmp(buffer, "\xfe\xff", 2)))
			die("%s is UTF-16: convert it with iconv -f UTF-16 -t UTF-8", name);
		/*
		 * After a power cut a log may hold NULs. They end a line early, but must not hide
		 * the lines that follow.
		 */
		for (char *line = buffer, *end; line < buffer + length; line = end + 1) {
			bool ended, counts;

			end = line + strcspn(line, "\r\n");
			ended = *end;
			/* As in an editor, CR LF is one line end, and a NUL is none. */
			counts = *end == '\n' || (*end == '\r' && end[1] != '\n');
			*end = '\0';
			has_text |= read_line(findings, &place, line, ended);
			place.line += counts;
		}
	}
	if (ferror(log))
		die("cannot read the log %s: %s", name, strerror(errno));
	free(buffer);
	fclose(log);
	if (!has_text)
		die("%s is empty: save the output of dmesg or journalctl -k, which may take root",
		    name);
	if (!findings->lines && !findings->broken && !findings->dropped)
		die("%s has no Threadbox lines about promises: it should be the output of dmesg or "
		    "journalctl -k, saved after the program ran in complain mode", name);
}
