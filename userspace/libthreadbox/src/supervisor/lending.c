// SPDX-License-Identifier: MIT
/*
 * Where a container forbids pidfd_getfd(), the supervisor cannot copy another process's socket. It
 * makes that process's sockets itself instead, and keeps a copy for as long as it may be needed.
 */

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "supervisor/sockets.h"

/* Nothing says when a caller closes its socket, so the oldest loan makes way for a new one. */
#define LOANS_MAX 256

static struct loan {
	/* This is the kept descriptor plus 1, so that 0 marks a free slot. */
	atomic_int kept;
	_Atomic ino_t inode;
	/* The caller's process got the socket under this number. */
	atomic_int process, number;
} loans[LOANS_MAX];

static void end(struct loan *loan)
{
	int kept = atomic_exchange(&loan->kept, 0);

	if (kept)
		close(kept - 1);
}

static struct loan *loan_of(ino_t inode)
{
	for (size_t i = 0; i < LOANS_MAX; i++)
		if (loans[i].kept && loans[i].inode == inode)
			return &loans[i];
	return NULL;
}

static struct loan *free_slot(void)
{
	static size_t oldest;

	for (size_t i = 0; i < 2 * LOANS_MAX; i++) {
		if (i == LOANS_MAX)
			tb_end_stale_loans();
		if (!loans[i % LOANS_MAX].kept)
			return &loans[i % LOANS_MAX];
	}
	oldest = (oldest + 1) % LOANS_MAX;
	end(&loans[oldest]);
	return &loans[oldest];
}

long tb_lend_socket(struct tb_call *call)
{
	int type = call->arguments[1], number = -1, fd;
	struct loan *loan = free_slot();
	long result = tb_act_as_caller(call);
	struct stat status;

	if (result < 0)
		return result;
	fd = socket(call->arguments[0], type | SOCK_CLOEXEC, call->arguments[2]);
	if (fd < 0)
		return -errno;
	result = fstat(fd, &status) < 0 ? -errno :
		 tb_answer_with_descriptor(call, fd, type & SOCK_CLOEXEC, &number);
	if (number < 0) {
		close(fd);
		return result;
	}
	loan->inode = status.st_ino;
	loan->process = call->status.process;
	loan->number = number;
	loan->kept = fd + 1;
	return result;
}

int tb_find_lent(const struct tb_call *call, int fd)
{
	char path[TB_PROC_PATH_SIZE];
	struct stat wanted, found;
	const struct loan *loan;
	int copy;

	if (stat(tb_callers_descriptor(call, fd, path), &wanted) < 0 ||
	    !(loan = loan_of(wanted.st_ino)))
		return -ENOSYS;
	copy = fcntl(loan->kept - 1, F_DUPFD_CLOEXEC, 0);
	/* Another thread may have ended the loan meanwhile. */
	if (copy >= 0 && fstat(copy, &found) == 0 && found.st_ino == wanted.st_ino &&
	    found.st_dev == wanted.st_dev)
		return copy;
	if (copy >= 0)
		close(copy);
	return -ENOSYS;
}

void tb_end_loan(int fd)
{
	struct stat status;
	struct loan *loan = fstat(fd, &status) == 0 ? loan_of(status.st_ino) : NULL;

	if (loan)
		end(loan);
}

void tb_end_stale_loans(void)
{
	for (struct loan *loan = loans; loan < loans + LOANS_MAX; loan++) {
		char path[TB_PROC_PATH_SIZE];
		struct stat status;

		if (!loan->kept)
			continue;
		snprintf(path, sizeof(path), "/proc/%d/fd/%d", loan->process, loan->number);
		if (stat(path, &status) < 0 ? errno == ENOENT : status.st_ino != loan->inode)
			end(loan);
	}
}
