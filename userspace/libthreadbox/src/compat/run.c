// SPDX-License-Identifier: MIT
/* A command's sandbox, whose supervisor is the program that starts the command. */

#include <errno.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/error.h"
#include "compat/confine.h"
#include "compat/support.h"

static struct {
	struct threadbox_policy *policy;
	struct tb_supervision plan;
	struct tb_sandbox *sandbox;
	/* The new program cannot learn this key, because exec replaces its copy of this memory. */
	uint64_t exec_key;
} run;

/* A message that carries one descriptor. */
struct parcel {
	struct msghdr header;
	struct iovec data;
	char byte;
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static struct cmsghdr *prepare(struct parcel *parcel)
{
	*parcel = (struct parcel){
		.header = { .msg_iov = &parcel->data,
			    .msg_iovlen = 1,
			    .msg_control = parcel->control,
			    .msg_controllen = sizeof(parcel->control) },
		.data = { &parcel->byte, 1 },
	};
	return CMSG_FIRSTHDR(&parcel->header);
}

int tb_compat_open_run(struct threadbox_policy *policy, uint32_t flags)
{
	struct threadbox_state state = tb_compat_state_or_none();
	const char *reason = tb_why_unsupervised(&state, TB_NEXT_PROGRAM);
	int ends[2];

	if (reason && flags & (TB_RUN_EXPLAIN | THREADBOX_RUN_OBSERVED))
		return tb_fail(EOPNOTSUPP, "the compat backend cannot see %s without its "
			       "supervisor, and %s: run it outside that, or boot a kernel with "
			       "Threadbox", (flags & TB_RUN_EXPLAIN) ? "violations" : "events",
			       reason);
	if (reason && !(state.flags & THREADBOX_STATE_LEARNING && !(flags & THREADBOX_RUN_LEARN)) &&
	    tb_compat_check_unsupervised(policy, reason) < 0)
		return -1;
	if (getrandom(&run.exec_key, sizeof(run.exec_key), 0) != sizeof(run.exec_key))
		return tb_fail(errno, "cannot get a random number: %s", tb_describe(errno));
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return tb_fail(errno, "cannot make a channel for the run's events: %s",
			       tb_describe(errno));
	run.policy = policy;
	run.plan = (struct tb_supervision) {
		&run.policy, 1, TB_NEXT_PROGRAM, .events = ends[1],
		.logs_fields = flags & (THREADBOX_RUN_FIELDS | THREADBOX_RUN_OBSERVED),
	};
	if (reason)
		return ends[0];
	run.plan.duties = tb_choose_duties(&run.plan, flags);
	if (tb_rename_watcher)
		run.plan.duties |= TB_DUTY_RENAMES;
	run.sandbox = tb_sandbox_new(&run.plan);
	if (run.sandbox)
		return ends[0];
	tb_close(ends[0]);
	tb_close(ends[1]);
	return -1;
}

int tb_compat_start_run(const struct threadbox_policy *policy, int events, uint32_t flags)
{
	struct threadbox_state before = tb_compat_state_or_none();
	struct parcel parcel;
	struct cmsghdr *item = prepare(&parcel);
	int listener;

	(void)events;
	(void)flags;
	if (before.flags & THREADBOX_STATE_LEARNING)
		return tb_declare_to_learner(policy, TB_PROCESS);
	if (!run.sandbox && tb_compat_has_filter(tb_identity_of(policy, true)))
		return 0;
	listener = tb_compat_confine(&run.plan, &before, run.exec_key);
	if (listener < 0 || !run.sandbox)
		return listener;
	*item = (struct cmsghdr) { CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS };
	memcpy(CMSG_DATA(item), &listener, sizeof(listener));
	if (syscall(SYS_sendmsg, run.plan.events, &parcel.header, 0, run.exec_key) < 0)
		return tb_fail(errno, "cannot reach the supervisor: %s", tb_describe(errno));
	return 0;
}

/* The filter lets this one execve() through without proc, as it carries the key. */
int tb_compat_exec(const char *path, char *const argv[])
{
	return syscall(SYS_execve, path, argv, environ, run.exec_key);
}

uint64_t tb_run_key(void)
{
	return run.exec_key;
}

int tb_compat_watch_run(int events)
{
	struct parcel parcel;
	const struct cmsghdr *item = prepare(&parcel);
	int listener;

	if (!run.sandbox)
		return 0;
	if (recvmsg(events, &parcel.header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC) < 0 ||
	    item->cmsg_type != SCM_RIGHTS)
		return tb_fail(EMFILE,
			       "the supervisor did not get its listener: raise the limit on "
			       "open files");
	memcpy(&listener, CMSG_DATA(item), sizeof(listener));
	tb_sandbox_hold(run.sandbox);
	return tb_supervisor_start(run.sandbox) ?: tb_supervise(run.sandbox, listener);
}

int tb_compat_answer_run(int events, const struct threadbox_answer *answer)
{
	(void)events;
	if (answer->drop & ~THREADBOX_PROMISE_NET)
		return tb_compat_refuse("dropping a promise other than net",
					"refuse the events that need it");
	if (run.sandbox)
		tb_supervisor_answer(run.sandbox, answer);
	return 0;
}

void tb_compat_end_run(void)
{
	tb_supervisor_stop_asking();
	/* This wakes a supervisor that waits to deliver a line. */
	shutdown(run.plan.events, SHUT_WR);
	if (run.sandbox)
		tb_supervisor_hand_on(run.sandbox);
	run.sandbox = NULL;
}
