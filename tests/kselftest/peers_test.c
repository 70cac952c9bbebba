// SPDX-License-Identifier: GPL-2.0-only
/* With THREADBOX_POLICY_CHECK_PEERS, a connection is judged by its far end. */
#include "network.h"

#include <netinet/tcp.h>

static void client(void)
{
	checking_peers();
	address_rule(CONNECT, HERE, GOOD);
}

static void local_client(void)
{
	checking_peers();
	grant(CONNECT, "run", "good*", SHALLOW);
	address_rule(CONNECT, "@good", 0);
}

static long splice_held(void)
{
	int ends[2];

	return pipe(ends) ?: splice(held, NULL, ends[1], NULL, 4, 0);
}

static long set_option(void)
{
	return setsockopt(held, SOL_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
}

ALLOWED(named, (opened(HERE, GOOD), client()),
	send_held() | receive_held() | set_option() | shutdown(held, SHUT_WR));
ALLOWED(opened_inside, client(), write(stream(HERE, GOOD), "x", 1));
ALLOWED(promised, (opened(HERE, BAD), checking_peers(), promising(NET)), send_held());
STOPPED(send, (opened(HERE, BAD), client()), send_held(),
	.logged = " operation=send address=127.0.0.1:5001");
STOPPED(receive, (opened(HERE, BAD), client()), receive_held());
STOPPED(splice, (opened(HERE, BAD), client()), splice_held());
STOPPED(shut_down, (opened(HERE, BAD), client()), shutdown(held, SHUT_WR));
STOPPED(option, (opened(HERE, BAD), client()), set_option());
STOPPED(no_rule, (opened(HERE, GOOD), checking_peers()), send_held());
STOPPED(bind_rule, (opened(HERE, GOOD), checking_peers(), address_rule(BIND, HERE, ANY_PORT)),
	send_held());
STOPPED(v6, (opened("::1", GOOD), client()), send_held(), .logged = " address=[::1]:5000");
ALLOWED(mapped, (opened("::ffff:" HERE, GOOD), client()), send_held());
STOPPED(mapped_other, (opened("::ffff:" THERE, GOOD), client()), send_held());
STOPPED(stream_ignores_the_address, (opened(HERE, BAD), client()),
	send_to(held, 0, at(HERE, GOOD)), .logged = " address=127.0.0.1:5001");
ALLOWED(fast_open, client(), send_to(tcp(), MSG_FASTOPEN, at(HERE, GOOD)));
ALLOWED(multipath, client(), write(connect_to(mptcp(), at(HERE, GOOD)), "x", 1));
STOPPED(multipath_other,
	(held = must(connect_to(mptcp(), at(HERE, BAD))), accept_waiting(), client()), send_held());
ALLOWED(datagram, (held = dial(SOCK_DGRAM, HERE, GOOD), client()), send_held());
STOPPED(datagram_other, (held = dial(SOCK_DGRAM, HERE, BAD), client()), send_held());
ALLOWED(datagram_past_peer, (held = dial(SOCK_DGRAM, HERE, BAD), client()),
	send_to(held, 0, at(HERE, GOOD)));
ALLOWED(unconnected, (held = tcp(), client()), set_option());
STOPPED(unconnected_without_rules, (held = tcp(), checking_peers()), set_option());

static void reconnected(void)
{
	struct address nowhere = { .any.sa_family = AF_UNSPEC, .size = sizeof(nowhere.any) };

	accepted(HERE, GOOD);
	must(connect_to(held, nowhere));
	must(connect_to(held, at("::ffff:" HERE, BAD)));
	accept_waiting();
}

ALLOWED(accepted, (accepted(HERE, BAD), checking_peers()),
	send_held() | set_option() | shutdown(held, SHUT_WR));
ALLOWED(accepted_unix, (accepted("run/bad", -1), checking_peers()), send_held());
ALLOWED(accepted_inside, (must(stream(HERE, BAD)), client()), write(accept_waiting(), "x", 1));
STOPPED(accepting_needs_a_rule, (must(stream(HERE, GOOD)), checking_peers()),
	accept(servers[0].fd, NULL, NULL));
STOPPED(accepted_and_reconnected, (reconnected(), client()), send_held());

static void as_standard_input(void)
{
	opened(HERE, BAD);
	held = must(dup2(held, STDIN_FILENO));
}

ALLOWED(standard_stream, (as_standard_input(), checking_peers()), send_held());

/* The server's socket comes to show in "mounted", as it would in a container. */
static void mounted_alone(void)
{
	must(mkdir("mounted", 0755));
	make_file("mounted/socket");
	must(mount("run/bad", "mounted/socket", NULL, MS_BIND, NULL));
	checking_peers();
	grant(CONNECT, "mounted", "socket", SHALLOW);
}

static long through_pair(void)
{
	int pair[2];

	return socketpair(AF_UNIX, SOCK_STREAM, 0, pair) ?: write(pair[0], "x", 1);
}

static void quiet_peer(void)
{
	opened("@good2", -1);
	checking_peers();
	in_baseline();
	address_rule(CONNECT, "@good2", 0)->kind = THREADBOX_RULE_QUIET;
}

ALLOWED(unix_named, (opened("run/good", -1), local_client()), send_held() | receive_held());
STOPPED(unix_other, (opened("run/bad", -1), local_client()), send_held(),
	.logged = " path=%s/run/bad");
ALLOWED(unix_removed, (opened("run/good", -1), unlink("run/good"), local_client()), send_held());
ALLOWED(unix_closed, (close(opened("run/good", -1)), local_client()), receive_held());
STOPPED(unix_closed_without_rules, (close(opened("run/good", -1)), checking_peers()),
	receive_held());
STOPPED(unix_hidden, (opened("run/good", -1), checking_peers(), promising(UNIX), hide("run")),
	send_held());
ALLOWED(unix_datagram, (held = dial(SOCK_DGRAM, "run/good_log", -1), local_client()), send_held());
STOPPED(unix_datagram_other, (held = dial(SOCK_DGRAM, "run/bad_log", -1), local_client()),
	send_held());
ALLOWED(unix_through_another_mount, mounted_alone(), write(stream("mounted/socket", -1), "x", 1));
STOPPED(unix_beside_another_mount, (opened("run/good", -1), mounted_alone()), send_held());
ALLOWED(abstract, (opened("@good", -1), local_client()), send_held());
STOPPED(abstract_other, (opened("@good2", -1), local_client()), send_held(),
	.logged = "=unix:@good2");
QUIET(quiet_peer, quiet_peer(), send_held(), ECONNREFUSED);
ALLOWED(pair, checking_peers(), through_pair());

TEST(each_layer_keeps_to_its_own_setting)
{
	int served;

	enter_empty_directory();
	prepare_world();
	served = opened(HERE, GOOD);
	client();
	confine_by_rules(DENY);
	address_rule(CONNECT, HERE, BAD);
	confine_by_rules(DENY);
	EXPECT_EQ(1, send_held());
	EXPECT_EQ(1, write(served, "x", 1));
	confine(0, DENY);
	EXPECT_EQ(EPERM, error_of(send_held()));
	EXPECT_EQ(EPERM, error_of(write(served, "x", 1)));
}

TEST(a_lost_promise_takes_accepted_connections_too)
{
	int served;

	enter_empty_directory();
	prepare_world();
	make_file("secret");
	served = opened(HERE, GOOD);
	promising(RPATH);
	client();
	path_rule(THREADBOX_RULE_TAINT, "secret")->when = NET;
	ASSERT_EQ(0, enter_once(THREADBOX_RESTRICT_PROCESS, finish_policy(DENY)));
	EXPECT_EQ(1, write(served, "x", 1));
	must(open("secret", O_RDONLY));
	EXPECT_EQ(EPERM, error_of(write(served, "x", 1)));
	EXPECT_EQ(EPERM, error_of(send_held()));
}

TEST_HARNESS_MAIN
