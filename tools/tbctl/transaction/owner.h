/* SPDX-License-Identifier: MIT */
/*
 * Access to ACLs from a job of run_as_owner(). The job's user namespace has no ids for the other
 * users whom an ACL names, so the job has its parent make these calls.
 */
#ifndef THREADBOX_TRANSACTION_OWNER_H
#define THREADBOX_TRANSACTION_OWNER_H

#include <sys/types.h>

#define ACCESS_ACL "system.posix_acl_access"
#define DEFAULT_ACL "system.posix_acl_default"

/* These work like lgetxattr() and lsetxattr(), for any xattr. @value has XATTR_SIZE_MAX bytes. */
ssize_t get_xattr(const char *path, const char *name, char *value);
int set_xattr(const char *path, const char *name, const char *value, size_t size);

#endif
