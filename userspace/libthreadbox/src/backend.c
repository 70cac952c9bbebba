// SPDX-License-Identifier: MIT
/* Choosing what enforces sandboxes. */

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <threadbox.h>
#include <unistd.h>

#include "backend.h"
#include "compat.h"
#include "error.h"
#include "text.h"

enum tb_backend tb_backend(void)
{
	const char *wanted = getenv("THREADBOX_BACKEND");
	bool lsm_only = wanted && tb_is(wanted, "lsm");

	if (wanted && *wanted && !lsm_only && !tb_is(wanted, "compat")) {
		tb_fail(EINVAL, "THREADBOX_BACKEND is \"%.64s\": use lsm, or unset it", wanted);
		return TB_NO_BACKEND;
	}
	if (tb_prctl(THREADBOX_GET_ABI, NULL) >= THREADBOX_ABI_VERSION)
		return TB_LSM;
	if (!lsm_only)
		return tb_compat_check_kernel() < 0 ? TB_NO_BACKEND : TB_COMPAT;
	tb_kernel_check();
	tb_fail_within("THREADBOX_BACKEND=lsm");
	return TB_NO_BACKEND;
}

const char *threadbox_backend(void)
{
	enum tb_backend backend = tb_backend();
	int fd;

	if (backend != TB_LSM)
		return backend == TB_COMPAT ? "compat" : NULL;
	fd = tb_kernel_open("abi", O_RDONLY);
	if (fd < 0)
		return NULL;
	close(fd);
	return "lsm";
}
