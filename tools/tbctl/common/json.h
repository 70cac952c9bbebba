/* SPDX-License-Identifier: MIT */
/*
 * Writing JSON, as one line of ASCII. tbctl has a writer of its own because `pip install` builds
 * it, and must need nothing but a compiler. The caller checks the stream for errors.
 */
#ifndef THREADBOX_JSON_H
#define THREADBOX_JSON_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <threadbox_tool.h>

/* A writer is initialized with { .out = stream }. */
struct json {
	FILE *out;
	/* A byte that is not UTF-8 becomes U+DC00 plus the byte, as in Python's file names. */
	bool keeps_bytes;
	unsigned int depth;
	bool needs_comma;
};

/* @key names a member of an object. It is NULL in an array, and for the outermost value. */
void json_begin_object(struct json *json, const char *key);
void json_begin_array(struct json *json, const char *key);
/* Ending the outermost value ends the line too. */
void json_end_object(struct json *json);
void json_end_array(struct json *json);

/* By default a byte that is not UTF-8 becomes the text \xNN. A NULL @raw becomes null. */
void json_text(struct json *json, const char *key, const char *raw);
void json_null(struct json *json, const char *key);
void json_bool(struct json *json, const char *key, bool value);
void json_integer(struct json *json, const char *key, intmax_t value);
void json_seconds(struct json *json, const char *key, uint64_t microseconds);
/* Writes an array with the name of each THREADBOX_PROMISE_* bit. */
void json_promises(struct json *json, const char *key, uint32_t promises);

#endif
