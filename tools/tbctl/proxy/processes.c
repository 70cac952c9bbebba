// SPDX-License-Identifier: MIT
/* The proxy's two processes: Python with mitmproxy, and a copy of tbctl that answers it. */

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <threadbox_tool.h>
#include <unistd.h>

#include "common/embed.h"
#include "common/output.h"
#include "proxy/answers.h"
#include "proxy/mitmproxy.h"
#include "proxy/processes.h"

EMBED(proxy_boot_py, "proxy/boot.py");
EMBED(proxy_addon_py, "proxy/addon.py");
EMBED(proxy_link_py, "proxy/link.py");
EMBED(proxy_rules_py, "proxy/rules.py");
EMBED(proxy_server_py, "proxy/server.py");
EMBED(proxy_start_py, "proxy/start.py");
EMBED(proxy_trust_py, "proxy/trust.py");

static const struct {
	const char *name, *source;
} modules[] = {
	{ "addon", proxy_addon_py },   { "link", proxy_link_py },   { "rules", proxy_rules_py },
	{ "server", proxy_server_py }, { "start", proxy_start_py }, { "trust", proxy_trust_py },
};

/* Python finds its descriptors at these numbers, which boot.py and link.py repeat. */
enum { BOOT, OUTPUT, ERRORS, MESSAGES, QUESTIONS, BUNDLE, MODULES, TRUSTED, DESCRIPTORS };

/* Any other variable, such as LD_LIBRARY_PATH or SSLKEYLOGFILE, could lead to the command. */
static const char *const kept_variables[] = {
	"HOME=",	       "SSL_CERT_FILE=",  "SSL_CERT_DIR=",    "REQUESTS_CA_BUNDLE=",
	"CURL_CA_BUNDLE=",     "PIP_CERT=",	  "GIT_SSL_CAINFO=",  "CARGO_HTTP_CAINFO=",
	"NODE_EXTRA_CA_CERTS=",
};

static pid_t owner, python, answerer;

/* Moves @fd above the numbers that Python expects, so that no dup2() overwrites it. */
static int set_aside(int fd)
{
	int moved = fd < 0 ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, DESCRIPTORS);

	if (moved < 0)
		die("cannot start the proxy: %s", strerror(errno));
	close(fd);
	return moved;
}

static int make_file(void)
{
	return set_aside(memfd_create("threadbox-proxy", MFD_CLOEXEC));
}

/* Returns tbctl's end. */
static int make_sockets(int *pythons_end)
{
	int ends[2] = { -1, -1 };

	socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends);
	*pythons_end = set_aside(ends[0]);
	return set_aside(ends[1]);
}

static void write_sources(const int descriptors[DESCRIPTORS])
{
	bool failed = dprintf(descriptors[BOOT], "%s", proxy_boot_py) < 0;

	for (size_t i = 0; i < COUNT_OF(modules); i++)
		failed |= dprintf(descriptors[MODULES], "%s\n%s\f", modules[i].name,
				  modules[i].source) < 0;
	if (failed)
		die("cannot start the proxy: %s", strerror(errno));
	lseek(descriptors[BOOT], 0, SEEK_SET);
	lseek(descriptors[MODULES], 0, SEEK_SET);
}

/*
 * The child keeps only @descriptors, numbered from 0. It has a session of its own, so that Ctrl-C
 * and Ctrl-Z at the terminal do not reach it.
 */
static pid_t fork_apart(const int *descriptors, int count)
{
	pid_t pid = fork();

	if (pid < 0)
		die("cannot start the proxy: %s", strerror(errno));
	if (pid)
		return pid;
	setsid();
	for (int fd = 0; fd < count; fd++)
		if (dup2(descriptors[fd], fd) < 0)
			_exit(EXIT_TBCTL_FAILED);
	if (syscall(SYS_close_range, count, ~0U, 0) < 0)
		for (long fd = sysconf(_SC_OPEN_MAX); fd >= count; fd--)
			close(fd);
	return 0;
}

static _Noreturn void become_python(const struct mitmproxy *mitmproxy, bool complains,
				    char *const *rules)
{
	/* -I and -S keep Python from running any code before start.py can check its place. */
	char *first[] = { mitmproxy->python, "-I", "-S", "-B", "-", mitmproxy->mitmdump,
			  complains ? "complain" : "enforce" };
	char *environment[COUNT_OF(kept_variables) + 1] = { 0 }, **argv;
	size_t count = 0, kept = 0;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	while (rules[count])
		count++;
	argv = calloc(COUNT_OF(first) + count + 1, sizeof(*argv));
	if (!argv || getppid() != owner)
		_exit(EXIT_TBCTL_FAILED);
	memcpy(mempcpy(argv, first, sizeof(first)), rules, count * sizeof(*rules));
	for (char **entry = environ; entry && *entry; entry++)
		for (size_t i = 0; i < COUNT_OF(kept_variables); i++)
			if (!strncmp(*entry, kept_variables[i], strlen(kept_variables[i])) &&
			    kept < COUNT_OF(kept_variables))
				environment[kept++] = *entry;
	execve(*argv, argv, environment);
	dprintf(ERRORS, "cannot run %s: %s\n", *argv, strerror(errno));
	_exit(EXIT_TBCTL_FAILED);
}

/* This process outlives Python for a moment, so it can clean up even if tbctl was killed. */
static _Noreturn void become_answerer(const struct threadbox_policy *policy,
				      const char *bundle_path)
{
	prctl(PR_SET_NAME, "tbctl-proxy");
	signal(SIGTERM, SIG_IGN);
	if (!chdir("/"))
		answer_questions(0, policy);
	if (bundle_path)
		unlink(bundle_path);
	_exit(EXIT_SUCCESS);
}

static void end_processes(void)
{
	/* The keeper runs this too, and its pid may equal tbctl's, but Python is not its child. */
	if (getpid() != owner || waitpid(python, NULL, WNOHANG) != 0)
		return;
	kill(python, SIGKILL);
	waitpid(python, NULL, 0);
	waitpid(answerer, NULL, 0);
}

struct proxy_link start_processes(const struct mitmproxy *mitmproxy,
				  const struct threadbox_policy *policy, char *const *rules,
				  const char *bundle_path)
{
	struct proxy_link link = { .bundle = make_file(), .log = make_file() };
	int descriptors[DESCRIPTORS] = {
		[BOOT] = make_file(),	[OUTPUT] = link.log,	 [ERRORS] = link.log,
		[BUNDLE] = link.bundle, [MODULES] = make_file(), [TRUSTED] = make_file(),
	};
	int answers = make_sockets(&descriptors[QUESTIONS]);

	link.messages = make_sockets(&descriptors[MESSAGES]);
	write_sources(descriptors);
	owner = getpid();
	answerer = fork_apart(&answers, 1);
	if (!answerer)
		become_answerer(policy, bundle_path);
	python = fork_apart(descriptors, DESCRIPTORS);
	if (!python)
		become_python(mitmproxy, tb_policy_mode(policy) == THREADBOX_MODE_COMPLAIN, rules);
	atexit(end_processes);
	close(answers);
	close(descriptors[BOOT]);
	close(descriptors[MESSAGES]);
	close(descriptors[QUESTIONS]);
	close(descriptors[MODULES]);
	close(descriptors[TRUSTED]);
	return link;
}
