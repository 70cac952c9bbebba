// SPDX-License-Identifier: MIT
/* Choosing the backend that enforces sandboxes. */

#include <errno.h>
#include <stdlib.h>

#include "choice.h"
#include "common/error.h"
#include "common/text.h"
#include "compat/compat.h"
#include "lsm/lsm.h"

const struct tb_backend *const tb_backends[] = { &tb_lsm_backend, &tb_compat_backend, NULL };
const struct tb_backend *_Atomic tb_backend_in_use;

const struct tb_backend *tb_choose_backend(void)
{
	const char *wanted = getenv("THREADBOX_BACKEND"), *reason;
	bool lsm_only = wanted && tb_is(wanted, "lsm");

	if (wanted && *wanted && !lsm_only && !tb_is(wanted, "compat")) {
		tb_fail(EINVAL, "THREADBOX_BACKEND is \"%.64s\": use lsm, or unset it", wanted);
		return NULL;
	}
	reason = tb_lsm_backend.why_unavailable();
	if (!reason)
		return &tb_lsm_backend;
	if (lsm_only) {
		tb_fail(ENOSYS, "THREADBOX_BACKEND=lsm: %s", reason);
		return NULL;
	}
	reason = tb_compat_backend.why_unavailable();
	if (!reason)
		return &tb_compat_backend;
	tb_fail(ENOSYS, "this kernel does not run Threadbox, and the compat backend needs %s",
		reason);
	return NULL;
}

enum tb_backend_kind tb_backend_kind(void)
{
	const struct tb_backend *backend = tb_choose_backend();

	return backend ? backend->kind : TB_NO_BACKEND;
}

const char *threadbox_backend(void)
{
	const struct tb_backend *backend = tb_choose_backend();

	if (!backend || (backend->check_reach && backend->check_reach() < 0))
		return NULL;
	return backend->name;
}
