/* SPDX-License-Identifier: MIT */
/* Measures one piece of work under one sandbox. */
#ifndef THREADBOX_BENCH_H
#define THREADBOX_BENCH_H

/* A negative result ends the run. */
#define must(call) must_succeed((long)(call), #call)
long must_succeed(long result, const char *call);

/* The median cost of work() in nanoseconds, in a new process that has called confine(). */
long measure(void (*confine)(void), void (*work)(void));

/* Each prints one table. The working directory is an empty tmpfs. */
void bench_open(void);

#endif
