/* SPDX-License-Identifier: MIT */
/* Promise strings and names. */
#ifndef THREADBOX_PROMISES_H
#define THREADBOX_PROMISES_H

#include <stddef.h>
#include <stdint.h>

#define TB_PROMISES_SIZE 64

int tb_parse_promises(const char *text, uint32_t *promises);
/* Returns @text. */
char *tb_format_promises(uint32_t promises, char text[TB_PROMISES_SIZE]);
int tb_check_name(const char *name);
const char *tb_mode_name(uint32_t mode);

#endif
