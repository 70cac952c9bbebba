/* SPDX-License-Identifier: MIT */
/* What the cases share. Each uses libthreadbox as a C program would, in a process of its own. */
#ifndef SUPPORT_H
#define SUPPORT_H

#include <errno.h>
#include <string.h>
#include <threadbox.h>
#include <unistd.h>

#define CASE(name) \
	static void name(void); \
	__attribute__((constructor)) static void add_##name(void) { add_case(#name, name); } \
	static void name(void)
#define CHECK(condition) ((condition) ? (void)0 : fail(#condition, __FILE__, __LINE__))

void add_case(const char *name, void (*run)(void));
void fail(const char *condition, const char *file, int line);

bool has_promises(const char *promises);
bool unconfined(void);
struct threadbox_policy *compiled(const char *promises);
struct threadbox_policy *denying(const char *promises);
bool can_read(const char *path);
int status_of(pid_t child);

#endif
