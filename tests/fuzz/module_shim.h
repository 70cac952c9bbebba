/* SPDX-License-Identifier: GPL-2.0-only */
/* As much of the kernel as the module's promises.c and line.c use. Its own headers are empty. */
#ifndef THREADBOX_FUZZ_MODULE_SHIM_H
#define THREADBOX_FUZZ_MODULE_SHIM_H

#include <errno.h>
#include <limits.h>
#include <linux/threadbox.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/sysmacros.h>

#include "fuzz.h"

typedef uint8_t u8;
typedef uint32_t u32;
typedef unsigned long long u64;
typedef int gfp_t;

#define TASK_COMM_LEN 16
#define SIN6_LEN_RFC2133 24
#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define IS_ERR(pointer) false
#define MAJOR(device) major(device)
#define MINOR(device) minor(device)
#define min_t(type, a, b) MIN((type)(a), (type)(b))
#define hex_asc_hi(byte) ("0123456789abcdef"[(byte) >> 4])
#define hex_asc_lo(byte) ("0123456789abcdef"[(byte) & 15])
#define str_yes_no(flag) ((flag) ? "yes" : "no")
#define kmalloc(size, gfp) malloc(size)
#define kfree free
#define __free(function) __attribute__((cleanup(free_at_exit)))
#define task_tgid_vnr(task) 1

static inline void free_at_exit(char **pointer)
{
	free(*pointer);
}

/* Where the kernel would cut a line short, this fails. */
struct seq_buf {
	char *next, *end;
};

static inline void seq_buf_putmem(struct seq_buf *out, const char *text, size_t size)
{
	CHECK(size < (size_t)(out->end - out->next));
	out->next = mempcpy(out->next, text, size);
}

#define seq_buf_init(out, line, size) (*(out) = (struct seq_buf){ line, (line) + (size) })
#define seq_buf_puts(out, text) seq_buf_putmem(out, text, strlen(text))
#define seq_buf_putc(out, byte) seq_buf_putmem(out, &(char){ byte }, 1)
#define seq_buf_str(out) (*(out)->next = '\0')
#define seq_buf_printf(out, ...) do { \
	char piece[256]; \
	CHECK(snprintf(piece, sizeof(piece), __VA_ARGS__) < (int)sizeof(piece)); \
	seq_buf_puts(out, piece); \
} while (0)

struct super_block {
	dev_t s_dev;
};

struct dentry {
	const char *spelling;
	const struct super_block *d_sb;
};

struct path {
	bool mnt;
	const struct dentry *dentry;
};

#define get_fs_root(fs, root) ((void)(root))
#define path_put(path) ((void)(path))
#define dentry_path_raw(dentry, buffer, size) ((dentry)->spelling)
#define __d_path(path, root, buffer, size) ((path)->dentry->spelling)

struct task_struct {
	int tgid, pid;
	bool fs;
	char comm[TASK_COMM_LEN];
};

/* In place of check.h, which brings in most of the kernel. */
#define _SECURITY_THREADBOX_CHECK_H

enum tb_wording { TB_SENTENCE, TB_FIELDS };

struct tb_policy {
	u32 promises;
	char name[THREADBOX_NAME_SIZE];
};

struct tb_layer {
	u8 kind, mode;
	bool events;
	const struct tb_policy *policy, *label;
};

struct tb_request {
	u32 promise, unless;
	const char *operation;
	const struct path *path;
	const struct sockaddr *address;
	int address_length;
	bool needs_promise;
};

#define tb_enforces(layer) ((layer)->mode != THREADBOX_MODE_COMPLAIN)
#define tb_is_beyond_rules(request) ((request)->needs_promise)

#endif
