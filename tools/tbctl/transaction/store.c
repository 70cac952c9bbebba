// SPDX-License-Identifier: MIT
/* Finding, making and removing a transaction's store. */

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <threadbox_tool.h>
#include <unistd.h>

#include "common/output.h"
#include "transaction/copy.h"
#include "transaction/owner.h"
#include "transaction/store.h"
#include "tree/sync.h"

#define STORE_VERSION "1\n"
#define RESERVE_SIZE (32 * 1024)

enum home { BESIDE, STATE_DIRECTORY, SHARED_MEMORY, HOMES };

/* Returns a directory that may hold the store, or NULL if the environment names none. */
static char *home_path(const char *directory, enum home home)
{
	const char *state = getenv("XDG_STATE_HOME"), *user = getenv("HOME");

	if (home == BESIDE)
		return formatted("%.*s", (int)(strrchr(directory, '/') - directory) ?: 1,
				 directory);
	if (home == SHARED_MEMORY)
		return formatted("/dev/shm");
	if (state && *state == '/')
		return formatted("%s/threadbox", state);
	return user && *user == '/' ? formatted("%s/.local/state/threadbox", user) : NULL;
}

/*
 * Returns the store's path, or NULL if @home does not exist. The name holds an FNV-1a hash of
 * @directory.
 */
static char *store_path(const char *directory, const char *home)
{
	uint64_t hash = 0xcbf29ce484222325;
	char real[PATH_MAX];

	if (!home || !realpath(home, real))
		return NULL;
	for (; *directory; directory++)
		hash = (hash ^ (unsigned char)*directory) * 0x100000001b3;
	return formatted("%s/.tbctl-%u-%016" PRIx64, real[1] ? real : "", geteuid(), hash);
}

bool store_has(const struct transaction *transaction, const char *name)
{
	return stat_place((struct place){ transaction->store_fd, name }).st_mode;
}

static bool file_equals(const struct transaction *transaction, const char *name,
			const char *expected)
{
	int fd = openat(transaction->store_fd, name, O_RDONLY | O_CLOEXEC);
	char text[PATH_MAX + 1] = "";
	bool same;

	if (fd < 0)
		return false;
	same = read(fd, text, PATH_MAX) >= 0 && !strcmp(text, expected);
	close(fd);
	return same;
}

enum store_state store_state(const struct transaction *transaction)
{
	if (!transaction->store)
		return STORE_NONE;
	if (store_has(transaction, "journal"))
		return STORE_COMMITTING;
	if (store_has(transaction, "held"))
		return STORE_HELD;
	return store_has(transaction, "running") ? STORE_RUNNING : STORE_DEBRIS;
}

/*
 * Opens the store only if the caller owns it and nobody else can write it, because in a shared
 * directory anybody could have made one of that name.
 */
static bool open_store(struct transaction *transaction, char *path)
{
	int fd = path ? open_directory(AT_FDCWD, path) : -1;
	struct stat state;

	if (fd >= 0 && !fstat(fd, &state) && state.st_uid == geteuid() && !(state.st_mode & 022)) {
		transaction->store = path;
		transaction->store_fd = fd;
		return true;
	}
	if (fd >= 0)
		close(fd);
	free(path);
	return false;
}

static void check_format(const struct transaction *transaction)
{
	bool has_version = stat_place((struct place){ transaction->store_fd, "version" }).st_size;
	bool in_use = store_state(transaction) != STORE_DEBRIS;

	if ((has_version || in_use) && !file_equals(transaction, "version", STORE_VERSION))
		die("%s has a version that this tbctl does not know: use the tbctl that made it",
		    transaction->store);
	if (in_use && !file_equals(transaction, "directory", transaction->directory))
		die("%s holds another directory's changes: commit those first", transaction->store);
}

struct transaction *store_find(const char *directory)
{
	struct transaction *transaction = allocated(calloc(1, sizeof(*transaction)));

	transaction->store_fd = -1;
	transaction->directory = realpath(directory, NULL);
	transaction->directory_fd =
		transaction->directory ? open_directory(AT_FDCWD, transaction->directory) : -1;
	if (transaction->directory_fd < 0)
		die("cannot use %s for a transaction: %s; name a directory that you can read",
		    directory, strerror(errno));
	if (flock(transaction->directory_fd, LOCK_EX | LOCK_NB) < 0) {
		if (errno == EWOULDBLOCK)
			die("%s is locked by another transaction: wait for that to end", directory);
		or_die(-1, "lock", directory);
	}
	for (enum home home = 0; home < HOMES && !transaction->store; home++) {
		char *path = home_path(transaction->directory, home);

		if (open_store(transaction, store_path(transaction->directory, path)))
			check_format(transaction);
		free(path);
	}
	return transaction;
}

/* Judges @home, which may not exist yet, by its nearest ancestor that does. */
static bool is_suitable(const struct transaction *transaction, const char *home, bool durable)
{
	char *ancestor = strdupa(home), real[PATH_MAX];
	struct stat ours, theirs;
	struct statfs system;

	while (!realpath(ancestor, real))
		ancestor = dirname(ancestor);
	if (tb_is_within(real, transaction->directory) || statfs(real, &system) ||
	    stat(real, &ours) || fstat(transaction->directory_fd, &theirs))
		return false;
	switch ((uint32_t)system.f_type) {
	/* These file systems cannot hold an overlay's upper layer. */
	case OVERLAYFS_SUPER_MAGIC:
	case NFS_SUPER_MAGIC:
	case V9FS_MAGIC:
	case FUSE_SUPER_MAGIC:
	case CIFS_SUPER_MAGIC:
	case SMB2_SUPER_MAGIC:
	case ECRYPTFS_SUPER_MAGIC:
		return false;
	case TMPFS_MAGIC:
		return !durable || ours.st_dev == theirs.st_dev;
	default:
		return true;
	}
}

static void make_directories(char *path)
{
	for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(path, 0700);
	}
	mkdir(path, 0700);
}

static bool lacks_needed_acls(const struct transaction *transaction, const char *path)
{
	return fgetxattr(transaction->directory_fd, DEFAULT_ACL, NULL, 0) > 0 &&
	       lgetxattr(path, DEFAULT_ACL, NULL, 0) < 0 && errno == EOPNOTSUPP;
}

static bool create_in(struct transaction *transaction, char *home)
{
	char *path;

	make_directories(home);
	path = store_path(transaction->directory, home);
	if (!path || mkdir(path, 0700) < 0) {
		free(path);
		return false;
	}
	/*
	 * The group is reset because an inherited one would have no id in the user namespace. The
	 * xattr tests for user xattrs, which the overlay needs.
	 */
	if (lchown(path, -1, getegid()) || chmod(path, 0700) ||
	    lsetxattr(path, "user.threadbox", "", 0, 0) || lacks_needed_acls(transaction, path)) {
		rmdir(path);
		free(path);
		return false;
	}
	return open_store(transaction, path);
}

void store_create(struct transaction *transaction)
{
	for (int attempt = 0; attempt < 2 * HOMES; attempt++) {
		char *home = home_path(transaction->directory, attempt % HOMES);
		bool durable = attempt < HOMES;
		bool created = home && is_suitable(transaction, home, durable) &&
			    create_in(transaction, home);

		if (created && !durable)
			say("changes are held in memory (%s), where a power cut would lose them: "
			    "set XDG_STATE_HOME to a directory on a local disk", home);
		free(home);
		if (created)
			return;
	}
	die("there is nowhere to hold changes to %s: set XDG_STATE_HOME to a directory outside it, "
	    "on a local file system with user xattrs and ACLs", transaction->directory);
}

static void write_file(const struct transaction *transaction, const char *name, const char *text)
{
	int fd = openat(transaction->store_fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	or_die(fd < 0 || dprintf(fd, "%s", text) < 0 ? -1 : close(fd), "write in",
	       transaction->store);
}

/* Makes an empty upper layer that looks like the top of @like, a directory. */
static void add_layer(const struct transaction *transaction, const char *upper, const char *work,
		      int like)
{
	struct place model = { like, "." }, top = { transaction->store_fd, upper };
	struct stat state = stat_place(model);

	or_die(mkdirat(transaction->store_fd, work, 0700), "write in", transaction->store);
	or_die(mkdirat(transaction->store_fd, upper, 0700), "write in", transaction->store);
	or_die(copy_attributes(model, top, &state), "write in", transaction->store);
	if (!same_default_acl(model, top))
		die("%s cannot hold the default ACL of %s, so new files would get the wrong "
		    "permissions: run where each user and group in the ACL has an id, or without "
		    "--transaction", transaction->store, transaction->directory);
}

int store_prepare_check(const struct transaction *transaction)
{
	int held = or_die(open_directory(transaction->store_fd, "upper"), "open",
			  transaction->store);

	add_layer(transaction, "check-upper", "check-work", held);
	close(held);
	return EXIT_SUCCESS;
}

/* Sets room aside for the baseline, in case the command fills the volume. */
static void reserve_room(const struct transaction *transaction)
{
	int fd = openat(transaction->store_fd, "reserve", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

	if (fd < 0)
		return;
	posix_fallocate(fd, 0, RESERVE_SIZE);
	close(fd);
}

void store_prepare(const struct transaction *transaction)
{
	write_file(transaction, "version", STORE_VERSION);
	write_file(transaction, "directory", transaction->directory);
	add_layer(transaction, "upper", "work", transaction->directory_fd);
	if (!store_has(transaction, "baseline"))
		reserve_room(transaction);
	write_file(transaction, "running", "");
}

/* Marks the store by a rename, which works even if the command has filled the disk. */
void store_hold(const struct transaction *transaction)
{
	static const char *const names[] = { "version", "directory", "baseline", ".", ".." };
	int store = transaction->store_fd;
	struct sync_set files = { 0 };

	for (size_t i = 0; i < COUNT_OF(names); i++)
		sync_add(&files, (struct place){ store, names[i] });
	sync_add_tree(&files, (struct place){ store, "upper" });
	or_die(sync_finish(&files, store), "sync", transaction->store);
	or_die(renameat(store, "running", store, "held"), "write in", transaction->store);
	or_die(fsync(store), "sync", transaction->store);
}

int store_remove(const struct transaction *transaction)
{
	/* The marks go first, in this order, so that a partly removed store is never committed. */
	static const char *const marks[] = { "held", "journal", NULL };

	/* This mark needs no sync, because a store that has it is never committed either. */
	unlinkat(transaction->store_fd, "running", 0);
	for (const char *const *mark = marks; *mark; mark++) {
		if (!store_has(transaction, *mark))
			continue;
		or_die(unlinkat(transaction->store_fd, *mark, 0), "remove", transaction->store);
		or_die(fsync(transaction->store_fd), "sync", transaction->store);
	}
	or_die(remove_tree((struct place){ AT_FDCWD, transaction->store }), "remove",
	       transaction->store);
	return EXIT_SUCCESS;
}
