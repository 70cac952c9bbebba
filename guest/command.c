// SPDX-License-Identifier: MIT
/* Runs the job's command, with its standard streams joined to the host's. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <grp.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "init.h"

#define RETRY_NANOSECONDS 2000000

/* A port opens only once, which would break /dev/stdout; so the command gets pipes. */
struct relay {
	int from, to;
	pthread_t thread;
};

static int find_port(const char *name)
{
	glob_t ports;
	int fd = -1;

	if (glob("/sys/class/virtio-ports/*/name", 0, NULL, &ports))
		return -1;
	for (size_t i = 0; i < ports.gl_pathc && fd < 0; i++) {
		char label[32] = "", device[32] = "/dev/";
		FILE *file = fopen(ports.gl_pathv[i], "re");

		if (!file)
			continue;
		if (fscanf(file, "%31s", label) == 1 && !strcmp(label, name) &&
		    sscanf(ports.gl_pathv[i], "/sys/class/virtio-ports/%26[^/]",
			   device + strlen(device)) == 1)
			fd = open(device, O_RDWR | O_CLOEXEC);
		fclose(file);
	}
	globfree(&ports);
	return fd;
}

/* Ports appear a moment after boot. The host's timeout bounds the wait. */
int open_port(const char *name)
{
	int fd;

	while ((fd = find_port(name)) < 0)
		nanosleep(&(struct timespec){ .tv_nsec = RETRY_NANOSECONDS }, NULL);
	return fd;
}

static void *copy_stream(void *argument)
{
	const struct relay *relay = argument;
	char buffer[32768];
	ssize_t size, written = 0;

	while (written >= 0 && (size = read(relay->from, buffer, sizeof(buffer))) > 0)
		for (ssize_t done = 0; done < size && written >= 0; done += written)
			written = write(relay->to, buffer + done, size - done);
	close(relay->to);
	return NULL;
}

/* Returns the command's end of the stream. */
static int start_relay(struct relay *relay, const char *port, bool input)
{
	int ends[2];

	must(pipe2(ends, O_CLOEXEC), "pipe");
	relay->from = input ? open_port(port) : ends[0];
	relay->to = input ? ends[1] : open_port(port);
	errno = pthread_create(&relay->thread, NULL, copy_stream, relay);
	must(-errno, "start a relay");
	return ends[input ? 0 : 1];
}

static void become_user(const struct job *job)
{
	char home[] = "/tmp/home-XXXXXX";

	must(mkdtemp(home) ? chown(home, job->uid, job->gid) : -1, "make a home directory");
	must(setenv("HOME", home, 1), "set HOME");
	must(setgroups(0, NULL), "setgroups");
	must(setgid(job->gid), "setgid");
	must(setuid(job->uid), "setuid");
}

static _Noreturn void exec_command(const struct job *job, const int streams[3])
{
	int error;

	signal(SIGPIPE, SIG_DFL);
	must(setsid(), "setsid");
	for (int fd = 0; fd < 3; fd++) {
		must(dup2(streams[fd], fd), "dup2");
		must(fchown(fd, job->uid, job->gid), "hand over a stream");
	}
	if (job->terminal)
		must(ioctl(STDIN_FILENO, TIOCSCTTY, 0), "take the terminal");
	must(chdir(job->cwd), job->cwd);
	environ = job->env;
	if (job->uid)
		become_user(job);
	execvp(job->argv[0], job->argv);
	error = errno;
	dprintf(STDERR_FILENO, "qemu-boot.sh: %s: %s\n", job->argv[0], strerror(error));
	_exit(error == ENOENT ? 127 : 126);
}

int run_command(const struct job *job)
{
	static const char *const ports[] = { "stdin", "stdout", "stderr" };
	static struct relay relays[3];
	int streams[3], status;
	pid_t command;

	signal(SIGPIPE, SIG_IGN);
	for (int fd = 0; fd < 3; fd++)
		streams[fd] = job->terminal ?
			must(open("/dev/hvc0", O_RDWR | O_CLOEXEC), "/dev/hvc0") :
			start_relay(&relays[fd], ports[fd], fd == STDIN_FILENO);
	command = must(fork(), "fork");
	if (!command)
		exec_command(job, streams);
	for (int fd = 0; fd < 3; fd++)
		close(streams[fd]);
	while (must(wait(&status), "wait") != command)
		;
	/* Whatever the command left running would hold its output open. */
	kill(-1, SIGKILL);
	if (!job->terminal) {
		pthread_join(relays[STDOUT_FILENO].thread, NULL);
		pthread_join(relays[STDERR_FILENO].thread, NULL);
	}
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}
