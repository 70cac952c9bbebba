// SPDX-License-Identifier: MIT
/* Sizes, durations and counts, as people write them. */

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/output.h"
#include "contain/quantity.h"

#define DIGITS "0123456789"
/* A double holds every whole number below this. */
#define QUANTITY_MAX (1ULL << 53)
/* This is the kernel's PID_MAX_LIMIT. */
#define COUNT_MAX (4 * 1024 * 1024)

static uint64_t size_unit(const char *unit)
{
	static const char prefixes[] = "KMGT";
	const char *prefix;

	if (!*unit || !strcasecmp(unit, "B"))
		return 1;
	prefix = strchr(prefixes, toupper((unsigned char)*unit++));
	if (!prefix || (*unit && strcasecmp(unit, "B") && strcasecmp(unit, "iB")))
		return 0;
	return 1ULL << (10 * (prefix - prefixes + 1));
}

static uint64_t duration_unit(const char *unit)
{
	static const struct {
		const char *name;
		uint64_t length;
	} units[] = {
		{ "", MICROSECONDS },	      { "ms", MICROSECONDS / 1000 },
		{ "s", MICROSECONDS },	      { "m", 60 * MICROSECONDS },
		{ "min", 60 * MICROSECONDS }, { "h", 3600 * MICROSECONDS },
	};

	for (size_t i = 0; i < COUNT_OF(units); i++)
		if (!strcmp(unit, units[i].name))
			return units[i].length;
	return 0;
}

uint64_t parse_quantity(const char *text, enum quantity kind)
{
	/* strtod() alone would take signs, blanks, exponents, hexadecimal and "inf". */
	const char *unit = text + strspn(text, DIGITS);
	double value = strtod(text, NULL);
	uint64_t whole;

	if (kind == QUANTITY_COUNT)
		return !*unit && value <= COUNT_MAX ? value : 0;
	if (*unit == '.')
		unit += 1 + strspn(unit + 1, DIGITS);
	value *= kind == QUANTITY_SIZE ? size_unit(unit) : duration_unit(unit);
	if (!(value >= 1 && value < QUANTITY_MAX))
		return 0;
	/* This rounds without adding 0.5, which from 2^52 up would change an odd whole number. */
	whole = value;
	return whole + (value - whole >= 0.5);
}

const char *quantity_hint(enum quantity kind)
{
	static const char *const hints[] = {
		[QUANTITY_SIZE] = "a size above zero and below 8192T, such as 4096, 512M or 1.5GiB",
		[QUANTITY_DURATION] = "a time above zero, such as 200ms, 1.5s, 2m or 1h",
		[QUANTITY_COUNT] = "a whole number from 1 to 4194304",
	};

	return hints[kind];
}
