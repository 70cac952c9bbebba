// SPDX-License-Identifier: GPL-2.0-only
/* Random address rules give the answers that reading them one by one would. */
#include "common.h"
#include "rules.h"

#define ROUNDS		60
#define QUESTIONS	150

/* Few bits and ports vary, so that the rules overlap often. */
static void choose_host(int family, __u8 *host)
{
	static const int varying[][4] = { { 1, 2, 3, 3 }, { 4, 7, 8, 15 } };

	memset(host, 0, 16);
	host[0] = 0x30;
	for (size_t i = 0; i < ARRAY_SIZE(varying[0]); i++)
		host[varying[family == AF_INET6][i]] = random() & 0x81;
}

static int choose_port(void)
{
	return random() % 2 ? 2000 + random() % 8 : 65535 - random() % 2;
}

static void add_random_rule(unsigned int other_kind)
{
	static const int families[] = { AF_INET, AF_INET6, AF_INET, AF_INET6, AF_UNSPEC };
	int family = families[random() % ARRAY_SIZE(families)];
	struct threadbox_address_rule *rule =
		address_rule(CONNECT, NULL, random() % 8 ? choose_port() : ANY_PORT);

	rule->family = family;
	if (family != AF_UNSPEC) {
		choose_host(family, rule->ip);
		rule->length = random() % (family == AF_INET ? 33 : 129);
	}
	if (rule->port && random() % 2)
		port_range(rule, rule->port > 3000 ? 65535 : rule->port + random() % 5);
	if (random() % 2)
		rule->kind = other_kind;
	else if (random() % 4 == 0)
		rule->access = random() % 2 ? BIND : BIND | CONNECT;
	else if (random() % 16 == 0)
		rule->flags |= THREADBOX_ADDRESS_UNBLOCKED;
}

static bool matches(const struct threadbox_address_rule *rule, int family, const __u8 *host,
		    int port)
{
	if (!(rule->access & CONNECT) || (rule->family != AF_UNSPEC && rule->family != family))
		return false;
	for (unsigned int bit = 0; bit < rule->length; bit++)
		if ((host[bit / 8] ^ rule->ip[bit / 8]) & 0x80 >> bit % 8)
			return false;
	return rule->flags & THREADBOX_ADDRESS_ANY_PORT || port == rule->port ||
	       (port > rule->port && port <= rule->last_port);
}

/* Returns the kind of the rule that decides, or 0. */
static unsigned int decide(const struct draft *rules, int count, int family, const __u8 *host,
			   int port)
{
	unsigned int kind = 0;
	int best = -1;

	for (int i = 0; i < count; i++) {
		const struct threadbox_address_rule *rule = &rules->addresses[i];
		int rank = 2 * rule->length + (rule->kind == THREADBOX_RULE_BLOCK);

		if (!matches(rule, family, host, port))
			continue;
		if (rules == &baseline_draft)
			return rule->kind;
		if (rule->flags & THREADBOX_ADDRESS_UNBLOCKED)
			rank = INT_MAX;
		if (rank > best) {
			best = rank;
			kind = rule->kind;
		}
	}
	return kind;
}

static int send_to(int fd, int family, const __u8 *host, int port)
{
	struct sockaddr_in6 v6 = { AF_INET6, htons(port) };
	struct sockaddr_in v4 = { AF_INET, htons(port) };

	memcpy(&v4.sin_addr, host, sizeof(v4.sin_addr));
	memcpy(&v6.sin6_addr, host, sizeof(v6.sin6_addr));
	return error_of(sendto(fd, "", 0, 0, family == AF_INET ? (void *)&v4 : (void *)&v6,
			       family == AF_INET ? sizeof(v4) : sizeof(v6)));
}

/* The namespace has no interface that is up, so a send that is allowed fails for that. */
static unsigned int kind_for(int error)
{
	if (error == ENETUNREACH || error == EADDRNOTAVAIL)
		return THREADBOX_RULE_GRANT;
	insist(error == EPERM || error == ECONNREFUSED);
	return error == EPERM ? 0 : THREADBOX_RULE_QUIET;
}

static void compare(struct __test_metadata *_metadata, unsigned int other_kind)
{
	int sockets[2], seen[THREADBOX_RULE_BLOCK + 1] = {};

	must(unshare(CLONE_NEWNET));
	must(-write_text(LOG_BURST, "1"));
	sockets[0] = must(socket(AF_INET, SOCK_DGRAM, 0));
	sockets[1] = must(socket(AF_INET6, SOCK_DGRAM, 0));
	for (int round = 0; round < scaled(ROUNDS * setting("THREADBOX_ROUNDS", 1)); round++) {
		const struct draft *rules;
		int count = 1 + round % 6 * 12;
		__u64 token;

		srandom(setting("THREADBOX_SEED", 1) + round);
		if (other_kind == THREADBOX_RULE_QUIET)
			in_baseline();
		rules = current_draft();
		for (int i = 0; i < count; i++)
			add_random_rule(other_kind);
		token = scope_from(finish_policy(DENY));
		for (int i = 0; i < QUESTIONS; i++) {
			int family = i % 2 ? AF_INET6 : AF_INET, port = choose_port();
			unsigned int kind;
			__u8 host[16];

			choose_host(family, host);
			kind = decide(rules, count, family, host, port);
			seen[kind]++;
			ASSERT_EQ(kind == THREADBOX_RULE_BLOCK ? 0 : kind,
				  kind_for(send_to(sockets[i % 2], family, host, port)))
				TH_LOG("in round %d, question %d", round, i);
		}
		must(-leave(token));
	}
	EXPECT_TRUE(seen[0] && seen[THREADBOX_RULE_GRANT] && seen[other_kind]);
	must(-write_text(LOG_BURST, "100000"));
}

TEST(the_longest_prefix_decides_beside_blocks)
{
	compare(_metadata, THREADBOX_RULE_BLOCK);
}

TEST(the_first_rule_decides_in_a_baseline)
{
	compare(_metadata, THREADBOX_RULE_QUIET);
}

TEST(each_of_the_most_rules_counts)
{
	int count = scaled(THREADBOX_RULES_MAX), fd;
	__u8 host[16] = { 10 };

	must(unshare(CLONE_NEWNET));
	fd = must(socket(AF_INET, SOCK_DGRAM, 0));
	for (int i = 0; i < count; i++)
		address_rule(CONNECT, format("10.%d.%d.1", i % 256, i / 256), 1 + i % 1000);
	confine_by_rules(DENY);
	for (int i = 0; i < count; i += 257) {
		memcpy(host + 1, (__u8 []){ i % 256, i / 256, 1 }, 3);
		ASSERT_EQ(ENETUNREACH, send_to(fd, AF_INET, host, 1 + i % 1000));
		ASSERT_EQ(EPERM, send_to(fd, AF_INET, host, 2 + i % 1000));
	}
}

TEST_HARNESS_MAIN
