/* SPDX-License-Identifier: MIT */
/* The backend for kernels that have the Threadbox module. */
#ifndef THREADBOX_LSM_H
#define THREADBOX_LSM_H

#include "common/backend.h"

extern const struct tb_backend tb_lsm_backend;

#endif
