// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threads confine themselves, enter scopes, fork, exec and die, while others list the table,
 * rename directories and drain a run's events. Every verdict must still be the right one.
 */
#include "common.h"
#include "rules.h"

#include <stdatomic.h>
#include <sys/time.h>

#define FAMILIES	3
#define THREADS		4
#define STEPS		12

static struct {
	atomic_bool over;
	atomic_long lines, killed, execs, events;
	atomic_int recent_tid;
} *tally;

static struct threadbox_enter own, inherited, fatal, ceiling;

/* Each policy writes in "in", but for "in/hidden", and reads nothing else. */
static struct threadbox_enter compile_policy(int mode, unsigned int flags)
{
	promising(PROC | THREADING);
	may_write("in");
	hide("in/hidden");
	policy_draft.attr.flags = flags;
	return finish_policy(mode);
}

static int try_open(const char *path)
{
	int fd = open(path, O_RDONLY);

	return fd < 0 ? errno : close(fd);
}

static void expect_verdicts(bool confined)
{
	insist(!try_open("in/file"));
	insist(try_open("in/hidden/file") == (confined ? EPERM : 0));
	insist(try_open("out") == (confined ? EPERM : 0));
	/* Wherever it has just been moved to, it is hidden. */
	insist(try_open("in/hidden/moving/file") || !confined);
}

static void work_in_scopes(bool confined)
{
	struct threadbox_enter outer = own, inner = inherited;

	must(-enter(THREADBOX_ENTER_SCOPE, &outer));
	must(-enter(THREADBOX_ENTER_SCOPE, &inner));
	expect_verdicts(true);
	insist(IN_CHILD(try_open("out")) == EPERM);
	must(-leave(inner.token));
	must(-leave(outer.token));
	expect_verdicts(confined);
}

static void *exec_in_thread(void *unused)
{
	struct threadbox_enter policy = own;

	must(-enter(THREADBOX_DECLARE, &policy));
	return (void *)(long)exec_helper();
}

static int violate(void)
{
	struct threadbox_enter policy = fatal;

	return enter(THREADBOX_DECLARE, &policy) ?: try_open("out");
}

static void *work(void *seed_value)
{
	unsigned short seed[3] = { 0, (long)seed_value, (long)seed_value >> 16 };
	bool confined = false;

	tally->recent_tid = gettid();
	for (int step = 0; step < STEPS; step++) {
		struct threadbox_enter policy = nrand48(seed) % 2 ? own : inherited;

		switch (nrand48(seed) % 8) {
		case 0:
			must(-enter(THREADBOX_DECLARE, &policy));
			confined = true;
			break;
		case 1:
			insist(IN_CHILD(violate()) == KILLED);
			tally->killed++;
			break;
		case 2:
			insist(IN_CHILD(in_thread(exec_in_thread, NULL)) == (PROC | THREADING));
			tally->execs++;
			break;
		case 3:
			/* The thread ends with its scope still open. */
			return (void *)must(-enter(THREADBOX_ENTER_SCOPE, &policy));
		case 4:
			expect_verdicts(confined);
			break;
		default:
			work_in_scopes(confined);
		}
	}
	return NULL;
}

/* The ceiling comes down while the threads are starting. */
static int run_round(long seed)
{
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++) {
		threads[i] = start_thread(work, (void *)(seed * THREADS + i));
		if (i == seed % (2 * THREADS))
			must(-enter(THREADBOX_RESTRICT_PROCESS, &ceiling));
	}
	for (int i = 0; i < THREADS; i++)
		must(-pthread_join(threads[i], NULL));
	return 0;
}

static int run_family(long seed, long rounds)
{
	for (long round = 0; round < rounds; round++)
		insist(!IN_CHILD(run_round(seed * rounds + round)));
	return 0;
}

static void list_threads(void)
{
	const char *text = read_text(CONTROL "threads");
	int lines = count_of(text, "\n");

	insist(count_of(text, " tid=") == lines && count_of(text, " name=Probe\n") == lines);
	tally->lines += lines;
	insist(count_of(look_up(tally->recent_tid ?: 1), "\n") <= 1);
}

static void move_directory(void)
{
	must(rename("in/hidden/moving", "in/hidden/inner/moving"));
	must(mount("test", "in/hidden/inner", "tmpfs", 0, NULL));
	must(umount2("in/hidden/inner", MNT_DETACH));
	must(rename("in/hidden/inner/moving", "in/hidden/moving"));
}

/* The reader goes away while the run is still writing. */
static void hear_a_run(void)
{
	struct threadbox_run run = {
		.ceiling = policy_of(0, COMPLAIN),
		.events_fd = must(open(CONTROL "events", O_RDONLY | O_CLOEXEC)),
		.flags = THREADBOX_RUN_VERBOSE,
	};
	pid_t child = must(fork());
	char lines[4096];

	if (!child)
		_exit(enter(THREADBOX_START_RUN, &run.ceiling) ?: exec_and("read_often", "40"));
	tally->events += must(read(run.events_fd, lines, sizeof(lines)));
	close(run.events_fd);
	close(run.ceiling.policy_fd);
	insist(!fate_of(child));
}

static pid_t start_repeating(void (*step)(void))
{
	pid_t child = must(fork());

	if (child)
		return child;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	while (!tally->over) {
		step();
		usleep(5000);
	}
	_exit(0);
}

FIXTURE(crowd) {};

FIXTURE_SETUP(crowd)
{
	tally = shared_memory(sizeof(*tally));
	enter_empty_directory();
	must(mkdir("in", 0755) ?: mkdir("in/hidden", 0755) ?: mkdir("in/hidden/inner", 0755));
	must(mkdir("in/hidden/moving", 0755));
	make_file("in/file");
	make_file("in/hidden/file");
	make_file("in/hidden/moving/file");
	make_file("out");
}

FIXTURE_TEARDOWN(crowd) {}

TEST_F_TIMEOUT(crowd, keeps_every_verdict_and_frees_everything, 3600)
{
	long rounds = setting("THREADBOX_ROUNDS", 8), seed = setting("THREADBOX_SEED", 1);
	const pid_t bystanders[] = {
		start_repeating(list_threads), start_repeating(list_threads),
		start_repeating(move_directory), start_repeating(hear_a_run),
	};
	pid_t families[FAMILIES];

	for (int i = 0; i < FAMILIES; i++) {
		families[i] = must(fork());
		if (families[i])
			continue;
		own = compile_policy(DENY, 0);
		inherited = compile_policy(DENY, THREADBOX_POLICY_INHERIT);
		fatal = compile_policy(KILL, 0);
		ceiling = policy_of(ALL & ~NET, KILL);
		_exit(run_family(seed * FAMILIES + i, rounds));
	}
	for (int i = 0; i < FAMILIES; i++)
		EXPECT_EQ(0, fate_of(families[i]));
	tally->over = true;
	for (size_t i = 0; i < ARRAY_SIZE(bystanders); i++)
		EXPECT_EQ(0, fate_of(bystanders[i]));
	TH_LOG("%ld kills, %ld execs, %ld threads listed", tally->killed, tally->execs,
	       tally->lines);
	EXPECT_TRUE(tally->killed && tally->execs && tally->lines && tally->events);
	wait_until_nothing_lives();
}

TEST_HARNESS_MAIN
