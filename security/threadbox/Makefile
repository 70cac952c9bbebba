# SPDX-License-Identifier: GPL-2.0-only

obj-$(CONFIG_SECURITY_THREADBOX) := threadbox.o

GCOV_PROFILE := $(CONFIG_GCOV_PROFILE_THREADBOX)

threadbox-y := setup.o promises.o policy.o layer.o thread.o process.o table.o \
	check.o line.o log.o events.o observers.o inbox.o \
	path_rules.o path_walk.o path_names.o path_patterns.o mounts.o address_rules.o \
	file_access.o socket_access.o peers.o taint.o \
	files.o asking.o harmless.o ioctl.o sockets.o tasks.o owner.o ids.o ipc.o system.o \
	prctl.o securityfs.o listing.o

threadbox-$(CONFIG_IO_URING) += rings.o
