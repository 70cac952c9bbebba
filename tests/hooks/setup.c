// SPDX-License-Identifier: GPL-2.0-only
/* Stands in for the module's setup.c: boot with leave_out=NAME, and that hook is not registered. */
#include <linux/init.h>
#include <linux/lsm_hooks.h>

static char left_out[64] __initdata;

static int __init choose(char *name)
{
	strscpy(left_out, name);
	return 1;
}
__setup("leave_out=", choose);

static bool __init is_left_out(const struct security_hook_list *hook)
{
#define LSM_HOOK(type, usual, name, ...)		\
	if (hook->scalls == static_calls_table.name)	\
		return !strcmp(#name, left_out);
#include <linux/lsm_hook_defs.h>
#undef LSM_HOOK
	return false;
}

static void __init add_the_rest(struct security_hook_list *hooks, int count,
				const struct lsm_id *id)
{
	for (int i = 0; i < count; i++)
		if (!is_left_out(&hooks[i]))
			security_add_hooks(&hooks[i], 1, id);
}

#define security_add_hooks add_the_rest
#include <../security/threadbox/setup.c>
