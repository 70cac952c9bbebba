/* SPDX-License-Identifier: MIT */
/* What the fuzz targets share. */
#ifndef THREADBOX_FUZZ_H
#define THREADBOX_FUZZ_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CHECK(property) ((property) ? (void)0 : violated(#property, __FILE__, __LINE__))

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

_Noreturn void violated(const char *property, const char *file, int line);

struct input {
	const uint8_t *data;
	size_t size;
};

/* 0 once the input is used up. */
uint8_t take_byte(struct input *input);
/* Up to the next NUL, in an allocation of just that size. The caller frees it. */
char *take_text(struct input *input);

/* Either may be NULL. */
bool same_text(const char *left, const char *right);
bool has_control(const char *text);

/* Call the first before a library function, and the second if that has failed. */
void forget_error(void);
void check_error(void);
/* The same, and the input has not pushed the cause and the cure off the message's end. */
void check_whole_error(void);

#endif
