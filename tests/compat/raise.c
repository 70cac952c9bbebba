// SPDX-License-Identifier: MIT
/* Built with musl, whose raise() is tkill(). It prints what each signal did. Usage: raise PID */

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static volatile sig_atomic_t caught;

static void catch(int number)
{
	caught = number;
}

static void *raise_in(void *thread)
{
	caught = 0;
	raise(SIGUSR1);
	/* cppcheck-suppress unreachableCode ; the handler returns */
	printf("%s %s\n", (char *)thread, caught ? "caught" : "missed");
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	signal(SIGUSR1, catch);
	raise_in("main");
	if (argc != 2 || pthread_create(&thread, NULL, raise_in, "second"))
		return 1;
	pthread_join(thread, NULL);
	printf("other %s\n", syscall(SYS_tkill, atoi(argv[1]), 0) && errno == EPERM ? "refused" :
										      "reached");
	return 0;
}
