/* SPDX-License-Identifier: MIT */
/* Copying and comparing files and their attributes. None of this follows a symbolic link. */
#ifndef THREADBOX_TRANSACTION_COPY_H
#define THREADBOX_TRANSACTION_COPY_H

#include "tree/files.h"

#define OVERLAY_XATTRS "user.overlay."

/* Returns whether copy_attributes() would change the xattrs of @to. */
bool would_change_xattrs(struct place from, struct place to);
/* Returns a negative number that changes when the file's xattrs do. */
off_t xattrs_digest(struct place place);
bool same_default_acl(struct place left, struct place right);

/* Each returns -1 with errno if it fails. */
int copy_object(struct place from, struct place to, const struct stat *state);
int copy_attributes(struct place from, struct place to, const struct stat *state);
int copy_times(struct place to, const struct stat *state);
int strip_overlay_xattrs(struct place place);

#endif
