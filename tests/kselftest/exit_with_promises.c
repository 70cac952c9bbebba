// SPDX-License-Identifier: GPL-2.0-only
/* Exits with the promises that it was started under, or 255 if it is unconfined. */
#include <linux/threadbox.h>
#include <sys/prctl.h>

int main(void)
{
	struct threadbox_state state = {};

	if (prctl(PR_THREADBOX, THREADBOX_GET_STATE, &state, 0, 0) || !state.layers)
		return 255;
	return state.promises;
}
