// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - what no sandbox allows
 */

#include <linux/bpf.h>
#include <linux/capability.h>
#include <linux/compat.h>
#include <linux/cred.h>
#include <linux/key.h>
#include <linux/ptrace.h>
#include <linux/socket.h>
#include <asm/syscall.h>

#include "check.h"
#include "compat.h"
#include "mount_cache.h"

/* These only widen operations that have a hook of their own, or lock memory. */
#define ORDINARY_CAPS \
	(BIT_ULL(CAP_CHOWN) | BIT_ULL(CAP_DAC_OVERRIDE) | BIT_ULL(CAP_DAC_READ_SEARCH) | \
	 BIT_ULL(CAP_FOWNER) | BIT_ULL(CAP_FSETID) | BIT_ULL(CAP_KILL) | BIT_ULL(CAP_SETGID) | \
	 BIT_ULL(CAP_SETUID) | BIT_ULL(CAP_NET_BIND_SERVICE) | BIT_ULL(CAP_IPC_LOCK) | \
	 BIT_ULL(CAP_IPC_OWNER) | BIT_ULL(CAP_SYS_CHROOT) | BIT_ULL(CAP_SYS_NICE) | \
	 BIT_ULL(CAP_LEASE))

/*
 * On an io_uring worker, borrowed credentials may be a request's. Overlayfs's are told
 * by the one capability that it drops: if it were refused its xattrs, it would cache deleted
 * files for every process.
 */
static bool overlay_is_acting(const struct cred *cred, int cap)
{
	return cap == CAP_SYS_ADMIN && cred == current_cred() && cred != current_real_cred() &&
	       !cap_raised(cred->cap_effective, CAP_SYS_RESOURCE);
}

/*
 * The only gate for modules, reboot, setns, the clock and much else. Ordinary
 * calls ask it too, to choose between limits, so a refusal is never a violation.
 */
static int hook_capable(const struct cred *cred, struct user_namespace *ns, int cap,
			unsigned int opts)
{
	if (!tb_watched(TB_FORBIDDEN) || BIT_ULL(cap) & ORDINARY_CAPS || !in_task() ||
	    tb_kernel_is_acting() || overlay_is_acting(cred, cap))
		return 0;
	return tb_check_probe(cap == CAP_SETPCAP ? TB_ID : TB_FORBIDDEN, "capability");
}

static int hook_sb_mount(const char *source, const struct path *path, const char *type,
			 unsigned long flags, void *data)
{
	int err = tb_forbid("mount");

	if (!err)
		tb_mounts_will_change();
	return err;
}

static int hook_path_chroot(const struct path *path)
{
	return tb_forbid("chroot");
}

static int hook_userns_create(const struct cred *cred)
{
	return tb_forbid("namespace");
}

static int hook_syslog(int type)
{
	return tb_forbid("syslog");
}

/* What the promises cover may itself be a module: IPv6, and the ciphers of a filesystem. */
static int hook_kernel_module_request(char *name)
{
	if (!tb_watched(TB_FORBIDDEN) || tb_kernel_is_acting() ||
	    !strcmp(name, "net-pf-" __stringify(PF_INET6)) || str_has_prefix(name, "crypto"))
		return 0;
	return tb_check_probe(TB_FORBIDDEN, "module");
}

/* Runtimes ask for a ring or a userfaultfd to learn whether they can have one. */
static int hook_inode_init_security_anon(struct inode *inode, const struct qstr *name,
					 const struct inode *context)
{
	if (!tb_watched(TB_FORBIDDEN) ||
	    (strcmp(name->name, "[io_uring]") && strcmp(name->name, "[userfaultfd]")))
		return 0;
	return tb_check_probe(TB_FORBIDDEN, "anon_inode");
}

#ifdef CONFIG_KEYS
/* Kerberos and PAM try the keyrings first, and filesystems find their keys there. */
static int hook_key_alloc(struct key *key, const struct cred *cred, unsigned long flags)
{
	/* setuid() makes keys that no quota counts. */
	if (flags & KEY_ALLOC_NOT_IN_QUOTA || tb_kernel_is_acting())
		return 0;
	return tb_forbid_quietly("key");
}

static bool in_key_call(void)
{
	int nr = syscall_get_nr(current, current_pt_regs());

#ifdef CONFIG_IA32_EMULATION
	if (in_ia32_syscall())
		return nr == __NR_ia32_keyctl || nr == __NR_ia32_request_key;
#endif
	/* Other 32-bit programs have numbers of their own, so any call may be one of these. */
	return in_compat_syscall() || nr == __NR_keyctl || nr == __NR_request_key;
}

static int hook_key_permission(key_ref_t key, const struct cred *cred, enum key_need_perm need)
{
	/* To keyctl(), the right to search is also the right to sign, and to invalidate. */
	if (!tb_watched(TB_FORBIDDEN) || tb_kernel_is_acting() ||
	    (need == KEY_NEED_SEARCH && !in_key_call()))
		return 0;
	return tb_check_probe(TB_FORBIDDEN, "key");
}
#endif

#ifdef CONFIG_BPF_SYSCALL
#ifdef TB_HAVE_BPF_KERNEL_FLAG
static int hook_bpf(int cmd, union bpf_attr *attr, unsigned int size, bool kernel)
#else
static int hook_bpf(int cmd, union bpf_attr *attr, unsigned int size)
#endif
{
	return tb_forbid("bpf");
}
#endif

#ifdef CONFIG_PERF_EVENTS
static int hook_perf_event_open(int type)
{
	return tb_forbid("perf");
}
#endif

static struct security_hook_list hooks[] __ro_after_init = {
	LSM_HOOK_INIT(capable, hook_capable),
	LSM_HOOK_INIT(sb_mount, hook_sb_mount),
	LSM_HOOK_INIT(path_chroot, hook_path_chroot),
	LSM_HOOK_INIT(userns_create, hook_userns_create),
	LSM_HOOK_INIT(syslog, hook_syslog),
	LSM_HOOK_INIT(kernel_module_request, hook_kernel_module_request),
	LSM_HOOK_INIT(inode_init_security_anon, hook_inode_init_security_anon),
#ifdef CONFIG_KEYS
	LSM_HOOK_INIT(key_alloc, hook_key_alloc),
	LSM_HOOK_INIT(key_permission, hook_key_permission),
#endif
#ifdef CONFIG_BPF_SYSCALL
	LSM_HOOK_INIT(bpf, hook_bpf),
#endif
#ifdef CONFIG_PERF_EVENTS
	LSM_HOOK_INIT(perf_event_open, hook_perf_event_open),
#endif
};

void __init tb_add_system_hooks(void)
{
	tb_add_hooks(hooks, ARRAY_SIZE(hooks));
}
