# SPDX-License-Identifier: GPL-2.0-only
# In a kernel tree this is an ordinary selftest folder. Elsewhere:
#   make OUTPUT=<dir> KERNEL_TREE=<kernel source>

# Static, so that exec needs no promise but proc.
CFLAGS += -Wall -O1 -D_GNU_SOURCE= -pthread -static
TEST_GEN_PROGS := $(patsubst %.c,%,$(wildcard *_test.c))
TEST_GEN_PROGS_EXTENDED := after_exec exit_with_promises
LOCAL_HDRS += $(wildcard *.h)

ifneq ($(wildcard ../lib.mk),)
CFLAGS += -I.. $(KHDR_INCLUDES)
include ../lib.mk
else
ifeq ($(and $(OUTPUT),$(KERNEL_TREE)),)
$(error Set OUTPUT to a build directory and KERNEL_TREE to a kernel source tree)
endif
CFLAGS += -I../../include/uapi -isystem $(KERNEL_TREE)/tools/testing/selftests
PROGRAMS := $(addprefix $(OUTPUT)/,$(TEST_GEN_PROGS) $(TEST_GEN_PROGS_EXTENDED))

.PHONY: all clean
all: $(PROGRAMS)

$(OUTPUT)/%: %.c $(LOCAL_HDRS) ../../include/uapi/linux/threadbox.h Makefile
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $<

clean:
	$(RM) $(PROGRAMS)
endif
