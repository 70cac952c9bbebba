/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Threadbox - reading structures that can grow
 */
#ifndef _SECURITY_THREADBOX_SIZED_H
#define _SECURITY_THREADBOX_SIZED_H

#include <linux/sizes.h>
#include <linux/uaccess.h>

/* This bounds the zeros that a caller can make the kernel read or write. */
#define TB_SIZE_MAX SZ_64K

static __always_inline int tb_check_size(size_t size, size_t first_size)
{
	if (size < first_size)
		return -EINVAL;
	return size > TB_SIZE_MAX ? -E2BIG : 0;
}

/**
 * tb_copy_sized() - copy a structure from a program that may be older or newer than the kernel
 * @to: The kernel's structure. The fields that the program lacks become zero.
 * @own_size: Its size.
 * @first_size: The size of its first version.
 * @from: The program's structure. The fields that the kernel lacks must be zero.
 * @size: Its size.
 *
 * Return: 0, -EINVAL if @size is too small, -E2BIG for an unknown field, or -EFAULT.
 */
static __always_inline int tb_copy_sized(void *to, size_t own_size, size_t first_size,
					 const void __user *from, size_t size)
{
	return tb_check_size(size, first_size) ?: copy_struct_from_user(to, own_size, from, size);
}

#endif /* _SECURITY_THREADBOX_SIZED_H */
