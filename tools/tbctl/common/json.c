// SPDX-License-Identifier: MIT
/* Writing JSON. */

#include <inttypes.h>
#include <string.h>
#include <threadbox_tool.h>

#include "common/escape.h"
#include "common/json.h"

static void print_character(FILE *out, uint32_t code)
{
	static const char specials[] = "\"\\\b\f\n\r\t", letters[] = "\"\\bfnrt";
	const char *special = code < 0x80 ? strchr(specials, code) : NULL;

	if (special)
		fprintf(out, "\\%c", letters[special - specials]);
	else if (code >= ' ' && code <= '~')
		fputc(code, out);
	else if (code <= 0xffff)
		fprintf(out, "\\u%04X", code);
	else /* JSON spells the rest as a UTF-16 surrogate pair. */
		fprintf(out, "\\u%04X\\u%04X", 0xd800 + ((code - 0x10000) >> 10),
			0xdc00 + (code & 0x3ff));
}

static void print_string(FILE *out, const char *raw, bool keeps_bytes)
{
	fputc('"', out);
	while (*raw) {
		uint32_t code;
		size_t length = decode_utf8(raw, &code);

		if (length)
			print_character(out, code);
		else if (keeps_bytes)
			print_character(out, 0xdc00 + (unsigned char)*raw);
		else
			fprintf(out, "\\\\x%02x", (unsigned char)*raw);
		raw += length ?: 1;
	}
	fputc('"', out);
}

/* Writes what goes before a value, and returns the stream for the value itself. */
static FILE *start_value(struct json *json, const char *key)
{
	if (json->needs_comma)
		fputs(", ", json->out);
	if (key) {
		print_string(json->out, key, false);
		fputs(": ", json->out);
	}
	json->needs_comma = true;
	return json->out;
}

static void begin(struct json *json, const char *key, char bracket)
{
	fputc(bracket, start_value(json, key));
	json->needs_comma = false;
	json->depth++;
}

static void end(struct json *json, char bracket)
{
	fputc(bracket, json->out);
	json->needs_comma = --json->depth;
	if (!json->depth)
		fputc('\n', json->out);
}

void json_begin_object(struct json *json, const char *key)
{
	begin(json, key, '{');
}

void json_begin_array(struct json *json, const char *key)
{
	begin(json, key, '[');
}

void json_end_object(struct json *json)
{
	end(json, '}');
}

void json_end_array(struct json *json)
{
	end(json, ']');
}

void json_text(struct json *json, const char *key, const char *raw)
{
	if (raw)
		print_string(start_value(json, key), raw, json->keeps_bytes);
	else
		json_null(json, key);
}

void json_null(struct json *json, const char *key)
{
	fputs("null", start_value(json, key));
}

void json_bool(struct json *json, const char *key, bool value)
{
	fputs(value ? "true" : "false", start_value(json, key));
}

void json_integer(struct json *json, const char *key, intmax_t value)
{
	fprintf(start_value(json, key), "%jd", value);
}

void json_seconds(struct json *json, const char *key, uint64_t microseconds)
{
	fprintf(start_value(json, key), "%" PRIu64 ".%06" PRIu64, microseconds / 1000000,
		microseconds % 1000000);
}

void json_promises(struct json *json, const char *key, uint32_t promises)
{
	char name[TB_PROMISES_SIZE];

	json_begin_array(json, key);
	for (uint32_t bit = 1; bit & THREADBOX_PROMISE_ALL; bit <<= 1)
		if (promises & bit)
			json_text(json, NULL, tb_format_promises(bit, name));
	json_end_array(json);
}
