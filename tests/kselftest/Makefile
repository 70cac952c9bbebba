# SPDX-License-Identifier: GPL-2.0-only
# In a kernel tree this is an ordinary selftest folder. Elsewhere:
#   make OUTPUT=<dir> KERNEL_TREE=<kernel source>

# Static, so that exec needs no promise but proc.
CFLAGS += -Wall -O1 -D_GNU_SOURCE= -pthread -static
TEST_GEN_PROGS := $(patsubst %.c,%,$(wildcard *_test.c))
# faults needs a kernel with FAILSLAB, FAIL_PAGE_ALLOC and FAULT_INJECTION_USERCOPY.
TEST_GEN_PROGS_EXTENDED := after_exec exit_with_promises faults
LOCAL_HDRS += $(wildcard *.h)

# CC32 names a compiler for i386 or 32-bit Arm, and adds the promise tables as 32-bit programs.
ifneq ($(CC32),)
TEST_GEN_PROGS += compat_32 $(addsuffix _test_32,files ipc sockets tasks)
endif
BUILD_32 = $(CC32) $(CFLAGS) -D_FILE_OFFSET_BITS=64 $(LDFLAGS) -o $@ $<

ifneq ($(wildcard ../lib.mk),)
CFLAGS += -I.. $(KHDR_INCLUDES)
include ../lib.mk
else
ifeq ($(and $(OUTPUT),$(KERNEL_TREE)),)
$(error Set OUTPUT to a build directory and KERNEL_TREE to a kernel source tree)
endif
UAPI ?= ../../include/uapi
CFLAGS += -I$(UAPI) -isystem $(KERNEL_TREE)/tools/testing/selftests
PROGRAMS := $(addprefix $(OUTPUT)/,$(TEST_GEN_PROGS) $(TEST_GEN_PROGS_EXTENDED))

.PHONY: all clean
all: $(PROGRAMS)

$(PROGRAMS): $(UAPI)/linux/threadbox.h Makefile

$(OUTPUT)/%: %.c $(LOCAL_HDRS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $<

clean:
	$(RM) $(PROGRAMS)
endif

$(OUTPUT)/%_test_32: %_test.c $(LOCAL_HDRS)
	$(BUILD_32)

$(OUTPUT)/compat_32: compat_32.c $(LOCAL_HDRS)
	$(BUILD_32)
