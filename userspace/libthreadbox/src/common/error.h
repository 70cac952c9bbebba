/* SPDX-License-Identifier: MIT */
/* The calling thread's last error. */
#ifndef THREADBOX_ERROR_H
#define THREADBOX_ERROR_H

#include "common/private.h"

/* Each tb_fail function sets errno and the thread's error message, and returns -1. */
int tb_fail(int error, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Prefixes the current message with the place where the error happened. */
int tb_fail_within(const char *format, ...) __attribute__((format(printf, 1, 2)));
int tb_fail_no_memory(void);
/* Returns whether @error is a lack of descriptors or memory, which says nothing about a file. */
bool tb_is_shortage(int error);
/* Fails with such an error. */
int tb_fail_short(int error);
/* Fails with EOPNOTSUPP, and says to do @instead in place of using @feature. */
int tb_compat_refuse(const char *feature, const char *instead);

/* Unlike strerror(), it opens no message catalogue, which a sandbox might forbid. */
const char *tb_describe(int error);
/* Works like close(), but keeps the errno of an earlier failure. */
void tb_close(int fd);

#endif
