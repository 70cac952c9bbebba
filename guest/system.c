// SPDX-License-Identifier: MIT
/* Makes the guest look like the host: its files under a throwaway layer, and the usual mounts. */
#include <fcntl.h>
#include <net/if.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "init.h"

#define MAX_TASKS 32768

static void mount_at(const char *path, const char *type, const char *options)
{
	mkdir(path, 0755);
	must(mount(type, path, type, 0, options), path);
}

static void enter_host_tree(void)
{
	/* Every round trip to the host is slow under emulation: make them few and large. */
	must(mkdir("/host", 0755), "/host");
	must(mount("host", "/host", "9p", MS_RDONLY,
		   "trans=virtio,version=9p2000.L,msize=512000,cache=loose,noxattr"), "/host");
	mount_at("/scratch", "tmpfs", NULL);
	must(mkdir("/scratch/upper", 0755), "/scratch/upper");
	must(mkdir("/scratch/work", 0755), "/scratch/work");
	mount_at("/merged", "overlay",
		 "lowerdir=/host,upperdir=/scratch/upper,workdir=/scratch/work,redirect_dir=on");
	must(chdir("/merged"), "/merged");
	/* After a bare chroot the kernel would refuse user namespaces. */
	must(mount(".", "/", NULL, MS_MOVE, NULL), "move the root");
	must(chroot("."), "enter the root");
}

static void mount_kernel_filesystems(void)
{
	mount_at("/dev", "devtmpfs", NULL);
	mount_at("/dev/pts", "devpts", "gid=5,mode=620,ptmxmode=666");
	mount_at("/dev/shm", "tmpfs", NULL);
	mount_at("/dev/mqueue", "mqueue", NULL);
	mount_at("/proc", "proc", NULL);
	mount_at("/sys", "sysfs", NULL);
	mount_at("/sys/kernel/security", "securityfs", NULL);
	mount_at("/sys/fs/cgroup", "cgroup2", NULL);
}

static void link_to(const char *target, const char *name)
{
	unlink(name);
	must(symlink(target, name), name);
}

static void set_sysctl(const char *path, int value)
{
	int fd = must(open(path, O_WRONLY), path);

	must(dprintf(fd, "%d\n", value), path);
	close(fd);
}

static void set_limits(void)
{
	set_sysctl("/proc/sys/kernel/dmesg_restrict", 1);
	set_sysctl("/proc/sys/kernel/pid_max", MAX_TASKS);
	set_sysctl("/proc/sys/kernel/threads-max", MAX_TASKS);
	must(setrlimit(RLIMIT_NPROC, &(struct rlimit){ MAX_TASKS, MAX_TASKS }), "RLIMIT_NPROC");
	must(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 1024, 524288 }), "RLIMIT_NOFILE");
}

static void start_loopback(void)
{
	struct ifreq request = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	int fd = must(socket(AF_INET, SOCK_DGRAM, 0), "socket");

	must(ioctl(fd, SIOCSIFFLAGS, &request), "start loopback");
	close(fd);
	/* A name that every hosts file resolves, as there is no DNS. */
	must(sethostname("localhost", strlen("localhost")), "set the host name");
}

/* Opens a directory and its ancestors to everyone. Only the throwaway layer changes. */
static void make_reachable(const char *directory)
{
	char *path = realpath(directory, NULL);
	struct stat info;

	while (path && *path) {
		if (!stat(path, &info) && (info.st_mode & 055) != 055)
			must(chmod(path, info.st_mode | 055), path);
		*strrchr(path, '/') = '\0';
	}
	free(path);
}

void set_up_system(const struct job *job)
{
	mount_at("/dev", "devtmpfs", NULL);
	enter_host_tree();
	for (char **pair = job->binds; *pair; pair += 2)
		must(mount(pair[0], pair[1], NULL, MS_BIND, NULL), pair[0]);
	mount_kernel_filesystems();
	link_to("/proc/self/fd", "/dev/fd");
	link_to("/proc/self/fd/0", "/dev/stdin");
	link_to("/proc/self/fd/1", "/dev/stdout");
	link_to("/proc/self/fd/2", "/dev/stderr");
	for (char **pair = job->links; *pair; pair += 2)
		link_to(pair[0], pair[1]);
	for (char **directory = job->reachable; *directory; directory++)
		make_reachable(*directory);
	must(chmod("/tmp", 01777), "/tmp");
	set_limits();
	start_loopback();
}
