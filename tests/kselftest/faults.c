// SPDX-License-Identifier: GPL-2.0-only
/* Fails the first allocation or user copy of a call, then the second, and so on to the last. */
#include "common.h"
#include "rules.h"
#include "sockets.h"

#include <sys/xattr.h>

/**
 * struct scenario - runs in a process of its own for each fault
 * @prepare: Runs before the fault is armed.
 * @attempt: Returns like a system call.
 * @verify: Gets the attempt's error, and aborts if the failure was not a closed one.
 */
struct scenario {
	void (*prepare)(void);
	long (*attempt)(void);
	void (*verify)(int error);
};

FIXTURE(fault) {};

FIXTURE_VARIANT(fault) {
	struct scenario row;
};

#define SCENARIO(name, setup, call, check)						\
	static void prepare_##name(void) { (void)(setup); }				\
	static long attempt_##name(void) { return (long)(call); }			\
	FIXTURE_VARIANT_ADD(fault, name) { { prepare_##name, attempt_##name, check } }

static struct threadbox_run run;
static struct address target;
static int held, countdown;

static void every_kind_of_rule(void)
{
	promising(PROC | THREADING);
	may_write("in");
	may_read("in/island");
	hide("in/hidden")->flags = THREADBOX_PATH_OPTIONAL;
	grant(READ, "/proc", "*.py", 0);
	*hide("in") = (struct threadbox_path_rule){
		(uintptr_t)"in", (uintptr_t)"new/**/*.key",
		THREADBOX_RULE_HIDE, THREADBOX_PATH_NAMES,
	};
	address_rule(CONNECT, "127.0.0.1", 80);
}

static void prepare_policy(unsigned int flags)
{
	every_kind_of_rule();
	policy_draft.attr.flags = flags;
	run.ceiling = finish_policy(DENY);
	run.events_fd = must(open(CONTROL "events", O_RDONLY | O_NONBLOCK));
}

static void declare_policy(unsigned int flags)
{
	prepare_policy(flags);
	must(-enter(THREADBOX_DECLARE, &run.ceiling));
}

static void enter_inherited_step(void)
{
	prepare_policy(THREADBOX_POLICY_INHERIT);
	step_from(run.ceiling, &(__s64){ 0 });
}

/* It needs no allocation, but the next does. */
static void declare_first_layer(void)
{
	prepare_policy(0);
	confine(ALL, DENY);
}

static void hide_under_every_promise(void)
{
	promising(ALL);
	hide("in/hidden");
	confine_by_rules(DENY);
}

static void open_control(const char *path)
{
	must(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	held = must(open(path, O_RDWR));
}

static void prepare_draft(void)
{
	every_kind_of_rule();
	policy_draft.attr.mode = DENY;
	policy_draft.attr.paths = (uintptr_t)policy_draft.paths;
	policy_draft.attr.addresses = (uintptr_t)policy_draft.addresses;
	open_control(CONTROL "policy");
}

static void prepare_connect(int family)
{
	target = local_address(family, "in/hidden/server");
	target.v4.sin_port = family == AF_INET ? htons(9) : target.v4.sin_port;
	held = must(socket(family, SOCK_DGRAM, 0));
}

static void prepare_taint(void)
{
	promising(ALL);
	path_rule(THREADBOX_RULE_TAINT, "in/hidden")->when = NET;
	must(-enter_once(THREADBOX_RESTRICT_PROCESS, finish_policy(DENY)));
}

static long command(int number)
{
	return prctl(PR_THREADBOX, number, &run, 0, 0);
}

static long fork_and_read(void)
{
	pid_t child = syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);

	if (!child)
		_exit(try_reading());
	held = child;
	return child;
}

static void is_whole(void)
{
	insist(try_reading() == EPERM && open("in/file", O_RDWR) >= 0);
	insist(error_of(open("in/hidden/file", O_RDONLY)) == EPERM);
	insist(error_of(open("in/island", O_WRONLY)) == EPERM);
}

static void fails_cleanly(int error)
{
	insist(!error || error == ENOMEM || error == EFAULT || error == ENFILE);
}

static void whole_or_nothing(int error)
{
	fails_cleanly(error);
	if (error)
		insist(!state().layers && !state().ceilings && !try_reading());
	else
		is_whole();
}

static void compiled_whole_or_not_at_all(int error)
{
	struct threadbox_enter policy = { held, -1, policy_draft.attr.id };

	insist(enter(THREADBOX_DECLARE, &policy) == (error ? EBADF : 0));
	whole_or_nothing(error);
}

static void promised_or_told(int error)
{
	fails_cleanly(error);
	insist(state().usable == (error ? ALL : RPATH));
}

static void narrowed_or_told(int error)
{
	fails_cleanly(error);
	insist(state().layers == (error ? 1 : 2));
}

static void named_or_told(int error)
{
	fails_cleanly(error);
	must(-promise(" "));
	insist(!strcmp(state().name, error ? "" : "name"));
}

static void run_starts_or_is_told(int error)
{
	fails_cleanly(error);
	insist(!state().ceilings);
	if (!error)
		_exit(exec_and("is_refused", "/"));
}

static void child_is_confined(int error)
{
	fails_cleanly(error);
	insist(error || fate_of(held) == EPERM);
}

static void is_refused(int error)
{
	insist(error && !exists("out"));
}

static void loses_net_if_it_read(int error)
{
	insist(error || error_of(socket(AF_INET, SOCK_DGRAM, 0)) == EPERM);
}

SCENARIO(open_policy, 0, open(CONTROL "policy", O_RDONLY), fails_cleanly);
SCENARIO(open_events, 0, open(CONTROL "events", O_RDONLY), fails_cleanly);
SCENARIO(open_threads, 0, open(CONTROL "threads", O_RDONLY), fails_cleanly);
SCENARIO(list_threads, (open_control(CONTROL "threads"), declare_policy(0)),
	 read(held, &target, sizeof(target)), fails_cleanly);
SCENARIO(write_promises, open_control(CONTROL "promises"), write(held, "rpath", 5),
	 promised_or_told);
SCENARIO(write_name, open_control(CONTROL "debug"), write(held, "name", 4), named_or_told);
SCENARIO(compile, prepare_draft(), ioctl(held, THREADBOX_IOC_COMPILE, &policy_draft.attr),
	 compiled_whole_or_not_at_all);
SCENARIO(compile_unmounted, prepare_draft(), held = sized(THREADBOX_COMPILE, &policy_draft.attr),
	 compiled_whole_or_not_at_all);
SCENARIO(open_events_unmounted, 0, prctl(PR_THREADBOX, THREADBOX_OPEN_EVENTS, 0, 0, 0),
	 fails_cleanly);
SCENARIO(check_policy, prepare_policy(0), command(THREADBOX_CHECK_POLICY), fails_cleanly);
SCENARIO(declare, prepare_policy(0), command(THREADBOX_DECLARE), whole_or_nothing);
SCENARIO(enter_scope, prepare_policy(0), command(THREADBOX_ENTER_SCOPE), whole_or_nothing);
SCENARIO(enter_step, prepare_policy(0),
	 sized(THREADBOX_ENTER_STEP, &(struct threadbox_step){ run.ceiling }), whole_or_nothing);
SCENARIO(second_layer, declare_first_layer(), command(THREADBOX_DECLARE), narrowed_or_told);
SCENARIO(second_write, (declare_first_layer(), open_control(CONTROL "promises")),
	 write(held, "proc", 4), narrowed_or_told);
SCENARIO(restrict_process, prepare_policy(0), command(THREADBOX_RESTRICT_PROCESS),
	 whole_or_nothing);
SCENARIO(start_run, prepare_policy(0), command(THREADBOX_START_RUN), run_starts_or_is_told);
SCENARIO(fork_with_two_layers,
	 (declare_policy(THREADBOX_POLICY_INHERIT), must(command(THREADBOX_ENTER_SCOPE))),
	 fork_and_read(), child_is_confined);
SCENARIO(fork_under_a_ceiling, (prepare_policy(0), must(command(THREADBOX_RESTRICT_PROCESS))),
	 fork_and_read(), child_is_confined);
SCENARIO(fork_in_a_step, enter_inherited_step(), fork_and_read(), child_is_confined);
SCENARIO(refused_read, declare_policy(0), open("in/hidden/file", O_RDONLY), is_refused);
SCENARIO(refused_create, declare_policy(0), open("out", O_CREAT | O_WRONLY, 0644), is_refused);
SCENARIO(refused_uncached_create, declare_policy(0),
	 open(format("overlay/%d", getpid()), O_CREAT | O_WRONLY, 0644), is_refused);
SCENARIO(refused_address, (prepare_connect(AF_INET), declare_policy(0)),
	 connect(held, &target.any, target.size), is_refused);
SCENARIO(hidden_socket, (prepare_connect(AF_UNIX), hide_under_every_promise()),
	 connect(held, &target.any, target.size), is_refused);
SCENARIO(hidden_mount, hide_under_every_promise(), utimensat(AT_FDCWD, "in/hidden/disk", NULL, 0),
	 is_refused);
SCENARIO(tainted_mount, prepare_taint(), getxattr("in/hidden/disk", "user.hint", NULL, 0),
	 loses_net_if_it_read);

static void set_knob(const char *kind, const char *name, const char *value)
{
	must(-write_text(format("knobs/%s/%s", kind, name), value));
}

FIXTURE_SETUP(fault)
{
	enter_empty_directory();
	must(mkdir("knobs", 0755) ?: mount("debug", "knobs", "debugfs", 0, NULL));
	set_knob("failslab", "ignore-gfp-wait", "N");
	set_knob("failslab", "verbose", "0");
	set_knob("fail_page_alloc", "ignore-gfp-wait", "N");
	set_knob("fail_page_alloc", "min-order", "0");
	set_knob("fail_page_alloc", "verbose", "0");
	set_knob("fail_usercopy", "verbose", "0");

	must(mkdir("in", 0755) ?: mkdir("in/hidden", 0755) ?: mkdir("in/hidden/disk", 0755));
	must(mount("test", "in/hidden/disk", "tmpfs", 0, NULL));
	must(setxattr("in/hidden/disk", "user.hint", "x", 1, 0));
	must(mkdir("overlay", 0755) ?: mkdir("upper", 0755) ?: mkdir("work", 0755));
	must(mount("test", "overlay", "overlay", 0,
		   "lowerdir=overlay,upperdir=upper,workdir=work"));
	make_file("in/file");
	make_file("in/island");
	make_file("in/hidden/file");
	start_server(AF_UNIX, SOCK_DGRAM);
	must(rename("server", "in/hidden/server"));
}

FIXTURE_TEARDOWN(fault) {}

/* Returns whether the fault had happened. If it is the very next one, this takes it instead. */
static bool disarm(void)
{
	char left[16];
	bool happened = pread(countdown, left, sizeof(left), 0) > 0 && left[0] == '0';

	while (write(countdown, "0", 1) < 0)
		;
	return happened;
}

static int try_with_fault(const struct scenario *row, int nth, bool *happened)
{
	const char *text = format("%d", nth);
	int error;

	countdown = must(open("/proc/thread-self/fail-nth", O_RDWR));
	row->prepare();
	must(write(countdown, text, strlen(text)));
	error = error_of(row->attempt());
	*happened = disarm();
	row->verify(error);
	return 0;
}

TEST_F(fault, is_closed_and_leaks_nothing)
{
	bool *happened = shared_memory(sizeof(*happened));
	int nth = 0;

	do {
		nth++;
		ASSERT_EQ(0, IN_CHILD(try_with_fault(&variant->row, nth, happened)))
			TH_LOG("with fault %d", nth);
	} while (*happened);
	TH_LOG("%d faults", nth - 1);
	EXPECT_LT(1, nth);
	wait_until_nothing_lives();
}

TEST_HARNESS_MAIN
