# SPDX-License-Identifier: MIT
TBCTL_SOURCES := $(wildcard tools/tbctl/*.c tools/tbctl/*/*.c)
TBCTL_OBJECTS := $(TBCTL_SOURCES:tools/%.c=build/obj/%.o)

PRODUCTS += build/bin/tbctl

# The compiler does not list the files that common/embed.h brings in.
TBCTL_TEXTS := $(wildcard tools/tbctl/*/*.policy tools/tbctl/*/*.py)

build/obj/tbctl/%.o: tools/tbctl/%.c mk/tbctl.mk $(TBCTL_TEXTS)
	mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) $(CLIENT_CPPFLAGS) -iquote tools/tbctl -Wa,-Itools/tbctl $(CPPFLAGS) $(CFLAGS) \
		-MMD -MP -c -o $@ $<

# The library is linked in, because the shared one does not export threadbox_tool.h.
build/bin/tbctl: $(TBCTL_OBJECTS) build/lib/libthreadbox.a $(sort $(dir $(TBCTL_SOURCES)))
	$(SAY) Building $@
	mkdir -p $(@D)
	$(CC) -pthread $(LDFLAGS) -o $@.part $(filter %.o %.a,$^)
	mv $@.part $@

-include $(TBCTL_OBJECTS:.o=.d)
