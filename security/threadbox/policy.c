// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threadbox - compiled policies
 */

#include <linux/anon_inodes.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/mm.h>
#include <linux/net.h>
#include <linux/slab.h>
#include <linux/sock_diag.h>
#include <linux/uaccess.h>
#include <net/sock.h>

#include "policy.h"
#include "sized.h"

atomic_t tb_policy_count;
static atomic64_t last_id;

/**
 * tb_name_is_valid() - check a sandbox's name
 * @name: The name.
 * @length: Its bytes, without a NUL.
 *
 * Return: true if it fits, and has no control character.
 */
bool tb_name_is_valid(const char *name, size_t length)
{
	for (size_t i = 0; i < length; i++)
		if ((u8)name[i] < ' ' || name[i] == 0x7f)
			return false;
	return length < THREADBOX_NAME_SIZE;
}

/* A cookie names a socket for good without keeping it open. */
static u64 socket_cookie(int fd)
{
	int err;
	struct socket *sock = sockfd_lookup(fd, &err);
	u64 cookie;

	if (!sock)
		return 0;
	cookie = sock_gen_cookie(sock->sk);
	sockfd_put(sock);
	return cookie;
}

/**
 * tb_policy_has_stdio() - ask whether a socket was a standard stream when a policy was made
 * @policy: The policy.
 * @sk: The socket.
 *
 * Return: true if it was.
 */
bool tb_policy_has_stdio(const struct tb_policy *policy, const struct sock *sk)
{
	u64 cookie = atomic64_read(&sk->sk_cookie);

	for (size_t fd = 0; cookie && fd < ARRAY_SIZE(policy->stdio); fd++)
		if (policy->stdio[fd] == cookie)
			return true;
	return false;
}

static void free_policy(struct work_struct *work)
{
	struct tb_policy *policy = container_of(work, struct tb_policy, free_work);
	/* The policy itself lies in its arena. */
	struct tb_arena arena = policy->arena;

	tb_paths_release(&policy->paths);
	tb_arena_free(&arena);
	atomic_dec(&tb_policy_count);
}

/**
 * tb_policy_release() - free a policy whose last reference has gone, in any context
 * @policy: The policy.
 */
void tb_policy_release(struct tb_policy *policy)
{
	/* A program that replaces one policy with another must not have to wait for the work. */
	tb_arena_uncharge(&policy->arena);
	schedule_work(&policy->free_work);
}

/**
 * tb_policy_create() - make a policy without rules, at the calling user's cost
 * @promises: THREADBOX_PROMISE_* bits.
 * @mode: THREADBOX_MODE_*.
 * @name: A valid name.
 *
 * Context: May sleep.
 * Return: A counted policy, or an ERR_PTR() of tb_arena_alloc().
 */
struct tb_policy *tb_policy_create(u32 promises, u32 mode, const char *name)
{
	struct tb_arena arena = {};
	struct tb_policy *policy = tb_arena_alloc(&arena, sizeof(*policy));

	if (IS_ERR(policy)) {
		tb_arena_free(&arena);
		return policy;
	}
	policy->arena = arena;
	refcount_set(&policy->usage, 1);
	policy->promises = promises;
	policy->reach = promises;
	policy->watch = TB_EVERYTHING & ~promises;
	policy->mode = mode;
	policy->id = atomic64_inc_return(&last_id);
	for (size_t fd = 0; fd < ARRAY_SIZE(policy->stdio); fd++)
		policy->stdio[fd] = socket_cookie(fd);
	INIT_WORK(&policy->free_work, free_policy);
	strscpy(policy->name, name);
	atomic_inc(&tb_policy_count);
	return policy;
}

/**
 * tb_policy_same_rights() - compare two policies, but for their names and modes
 * @a: One policy.
 * @b: The other.
 *
 * Return: true if they have the same promises, options and rules.
 */
bool tb_policy_same_rights(const struct tb_policy *a, const struct tb_policy *b)
{
	return a == b ||
	       (a->promises == b->promises && a->inherit == b->inherit &&
		a->check_peers == b->check_peers && tb_paths_equal(&a->paths, &b->paths) &&
		tb_addresses_equal(&a->addresses, &b->addresses));
}

/* Returns NULL unless @file, which may be NULL, is a compiled policy. */
static struct tb_policy *policy_in(struct file *file)
{
	if (!file || file->f_op != &tb_policy_fops)
		return NULL;
	/* Pairs with the cmpxchg() in policy_ioctl(). */
	return smp_load_acquire(&file->private_data);
}

static noinline struct tb_policy *policy_from_mapping(u64 address)
{
	struct vm_area_struct *vma;
	struct tb_policy *policy;

	if (mmap_read_lock_killable(current->mm))
		return ERR_PTR(-EINTR);
	vma = vma_lookup(current->mm, address);
	policy = vma && vma->vm_start == address ? tb_policy_get(policy_in(vma->vm_file)) : NULL;
	mmap_read_unlock(current->mm);
	return policy ?: ERR_PTR(-EBADF);
}

/**
 * tb_policy_from_fd() - find the policy that user space names
 * @fd: Its descriptor, or THREADBOX_FD_MAPPED.
 * @id: Its id, or the address of its mapping.
 *
 * Context: May sleep.
 * Return: A counted reference, or an ERR_PTR().
 */
struct tb_policy *tb_policy_from_fd(int fd, u64 id)
{
	struct tb_policy *policy;

	CLASS(fd, f)(fd);
	if (fd_empty(f))
		return fd == THREADBOX_FD_MAPPED ? policy_from_mapping(id) : ERR_PTR(-EBADF);
	policy = policy_in(fd_file(f));
	return policy && policy->id == id ? tb_policy_get(policy) : ERR_PTR(-EBADF);
}

static int compile_rules(struct tb_policy *policy, struct threadbox_policy_attr *attr)
{
	int err = tb_paths_compile(&policy->paths, attr, &policy->arena) ?:
		  tb_addresses_compile(&policy->addresses, attr, &policy->arena);

	if (err)
		return err;
	policy->kinds = policy->paths.kinds | policy->addresses.kinds;
	policy->reach |= policy->addresses.promises;
	if (policy->paths.granted & (TB_CONNECT | TB_BIND))
		policy->reach |= TB_UNIX;
	if (policy->paths.granted & TB_EXECUTE)
		policy->watch |= TB_PROC;
	if (policy->paths.losable)
		policy->watch |= policy->paths.losable | TB_TAINTS;
	if (policy->paths.guard_count)
		policy->watch |= TB_RPATH | TB_WPATH | TB_UNIX | TB_PROC;
	policy->watch |= policy->addresses.blocked;
	if (policy->check_peers || policy->kinds & BIT(THREADBOX_RULE_BLOCK))
		policy->watch |= TB_PEERS;
	return 0;
}

static struct tb_policy *compile(struct threadbox_policy_attr *attr)
{
	struct tb_policy *policy;
	int err;

	if (attr->promises & ~THREADBOX_PROMISE_ALL || attr->mode > THREADBOX_MODE_COMPLAIN ||
	    attr->flags & ~(THREADBOX_POLICY_INHERIT | THREADBOX_POLICY_CHECK_PEERS) ||
	    !tb_name_is_valid(attr->name, strnlen(attr->name, sizeof(attr->name))))
		return ERR_PTR(-EINVAL);
	if (attr->path_count > THREADBOX_RULES_MAX || attr->address_count > THREADBOX_RULES_MAX)
		return ERR_PTR(-E2BIG);
	policy = tb_policy_create(attr->promises, attr->mode, attr->name);
	if (IS_ERR(policy))
		return policy;
	policy->inherit = attr->flags & THREADBOX_POLICY_INHERIT;
	policy->check_peers = attr->flags & THREADBOX_POLICY_CHECK_PEERS;
	err = compile_rules(policy, attr);
	if (err) {
		tb_policy_put(policy);
		return ERR_PTR(err);
	}
	return policy;
}

/* Compiles @attr, which is a copy of @user, and gives user space the fields that are output. */
static struct tb_policy *compile_for(struct threadbox_policy_attr __user *user,
				     struct threadbox_policy_attr *attr)
{
	struct tb_policy *policy;
	bool has_told;

	attr->failed_rule = -1;
	policy = compile(attr);
	attr->id = IS_ERR(policy) ? 0 : policy->id;
	has_told = !copy_to_user(user, attr, offsetof(struct threadbox_policy_attr, name));
	if (has_told || IS_ERR(policy))
		return policy;
	tb_policy_put(policy);
	return ERR_PTR(-EFAULT);
}

/**
 * tb_policy_compile() - make a policy, and a descriptor that stands for it
 * @user: Describes the policy.
 * @size: The bytes at @user.
 *
 * Context: May sleep.
 * Return: The descriptor, or a negative errno.
 */
int tb_policy_compile(struct threadbox_policy_attr __user *user, size_t size)
{
	struct threadbox_policy_attr attr;
	struct tb_policy *policy;
	int result;

	result = tb_copy_sized(&attr, sizeof(attr), offsetofend(typeof(attr), name), user, size);
	if (result)
		return result;
	policy = compile_for(user, &attr);
	if (IS_ERR(policy))
		return PTR_ERR(policy);
	result = anon_inode_getfd("[threadbox-policy]", &tb_policy_fops, policy,
				  O_RDONLY | O_CLOEXEC);
	if (result < 0)
		tb_policy_put(policy);
	return result;
}

static long policy_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	struct threadbox_policy_attr __user *user = (void __user *)arg;
	struct threadbox_policy_attr attr;
	struct tb_policy *policy;

	if (cmd != THREADBOX_IOC_COMPILE)
		return -ENOTTY;
	if (copy_from_user(&attr, user, sizeof(attr)))
		return -EFAULT;
	policy = compile_for(user, &attr);
	if (IS_ERR(policy))
		return PTR_ERR(policy);
	if (!cmpxchg(&file->private_data, NULL, policy))
		return 0;
	tb_policy_put(policy);
	return -EEXIST;
}

/*
 * The mapping has no pages. It only keeps the file open, so that a program with thousands of
 * policies need not spend a descriptor on each, and fork() copies it as it would a descriptor.
 */
static int policy_mmap(struct file *file, struct vm_area_struct *vma)
{
	return policy_in(file) && !vma_is_accessible(vma) ? 0 : -EINVAL;
}

static int policy_release(struct inode *inode, struct file *file)
{
	tb_policy_put(file->private_data);
	return 0;
}

const struct file_operations tb_policy_fops = {
	.unlocked_ioctl = policy_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.mmap = policy_mmap,
	.release = policy_release,
};
