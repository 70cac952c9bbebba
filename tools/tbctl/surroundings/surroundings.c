// SPDX-License-Identifier: MIT
/* What a command finds around it: its environment, descriptors, private places and network. */

#include <errno.h>
#include <linux/close_range.h>
#include <net/if.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/namespaces.h"
#include "common/output.h"
#include "common/policies.h"
#include "proxy/proxy.h"
#include "surroundings/caches.h"
#include "surroundings/environment.h"
#include "surroundings/git.h"
#include "surroundings/places.h"
#include "surroundings/surroundings.h"

static bool may_use_network(const struct threadbox_policy *policy)
{
	return policy_allows(policy, THREADBOX_PROMISE_NET, "socket", NULL);
}

static bool wants_private_network(const char *value, const struct threadbox_policy *policy)
{
	if (!strcasecmp(value, "auto"))
		return !may_use_network(policy);
	if (!strcasecmp(value, "false") || !strcasecmp(value, "no"))
		return false;
	if (strcasecmp(value, "true") && strcasecmp(value, "yes"))
		die("private_network is \"%s\": use true, false or auto", value);
	if (may_use_network(policy) && !(tb_policy_promises(policy) & THREADBOX_PROMISE_NET))
		die("--private-network leaves the command only a loopback of its own, so --connect "
		    "and --bind cannot reach an IP address: drop one of them, or use --domain");
	return true;
}

static void read_option(struct surroundings *surroundings, const char *option, const char *value)
{
	const struct {
		const char *name;
		bool *setting;
	} flags[] = {
		{ "clear_env", &surroundings->clear_env },
		{ "close_fds", &surroundings->close_fds },
		{ "contain", &surroundings->contain },
		{ "private_tmp", &surroundings->private_tmp },
		{ "git", &surroundings->git },
	};

	for (size_t i = 0; i < COUNT_OF(flags); i++)
		if (!strcmp(option, flags[i].name))
			*flags[i].setting = !strcmp(value, "true");
	if (!strcmp(option, "env"))
		strings_add(&surroundings->env, checked_env_option(value));
	else if (!strcmp(option, "cache"))
		strings_add(&surroundings->caches, checked_cache_option(value));
	else if (!strcmp(option, "domain"))
		proxy_add_domain(&surroundings->proxy, value);
	else if (!strcmp(option, "http"))
		proxy_add_http(&surroundings->proxy, value);
}

void surroundings_plan(struct surroundings *surroundings, struct threadbox_policy *policy)
{
	const char *option, *value, *network = "false";

	for (size_t i = 0; (option = tb_policy_command_option(policy, i, &value)); i++) {
		if (!strcmp(option, "private_network"))
			network = value;
		read_option(surroundings, option, value);
	}
	surroundings->private_network = wants_private_network(network, policy);
	if (surroundings->caches.count && !surroundings->private_tmp)
		die("the option cache needs a private /tmp: turn private_tmp on, or use a policy "
		    "file without that option");
	if (surroundings->proxy && !surroundings->private_network &&
	    tb_policy_promises(policy) & THREADBOX_PROMISE_NET)
		die("the net promise lets the command go around the proxy, so --domain and --http "
		    "would limit nothing: drop the promise, or add --private-network");
	if (!surroundings->directory && (surroundings->git || surroundings->private_tmp))
		die("cannot find the current directory: change to another");
	if (surroundings->git)
		allow_repository(policy, surroundings->directory);
}

bool surroundings_need_namespaces(const struct surroundings *surroundings)
{
	return surroundings->contain || surroundings->private_tmp || surroundings->private_network;
}

static void enter_private_network(struct threadbox_policy *policy)
{
	struct ifreq loopback = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	int fd;

	if (unshare(CLONE_NEWNET) < 0)
		die_of_namespaces("make a private network");
	fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (fd < 0 || ioctl(fd, SIOCSIFFLAGS, &loopback) < 0)
		die_of_namespaces("start the private network's loopback");
	close(fd);
	tb_policy_allow_whole_network(policy);
}

static void enter_directory(const char *directory)
{
	if (chdir(directory) < 0)
		die("cannot enter %s: %s", directory, strerror(errno));
}

void surroundings_enter(const struct surroundings *surroundings, struct launch *run)
{
	struct strings caches = { 0 }, variables = { 0 };

	/* THREADBOX_BACKEND must have its say before the environment changes. */
	if (surroundings->clear_env && tb_backend_kind() == TB_NO_BACKEND)
		die("%s", threadbox_error());
	if (surroundings->private_tmp) {
		for (size_t i = 0; i < surroundings->caches.count; i++)
			plan_cache(surroundings->caches.items[i], run->policy, &caches, &variables);
		mount_private_places(run->policy, &caches, surroundings->directory, run->argv[0]);
		enter_directory(surroundings->directory);
		/* The caller's own temporary directory is now out of sight or read-only. */
		unsetenv("TMPDIR");
	}
	if (surroundings->private_network)
		enter_private_network(run->policy);
	run->fallback_path = surroundings->clear_env ? getenv("PATH") : NULL;
	set_environment(surroundings->clear_env, &variables, &surroundings->env,
			surroundings->given_environment);
	if (surroundings->close_fds &&
	    syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC) < 0)
		die("cannot close the descriptors: %s; --close-fds needs close_range(), which a "
		    "container's profile may forbid", strerror(errno));
	if (surroundings->proxy)
		proxy_attach(surroundings->proxy, run->policy, surroundings->private_network);
	run->proxy = surroundings->proxy;
	strings_clear(&caches);
	strings_clear(&variables);
}
