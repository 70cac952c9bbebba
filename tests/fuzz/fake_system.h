/* SPDX-License-Identifier: MIT */
/*
 * Goes before every source file, so that no input reaches this machine's files or its resolver.
 * Macros, because the linker's --wrap would catch libFuzzer's own calls too.
 *
 * Every path exists, unless it holds a "?"; with a "!" it is a directory, and one that ends in "&"
 * is a link to itself. Every host is 192.0.2.1, unless its name holds a "_". Every file that is
 * opened has the contents that were given last.
 */
#ifndef THREADBOX_FAKE_SYSTEM_H
#define THREADBOX_FAKE_SYSTEM_H

#include <fcntl.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

void fake_contents(const void *data, size_t size);

int fake_open(void);
FILE *fake_fopen(void);
int fake_stat(const char *path, struct stat *status);
int fake_statx(const char *path, struct statx *status);
char *fake_realpath(const char *path, char *resolved);
ssize_t fake_readlink(const char *path, char *target, size_t size);
int fake_getaddrinfo(const char *host, struct addrinfo **found);

#define open(path, ...) ((void)(path), fake_open())
#define fopen(...) fake_fopen()
#define stat(path, status) fake_stat(path, status)
#define lstat(path, status) fake_stat(path, status)
#define statx(parent, path, flags, mask, status) fake_statx(path, status)
#define realpath(path, resolved) fake_realpath(path, resolved)
#define readlink(path, target, size) fake_readlink(path, target, size)
#define getaddrinfo(host, service, hints, found) ((void)(hints), fake_getaddrinfo(host, found))
#define freeaddrinfo(found) ((void)(found))

#endif
