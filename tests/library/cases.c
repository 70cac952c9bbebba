// SPDX-License-Identifier: MIT
/* Uses libthreadbox as a C program would. Runs the case named by its argument. */

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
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

static struct threadbox_policy *denying(const char *promises)
{
	struct threadbox_policy *policy = threadbox_policy_new(promises, NULL);

	CHECK(threadbox_policy_set(policy, "on_violation", "deny") == 0);
	return policy;
}

static bool can_read(const char *path)
{
	int fd = open(path, O_RDONLY);

	CHECK(fd >= 0 || errno == EPERM);
	return fd >= 0 && close(fd) == 0;
}

static void create(const char *path)
{
	CHECK(close(creat(path, 0600)) == 0);
}

static void replaced_path(void)
{
	struct threadbox_policy *policy = denying("");

	CHECK(mkdir("data", 0700) == 0);
	CHECK(threadbox_policy_set(policy, "read", "data") == 0);
	CHECK(threadbox_policy_compile(policy) == 0);
	closefrom(3);
	CHECK(rename("data", "old") == 0 && mkdir("data", 0700) == 0);
	CHECK(threadbox_policy_apply(policy) == -1 && errno == EINVAL);
	CHECK(strstr(threadbox_error(), "has been replaced"));
	CHECK(rename("old", "data") == 0 && threadbox_policy_apply(policy) == 0);
	CHECK(can_read("data") && !can_read("."));
}

static void baseline_can_be_left_out(void)
{
	struct threadbox_policy *bare = denying("");

	CHECK(threadbox_policy_apply(denying("")) == 0);
	CHECK(can_read("/etc/ld.so.cache") && !can_read("/etc/passwd") && !can_read("/etc/hosts"));
	CHECK(threadbox_policy_set(bare, "baseline", "false") == 0);
	CHECK(threadbox_policy_apply(bare) == 0 && !can_read("/etc/ld.so.cache"));
}

static void baseline_compiles_inside_a_sandbox(void)
{
	CHECK(permissions("", NULL, false) == 0);
	closefrom(3);
	CHECK(permissions("", "again", false) == 0 && can_read("/etc/ld.so.cache"));
}

static void baseline_grows_after_compiling(void)
{
	struct threadbox_policy *policy = denying("");
	char *once, *twice;

	create("settings");
	create("new");
	create("secret");
	CHECK(symlink("settings", "link") == 0 && threadbox_policy_compile(policy) == 0);
	CHECK(threadbox_baseline_add("reed", "link", NULL) == -1 && errno == EINVAL);
	CHECK(threadbox_baseline_add("read", "link", NULL) == 0);
	once = threadbox_baseline_describe();
	CHECK(threadbox_baseline_add("read", "link", NULL) == 0);
	CHECK(threadbox_baseline_add("read", "missing", NULL) == 0);
	twice = threadbox_baseline_describe();
	CHECK(strstr(once, "/settings  # ") && !strcmp(once, twice));
	CHECK(threadbox_policy_compile(policy) == 0 && rename("new", "settings") == 0);
	CHECK(threadbox_policy_apply(policy) == 0 && can_read("link") && !can_read("secret"));
	free(once);
	free(twice);
}

static void environment_opens_no_data(void)
{
	static const char *const granted[] = { "ca.pem", "0123abcd.0", "libplugin.so.1" };
	static const char *const refused[] = { "privkey.pem", "site.key", "notes.txt" };

	for (int i = 0; i < 3; i++) {
		create(granted[i]);
		create(refused[i]);
	}
	setenv("SSL_CERT_DIR", ".", 1);
	setenv("SSL_CERT_FILE", ".", 1);
	setenv("LD_LIBRARY_PATH", ".", 1);
	setenv("TMPDIR", ".", 1);
	CHECK(threadbox_policy_apply(denying("")) == 0);
	for (int i = 0; i < 3; i++)
		CHECK(can_read(granted[i]) && !can_read(refused[i]));
}

static struct threadbox_policy *for_handler;

static void confine(int number)
{
	(void)number;
	threadbox_policy_apply(for_handler);
}

static void interrupt(void)
{
	raise(SIGUSR1);
}

/* Older fork handlers run later, so this one runs while the library holds its lock. */
static void interrupt_forks(void)
{
	signal(SIGUSR1, SIG_IGN);
	pthread_atfork(interrupt, NULL, NULL);
}

__attribute__((section(".preinit_array"), used)) static void (*const early)(void) = interrupt_forks;

static void entering_from_a_signal_handler(void)
{
	pid_t child;

	for_handler = compiled("proc");
	signal(SIGUSR1, confine);
	child = fork();
	if (!child)
		_exit(0);
	CHECK(waitpid(child, NULL, 0) == child && has_promises("proc"));
}

static bool unconfined(void)
{
	struct threadbox_sandbox sandbox;

	return threadbox_current(&sandbox) == 0 && can_read("/etc/passwd");
}

static int status_of(pid_t child)
{
	int status;

	CHECK(waitpid(child, &status, 0) == child);
	return status;
}

static void scopes_nest_and_end(void)
{
	struct threadbox_policy *wide = denying("rpath threading"), *narrow = denying("");
	struct threadbox_scope outer, inner, refused;
	struct threadbox_sandbox sandbox;

	CHECK(threadbox_scope_enter(wide, &outer) == 0 && threadbox_can_start_thread());
	CHECK(threadbox_scope_enter(narrow, &inner) == 0 && !threadbox_can_start_thread());
	CHECK(threadbox_current(&sandbox) == 1 && sandbox.scopes == 2 && !can_read("/etc/passwd"));
	CHECK(threadbox_scope_enter(wide, &refused) == -1 && errno == EPERM);
	CHECK(threadbox_scope_leave(&inner) == 0 && can_read("/etc/passwd"));
	CHECK(threadbox_scope_leave(&inner) == -1 && errno == EINVAL);
	CHECK(has_promises("rpath threading"));
	CHECK(threadbox_scope_leave(&outer) == 0 && unconfined());
}

static void leaving_out_of_order_kills(void)
{
	struct threadbox_scope outer, inner;
	pid_t child = fork();

	if (!child) {
		CHECK(threadbox_scope_enter(denying("rpath"), &outer) == 0);
		CHECK(threadbox_scope_enter(denying(""), &inner) == 0);
		threadbox_scope_leave(&outer);
		_exit(0);
	}
	CHECK(status_of(child) == SIGKILL);
}

static void fork_inside(struct threadbox_policy *policy, bool child_is_free)
{
	struct threadbox_scope scope, own;
	pid_t child;

	CHECK(threadbox_scope_enter(policy, &scope) == 0);
	child = fork();
	if (!child) {
		CHECK(threadbox_scope_leave(&scope) == 0);
		CHECK(threadbox_scope_enter(denying(""), &own) == 0 && has_promises(""));
		CHECK(threadbox_scope_leave(&own) == 0);
		CHECK(can_read("/etc/passwd") == child_is_free);
		_exit(0);
	}
	CHECK(status_of(child) == 0 && !can_read("/etc/passwd"));
	CHECK(threadbox_scope_leave(&scope) == 0 && unconfined());
}

static void fork_in_a_scope(void)
{
	fork_inside(denying("proc"), true);
}

static void fork_in_an_inherited_scope(void)
{
	struct threadbox_policy *policy = denying("proc");

	CHECK(threadbox_policy_set(policy, "inherit", "true") == 0);
	fork_inside(policy, false);
}

static volatile sig_atomic_t scopes_in_handler;

static void use_a_scope(int number)
{
	struct threadbox_scope scope;

	(void)number;
	CHECK(threadbox_scope_enter(for_handler, &scope) == 0 && has_promises(""));
	CHECK(threadbox_scope_leave(&scope) == 0);
	scopes_in_handler++;
}

/* The second signal comes in the middle of fork(): see interrupt_forks(). */
static void scope_in_a_signal_handler(void)
{
	struct threadbox_scope scope;
	pid_t child;

	for_handler = compiled("");
	signal(SIGUSR1, use_a_scope);
	CHECK(threadbox_scope_enter(compiled("proc"), &scope) == 0);
	interrupt();
	child = fork();
	if (!child)
		_exit(0);
	CHECK(status_of(child) == 0 && scopes_in_handler == 2 && has_promises("proc"));
	CHECK(threadbox_scope_leave(&scope) == 0 && unconfined());
}

static void *expect_ceiling(void *gate)
{
	struct threadbox_sandbox sandbox;

	if (gate)
		pthread_barrier_wait(gate);
	CHECK(threadbox_current(&sandbox) == 1 && sandbox.ceilings == 1 && sandbox.layers == 0);
	CHECK(!can_read("/etc/passwd"));
	return NULL;
}

static void ceiling_binds_threads_and_children(void)
{
	pthread_barrier_t gate;
	pthread_t early_thread, late_thread;
	pid_t child;

	pthread_barrier_init(&gate, NULL, 2);
	CHECK(pthread_create(&early_thread, NULL, expect_ceiling, &gate) == 0);
	CHECK(threadbox_restrict_process(denying("proc threading")) == 0);
	CHECK(threadbox_restrict_process(denying("proc threading")) == 0);
	expect_ceiling(&gate);
	CHECK(pthread_create(&late_thread, NULL, expect_ceiling, NULL) == 0);
	CHECK(pthread_join(early_thread, NULL) == 0 && pthread_join(late_thread, NULL) == 0);
	child = fork();
	if (!child) {
		expect_ceiling(NULL);
		_exit(0);
	}
	CHECK(status_of(child) == 0);
}

static void ceiling_needs_an_unconfined_thread(void)
{
	struct threadbox_policy *policy = denying("");
	struct threadbox_scope scope;

	CHECK(threadbox_restrict_process(NULL) == -1 && errno == EINVAL);
	CHECK(threadbox_scope_enter(policy, &scope) == 0);
	CHECK(threadbox_restrict_process(policy) == -1 && errno == EPERM);
	CHECK(threadbox_scope_leave(&scope) == 0 && unconfined());
	CHECK(threadbox_restrict_process(policy) == 0);
	expect_ceiling(NULL);
}

static void faked_success_is_a_failure(void)
{
	struct sock_filter fake_prctl[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_prctl, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct threadbox_policy *policy = compiled("rpath");
	struct threadbox_scope scope;

	CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 4, fake_prctl }) == 0);
	CHECK(threadbox_policy_apply(policy) == -1 && errno == EPROTO);
	CHECK(strstr(threadbox_error(), "seccomp"));
	CHECK(threadbox_scope_enter(policy, &scope) == -1 && errno == EPROTO);
	CHECK(threadbox_restrict_process(policy) == -1 && errno == EPROTO);
}

static void a_tracer_is_told_to_detach(void)
{
	pid_t child = fork();

	if (!child) {
		pause();
		_exit(1);
	}
	CHECK(ptrace(PTRACE_SEIZE, child, 0, 0) == 0);
	CHECK(permissions("proc", NULL, false) == -1 && errno == EACCES);
	CHECK(strstr(threadbox_error(), "detach"));
	CHECK(kill(child, SIGKILL) == 0 && waitpid(child, NULL, 0) == child);
	CHECK(permissions("proc", NULL, false) == 0);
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
		{ "replaced_path", replaced_path },
		{ "baseline_can_be_left_out", baseline_can_be_left_out },
		{ "baseline_compiles_inside_a_sandbox", baseline_compiles_inside_a_sandbox },
		{ "baseline_grows_after_compiling", baseline_grows_after_compiling },
		{ "environment_opens_no_data", environment_opens_no_data },
		{ "entering_from_a_signal_handler", entering_from_a_signal_handler },
		{ "scopes_nest_and_end", scopes_nest_and_end },
		{ "leaving_out_of_order_kills", leaving_out_of_order_kills },
		{ "fork_in_a_scope", fork_in_a_scope },
		{ "fork_in_an_inherited_scope", fork_in_an_inherited_scope },
		{ "scope_in_a_signal_handler", scope_in_a_signal_handler },
		{ "ceiling_binds_threads_and_children", ceiling_binds_threads_and_children },
		{ "ceiling_needs_an_unconfined_thread", ceiling_needs_an_unconfined_thread },
		{ "faked_success_is_a_failure", faked_success_is_a_failure },
		{ "a_tracer_is_told_to_detach", a_tracer_is_told_to_detach },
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
