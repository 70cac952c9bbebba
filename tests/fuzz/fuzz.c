// SPDX-License-Identifier: MIT
/* What the fuzz targets share. */

#include <errno.h>
#include <sanitizer/common_interface_defs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <threadbox.h>

#include "common/error.h"
#include "fuzz.h"

/* The library cuts its messages a few bytes later. */
#define LONGEST_MESSAGE 1000

void violated(const char *property, const char *file, int line)
{
	char report[1024];

	/* Standard error is closed, since the parsers talk on it. */
	snprintf(report, sizeof(report), "%s:%d: this does not hold: %s", file, line, property);
	__sanitizer_report_error_summary(report);
	abort();
}

uint8_t take_byte(struct input *input)
{
	if (!input->size)
		return 0;
	input->size--;
	return *input->data++;
}

char *take_text(struct input *input)
{
	char *text = strndup((const char *)input->data, input->size);

	CHECK(text);
	input->data += strlen(text);
	input->size -= strlen(text);
	take_byte(input);
	return text;
}

bool same_text(const char *left, const char *right)
{
	return left && right ? !strcmp(left, right) : left == right;
}

bool has_control(const char *text)
{
	for (; *text; text++)
		if ((unsigned char)*text < ' ' || *text == 0x7f)
			return true;
	return false;
}

void forget_error(void)
{
	tb_fail(0, "%s", "");
}

void check_error(void)
{
	CHECK(errno == EINVAL);
	CHECK(*threadbox_error());
	CHECK(!has_control(threadbox_error()));
}

void check_whole_error(void)
{
	check_error();
	CHECK(strlen(threadbox_error()) <= LONGEST_MESSAGE);
}
