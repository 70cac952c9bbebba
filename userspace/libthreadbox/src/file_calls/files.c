// SPDX-License-Identifier: MIT
/*
 * Opening files, and making, moving and removing names. Landlock decides on these calls, so the
 * supervisor only logs what it sees and lets the call continue. It makes the call itself where a
 * rule grants what Landlock cannot, as tmp does, and beside a rule by name (see making.c).
 */

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "file_calls/file_call.h"

#define NONE -1
#define SYS_LANDLOCK_RESTRICT_SELF 446
#define RPATH THREADBOX_PROMISE_RPATH
#define WPATH THREADBOX_PROMISE_WPATH

/* Each field after the action is the index of an argument. */
static const struct form {
	int number;
	enum action action;
	/* A path follows its directory's descriptor, if the call takes those. */
	bool has_directories;
	signed char path, second_path, flags;
} forms[] = {
#ifdef SYS_open
	{ SYS_open, OPEN, false, 0, NONE, 1 },
	{ SYS_creat, CREAT, false, 0, NONE, NONE },
	{ SYS_mkdir, MKDIR, false, 0, NONE, NONE },
	{ SYS_mknod, MKNOD, false, 0, NONE, NONE },
	{ SYS_symlink, SYMLINK, false, 1, NONE, NONE },
	{ SYS_unlink, UNLINK, false, 0, NONE, NONE },
	{ SYS_rmdir, RMDIR, false, 0, NONE, NONE },
	{ SYS_rename, RENAME, false, 0, 1, NONE },
	{ SYS_link, LINK, false, 0, 1, NONE },
#endif
#ifdef SYS_renameat
	{ SYS_renameat, RENAME, true, 1, 3, NONE },
#endif
	{ SYS_openat, OPEN, true, 1, NONE, 2 },
	{ SYS_truncate, TRUNCATE, false, 0, NONE, NONE },
	{ SYS_inotify_add_watch, WATCH, false, 1, NONE, NONE },
	{ SYS_mkdirat, MKDIR, true, 1, NONE, NONE },
	{ SYS_mknodat, MKNOD, true, 1, NONE, NONE },
	{ SYS_symlinkat, SYMLINK, true, 2, NONE, NONE },
	{ SYS_unlinkat, UNLINK, true, 1, NONE, 2 },
	{ SYS_renameat2, RENAME, true, 1, 3, 4 },
	{ SYS_linkat, LINK, true, 1, 3, 4 },
};

static void judge(struct file_call *file, const struct tb_place *place, uint32_t promise,
		  const char *operation)
{
	bool lists = place->object >= 0 && S_ISDIR(place->status.st_mode);
	struct tb_request request = {
		.promise = promise,
		.access = promise == WPATH ? THREADBOX_ACCESS_WRITE :
			  lists		   ? THREADBOX_ACCESS_LIST : THREADBOX_ACCESS_READ,
		.operation = operation,
		.ask = tb_ask_file,
		.place = place,
		.never_kills = true,
		.is_dry_run = file->is_dry_run || !operation,
	};

	file->is_refused = file->is_refused || tb_judge(file->call, &request) < 0;
	file->is_beyond_landlock |= request.is_beyond_landlock;
}

static bool find(struct file_call *file, int index, enum tb_lookup lookup)
{
	/* A dry run comes before the supervisor makes the call, for which the path must be true. */
	if (file->call->sandbox->duties & TB_DUTY_OBSERVE && !file->is_dry_run)
		lookup |= TB_ANY_NAME;
	file->unfound = tb_find_place(&file->routes[index], lookup, &file->places[index]);
	return !file->unfound;
}

static bool makes_unnamed_file(int flags)
{
	return (flags & O_TMPFILE) == O_TMPFILE;
}

static bool is_exclusive(int flags)
{
	return (flags & (O_CREAT | O_EXCL)) == (O_CREAT | O_EXCL);
}

/* An open that fails for another reason is no use of a promise. */
static bool would_open(const struct tb_place *place, int flags)
{
	mode_t type = place->status.st_mode;
	int mode = flags & O_ACCMODE;
	char path[TB_PROC_PATH_SIZE];

	if (is_exclusive(flags) || S_ISLNK(type) || S_ISSOCK(type) ||
	    (S_ISDIR(type) ? mode != O_RDONLY || flags & O_CREAT : flags & O_DIRECTORY))
		return false;
	return access(tb_own_descriptor(place->object, path),
		      (mode == O_WRONLY ? 0 : R_OK) | (mode == O_RDONLY ? 0 : W_OK)) == 0;
}

static bool find_for_open(struct file_call *file)
{
	struct tb_place *place = &file->places[0];
	enum tb_lookup lookup =
		(file->flags & O_NOFOLLOW || is_exclusive(file->flags)) ? 0 : TB_FOLLOW;

	if (!find(file, 0, lookup))
		return file->unfound == -ENOENT && file->flags & O_CREAT &&
		       find(file, 0, lookup | TB_ENTRY);
	if (!makes_unnamed_file(file->flags))
		return true;
	/* The file will be a new entry of this directory. */
	if (strlen(place->path) + sizeof("/#") > sizeof(place->path)) {
		file->unfound = -ENAMETOOLONG;
		return false;
	}
	strcat(place->path, place->path[1] ? "/#" : "#");
	strcpy(place->name, ".");
	place->parent = place->object;
	place->object = -1;
	return true;
}

static void judge_opening(struct file_call *file)
{
	const struct tb_place *place = &file->places[0];
	int mode = file->flags & O_ACCMODE;

	if (place->object < 0)
		judge(file, place, WPATH, "create");
	if (mode != O_RDONLY || file->flags & O_TRUNC)
		judge(file, place, WPATH, "write");
	if (mode == O_WRONLY)
		return;
	/*
	 * A file that starts empty gives nothing away, but Landlock asks for the right to read it.
	 */
	if (place->object >= 0 && !(file->flags & O_TRUNC)) {
		judge(file, place, RPATH, S_ISDIR(place->status.st_mode) ? "list" : "read");
	} else if (!file->is_refused && (place->object < 0 || tb_is_stored(place))) {
		/* O_TRUNC leaves the kernel's own files as they are. */
		judge(file, place, RPATH, NULL);
		file->is_beyond_landlock |= file->is_refused;
		file->is_refused = false;
	}
}

/* Most opens are allowed, so the slower questions are asked only of one that would be logged. */
static bool judge_open(struct file_call *file)
{
	const struct tb_place *place = &file->places[0];
	bool is_dry_run = file->is_dry_run;

	if (!find_for_open(file))
		return false;
	file->is_dry_run = true;
	judge_opening(file);
	file->is_dry_run = is_dry_run;
	if (!file->is_refused && !file->is_beyond_landlock &&
	    !(file->call->sandbox->duties & (TB_DUTY_WATCH | TB_DUTY_OBSERVE)))
		return true;
	if (place->object >= 0 &&
	    (!would_open(place, file->flags) || tb_is_open_to_all(file->call, place)))
		return false;
	file->is_refused = false;
	judge_opening(file);
	return place->object < 0 || S_ISREG(place->status.st_mode) ||
	       S_ISDIR(place->status.st_mode);
}

/* A move must not make anything readable, and a directory may have hidden things in it. */
static bool judge_move(struct file_call *file)
{
	const char *operation = file->action == RENAME ? "rename" : "link";
	enum tb_lookup lookup = file->action == RENAME		  ? TB_ENTRY :
				(file->flags & AT_SYMLINK_FOLLOW) ? TB_FOLLOW : 0;
	const struct tb_place *from = &file->places[0];
	bool is_from_beyond;

	if (!find(file, 0, lookup) || from->object < 0 || !find(file, 1, TB_ENTRY))
		return false;
	judge(file, from, WPATH, operation);
	is_from_beyond = file->is_beyond_landlock;
	judge(file, &file->places[1], WPATH, operation);
	judge(file, from, RPATH, NULL);
	if (file->action == LINK)
		return !(file->flags & ~AT_SYMLINK_FOLLOW);
	return !(file->flags & ~RENAME_NOREPLACE) &&
	       (is_from_beyond || !S_ISDIR(from->status.st_mode));
}

/* Returns whether the supervisor could make the call itself. */
static bool find_and_judge(struct file_call *file)
{
	static const char *const operations[] = {
		[TRUNCATE] = "truncate", [WATCH] = "watch",   [MKDIR] = "mkdir", [MKNOD] = "create",
		[SYMLINK] = "symlink",	 [UNLINK] = "unlink", [RMDIR] = "rmdir",
	};
	enum action action = file->action;
	bool makes = action == MKDIR || action == MKNOD || action == SYMLINK;
	struct tb_place *place = &file->places[0];

	file->is_refused = file->is_beyond_landlock = false;
	if (action == OPEN)
		return judge_open(file);
	if (action == RENAME || action == LINK)
		return judge_move(file);
	if (!find(file, 0, action < MKDIR ? TB_FOLLOW : TB_ENTRY) || makes != (place->object < 0))
		return false;
	judge(file, place, action == WATCH ? RPATH : WPATH, operations[action]);
	return action == MKNOD ? S_ISFIFO(file->value) : action != WATCH;
}

/* Everything is found and judged again with the caller's rights, and then used by descriptor. */
static long act(struct file_call *file)
{
	struct tb_call *call = file->call;
	char link_text[PATH_MAX];
	mode_t mode;

	/*
	 * A caller that has added a sandbox has Landlock rules that the supervisor does not know.
	 */
	if (!tb_status_of(call) || call->status.filters != call->sandbox->filters ||
	    (file->action == SYMLINK &&
	     tb_copy_string(call, link_text, call->arguments[0], sizeof(link_text)) < 0) ||
	    tb_act_as_caller(call) < 0)
		return TB_CONTINUE;
	tb_leave_places(file);
	file->is_dry_run = true;
	if (!find_and_judge(file) || file->is_refused)
		return TB_CONTINUE;
	mode = file->value & ~call->status.umask;
	if (file->action == OPEN)
		return tb_open_for_caller(file, mode);
	return tb_change_names(file, mode, link_text) < 0 ? -errno : 0;
}

static int take_route(struct file_call *file, const struct form *form, int index, int argument)
{
	const uint64_t *arguments = file->call->arguments;
	struct tb_route *route = &file->routes[index];
	int directory, result;

	if (argument == NONE)
		return 0;
	directory = form->has_directories ? (int)arguments[argument - 1] : AT_FDCWD;
	result = tb_take_route(file->call, directory, arguments[argument], route);
	if (file->action == LINK && !index && file->flags & AT_EMPTY_PATH)
		return result;
	return result == 0 && !*route->path ? -ENOENT : result;
}

static long answer(struct file_call *file)
{
	bool guards_names = file->call->sandbox->duties & TB_DUTY_NAMES;
	long result = guards_names ? tb_make_entry(file) : TB_NOT_HANDLED;

	if (result != TB_NOT_HANDLED)
		return result;
	if (find_and_judge(file) && !file->is_refused && file->is_beyond_landlock)
		return act(file);
	return file->unfound ? tb_answer_unfound(file->call, file->unfound) : TB_CONTINUE;
}

static long handle(struct tb_call *call, const struct form *form)
{
	struct file_call file = { .call = call, .action = form->action };
	long result;

	file.flags = form->flags == NONE ? 0 : call->arguments[form->flags];
	file.value = call->arguments[form->path + (form->action == OPEN ? 2 : 1)];
	for (int i = 0; i < 2; i++)
		file.routes[i].start = file.places[i].object = file.places[i].parent = -1;
	if (file.action == CREAT) {
		file.action = OPEN;
		file.flags = O_WRONLY | O_CREAT | O_TRUNC;
	} else if (file.action == UNLINK && file.flags & AT_REMOVEDIR) {
		file.action = RMDIR;
	} else if (file.action == RENAME && file.flags & RENAME_WHITEOUT) {
		return tb_require(call, TB_FORBIDDEN, "mknod") ?: TB_CONTINUE;
	} else if (file.action == RENAME && call->sandbox->duties & TB_DUTY_RENAMES) {
		tb_rename_watcher(call->thread, call->number, call->arguments);
		if (!(call->sandbox->duties & (TB_DUTY_ENTRIES | TB_DUTY_NAMES)))
			return TB_CONTINUE;
	}
	result = take_route(&file, form, 0, form->path) ?:
		 take_route(&file, form, 1, form->second_path);
	result = result < 0 ? tb_answer_unfound(call, result) : answer(&file);
	tb_leave_places(&file);
	tb_end_route(&file.routes[0]);
	tb_end_route(&file.routes[1]);
	return result;
}

long tb_handle_file_call(struct tb_call *call)
{
	if (call->number == SYS_LANDLOCK_RESTRICT_SELF) {
		call->sandbox->has_inner_rules = true;
		return TB_CONTINUE;
	}
	for (size_t i = 0; i < TB_COUNT(forms); i++)
		if (forms[i].number == call->number)
			return handle(call, &forms[i]);
	return TB_NOT_HANDLED;
}
