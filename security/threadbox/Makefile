# SPDX-License-Identifier: GPL-2.0-only

obj-$(CONFIG_SECURITY_THREADBOX) := threadbox.o

GCOV_PROFILE := $(CONFIG_GCOV_PROFILE_THREADBOX)

threadbox-y := setup.o promises.o
threadbox-y += users.o arena.o
threadbox-y += trie.o globs.o
threadbox-y += path_grants.o path_names.o path_patterns.o
threadbox-y += mount_list.o mount_index.o mount_cache.o
threadbox-y += path_rules.o path_walk.o mounts.o
threadbox-y += address_map.o address_rules.o peers.o
threadbox-y += policy.o
threadbox-y += layer.o events.o
threadbox-y += line.o log.o inbox.o
threadbox-y += thread.o process.o table.o check.o clone.o observers.o
threadbox-y += prctl.o securityfs.o listing.o selfattr.o
threadbox-y += file_access.o files.o harmless.o taint.o ipc.o ecryptfs.o remote.o
threadbox-y += socket_access.o sockets.o
threadbox-y += tasks.o owner.o ids.o system.o ioctl.o
threadbox-y += asking.o

threadbox-$(CONFIG_AUDIT) += audit.o
threadbox-$(CONFIG_IO_URING) += rings.o
