/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Threadbox - the wording of log lines
 */
#ifndef _SECURITY_THREADBOX_LINE_H
#define _SECURITY_THREADBOX_LINE_H

#include "check.h"

struct seq_buf;

char *tb_format_line(const struct tb_layer *layer, const struct tb_request *request, bool granted,
		     enum tb_wording wording, gfp_t gfp);
char *tb_format_use(const struct tb_request *request, u64 id, const char *arguments, size_t size);
void tb_copy_comm(char *comm);
void tb_print_state(struct seq_buf *out, const struct threadbox_state *state);
void tb_print_word(struct seq_buf *out, const char *text, size_t size);
void tb_print_address(struct seq_buf *out, const char *label, const struct sockaddr *address,
		      int length);
const char *tb_spell_path(const struct path *path, char *buffer, dev_t *device);

#endif /* _SECURITY_THREADBOX_LINE_H */
