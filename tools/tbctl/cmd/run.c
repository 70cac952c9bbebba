// SPDX-License-Identifier: MIT
/* tbctl run: an unmodified program, and all that it starts, under a policy. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "cmd/run_flags.h"
#include "common/namespaces.h"
#include "common/output.h"
#include "common/policies.h"
#include "contain/leaks.h"
#include "contain/stats.h"
#include "launch/advice.h"
#include "launch/terminal.h"
#include "presets/presets.h"
#include "proxy/proxy.h"
#include "surroundings/surroundings.h"

struct run {
	struct run_flags flags;
	struct surroundings surroundings;
	struct threadbox_policy *policy;
};

static char *working_directory(const char *given)
{
	char *directory = realpath(given ?: ".", NULL);
	struct stat status;

	if (given && (!directory || stat(directory, &status) < 0))
		die("cannot use --cwd %s: %s; name a directory", given, strerror(errno));
	if (given && !S_ISDIR(status.st_mode))
		die("cannot use --cwd %s, which is a file: name a directory", given);
	return directory;
}

/* A policy file names the command's directory as ${PWD}, so that must not be out of date. */
static void correct_pwd(const char *directory)
{
	char *meant = realpath(getenv("PWD") ?: "", NULL);

	if (!directory)
		unsetenv("PWD");
	else if ((!meant || strcmp(meant, directory)) && setenv("PWD", directory, true) < 0)
		die("out of memory");
	free(meant);
}

static void add_file(struct threadbox_policy *policy, struct tb_policy_file *file)
{
	check_library(file ? tb_policy_add_file(policy, file) : -1);
}

static void add_preset(struct threadbox_policy *policy, const char *name, const char *directory)
{
	add_file(policy, tb_policy_file_of("the preset", preset_text(name)));
	/* A missing path among the user's own rules may be a typo. */
	check_library(threadbox_policy_set(policy, "ignore_missing", "false"));
	warn_of_wide_workspace(directory);
}

/* The preset reads everything by a rule, beside which the promise would be an error. */
static void drop_rpath(struct threadbox_policy *policy)
{
	char promises[TB_PROMISES_SIZE];

	tb_format_promises(tb_policy_promises(policy) & ~THREADBOX_PROMISE_RPATH, promises);
	check_library(threadbox_policy_set(policy, "promises", promises));
}

static struct threadbox_policy *make_policy(const struct run_flags *flags, const char *directory)
{
	struct threadbox_policy *policy = allocated(threadbox_policy_new("", NULL));

	if (flags->preset || flags->policy_file || flags->cwd)
		correct_pwd(directory);
	if (flags->preset)
		add_preset(policy, flags->preset, directory);
	if (flags->policy_file)
		add_file(policy, tb_policy_file_at(flags->policy_file));
	if (flags->policy_fd) {
		add_file(policy, tb_policy_file_received(flags->policy_fd));
		close(flags->policy_fd);
	}
	add_policy_flags(flags, policy);
	if (flags->preset)
		drop_rpath(policy);
	advise_on_policy(policy);
	/* If the command's name is not a valid sandbox name, the log shows the thread's name. */
	if (!*threadbox_policy_name(policy))
		threadbox_policy_set(policy, "name", basename(flags->command[0]));
	return policy;
}

static const char *holding_flag(const struct containment *containment)
{
	return containment->dry_run ? "--dry-run" : containment->hold ? "--hold" : NULL;
}

/* A keeper calls this once it has mounted /proc, and the overlay on @writable if there is one. */
static struct launch prepare(void *context, const char *writable, bool *leaky)
{
	const struct run *run = context;
	struct launch launch = { .policy = run->policy, .argv = run->flags.command };
	uint32_t mode = tb_policy_mode(run->policy);

	if (run->flags.contained)
		check_library(tb_policy_refresh(run->policy));
	if (writable) {
		policy_allow_writing(run->policy, writable);
		*leaky = find_leaks(run->policy, writable, run->surroundings.proxy,
				    holding_flag(&run->flags.containment));
	}
	if (run->flags.cwd && chdir(run->surroundings.directory) < 0)
		die("cannot use --cwd %s: %s", run->flags.cwd, strerror(errno));
	surroundings_enter(&run->surroundings, &launch);
	launch.flags = mode == THREADBOX_MODE_COMPLAIN ? THREADBOX_RUN_VERBOSE : 0;
	/* A violation undoes a transaction, but for deny mode, so each one has to be seen. */
	if (run->flags.explains || (writable && mode != THREADBOX_MODE_DENY))
		launch.flags |= TB_RUN_EXPLAIN;
	return launch;
}

static _Noreturn void run_plainly(struct launch run)
{
	struct advice advice = { .policy = run.policy };
	int status;

	run.on_event = advise;
	run.context = &advice;
	status = launch_and_wait(&run);
	advice_finish(&advice, &run, status);
	terminal_reclaim(run.was_killed);
	exit_like(status);
}

/* The proxy must run no code from a transaction's directory either, whose rule is added later. */
static void start_proxy(const struct run *run)
{
	struct threadbox_policy *whole = allocated(threadbox_policy_copy(run->policy));

	if (run->flags.containment.transaction)
		policy_allow_writing(whole, run->flags.containment.transaction);
	proxy_start(run->surroundings.proxy, whole);
	threadbox_policy_free(whole);
}

static void explain_namespaces(const struct run *run)
{
	if (run->flags.preset)
		explain_namespaces_with(
			"without namespaces the preset cannot keep other processes out of sight, "
			"guard git's hooks, or give the command its own /tmp, terminals, caches "
			"and network, so it does not start. To go without those, copy it with "
			"`tbctl preset workspace >FILE`, drop the lines that it marks, and use "
			"--policy FILE");
	else if (surroundings_need_namespaces(&run->surroundings))
		explain_namespaces_with(
			"--contain, --private-tmp and --private-network need them too");
}

int cmd_run(int argc, char **argv)
{
	static struct run run;
	struct containment *containment = &run.flags.containment;

	run.flags = (struct run_flags){ .count = argc, .words = argv };
	read_run_flags(&run.flags);
	/* The file is emptied first, so that no failure can leave an earlier run's stats there. */
	containment->stats = run.flags.stats ? stats_open(run.flags.stats) : NULL;
	run.surroundings.directory = working_directory(run.flags.cwd);
	run.surroundings.given_environment = run.flags.environment_fd;
	run.policy = make_policy(&run.flags, run.surroundings.directory);
	surroundings_plan(&run.surroundings, run.policy);
	if (run.surroundings.proxy)
		start_proxy(&run);
	terminal_note();
	run.flags.contained |= surroundings_need_namespaces(&run.surroundings);
	if (!run.flags.contained)
		run_plainly(prepare(&run, NULL, NULL));
	explain_namespaces(&run);
	containment->keeps_signals_inside = run.surroundings.contain;
	containment->prepare = prepare;
	containment->context = &run;
	contain(containment);
}
