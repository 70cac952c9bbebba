// SPDX-License-Identifier: MIT
/* The library's only lock. It is always unlocked in the child after a fork(). */

#include <errno.h>
#include <pthread.h>

#include "common/lock.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int holder_cancel_state;
unsigned long tb_forks;

void tb_lock(void)
{
	int state;

	/* A thread that was cancelled in open() or close() would never release the lock. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	pthread_mutex_lock(&mutex);
	holder_cancel_state = state;
}

void tb_unlock(void)
{
	int error = errno;
	int state = holder_cancel_state;

	pthread_mutex_unlock(&mutex);
	pthread_setcancelstate(state, NULL);
	errno = error;
}

static void start_child(void)
{
	tb_forks++;
	tb_unlock();
}

__attribute__((constructor)) static void guard_forks(void)
{
	pthread_atfork(tb_lock, tb_unlock, start_child);
}
