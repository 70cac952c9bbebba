// SPDX-License-Identifier: GPL-2.0-only
/* BLOCK rules keep addresses out of reach, whatever a promise grants. */
#include "network.h"

#include <linux/ipv6.h>
#include <linux/netlink.h>
#include <netinet/ip.h>

/* Loopback gets these as aliases. */
#define OWN	"192.0.2.1"
#define OWN6	"2001:db8::1"

/* Succeeds if the sandbox lets it try an address to which the test's network has no route. */
static long unrouted(const char *host)
{
	return stream(host, GOOD) < 0 && errno != ENETUNREACH && errno != EADDRNOTAVAIL ? -1 : 0;
}

static struct threadbox_address_rule *net_but(const char *host, int length)
{
	struct threadbox_address_rule *rule = block(host, ANY_PORT);

	promising(NET);
	rule->length = length;
	return rule;
}

static void all_but_there(void)
{
	net_but(THERE, 32);
}

static void exception(const char *host, int length)
{
	address_rule(CONNECT, host, GOOD)->length = length;
}

ALLOWED(elsewhere, all_but_there(), write(stream(HERE, GOOD), "x", 1) | stream("::1", GOOD));
STOPPED(connect, all_but_there(), stream(THERE, GOOD), .logged = " address=127.0.0.2:5000");
STOPPED(send, all_but_there(), datagram(THERE, GOOD));
STOPPED(fast_open, all_but_there(), send_to(tcp(), MSG_FASTOPEN, at(THERE, GOOD)));
STOPPED(multipath, all_but_there(), connect_to(mptcp(), at(THERE, GOOD)));
QUIET(sorting_probe, all_but_there(), dial(SOCK_DGRAM, THERE, GOOD), EPERM);
STOPPED(v6, net_but("::1", 128), stream("::1", GOOD));
STOPPED(port, (promising(NET), block(NULL, BAD)), stream("::1", BAD));
ALLOWED(other_port, (promising(NET), block(NULL, BAD)), stream(HERE, GOOD));
STOPPED(range, (promising(NET), port_range(block(HERE, 1), BAD)), stream(HERE, GOOD));
ALLOWED(bind, all_but_there(), listen(bound(SOCK_STREAM, at(THERE, FREE)), 1));
STOPPED(a_block_grants_nothing, block(THERE, GOOD), stream(HERE, GOOD), .further = 1);
STOPPED(a_block_grants_no_socket, block(THERE, GOOD), tcp());

ALLOWED(longer_grant, (net_but("127.0.0.0", 8), exception(HERE, 32)), stream(HERE, GOOD));
STOPPED(beside_longer_grant, (net_but("127.0.0.0", 8), exception(HERE, 32)), stream(HERE, BAD));
STOPPED(longer_block, (exception("127.0.0.0", 8), block(HERE, GOOD)), stream(HERE, GOOD));
ALLOWED(beside_longer_block, (exception("127.0.0.0", 8), block(HERE, GOOD)), stream(THERE, GOOD));
STOPPED(tie, (exception(HERE, 32), block(HERE, ANY_PORT)), stream(HERE, GOOD));
STOPPED(tie_the_other_way, (block(HERE, ANY_PORT), exception(HERE, 32)), stream(HERE, GOOD));
ALLOWED(unblocked,
	(block(HERE, GOOD), address_rule(CONNECT, NULL, GOOD)->flags = THREADBOX_ADDRESS_UNBLOCKED),
	stream(HERE, GOOD));
STOPPED(beats_the_baseline, (all_but_there(), in_baseline(), exception(THERE, 32)),
	stream(THERE, GOOD));

STOPPED(unspecified, net_but("127.0.0.0", 8), stream("0.0.0.0", GOOD));
STOPPED(unspecified_v6, net_but("::1", 128), stream("::", GOOD));
STOPPED(unspecified_mapped, net_but(HERE, 32), stream("::ffff:0.0.0.0", GOOD));
ALLOWED(unspecified_at_another_port, (promising(NET), block(HERE, BAD)), stream("0.0.0.0", GOOD));
STOPPED(mapped, all_but_there(), stream("::ffff:" THERE, GOOD));
STOPPED(compatible, net_but(OWN, 32), unrouted("::" OWN));
STOPPED(translated, net_but(OWN, 32), unrouted("::ffff:0:" OWN));
STOPPED(nat64, net_but(OWN, 32), unrouted("64:ff9b::" OWN));
STOPPED(six_to_four, net_but(OWN, 32), unrouted("2002:c000:201::1"));
ALLOWED(other_embedded, net_but(OWN, 32), unrouted("64:ff9b::192.0.2.2") | unrouted("2003::" OWN));
ALLOWED(loopback_embeds_nothing, net_but("0.0.0.0", 8), stream("::1", GOOD));
STOPPED(grants_do_not_embed, (exception(OWN, 32), block(THERE, GOOD)), unrouted("64:ff9b::" OWN));

static void add_own_addresses(void)
{
	struct ifreq alias = { .ifr_name = "lo:1", .ifr_addr = at(OWN, 0).any };
	struct in6_ifreq alias6 = { at(OWN6, 0).v6.sin6_addr, 128, if_nametoindex("lo") };

	must(ioctl(udp(), SIOCSIFADDR, &alias));
	alias.ifr_netmask = at("255.255.255.255", 0).any;
	must(ioctl(udp(), SIOCSIFNETMASK, &alias));
	must(ioctl(udp6(), SIOCSIFADDR, &alias6));
	/* An IPv6 address becomes usable a little later. */
	while (bound(SOCK_DGRAM, at(OWN6, 0)) < 0 || dial(SOCK_DGRAM, OWN6, GOOD) < 0)
		usleep(10000);
}

static void not_this_machine(void)
{
	add_own_addresses();
	net_but(NULL, 0)->flags |= THREADBOX_ADDRESS_LOCAL;
}

STOPPED(own, not_this_machine(), stream(OWN, GOOD));
STOPPED(own_v6, not_this_machine(), stream(OWN6, GOOD));
STOPPED(own_embedded, not_this_machine(), unrouted("64:ff9b::" OWN));
ALLOWED(not_own, not_this_machine(), unrouted("192.0.2.2") | unrouted("2001:db8::2"));
ALLOWED(loopback_is_not_own, not_this_machine(), stream(HERE, GOOD) | stream("::1", GOOD));
ALLOWED(own_with_a_whole_grant, (not_this_machine(), exception(OWN, 32)), stream(OWN, GOOD));
STOPPED(own_with_a_wider_grant, (not_this_machine(), exception("192.0.2.0", 31)),
	stream(OWN, GOOD));

static const unsigned char route[] = { IPOPT_NOP, IPOPT_LSRR, 7, 4, 127, 0, 0, 2 };

STOPPED(other_protocol, all_but_there(), ping());
STOPPED(earlier_socket_of_another_protocol, (held = must(ping()), all_but_there()),
	connect_to(held, at(HERE, GOOD)));
STOPPED(source_route, all_but_there(), setsockopt(udp(), SOL_IP, IP_OPTIONS, route, sizeof(route)));
ALLOWED(route_netlink, all_but_there(), socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE));
ALLOWED(a_unix_block_leaves_net_whole, (promising(NET), block("@good", 0)), ping());

STOPPED(opened_earlier, (opened(THERE, GOOD), all_but_there()), send_held());
STOPPED(opened_earlier_with_an_address, (opened(THERE, GOOD), all_but_there()),
	send_to(held, 0, at(HERE, GOOD)));
STOPPED(opened_earlier_checking_peers, (opened(THERE, GOOD), all_but_there(), checking_peers()),
	receive_held());
ALLOWED(opened_earlier_elsewhere, (opened(HERE, GOOD), all_but_there()), send_held());
ALLOWED(accepted_earlier, (accepted(HERE, GOOD), net_but("127.0.0.0", 8)), send_held());

static void unix_but(const char *directory, const char *name)
{
	promising(UNIX | WPATH);
	block_path(directory, name);
}

static void bind_mount(const char *from, const char *to)
{
	make_file(to);
	must(mount(from, to, NULL, MS_BIND, NULL));
}

static void hidden_and_uncovered(void)
{
	must(mkdir("run/hidden", 0755) ?: mkdir("run/hidden/open", 0755));
	must(rename("run/bad", "run/hidden/open/bad"));
	hide("run/hidden");
	may_read("run/hidden/open");
}

STOPPED(unix_name, unix_but("run", "bad"), stream("run/bad", -1), .logged = " path=%s/run/bad\n");
ALLOWED(unix_other_name, unix_but("run", "bad"), write(stream("run/good", -1), "x", 1));
STOPPED(unix_directory, unix_but(".", NULL), datagram("run/bad_log", -1));
STOPPED(unix_symlink, unix_but("run", "bad"), stream("run/good_link", -1));
STOPPED(unix_bind_mount, (bind_mount("run/bad", "alias"), unix_but("run", "bad")),
	stream("alias", -1));
STOPPED(unix_mount_point, (bind_mount("run/bad", "alias"), unix_but(".", "alias")),
	stream("alias", -1));
ALLOWED(unix_bind_mount_of_another, (bind_mount("run/good", "alias"), unix_but("run", "bad")),
	stream("alias", -1));
STOPPED(unix_beneath_other_rules, (hidden_and_uncovered(), unix_but("run", NULL)),
	stream("run/hidden/open/bad", -1));
ALLOWED(unix_nearer_grant, (unix_but(".", NULL), grant(CONNECT, "run", NULL, 0)),
	stream("run/bad", -1));
STOPPED(unix_nearer_block, (block_path("run", NULL), grant(CONNECT, ".", NULL, 0)),
	stream("run/bad", -1));
ALLOWED(unix_name_beats_directory, (block_path("run", NULL), grant(CONNECT, "run", "good", 0)),
	stream("run/good", -1));
STOPPED(unix_tie, (block_path("run", "good"), grant(CONNECT, "run", "good", SHALLOW)),
	stream("run/good", -1));
STOPPED(unix_block_grants_nothing, block_path("run", "bad"), stream("run/good", -1));
QUIET(unix_rename_out, unix_but("run", "bad"), rename("run/bad", "run/free"), EXDEV);
QUIET(unix_link_out, unix_but("run", NULL), link("run/bad", "free"), EXDEV);
ALLOWED(unix_files_and_binds, unix_but("run", NULL),
	creat("run/file", 0644) | bound(SOCK_STREAM, at("run/mine", -1)));
STOPPED(unix_opened_earlier, (opened("run/bad", -1), unix_but("run", "bad")), send_held());
ALLOWED(unix_accepted_earlier, (accepted("run/bad", -1), unix_but("run", "bad")), send_held());
STOPPED(abstract, (promising(UNIX), block("@good", 0)), stream("@good", -1));
ALLOWED(abstract_other, (promising(UNIX), block("@good", 0)), stream("@good2", -1));
STOPPED(abstract_opened_earlier, (opened("@good", -1), promising(UNIX), block("@good", 0)),
	send_held());

TEST_HARNESS_MAIN
