// SPDX-License-Identifier: MIT
/* What libc and its usual companions open unasked, and why. */

#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "baseline/baseline.h"
#include "common/text.h"

#define READ THREADBOX_ACCESS_READ
#define LIST THREADBOX_ACCESS_LIST
#define WRITE THREADBOX_ACCESS_WRITE

#define LIBRARY_PLACES "/lib:/lib64:/usr/lib:/usr/lib32:/usr/lib64:/usr/local/lib:/usr/local/lib64"
#define LIBRARY_NAMES "*.so *.so.[0-9]*"
#define HEX4 "[0-9a-f][0-9a-f][0-9a-f][0-9a-f]"
/* OpenSSL's hashed names, *.crt, and every *.pem but *key.pem. */
#define CERTIFICATE_NAMES HEX4 HEX4 ".[0-9] *.crt *[!yY].pem *[!eE][yY].pem *[!kK][eE][yY].pem"
#define TEMPORARY_PLACES "/tmp:/var/tmp"

struct entry {
	const char *reason;
	/* The paths are separated by colons. */
	const char *paths;
	/* An environment variable that names more paths. */
	const char *variable;
	/*
	 * These globs are separated by spaces. Without any, the rule covers everything beneath its
	 * path.
	 */
	const char *names;
	/* If set, a directory counts only if it holds a file of this name. */
	const char *marker;
	/* The paths are single files. */
	bool files;
	uint32_t access;
	uint32_t flags;
	uint32_t when;
	/* If not 0, the access is refused quietly. */
	uint32_t error;
};

static const struct entry libraries = {
	"libraries loaded late", LIBRARY_PLACES, "LD_LIBRARY_PATH", LIBRARY_NAMES, .access = READ,
};

static const struct entry entries[] = {
	{ "the dynamic loader", "/etc/ld.so.cache:/etc/ld.so.preload", .files = true,
	  .access = READ },
	{ "iconv's list of modules", "/usr/lib:/usr/lib64", .names = "gconv-modules*",
	  .access = READ | LIST },
	{ "locale data and message catalogues",
	  "/usr/lib/locale:/usr/share/locale:/usr/share/locale-langpack", .access = READ | LIST },
	{ "locale names", "/etc/locale.alias", .files = true, .access = READ },
	{ "time zones", "/usr/share/zoneinfo", .access = READ | LIST },
	{ "time zones kept elsewhere", NULL, "TZDIR", .marker = "UTC", .access = READ | LIST },
	{ "the local time zone", "/etc/localtime:/etc/timezone", .files = true, .access = READ },
	{ "every look-up through NSS", "/etc/nsswitch.conf", .files = true, .access = READ },
	{ "OpenSSL's settings", "/etc/ssl/openssl.cnf:/etc/pki/tls/openssl.cnf", .files = true,
	  .access = READ },
	{ "GnuTLS's settings", "/etc/gnutls/config", .files = true, .access = READ },
	{ "libgcrypt's settings", "/etc/gcrypt", .access = READ },
	{ "OpenSSL's own directory, whose settings need not link to /etc", "/usr/lib/ssl",
	  .names = "*.cnf", .access = READ, .flags = THREADBOX_PATH_SHALLOW },
	{ "settings that openssl.cnf includes",
	  "/etc/crypto-policies:/usr/share/crypto-policies:/etc/pki/tls/openssl.d",
	  .access = READ | LIST },
	{ "CA certificates, without which TLS trusts nobody", "/etc/ssl/certs:/etc/pki/tls/certs",
	  "SSL_CERT_DIR", CERTIFICATE_NAMES, .access = READ, .flags = THREADBOX_PATH_SHALLOW },
	{ "OpenSSL 3 lists its CA directory", "/etc/ssl/certs:/etc/pki/tls/certs", "SSL_CERT_DIR",
	  .access = LIST },
	{ "the CA bundle", "/etc/ssl/cert.pem", "SSL_CERT_FILE", .files = true, .access = READ },
	{ "where links to CA certificates lead",
	  "/usr/share/ca-certificates:/etc/pki/ca-trust/extracted", .access = READ },
	{ "the site's own CA certificates", "/usr/local/share/ca-certificates", .names = "*.crt",
	  .access = READ },
	{ "counting processors", "/sys/devices/system/cpu", .access = READ | LIST },
	{ "allocators ask about huge pages", "/sys/kernel/mm/transparent_hugepage",
	  .access = READ },
	{ "free() asks before it trims a heap", "/proc/sys", .names = "overcommit_memory",
	  .access = READ },
	{ "crypto libraries ask about FIPS mode", "/proc/sys", .names = "fips_enabled",
	  .access = READ },
	{ "limits on groups and capabilities", "/proc/sys", .names = "ngroups_max cap_last_cap",
	  .access = READ },
	{ "libselinux looks for its file system", "/proc", .names = "filesystems", .access = READ,
	  .flags = THREADBOX_PATH_SHALLOW },
	{ "pthread_getattr_np() looks for the main stack", "/proc", .names = "maps", .access = READ,
	  .error = EACCES },
	{ "Rust counts processors without its cgroup's quota", "/proc", .names = "cgroup",
	  .access = READ, .error = EACCES },
	{ "libuuid does without its clock file", "/var/lib/libuuid", .names = "clock*.txt",
	  .access = READ | WRITE, .error = EACCES },
	{ "resolving names",
	  "/etc/hosts:/etc/resolv.conf:/etc/host.conf:/etc/gai.conf:/etc/services:/etc/protocols",
	  .files = true, .access = READ, .when = THREADBOX_PROMISE_NET },
	{ "POSIX shared memory and semaphores", "/dev/shm", .access = READ | WRITE,
	  .flags = THREADBOX_PATH_SHALLOW, .when = THREADBOX_PROMISE_UNIX },
	{ "cleaning a temporary directory", TEMPORARY_PLACES, "TMPDIR", .access = LIST,
	  .flags = THREADBOX_PATH_NEWER, .when = THREADBOX_PROMISE_WPATH },
	{ "finalizers of another thread's temporary files", TEMPORARY_PLACES, "TMPDIR",
	  .access = LIST | WRITE, .when = THREADBOX_WHEN_COLLECTING, .error = EROFS },
};

static const struct {
	const char *reason;
	const char *path;
} quiet_sockets[] = {
	{ "libc does without nscd", "/var/run/nscd/socket" },
	{ "libc does without nscd", "/run/nscd/socket" },
	{ "libuuid does without uuidd", "/var/run/uuidd/request" },
	{ "libuuid does without uuidd", "/run/uuidd/request" },
	{ "NSS goes on to DNS", "/run/systemd/resolve/io.systemd.Resolve" },
	{ "NSS does without userdb", "/run/systemd/userdb/io.systemd.Multiplexer" },
	{ "NSS does without userdb", "/run/systemd/userdb/io.systemd.DynamicUser" },
	{ "NSS does without userdb", "/run/systemd/userdb/io.systemd.Machine" },
	{ "NSS does without userdb", "/run/systemd/userdb/io.systemd.Home" },
	{ "NSS does without userdb", "/run/systemd/userdb/io.systemd.NamespaceResource" },
	{ "NSS does without SSSD", "/var/lib/sss/pipes/nss" },
	{ "NSS does without nslcd", "/var/run/nslcd/socket" },
	{ "NSS does without nslcd", "/run/nslcd/socket" },
	{ "NSS does without winbind", "/var/run/samba/winbindd/pipe" },
	{ "NSS does without winbind", "/run/samba/winbindd/pipe" },
	{ "NSS does without Avahi", "/var/run/avahi-daemon/socket" },
	{ "NSS does without Avahi", "/run/avahi-daemon/socket" },
};

/* Copies the next item of @list, and moves on. An item that does not fit becomes "". */
static bool next_item(const char **list, const char *separators, char *item, size_t size)
{
	size_t length;

	if (!*list || !*(*list += strspn(*list, separators)))
		return false;
	length = strcspn(*list, separators);
	tb_copy(item, *list, length < size ? length : 0);
	*list += length;
	return true;
}

static bool holds(const char *directory, const char *name)
{
	char path[PATH_MAX];

	return snprintf(path, sizeof(path), "%s/%s", directory, name) < PATH_MAX &&
	       !access(path, F_OK);
}

static int add_path(struct tb_rules *rules, const struct entry *entry, const char *path)
{
	struct tb_path_rule rule = {
		.path = path,
		.access = entry->access,
		.flags = entry->flags,
		.when = entry->when,
		.error = entry->error,
		.source.option = entry->reason,
	};
	char absolute[PATH_MAX], name[NAME_MAX];
	const char *names = entry->names;

	if (entry->files)
		return strlen(basename(path)) > NAME_MAX ? 0 : tb_baseline_add_file(rules, rule);
	if (*path != '/')
		rule.path = realpath(path, absolute);
	if (!rule.path || (entry->marker && !holds(rule.path, entry->marker)))
		return 0;
	if (!names)
		return tb_baseline_add_tree(rules, rule);
	rule.pattern = name;
	while (next_item(&names, " ", name, sizeof(name)))
		if (tb_baseline_add_tree(rules, rule) < 0)
			return -1;
	return 0;
}

static int add_paths(struct tb_rules *rules, const struct entry *entry, const char *paths)
{
	char path[PATH_MAX];

	while (next_item(&paths, ":", path, sizeof(path)))
		if (add_path(rules, entry, path) < 0)
			return -1;
	return 0;
}

static int add_entry(struct tb_rules *rules, const struct entry *entry)
{
	if (add_paths(rules, entry, entry->paths) < 0)
		return -1;
	return entry->variable ? add_paths(rules, entry, secure_getenv(entry->variable)) : 0;
}

bool tb_is_system_library_path(const char *path)
{
	const char *places = LIBRARY_PLACES;
	char place[32];

	while (next_item(&places, ":", place, sizeof(place)))
		if (tb_is_within(path, place))
			return !strstr(path, "/..");
	return false;
}

/* A library loads its plug-ins and dependencies from beside itself. */
static int add_loaded_object(struct dl_phdr_info *object, size_t size, void *rules)
{
	const char *path = object->dlpi_name, *slash = strrchr(path, '/');
	char directory[PATH_MAX];

	(void)size;
	if (!slash || tb_is_system_library_path(path))
		return 0;
	snprintf(directory, sizeof(directory), "%.*s", (int)(slash - path), path);
	return add_path(rules, &libraries, directory);
}

static int add_addresses(struct tb_rules *rules)
{
	const struct tb_address_rule probe = {
		.match.kind = THREADBOX_RULE_GRANT,
		.match.access = THREADBOX_ACCESS_BIND,
		.match.family = AF_INET6,
		.match.length = 128,
		.match.address[15] = 1,
		.source = { "urllib3 probes for IPv6 on import", "[::1]:0", 0 },
	};

	for (size_t i = 0; i < TB_COUNT(quiet_sockets); i++) {
		const char *path = quiet_sockets[i].path;
		struct tb_address_rule rule = {
			.match.kind = THREADBOX_RULE_QUIET,
			.match.access = THREADBOX_ACCESS_CONNECT,
			.match.family = AF_UNIX,
			.match.length = strlen(path),
			.source = { quiet_sockets[i].reason, path, 0 },
		};

		memcpy(rule.match.address, path, rule.match.length);
		if (tb_rules_add_address(rules, &rule) < 0)
			return -1;
	}
	return tb_rules_add_address(rules, &probe);
}

int tb_baseline_add_system(struct tb_rules *rules)
{
	if (add_entry(rules, &libraries) < 0 || dl_iterate_phdr(add_loaded_object, rules) < 0)
		return -1;
	for (size_t i = 0; i < TB_COUNT(entries); i++)
		if (add_entry(rules, &entries[i]) < 0)
			return -1;
	return add_addresses(rules);
}
