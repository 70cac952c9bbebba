// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - the answer to lsm_get_self_attr()
 */

#include <linux/security.h>
#include <linux/seq_buf.h>
#include <linux/slab.h>
#include <uapi/linux/lsm.h>

#include "line.h"

/* Each byte of the name may take four. */
#define TEXT_SIZE (4 * THREADBOX_NAME_SIZE + 256)

static int hook_getselfattr(unsigned int attr, struct lsm_ctx __user *context, u32 *size, u32 flags)
{
	char *text __free(kfree) = NULL;
	struct threadbox_state state;
	struct seq_buf out;

	tb_thread_describe(tb_thread(current), &state);
	/* An unconfined thread has no attribute, so other programs see the list that they know. */
	if (attr != LSM_ATTR_CURRENT || !(state.layers + state.ceilings))
		return -EOPNOTSUPP;
	text = kzalloc(TEXT_SIZE, GFP_KERNEL);
	if (!text)
		return -ENOMEM;
	seq_buf_init(&out, text, TEXT_SIZE);
	tb_print_state(&out, &state);
	seq_buf_puts(&out, " name=");
	tb_print_word(&out, state.name, sizeof(state.name));
	return lsm_fill_user_ctx(context, size, text, strlen(text) + 1, LSM_ID_THREADBOX, 0) ?: 1;
}

static struct security_hook_list hooks[] __ro_after_init = {
	LSM_HOOK_INIT(getselfattr, hook_getselfattr),
};

void __init tb_add_selfattr_hooks(void)
{
	tb_add_hooks(hooks, ARRAY_SIZE(hooks));
}
