# SPDX-License-Identifier: MIT
TBCTL_OBJECTS := $(patsubst tools/%.c,build/obj/%.o,$(wildcard tools/tbctl/*.c))

PRODUCTS += build/bin/tbctl

build/obj/tbctl/%.o: tools/tbctl/%.c mk/tbctl.mk
	mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) $(LIBRARY_CPPFLAGS) -iquote $(LIBRARY)/src $(CPPFLAGS) $(CFLAGS) \
		-MMD -MP -c -o $@ $<

# Each shared library would add to the start of every run.
build/bin/tbctl: $(TBCTL_OBJECTS) build/lib/libthreadbox.a tools/tbctl
	$(SAY) Building $@
	mkdir -p $(@D)
	$(CC) -pthread $(LDFLAGS) -o $@.part $(filter %.o %.a,$^) -l:libjansson.a
	mv $@.part $@

-include $(TBCTL_OBJECTS:.o=.d)
