/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Threadbox - how a layer answers for a file
 */
#ifndef _SECURITY_THREADBOX_FILE_ACCESS_H
#define _SECURITY_THREADBOX_FILE_ACCESS_H

#include "check.h"

enum tb_answer tb_ask_baseline(const struct tb_layer *layer, struct tb_request *request,
			       bool granted);
enum tb_answer tb_ask_file(const struct tb_layer *layer, struct tb_request *request);
enum tb_answer tb_ask_program(const struct tb_layer *layer, struct tb_request *request);
enum tb_answer tb_ask_interpreter(const struct tb_layer *layer, struct tb_request *request);
enum tb_answer tb_ask_symlink(const struct tb_layer *layer, struct tb_request *request);
enum tb_answer tb_ask_rmdir(const struct tb_layer *layer, struct tb_request *request);
int tb_check_link(const struct path *from, const struct path *to);
int tb_check_rename(const struct path *from, const struct path *to, bool exchange);

#endif /* _SECURITY_THREADBOX_FILE_ACCESS_H */
