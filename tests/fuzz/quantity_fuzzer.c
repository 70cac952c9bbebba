// SPDX-License-Identifier: MIT
/* Sizes, times and counts: only the documented forms pass, and a whole number is exact. */

#include <regex.h>
#include <stdlib.h>
#include <string.h>

#include "contain/quantity.h"
#include "fuzz.h"

#define NUMBER "^([0-9]+\\.?[0-9]*|\\.[0-9]+)"

static bool has_form(const char *text, enum quantity kind)
{
	static const char *const patterns[] = {
		[QUANTITY_SIZE] = NUMBER "([bB]|[kKmMgGtT]([iI]?[bB])?)?$",
		[QUANTITY_DURATION] = NUMBER "(ms|s|m|min|h)?$",
		[QUANTITY_COUNT] = "^[0-9]+$",
	};
	static regex_t forms[QUANTITY_COUNT + 1];
	static bool compiled[QUANTITY_COUNT + 1];

	CHECK(compiled[kind] || !regcomp(&forms[kind], patterns[kind], REG_EXTENDED | REG_NOSUB));
	compiled[kind] = true;
	return !regexec(&forms[kind], text, 0, NULL, 0);
}

static void check_quantity(const char *text, enum quantity kind, uint64_t limit)
{
	uint64_t value = parse_quantity(text, kind), product;
	char *unit, one[8] = "1";
	unsigned long long number;

	CHECK(value <= limit);
	if (!has_form(text, kind)) {
		CHECK(!value);
		return;
	}
	number = strtoull(text, &unit, 10);
	if (*unit == '.')
		return;
	if (__builtin_mul_overflow(number, parse_quantity(strcat(one, unit), kind), &product))
		product = 0;
	if (product > limit)
		product = 0;
	CHECK(value == product);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = take_text(&(struct input){ data, size });

	check_quantity(text, QUANTITY_SIZE, (1ULL << 53) - 1);
	check_quantity(text, QUANTITY_DURATION, (1ULL << 53) - 1);
	check_quantity(text, QUANTITY_COUNT, 1 << 22);
	free(text);
	return 0;
}
