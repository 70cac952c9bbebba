// SPDX-License-Identifier: MIT
/*
 * The supervisor's two threads. One answers calls, and never waits for a lock that a caller could
 * hold. The other does its chores: it frees memory, and starts a thread for each slow call.
 */

#include <errno.h>
#include <linux/capability.h>
#include <locale.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/error.h"
#include "supervisor/call.h"

#define LISTENER "anon_inode:seccomp notify"
#define STACK_SIZE (1024 * 1024)
/* The threads stay this long after the last sandbox, since another often follows. */
#define LINGER_SECONDS 1
#define RETIRE_PAUSES 2000
/* From Linux 6.6, this makes the caller and the supervisor hand the processor to each other. */
#define SET_LISTENER_FLAGS SECCOMP_IOW(4, __u64)
#define WAKE_IN_STEP 1

atomic_bool tb_supervisor_is_confined, tb_supervisor_is_leaving;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* The lock guards these. The list has every sandbox that keeps the threads running. */
static struct tb_sandbox *sandboxes;
static bool is_running;
static int poller, stop_request;
static pthread_t answerer;
/* A thread that answers calls ends once this is no longer what it was at its start. */
static atomic_uintptr_t generation;

static struct tb_chore *_Atomic chores;
static sem_t chores_posted;
static atomic_bool should_retire;

/* The program's signals are not for these threads. */
int tb_start_thread(pthread_t *thread, void *(*run)(void *), void *argument)
{
	pthread_attr_t attributes;
	sigset_t all, earlier;
	pthread_t detached;
	int error;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &earlier);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	if (!thread)
		pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	error = pthread_create(thread ? thread : &detached, &attributes, run, argument);
	pthread_attr_destroy(&attributes);
	pthread_sigmask(SIG_SETMASK, &earlier, NULL);
	return error;
}

void tb_post_chore(struct tb_chore *chore, void (*run)(struct tb_chore *))
{
	chore->run = run;
	chore->next = chores;
	while (!atomic_compare_exchange_weak(&chores, &chore->next, chore))
		;
	sem_post(&chores_posted);
}

static void release(struct tb_chore *sandbox)
{
	tb_sandbox_release((struct tb_sandbox *)sandbox);
}

static void *answer_calls(void *born)
{
	struct epoll_event event;
	int count;

	/* In any other locale, fnmatch() may allocate. */
	uselocale(newlocale(LC_ALL_MASK, "C", NULL));
	while ((count = epoll_wait(poller, &event, 1, -1)) > 0 || errno == EINTR) {
		struct tb_sandbox *sandbox = count > 0 ? event.data.ptr : NULL;

		if (generation != (uintptr_t)born || (count > 0 && !sandbox))
			break;
		if (count < 0)
			continue;
		if (event.events & EPOLLIN) {
			tb_answer_next(sandbox);
		} else if (event.events & EPOLLHUP) {
			epoll_ctl(poller, EPOLL_CTL_DEL, sandbox->listener, NULL);
			tb_post_chore(&sandbox->ending, release);
		}
	}
	return NULL;
}

/* The program may have closed the descriptor, and opened something else that has its number. */
static bool is_still(int fd, const char *kind)
{
	char path[TB_PROC_PATH_SIZE], target[TB_PROC_PATH_SIZE] = "";

	return readlink(tb_own_descriptor(fd, path), target, sizeof(target) - 1) > 0 &&
	       !strcmp(target, kind);
}

static void close_own(int fd, const char *kind)
{
	if (is_still(fd, kind))
		close(fd);
}

static bool has_poller(void)
{
	struct epoll_event stop = { .events = EPOLLIN };

	return is_still(stop_request, "anon_inode:[eventfd]") &&
	       epoll_ctl(poller, EPOLL_CTL_MOD, stop_request, &stop) == 0;
}

static void close_poller(void)
{
	if (has_poller()) {
		close(poller);
		close(stop_request);
	}
	poller = stop_request = -1;
}

static void stop_answering(void)
{
	if (has_poller() && eventfd_write(stop_request, 1) == 0)
		pthread_join(answerer, NULL);
}

/* Returns whether the threads have ended. */
static bool retire_if_idle(void)
{
	bool is_idle;

	if (pthread_mutex_trylock(&lock))
		return false;
	is_idle = !sandboxes;
	if (is_idle) {
		stop_answering();
		close_poller();
		is_running = false;
	}
	pthread_mutex_unlock(&lock);
	return is_idle;
}

static void *do_chores(void *unused)
{
	bool has_waited;

	(void)unused;
	do {
		struct tb_chore *chore, *next;
		struct timespec deadline;

		clock_gettime(CLOCK_REALTIME, &deadline);
		deadline.tv_sec += LINGER_SECONDS;
		has_waited = sem_timedwait(&chores_posted, &deadline) < 0 && errno == ETIMEDOUT;
		for (chore = atomic_exchange(&chores, NULL); chore; chore = next) {
			next = chore->next;
			chore->run(chore);
		}
	} while (!(has_waited || should_retire) || !retire_if_idle());
	return NULL;
}

/* This function and the next return 0 or an errno. Their caller holds the lock. */
static int start_answering(void)
{
	struct epoll_event stop = { .events = EPOLLIN };
	int error = 0;

	poller = epoll_create1(EPOLL_CLOEXEC);
	stop_request = poller < 0 ? -1 : eventfd(0, EFD_CLOEXEC);
	if (stop_request < 0 || epoll_ctl(poller, EPOLL_CTL_ADD, stop_request, &stop) < 0)
		error = errno;
	error = error ?: tb_start_thread(&answerer, answer_calls, (void *)++generation);
	if (error) {
		close(poller);
		close(stop_request);
		poller = stop_request = -1;
	}
	return error;
}

static int start_threads(void)
{
	int error = start_answering();

	sem_init(&chores_posted, 0, 0);
	if (!error && (error = tb_start_thread(NULL, do_chores, NULL))) {
		stop_answering();
		close_poller();
	}
	is_running = !error;
	return error;
}

/*
 * glibc has the other threads repeat a setuid() first, and aborts if the caller is then refused. A
 * program with one thread must not come to that, so its supervisor is refused too.
 */
static int start_threads_for(const struct tb_sandbox *sandbox)
{
	const uint64_t for_ids = 1 << CAP_SETUID | 1 << CAP_SETGID;
	struct tb_status status;
	int error;

	if (sandbox->events >= 0 || tb_supervisor_is_confined ||
	    !tb_sandbox_bars(sandbox, THREADBOX_PROMISE_ID) ||
	    tb_read_status(gettid(), &status) < 0 || status.threads > 1)
		return start_threads();
	tb_set_capabilities(status.credentials.effective & ~for_ids);
	error = start_threads();
	tb_set_capabilities(status.credentials.effective);
	return error;
}

/*
 * A child that kept a listener open would make its callers wait for ever once the parent is gone.
 */
static void start_child(void)
{
	for (struct tb_sandbox *sandbox = sandboxes; sandbox; sandbox = sandbox->next) {
		if (!tb_supervisor_is_leaving)
			close_own(sandbox->listener, LISTENER);
		sandbox->is_counted = false;
	}
	if (is_running)
		close_poller();
	is_running = false;
	sandboxes = NULL;
	chores = NULL;
	tb_slow_calls = 0;
	tb_supervisor_is_leaving = false;
	pthread_mutex_unlock(&lock);
}

static void take_lock(void)
{
	pthread_mutex_lock(&lock);
}

static void drop_lock(void)
{
	pthread_mutex_unlock(&lock);
}

__attribute__((constructor)) static void guard_forks(void)
{
	pthread_atfork(take_lock, drop_lock, start_child);
}

int tb_supervisor_start(struct tb_sandbox *sandbox)
{
	int error;

	take_lock();
	/* A program that closes every descriptor has closed the supervisor's too. */
	error = !is_running ? start_threads_for(sandbox) : has_poller() ? 0 : start_answering();
	if (!error) {
		sandbox->is_counted = true;
		sandbox->previous = NULL;
		sandbox->next = sandboxes;
		if (sandboxes)
			sandboxes->previous = sandbox;
		sandboxes = sandbox;
	}
	drop_lock();
	if (tb_is_shortage(error))
		return tb_fail_short(error);
	return error ? tb_fail(error, "cannot start the supervisor's two threads: %s: raise the "
			       "limit on threads", tb_describe(error)) : 0;
}

void tb_supervisor_forget(struct tb_sandbox *sandbox)
{
	take_lock();
	if (sandbox->is_counted) {
		*(sandbox->previous ? &sandbox->previous->next : &sandboxes) = sandbox->next;
		if (sandbox->next)
			sandbox->next->previous = sandbox->previous;
		close_own(sandbox->listener, LISTENER);
	}
	drop_lock();
}

int tb_supervise(struct tb_sandbox *sandbox, int listener)
{
	struct epoll_event event = { .events = EPOLLIN, .data.ptr = sandbox };

	sandbox->listener = listener;
	if (sandbox->events >= 0)
		ioctl(listener, SET_LISTENER_FLAGS, WAKE_IN_STEP);
	if (epoll_ctl(poller, EPOLL_CTL_ADD, listener, &event) == 0)
		return 0;
	tb_sandbox_release(sandbox);
	return tb_fail(errno,
		       "the supervisor cannot watch the sandbox: %s: do not close descriptors "
		       "that the program did not open",
		       tb_describe(errno));
}

static void pause_briefly(void)
{
	nanosleep(&(struct timespec) { .tv_nsec = 1000 * 1000 }, NULL);
}

bool tb_supervisor_retire(void)
{
	bool has_retired = false;

	should_retire = true;
	for (int pauses = 0; !has_retired && pauses < RETIRE_PAUSES; pauses++) {
		if (pauses)
			pause_briefly();
		take_lock();
		has_retired = !is_running;
		drop_lock();
		if (!has_retired)
			sem_post(&chores_posted);
	}
	should_retire = false;
	return has_retired;
}

/* The process holds nothing but the listener, so that nobody waits for it to close a pipe. */
static _Noreturn void supervise_in_background(struct tb_sandbox *sandbox)
{
	struct pollfd users = { .fd = STDERR_FILENO + 1 };

	setsid();
	if (chdir("/") < 0 || dup2(sandbox->listener, users.fd) < 0)
		_exit(EXIT_FAILURE);
	syscall(SYS_close_range, 0, STDERR_FILENO, 0);
	syscall(SYS_close_range, users.fd + 1, ~0U, 0);
	sandbox->events = INT_MAX;
	if (tb_supervisor_start(sandbox) == 0 && tb_supervise(sandbox, users.fd) == 0)
		while (poll(&users, 1, -1) < 0 && errno == EINTR)
			;
	_exit(EXIT_SUCCESS);
}

void tb_supervisor_hand_on(struct tb_sandbox *sandbox)
{
	struct pollfd users = { .fd = sandbox->listener };

	if (poll(&users, 1, 0) == 0) {
		tb_supervisor_is_leaving = true;
		stop_answering();
		for (int pauses = 0; tb_slow_calls && pauses < RETIRE_PAUSES; pauses++)
			pause_briefly();
		if (fork() == 0)
			supervise_in_background(sandbox);
	}
	tb_sandbox_release(sandbox);
}
