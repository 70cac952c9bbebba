// SPDX-License-Identifier: GPL-2.0-only
/* The table's rows for rpath and wpath. */
#include "promise_table.h"

#include <linux/fs.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <sys/inotify.h>
#include <sys/xattr.h>

#define ACL		"system.posix_acl_access"
#define NR_FILE_SETATTR	469
#define NR_IOCTL_I386	54

static const struct timespec long_ago[2] = { { .tv_sec = 1 }, { .tv_sec = 1 } };
static int held;

static void files(void)
{
	make_file("file");
	must(mkdir("dir", 0755));
	must(setxattr("file", "user.old", "x", 1, 0));
	held = must(open("file", O_RDONLY));
}

static int set_acl(void)
{
	struct {
		struct posix_acl_xattr_header header;
		struct posix_acl_xattr_entry entries[5];
	} acl = { { POSIX_ACL_XATTR_VERSION }, {
		{ ACL_USER_OBJ, 6 }, { ACL_USER, 4, NOBODY }, { ACL_GROUP_OBJ, 4 },
		{ ACL_MASK, 4 }, { ACL_OTHER, 4 },
	} };

	return setxattr("file", ACL, &acl, sizeof(acl), 0);
}

static void with_acl(void)
{
	files();
	must(set_acl());
}

static void old_file(void)
{
	files();
	must(futimens(held, long_ago));
}

static bool has_xattr(const char *name)
{
	return getxattr("file", name, NULL, 0) > 0;
}

static bool is_nodump(void)
{
	int flags = 0;

	must(ioctl(held, FS_IOC_GETFLAGS, &flags));
	return flags & FS_NODUMP_FL;
}

static int set_xflags(void)
{
	struct fsxattr attr = { .fsx_xflags = FS_XFLAG_NODUMP };

	return ioctl(held, FS_IOC_FSSETXATTR, &attr);
}

/* Older kernels offer the ioctl alone. */
static int set_xflags_by_path(void)
{
	__u64 attr[3] = { FS_XFLAG_NODUMP };
	bool has_call = error_of(syscall(NR_FILE_SETATTR, AT_FDCWD, "", attr, 0, 0)) == EINVAL;

	return has_call ? syscall(NR_FILE_SETATTR, AT_FDCWD, "file", attr, sizeof(attr), 0) :
			  set_xflags();
}

static long read_from(int fd)
{
	return fd < 0 ? fd : read(fd, outcome->data, 4);
}

static long write_to(int fd)
{
	return fd < 0 ? fd : write(fd, "longer", 6);
}

static void read_only_stream(void)
{
	must(dup2(held, 0));
}

static void write_only_stream(void)
{
	must(dup2(must(open("file", O_WRONLY)), 0));
}

static void master_stream(void)
{
	must(dup2(must(open("/dev/ptmx", O_RDWR | O_NOCTTY)), 0));
}

#define WAS_READ	(outcome->data[0] != '\0')
#define RESIZED		(status_of("file").st_size != 4)

NEEDS(RPATH, open_to_read, files, read_from(open("file", O_RDONLY)), WAS_READ);
NEEDS(RPATH, open_directory, files, open("dir", O_RDONLY | O_DIRECTORY), SUCCEEDED);
NEEDS(RPATH, reopen_through_proc, files,
	read_from(open(format("/proc/self/fd/%d", held), O_RDONLY)), WAS_READ);
NEEDS(RPATH, read_half_of_rdwr, files, read_from(open("file", O_RDWR)), WAS_READ, .also = WPATH);
NEEDS(RPATH, read_half_of_rdwr_creat, files, read_from(open("file", O_RDWR | O_CREAT, 0644)),
	WAS_READ, .also = WPATH);
NEEDS(RPATH, rdwr_where_truncating_keeps_the_text, nothing,
	read_from(open("/proc/self/oom_score_adj", O_RDWR | O_TRUNC)), WAS_READ, .also = WPATH);
NEEDS(RPATH, name_of_another_process, nothing,
	read_from(open(format("/proc/%d/comm", getppid()), O_RDONLY)), WAS_READ);
NEEDS(RPATH, read_own_output, files, read_from(open("/proc/self/fd/0", O_RDONLY)), WAS_READ,
	.before = write_only_stream);
NEEDS(RPATH, read_xattr, files, getxattr("file", "user.old", outcome->data, 4), WAS_READ);
NEEDS(RPATH, watch, files, inotify_add_watch(inotify_init(), "dir", IN_CREATE), SUCCEEDED);

NEEDS(WPATH, open_to_write, files, write_to(open("file", O_WRONLY)), RESIZED);
NEEDS(WPATH, write_half_of_rdwr, files, write_to(open("file", O_RDWR)), RESIZED, .also = RPATH);
NEEDS(WPATH, write_own_input, files, write_to(open("/proc/self/fd/0", O_WRONLY)), RESIZED,
	.before = read_only_stream);
NEEDS(WPATH, truncate_own_input, files, open("/proc/self/fd/0", O_RDONLY | O_TRUNC), RESIZED,
	.before = read_only_stream, .also = RPATH);
NEEDS(WPATH, second_terminal_master, nothing, open("/proc/self/fd/0", O_WRONLY), SUCCEEDED,
	.before = master_stream);
NEEDS(WPATH, access_mode_3, files, open("file", O_ACCMODE), SUCCEEDED, .also = RPATH);
NEEDS(WPATH, open_to_truncate, files, open("file", O_RDONLY | O_TRUNC), RESIZED, .also = RPATH);
NEEDS(WPATH, overwrite_rdwr, files, open("file", O_RDWR | O_CREAT | O_TRUNC, 0644), RESIZED);
NEEDS(WPATH, create, files, creat("new", 0644), exists("new"));
NEEDS(WPATH, create_rdwr, files, open("new", O_RDWR | O_CREAT, 0644), exists("new"));
NEEDS(WPATH, create_read_only, files, open("new", O_RDONLY | O_CREAT, 0644), exists("new"),
	.also = RPATH);
NEEDS(WPATH, create_unnamed, files, open(".", O_RDWR | O_TMPFILE, 0644), SUCCEEDED);
NEEDS(WPATH, make_node, files, mknod("new", S_IFREG | 0644, 0), exists("new"));
NEEDS(WPATH, make_fifo, files, mkfifo("new", 0644), exists("new"));
NEEDS(WPATH, make_directory, files, mkdir("new", 0755), exists("new"));
NEEDS(WPATH, remove_directory, files, rmdir("dir"), !exists("dir"));
NEEDS(WPATH, unlink, files, unlink("file"), !exists("file"));
NEEDS(WPATH, symlink, files, symlink("file", "new"), exists("new"));
NEEDS(WPATH, link, files, link("file", "dir/new"), exists("dir/new"));
NEEDS(WPATH, rename, files, rename("file", "dir/new"), !exists("file"));
NEEDS(WPATH, exchange, files, renameat2(AT_FDCWD, "file", AT_FDCWD, "dir", RENAME_EXCHANGE),
	S_ISDIR(status_of("file").st_mode));
NEEDS(WPATH, truncate, files, truncate("file", 0), RESIZED);
NEEDS(WPATH, chmod, files, chmod("file", 0700), status_of("file").st_mode & 0100);
NEEDS(WPATH, fchmod, files, fchmod(held, 0700), status_of("file").st_mode & 0100);
NEEDS(WPATH, chown, files, chown("file", NOBODY, -1), status_of("file").st_uid);
NEEDS(WPATH, fchown, files, fchown(held, -1, NOBODY), status_of("file").st_gid);
NEEDS(WPATH, set_times, files, utimensat(AT_FDCWD, "file", long_ago, 0),
	status_of("file").st_mtime == 1);
NEEDS(WPATH, touch, old_file, futimens(held, NULL), status_of("file").st_mtime != 1);
NEEDS(WPATH, set_xattr, files, setxattr("file", "user.new", "x", 1, 0), has_xattr("user.new"));
NEEDS(WPATH, remove_xattr, files, removexattr("file", "user.old"), !has_xattr("user.old"));
NEEDS(WPATH, set_acl, files, set_acl(), has_xattr(ACL));
NEEDS(WPATH, remove_acl, with_acl, removexattr("file", ACL), !has_xattr(ACL));
NEEDS(WPATH, set_flags, files, ioctl(held, FS_IOC_SETFLAGS, &(int){ FS_NODUMP_FL }), is_nodump());
NEEDS(WPATH, set_xflags, files, set_xflags(), is_nodump());
NEEDS(WPATH, set_xflags_by_path, files, set_xflags_by_path(), is_nodump());

/* Only x86 lets a 64-bit program make a 32-bit call. */
#ifdef __x86_64__
static long set_flags_as_i386(void)
{
	int *flags = mmap(NULL, sizeof(*flags), PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
	int result = NR_IOCTL_I386;

	*flags = FS_NODUMP_FL;
	asm volatile("int $0x80" : "+a"(result) : "b"(held), "c"(FS_IOC32_SETFLAGS), "d"(flags)
		     : "memory", "r8", "r9", "r10", "r11");
	errno = -result;
	return result;
}

NEEDS(WPATH, set_flags_as_i386, files, set_flags_as_i386(), is_nodump());
#endif

TEST_HARNESS_MAIN
