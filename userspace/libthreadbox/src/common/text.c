// SPDX-License-Identifier: MIT
/* Text that is built with stdio. */

#include "common/error.h"
#include "common/text.h"

char *tb_print_to_text(void (*print)(FILE *out, const void *subject), const void *subject)
{
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (out) {
		bool failed;

		print(out, subject);
		failed = ferror(out);
		if (fclose(out) == 0 && !failed)
			return text;
	}
	free(text);
	tb_fail_no_memory();
	return NULL;
}
