/* SPDX-License-Identifier: MIT */
/* Policies, as the library keeps them. */
#ifndef THREADBOX_POLICY_H
#define THREADBOX_POLICY_H

#include <threadbox.h>

#include "kernel.h"

/* It keeps its description, in order to compile again if its descriptor is closed. */
struct threadbox_policy {
	uint32_t promises;
	bool deny;
	bool complain;
	bool compiled;
	char name[THREADBOX_NAME_SIZE];
	struct tb_handle handle;
};

uint32_t tb_policy_mode(const struct threadbox_policy *policy);

#endif
