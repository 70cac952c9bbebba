// SPDX-License-Identifier: GPL-2.0-only
/* Rules on socket addresses. Each run has a network of its own, with nothing but loopback. */
#include "network.h"

#include <linux/netlink.h>
#include <netinet/ip.h>

static void client(void)
{
	address_rule(CONNECT, HERE, GOOD);
}

static void server(void)
{
	address_rule(BIND, HERE, FREE);
}

static void local_client(void)
{
	grant(CONNECT, "run", "good*", SHALLOW);
	address_rule(CONNECT, "@good", 0);
}

static void local_server(void)
{
	grant(BIND, "run", "mine", SHALLOW);
}

static void quiet_peer(const char *connected_to)
{
	held = must(stream(connected_to, -1));
	in_baseline();
	address_rule(CONNECT, "@good", 0)->kind = THREADBOX_RULE_QUIET;
}

static struct address unspecified(int port)
{
	struct address address = at(HERE, port);

	address.any.sa_family = AF_UNSPEC;
	return address;
}

static long send_batch(void)
{
	struct address to = at(HERE, BAD);
	struct mmsghdr message = { .msg_hdr = { .msg_name = &to, .msg_namelen = to.size } };

	return sendmmsg(udp(), &message, 1, 0);
}

static const unsigned char route[] = { IPOPT_NOP, IPOPT_LSRR, 7, 4, 127, 0, 0, 2 };
/* A segment routing header whose one segment is ::1. */
static const unsigned char route6[24] = { 0, 2, 4, [23] = 1 };

static long send_routed(void)
{
	struct address to = at(HERE, GOOD);
	union {
		struct cmsghdr header;
		char bytes[CMSG_SPACE(sizeof(route))];
	} control = { .header = { CMSG_LEN(sizeof(route)), SOL_IP, IP_RETOPTS } };
	struct msghdr message = {
		.msg_name = &to, .msg_namelen = to.size,
		.msg_control = &control, .msg_controllen = sizeof(control),
	};

	memcpy(control.bytes + CMSG_LEN(0), route, sizeof(route));
	return sendmsg(udp(), &message, 0);
}

ALLOWED(connect, client(), write(stream(HERE, GOOD), "x", 1));
STOPPED(other_port, client(), stream(HERE, BAD), .logged = " address=127.0.0.1:5001");
STOPPED(other_host, client(), stream(THERE, GOOD), .logged = " address=127.0.0.2:5000");
STOPPED(other_family, client(), stream("::1", GOOD), .logged = " address=[::1]:5000");
STOPPED(zero_is_not_loopback, client(), stream("0.0.0.0", GOOD));
ALLOWED(v6, address_rule(CONNECT, "::1", GOOD), stream("::1", GOOD));
STOPPED(v6_zero_is_not_loopback, address_rule(CONNECT, "::1", GOOD), stream("::", GOOD));
ALLOWED(any_port, address_rule(CONNECT, HERE, ANY_PORT), stream(HERE, BAD));
STOPPED(any_port_other_host, address_rule(CONNECT, HERE, ANY_PORT), stream(THERE, BAD));
ALLOWED(range, port_range(address_rule(CONNECT, HERE, GOOD), BAD),
	stream(HERE, GOOD) | stream(HERE, BAD));
ALLOWED(range_to_the_last_port, port_range(address_rule(CONNECT, "::1", 1), 65535),
	stream("::1", GOOD) | datagram("::1", 65535));
STOPPED(below_range, port_range(address_rule(CONNECT, HERE, BAD), FREE), stream(HERE, GOOD));
STOPPED(above_range, port_range(address_rule(CONNECT, HERE, 1), GOOD), stream(HERE, BAD));
STOPPED(range_other_host, port_range(address_rule(CONNECT, HERE, 1), BAD), stream(THERE, GOOD));
QUIET(probe_in_range, port_range(address_rule(CONNECT, HERE, 1), BAD),
	dial(SOCK_DGRAM, THERE, GOOD), EPERM);
ALLOWED(any_host, address_rule(CONNECT, NULL, GOOD), stream(THERE, GOOD) | stream("::1", GOOD));
STOPPED(any_host_other_port, address_rule(CONNECT, NULL, GOOD), stream(HERE, BAD));
ALLOWED(prefix, address_rule(CONNECT, "127.0.0.0", GOOD)->length = 30, stream("127.0.0.3", GOOD));
STOPPED(past_prefix, address_rule(CONNECT, "127.0.0.0", GOOD)->length = 30,
	stream("127.0.0.4", GOOD));
ALLOWED(mapped, client(), stream("::ffff:" HERE, GOOD));
STOPPED(mapped_other, client(), stream("::ffff:" THERE, GOOD));
STOPPED(mapped_is_not_v6, address_rule(CONNECT, "::", GOOD)->length = 0,
	stream("::ffff:" HERE, GOOD));
ALLOWED(fast_open, client(), send_to(tcp(), MSG_FASTOPEN, at(HERE, GOOD)));
STOPPED(fast_open_other, client(), send_to(tcp(), MSG_FASTOPEN, at(HERE, BAD)));
ALLOWED(multipath, client(), connect_to(mptcp(), at(HERE, GOOD)));
STOPPED(multipath_other, client(), connect_to(mptcp(), at(HERE, BAD)));
STOPPED(multipath_fast_open, client(), send_to(mptcp(), MSG_FASTOPEN, at(HERE, BAD)));

ALLOWED(send, client(), datagram(HERE, GOOD));
STOPPED(send_other, client(), datagram(HERE, BAD), .logged = " address=127.0.0.1:5001");
STOPPED(send_batch, client(), send_batch());
STOPPED(send_mapped, client(), datagram("::ffff:" HERE, BAD));
STOPPED(send_v4_on_v6, client(), send_to(udp6(), 0, at(HERE, BAD)));
STOPPED(send_unspecified, client(), send_to(udp(), 0, unspecified(BAD)));
STOPPED(send_past_peer, client(), send_to(dial(SOCK_DGRAM, HERE, GOOD), 0, at(HERE, BAD)));
STOPPED(udp_connect_other, client(), dial(SOCK_DGRAM, HERE, BAD));
ALLOWED(udp_disconnect, client(), connect_to(dial(SOCK_DGRAM, HERE, GOOD), unspecified(0)));
QUIET(udp_route_probe, client(), dial(SOCK_DGRAM, HERE, 0), EPERM);
QUIET(udp_sorting_probe, client(), dial(SOCK_DGRAM, THERE, GOOD), EPERM);
QUIET(udp_sorting_probe_of_a_server, server(), dial(SOCK_DGRAM, "::", FREE), EPERM);
QUIET(name_server_of_a_server, server(), dial(SOCK_DGRAM, HERE, 53), EPERM);
STOPPED(name_server_of_a_client, client(), dial(SOCK_DGRAM, HERE, 53));
STOPPED(sending_is_no_probe, client(), datagram(THERE, GOOD));
QUIET(earlier_connection_to_a_quiet_peer, quiet_peer("@good"), write(held, "x", 1), EPERM);
STOPPED(earlier_connection_to_another_peer, quiet_peer("@good2"), write(held, "x", 1));
STOPPED(source_route, client(), setsockopt(udp(), SOL_IP, IP_OPTIONS, route, sizeof(route)));
STOPPED(source_route_v6, client(),
	setsockopt(udp6(), SOL_IPV6, IPV6_RTHDR, route6, sizeof(route6)));
STOPPED(source_route_message, client(), send_routed());
STOPPED(other_protocol, client(), socket(AF_INET, SOCK_RAW, IPPROTO_UDP));
ALLOWED(route_netlink, client(), socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE));
QUIET(quiet_address,
	(client(), in_baseline(), address_rule(CONNECT, HERE, BAD)->kind = THREADBOX_RULE_QUIET),
	stream(HERE, BAD), ECONNREFUSED);

ALLOWED(bind_and_listen, server(), listen(bound(SOCK_STREAM, at(HERE, FREE)), 1));
ALLOWED(bind_in_range, port_range(address_rule(BIND, HERE, GOOD), FREE),
	bound(SOCK_STREAM, at(HERE, FREE)));
STOPPED(range_is_no_free_port, port_range(address_rule(BIND, HERE, 1), 65535),
	bound(SOCK_STREAM, at(HERE, 0)));
STOPPED(bind_other, server(), bound(SOCK_STREAM, at(THERE, FREE)), .logged = "=127.0.0.2:5002");
STOPPED(bind_everywhere, server(), bound(SOCK_DGRAM, at("0.0.0.0", FREE)));
STOPPED(bind_is_no_connect, address_rule(BIND, HERE, GOOD), stream(HERE, GOOD));
STOPPED(connect_is_no_bind, address_rule(CONNECT, HERE, FREE), bound(SOCK_STREAM, at(HERE, FREE)));
STOPPED(listen_unbound, server(), listen(tcp(), 1), .logged = " address=0.0.0.0:0");
ALLOWED(listen_anywhere, address_rule(BIND, "0.0.0.0", ANY_PORT), listen(tcp(), 1));
STOPPED(listen_bound_earlier, (held = bound(SOCK_STREAM, at(THERE, FREE)), server()),
	listen(held, 1));

ALLOWED(unix_path, local_client(), write(stream("run/good", -1), "x", 1));
ALLOWED(unix_symlink_in, local_client(), stream("to_good", -1));
ALLOWED(unix_directory, grant(CONNECT, ".", NULL, 0), stream("run/bad", -1));
STOPPED(unix_other, local_client(), stream("run/bad", -1), .logged = " path=%s/run/bad\n");
STOPPED(unix_symlink_out, local_client(), stream("run/good_link", -1));
QUIET(unix_rename_in, (promising(WPATH), local_client()), rename("run/bad", "run/good3"), EXDEV);
ALLOWED(unix_send, local_client(), datagram("run/good_log", -1));
STOPPED(unix_send_other, local_client(), datagram("run/bad_log", -1));
STOPPED(unix_hidden, (promising(UNIX), hide("run")), stream("run/good", -1));
ALLOWED(unix_bind, local_server(),
	listen(bound(SOCK_STREAM, at("run/mine", -1)), 1) ?:
	chmod("run/mine", 0600) ?: unlink("run/mine"));
STOPPED(unix_bind_other, local_server(), bound(SOCK_STREAM, at("run/other", -1)));
STOPPED(unix_bind_makes_no_file, local_server(), creat("run/mine", 0644));
STOPPED(unix_unlink_other, local_server(), unlink("run/bad"));
ALLOWED(abstract, local_client(), stream("@good", -1));
STOPPED(abstract_longer, local_client(), stream("@good2", -1), .logged = "=unix:@good2");
STOPPED(abstract_send, local_client(), datagram("@log", -1));
ALLOWED(abstract_bind, address_rule(BIND, "@mine", 0),
	listen(bound(SOCK_STREAM, at("@mine", -1)), 1));
STOPPED(abstract_bind_other, address_rule(BIND, "@mine", 0), bound(SOCK_STREAM, at("@other", -1)));

static long through_pair(void)
{
	int pair[2];

	return socketpair(AF_UNIX, SOCK_DGRAM, 0, pair) ?: write(pair[0], "x", 1);
}

ALLOWED(connected_earlier, (held = stream(HERE, BAD), client()), write(held, "x", 1));
ALLOWED(accepted_earlier, (accepted(HERE, BAD), client()), write(held, "x", 1));
STOPPED(earlier_with_other_family, (accepted(HERE, BAD), local_client()), write(held, "x", 1));
ALLOWED(unix_earlier, (held = stream("run/bad", -1), local_client()), write(held, "x", 1));
STOPPED(unix_earlier_with_other_family, (held = dial(SOCK_DGRAM, "run/bad_log", -1), client()),
	write(held, "x", 1));
STOPPED(inet_rules_are_no_unix, client(), stream("run/good", -1));
STOPPED(unix_rules_are_no_net, local_client(), stream(HERE, GOOD), .further = 1);
ALLOWED(pair_with_inet_rules, client(), through_pair());
ALLOWED(pair_with_unix_rules, local_client(), through_pair());

TEST_HARNESS_MAIN
