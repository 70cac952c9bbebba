/* SPDX-License-Identifier: MIT */
/* Promises in the JSON of ps, log and learn. */
#ifndef THREADBOX_PROMISE_LIST_H
#define THREADBOX_PROMISE_LIST_H

#include "output.h"
#include "promises.h"

static inline json_t *promise_list(uint32_t promises)
{
	json_t *list = allocated(json_array());
	char word[TB_PROMISES_SIZE];

	for (uint32_t bit = 1; bit && bit <= promises; bit <<= 1)
		if (promises & bit)
			json_array_append_new(list, as_json(tb_format_promises(bit, word)));
	return list;
}

#endif
