// SPDX-License-Identifier: MIT
/* The files and hosts that fake_system.h describes. */

#include <arpa/inet.h>
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>

#include "fake_system.h"
#include "fuzz.h"

static int contents = -1;

void fake_contents(const void *data, size_t size)
{
	if (contents < 0)
		contents = memfd_create("contents", 0);
	CHECK(!ftruncate(contents, size) && pwrite(contents, data, size, 0) == (ssize_t)size);
}

int fake_open(void)
{
	CHECK(lseek(contents, 0, SEEK_SET) == 0);
	return dup(contents);
}

FILE *fake_fopen(void)
{
	return fdopen(fake_open(), "r");
}

int fake_stat(const char *path, struct stat *status)
{
	if (!*path || strchr(path, '?') || strlen(path) >= PATH_MAX) {
		errno = strlen(path) >= PATH_MAX ? ENAMETOOLONG : ENOENT;
		return -1;
	}
	*status = (struct stat){ .st_mode = strchr(path, '!') ? S_IFDIR : S_IFREG };
	return 0;
}

int fake_statx(const char *path, struct statx *status)
{
	*status = (struct statx){ 0 };
	return fake_stat(path, &(struct stat){ 0 });
}

char *fake_realpath(const char *path, char *resolved)
{
	if (fake_stat(path, &(struct stat){ 0 }) < 0)
		return NULL;
	return resolved ? strcpy(resolved, path) : strdup(path);
}

ssize_t fake_readlink(const char *path, char *target, size_t size)
{
	size_t length = strnlen(path, size);

	if (!length || path[length - 1] != '&') {
		errno = EINVAL;
		return -1;
	}
	memcpy(target, path, length);
	return length;
}

int fake_getaddrinfo(const char *host, struct addrinfo **found)
{
	static struct sockaddr_in address = { .sin_family = AF_INET };
	static struct addrinfo answer = {
		.ai_addr = (struct sockaddr *)&address,
		.ai_addrlen = sizeof(address),
	};

	inet_pton(AF_INET, "192.0.2.1", &address.sin_addr);
	*found = &answer;
	return strchr(host, '_') ? EAI_NONAME : 0;
}
