// SPDX-License-Identifier: MIT
/*
 * The Python stack that a thread had at each of its violations. The thread gets a signal as the
 * system call returns, and may then hold any lock and lack the GIL. Only faulthandler can read a
 * stack in that state, so its handler is called from the one here, which keeps what it writes.
 */

#include "module.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <threadbox.h>
#include <unistd.h>

#include "glue.h"
#include "violations/stacks.h"

#define STACKS 256

static struct stack {
	/* This is 0 if the slot is free. */
	_Atomic pid_t thread;
	uint32_t serial;
	ssize_t size;
	char text[16384];
} stacks[STACKS];

/* The slots from this index on have never been used, and take no memory. */
static atomic_int used;
static atomic_flag is_writing = ATOMIC_FLAG_INIT;
static void (*write_stack)(int signal);
/* faulthandler writes to this file in memory. */
static int file = -1;
static struct stat file_status;

/* A daemon closes every descriptor, and the number may then come to mean one of its files. */
static bool has_file(void)
{
	struct stat status;

	return fstat(file, &status) == 0 && status.st_dev == file_status.st_dev &&
	       status.st_ino == file_status.st_ino;
}

static struct stack *choose_slot(void)
{
	static unsigned int evictions;

	for (int i = 0; i < used; i++)
		if (!stacks[i].thread)
			return &stacks[i];
	return used < STACKS ? &stacks[used++] : &stacks[evictions++ % STACKS];
}

static void keep_stack(int signal, uint32_t serial)
{
	struct stack *stack = choose_slot();
	off_t size;

	stack->thread = 0;
	lseek(file, 0, SEEK_SET);
	write_stack(signal);
	size = lseek(file, 0, SEEK_CUR);
	stack->size = pread(file, stack->text, Py_MIN((size_t)size, sizeof(stack->text)), 0);
	stack->serial = serial;
	if (stack->size > 0)
		stack->thread = syscall(SYS_gettid);
}

static void on_signal(int signal, siginfo_t *info, void *context)
{
	int error = errno;

	if (info->si_code == SI_QUEUE && has_file()) {
		while (atomic_flag_test_and_set(&is_writing))
			sched_yield();
		keep_stack(signal, info->si_int);
		atomic_flag_clear(&is_writing);
	}
	errno = error;
}

/* One system call can make several violations, and its signal has the serial of the first. */
PyObject *glue_stack_of(uint32_t serial)
{
	pid_t thread = syscall(SYS_gettid);
	const struct stack *found = NULL;

	for (const struct stack *stack = stacks; serial && stack < stacks + used; stack++)
		if (stack->thread == thread && stack->serial <= serial &&
		    (!found || stack->serial > found->serial))
			found = stack;
	return found ? PyBytes_FromStringAndSize(found->text, Py_MAX(found->size, 0)) :
		       PyBytes_FromString("");
}

void glue_forget_stacks(void)
{
	const pid_t own = syscall(SYS_gettid);

	for (int i = 0; i < used; i++)
		atomic_compare_exchange_strong(&stacks[i].thread, &(pid_t) { own }, 0);
}

/* A child must not share the file's position with its parent. */
static void start_child(void)
{
	int own = has_file() ? glue_memory_file() : -1;

	used = 0;
	atomic_flag_clear(&is_writing);
	if (own < 0 || dup3(own, file, O_CLOEXEC) < 0 || fstat(file, &file_status) < 0)
		file = -1;
	if (own >= 0)
		close(own);
}

/* Returns a descriptor for faulthandler, or None if @signal is in use or none is to be had. */
static PyObject *open_stack_file(PyObject *module, PyObject *signal)
{
	struct sigaction action;
	int low;

	if (sigaction(PyLong_AsLong(signal), NULL, &action) < 0 || action.sa_handler != SIG_DFL ||
	    write_stack || (low = glue_memory_file()) < 0)
		return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
	/* A program that has closed its standard streams expects to get their numbers back. */
	file = fcntl(low, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	close(low);
	return fstat(file, &file_status) < 0 ? Py_NewRef(Py_None) : PyLong_FromLong(file);
}

/* Puts the handler here in front of the one that faulthandler has just installed. */
static PyObject *keep_stacks(PyObject *module, PyObject *signal)
{
	struct sigaction own = { .sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART };
	int number = PyLong_AsLong(signal);
	struct sigaction theirs;

	/* Another handler that ran in between could violate too, and wait for this one. */
	sigfillset(&own.sa_mask);
	if (sigaction(number, NULL, &theirs) < 0)
		return PyErr_SetFromErrno(PyExc_OSError);
	write_stack = theirs.sa_handler;
	sigaction(number, &own, NULL);
	pthread_atfork(NULL, NULL, start_child);
	threadbox_signal_violations(number);
	return Py_NewRef(Py_None);
}

static PyMethodDef functions[] = {
	{ "open_stack_file", open_stack_file, METH_O, NULL },
	{ "keep_stacks", keep_stacks, METH_O, NULL },
	{ NULL },
};

int glue_add_stacks(PyObject *module)
{
	return PyModule_AddFunctions(module, functions);
}
