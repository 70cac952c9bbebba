// SPDX-License-Identifier: MIT
/* Events in plain words. */

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/escape.h"
#include "common/output.h"
#include "events/event.h"

/* mountinfo writes whitespace and backslashes as \NNN. */
static void unescape_octal(char *text)
{
	char *out = text;

	while (*text) {
		if (*text == '\\' && strspn(text + 1, "01234567") >= 3) {
			*out++ = (char)strtol((char[]){ text[1], text[2], text[3], '\0' }, NULL, 8);
			text += 4;
		} else {
			*out++ = *text++;
		}
	}
	*out = '\0';
}

static bool is_covered(const char *mount_point, const char *id)
{
	struct statx status;

	if (statx(AT_FDCWD, mount_point, AT_NO_AUTOMOUNT, STATX_MNT_ID, &status))
		return true;
	return status.stx_mask & STATX_MNT_ID && status.stx_mnt_id != strtoull(id, NULL, 10);
}

/* Returns the event's path through the mount that @line of mountinfo describes, or NULL. */
static char *path_in_mount(char *line, const struct event *event)
{
	enum { ID, PARENT, DEVICE, ROOT, POINT, FIELDS };
	char *field[FIELDS];
	const char *rest;
	size_t length;

	for (size_t i = 0; i < FIELDS; i++) {
		field[i] = strsep(&line, " ");
		if (!field[i])
			return NULL;
		unescape_octal(field[i]);
	}
	length = strcmp(field[ROOT], "/") ? strlen(field[ROOT]) : 0;
	if (strcmp(field[DEVICE], event->device) || strncmp(event->path, field[ROOT], length))
		return NULL;
	rest = event->path + length;
	if ((*rest && *rest != '/') || is_covered(field[POINT], field[ID]))
		return NULL;
	if (!*rest || !strcmp(rest, "/"))
		return allocated(strdup(field[POINT]));
	return formatted("%s%s", strcmp(field[POINT], "/") ? field[POINT] : "", rest);
}

char *event_full_path(const struct event *event)
{
	char *line = NULL, *path = NULL;
	size_t size = 0;
	FILE *mounts;

	if (!event->path)
		return NULL;
	if (!event->device)
		return allocated(strdup(event->path));
	mounts = fopen("/proc/self/mountinfo", "re");
	if (!mounts)
		return NULL;
	while (!path && getline(&line, &size, mounts) > 0)
		path = path_in_mount(line, event);
	free(line);
	fclose(mounts);
	return path;
}

char *event_describe(const struct event *event)
{
	char *path = event_full_path(event);
	const char *object;
	char *raw, *text;

	if (!path && event->path)
		path = formatted("%s on device %s", event->path, event->device);
	object = event->address ?: path;
	raw = formatted("%s%s%s", tb_phrase_for(event->operation ?: "", object),
			object ? " " : "", object ?: "");
	text = as_text(raw);
	free(raw);
	free(path);
	return text;
}
