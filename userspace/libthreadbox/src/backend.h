/* SPDX-License-Identifier: MIT */
/* Choosing what enforces sandboxes. */
#ifndef THREADBOX_BACKEND_H
#define THREADBOX_BACKEND_H

enum tb_backend { TB_NO_BACKEND, TB_LSM, TB_COMPAT };

/* The module wherever the kernel has it. TB_NO_BACKEND comes with a message. */
enum tb_backend tb_backend(void);

#endif
