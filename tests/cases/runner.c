// SPDX-License-Identifier: MIT
/* Runs the cases of table.py through libthreadbox. */

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <threadbox.h>
#include <unistd.h>

/* Each operation returns 0, an errno, or this. */
#define LIBRARY_ERROR (-1)

static int try_open(const char *path, int flags)
{
	int fd = open(path, flags, 0644);

	return fd < 0 ? errno : close(fd);
}

static int try_connect(const void *address, socklen_t size)
{
	int fd = socket(*(const sa_family_t *)address, SOCK_STREAM, 0);
	int error = fd < 0 || connect(fd, address, size) < 0 ? errno : 0;

	if (fd >= 0)
		close(fd);
	return error;
}

static int try_spawn(void)
{
	char *argv[] = { "/bin/true", NULL };
	pid_t child;
	int error = posix_spawn(&child, argv[0], NULL, NULL, argv, environ);

	if (!error)
		waitpid(child, NULL, 0);
	return error;
}

static void *read_if_given(void *path)
{
	return (void *)(long)(*(char *)path ? try_open(path, O_RDONLY) : 0);
}

static int in_thread(void *(*function)(void *), void *argument)
{
	pthread_t thread;
	void *result;
	int error = pthread_create(&thread, NULL, function, argument);

	if (error)
		return error;
	pthread_join(thread, &result);
	return (int)(long)result;
}

static int operate(const char *operation, char *argument)
{
	struct sockaddr_in inet = {
		AF_INET, htons(atoi(argument)), { htonl(INADDR_LOOPBACK) }, {}
	};
	struct sockaddr_un local = { .sun_family = AF_UNIX };

	snprintf(local.sun_path, sizeof(local.sun_path), "%s", argument);
	if (!strcmp(operation, "read"))
		return try_open(argument, O_RDONLY);
	if (!strcmp(operation, "write"))
		return try_open(argument, O_WRONLY | O_CREAT | O_TRUNC);
	if (!strcmp(operation, "chmod"))
		return chmod(argument, 0755) < 0 ? errno : 0;
	if (!strcmp(operation, "connect"))
		return try_connect(&inet, sizeof(inet));
	if (!strcmp(operation, "unix"))
		return try_connect(&local, sizeof(local));
	if (!strcmp(operation, "spawn"))
		return try_spawn();
	if (!strcmp(operation, "thread") || !strcmp(operation, "read_in_thread"))
		return in_thread(read_if_given, argument);
	if (!strcmp(operation, "declare"))
		return threadbox_permissions(argument, NULL, false);
	return strcmp(operation, "compute") ? ENOSYS : 0;
}

static int confine_and_operate(struct threadbox_policy *policy, const char *how,
			       const char *operation, char *argument)
{
	struct threadbox_scope scope;
	int result;

	if (!strcmp(how, "permissions"))
		return threadbox_policy_apply(policy) ?: operate(operation, argument);
	if (threadbox_scope_enter(policy, &scope) < 0)
		return LIBRARY_ERROR;
	result = strcmp(how, "scope") ? 0 : operate(operation, argument);
	if (threadbox_scope_leave(&scope) < 0)
		return LIBRARY_ERROR;
	return strcmp(how, "scope") ? operate(operation, argument) : result;
}

static void *run(void *text)
{
	char *line = text;
	const char *how = strsep(&line, "\t"), *promises = strsep(&line, "\t");
	const char *operation = strsep(&line, "\t");
	char *argument = strsep(&line, "\t");
	struct threadbox_policy *policy = threadbox_policy_new(promises, "Case");
	int result = policy ? 0 : LIBRARY_ERROR;

	while (line && !result) {
		const char *option = strsep(&line, "=");

		result = threadbox_policy_set(policy, option, strsep(&line, "\t"));
	}
	result = result ?: confine_and_operate(policy, how, operation, argument);
	if (result == LIBRARY_ERROR)
		printf("error: %s\n", threadbox_error());
	else if (result == EPERM || result == EACCES)
		puts("denied");
	else
		puts(result ? strerrorname_np(result) : "ok");
	threadbox_policy_free(policy);
	return NULL;
}

int main(void)
{
	char line[4096];

	setlinebuf(stdout);
	while (fgets(line, sizeof(line), stdin)) {
		line[strcspn(line, "\n")] = '\0';
		in_thread(run, line);
	}
	return 0;
}
