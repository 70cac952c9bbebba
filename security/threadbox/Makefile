# SPDX-License-Identifier: GPL-2.0-only

obj-$(CONFIG_SECURITY_THREADBOX) := threadbox.o

GCOV_PROFILE := $(CONFIG_GCOV_PROFILE_THREADBOX)

threadbox-y := setup.o promises.o users.o arena.o
threadbox-y += trie.o globs.o
threadbox-y += path_rules.o path_grants.o path_walk.o path_names.o path_patterns.o
threadbox-y += mount_index.o mount_cache.o mounts.o
threadbox-y += address_map.o address_rules.o peers.o
threadbox-y += policy.o layer.o thread.o process.o table.o clone.o
threadbox-y += check.o line.o log.o events.o observers.o inbox.o
threadbox-y += file_access.o taint.o harmless.o ecryptfs.o remote.o files.o asking.o
threadbox-y += socket_access.o sockets.o
threadbox-y += tasks.o owner.o ids.o ipc.o system.o ioctl.o
threadbox-y += prctl.o securityfs.o listing.o selfattr.o

threadbox-$(CONFIG_AUDIT) += audit.o
threadbox-$(CONFIG_IO_URING) += rings.o
