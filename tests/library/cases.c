// SPDX-License-Identifier: MIT
/* Uses libthreadbox as a C program would. Runs the case named by its argument. */

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <threadbox.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : fail(#condition, __LINE__))

static void fail(const char *condition, int line)
{
	fprintf(stderr, "line %d: %s; last error: %s\n", line, condition, threadbox_error());
	exit(1);
}

static bool has_promises(const char *promises)
{
	struct threadbox_sandbox sandbox;

	return threadbox_current(&sandbox) == 1 && !strcmp(sandbox.promises, promises);
}

static struct threadbox_policy *compiled(const char *promises)
{
	struct threadbox_policy *policy = threadbox_policy_new(promises, NULL);

	CHECK(threadbox_policy_compile(policy) == 0);
	return policy;
}

static void bad_word(void)
{
	struct threadbox_sandbox sandbox;

	CHECK(permissions("net nett", NULL, false) == -1 && errno == EINVAL);
	CHECK(strstr(threadbox_error(), "\"nett\""));
	CHECK(permissions(NULL, NULL, false) == -1 && errno == EINVAL);
	CHECK(threadbox_policy_apply(NULL) == -1 && errno == EINVAL);
	CHECK(threadbox_current(&sandbox) == 0);
}

/* The closed policy's number goes to a wider one, which must be neither entered nor closed. */
static void closed_descriptors(void)
{
	struct threadbox_policy *narrow = compiled("rpath"), *unused = compiled("");
	struct threadbox_policy *wide;
	int file;

	closefrom(3);
	wide = compiled("rpath wpath net");
	file = open("/dev/null", O_RDONLY);
	threadbox_policy_free(unused);
	CHECK(fcntl(file, F_GETFD) == 0);
	CHECK(threadbox_policy_apply(narrow) == 0 && has_promises("rpath"));
	threadbox_policy_free(wide);
	close(file);
}

static void no_descriptor_outlives_exec(void)
{
	int found = 0;

	closefrom(3);
	close(STDIN_FILENO);
	compiled("net");
	CHECK(fcntl(STDIN_FILENO, F_GETFD) == -1);
	for (int fd = 3; fd < 32; fd++) {
		CHECK(fcntl(fd, F_GETFD) != 0);
		found += fcntl(fd, F_GETFD) == FD_CLOEXEC;
	}
	CHECK(found > 0);
}

static atomic_bool stop;

static void *keep_confining(void *promises)
{
	do
		CHECK(permissions(promises, NULL, false) == 0 && has_promises(promises));
	while (!stop);
	return NULL;
}

static void fork_among_busy_threads(void)
{
	static char promises[][16] = { "rpath", "net", "unix id", "" };
	pthread_t threads[4];

	for (int i = 0; i < 4; i++)
		CHECK(pthread_create(&threads[i], NULL, keep_confining, promises[i]) == 0);
	for (int i = 0; i < 50; i++) {
		pid_t child = fork();
		int status;

		if (!child) {
			CHECK(permissions("wpath", NULL, false) == 0 && has_promises("wpath"));
			_exit(0);
		}
		CHECK(waitpid(child, &status, 0) == child && status == 0);
	}
	stop = true;
	for (int i = 0; i < 4; i++)
		pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = {
		{ "bad_word", bad_word },
		{ "closed_descriptors", closed_descriptors },
		{ "no_descriptor_outlives_exec", no_descriptor_outlives_exec },
		{ "fork_among_busy_threads", fork_among_busy_threads },
	};

	for (size_t i = 0; argc == 2 && i < sizeof(cases) / sizeof(cases[0]); i++) {
		if (!strcmp(argv[1], cases[i].name)) {
			cases[i].run();
			puts("done");
			return 0;
		}
	}
	return 2;
}
