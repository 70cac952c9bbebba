# SPDX-License-Identifier: MIT
.PHONY: run-suite-compat

MUSL_CC ?= musl-gcc
COMPAT_HELPERS := $(addprefix build/tests/compat/,libseccomp.so.2 shortage.so raise race hello_32)

# One boot without the module, for tests/compat and the table of cases. The suite has its own
# check of the kernel, in place of the one in tests/conftest.py that asks for the module.
run-suite-compat: case-runners compiler-32
	@$(NEED_PACKAGES) libseccomp2 musl-tools
	@scripts/build.sh build/tests/compat-java/Call.class $(COMPAT_HELPERS)
	scripts/qemu-boot.sh --append lsm=landlock,yama -- python3 -m pytest \
		--confcutdir=tests/compat $(if $(ONLY),'$(ONLY)',tests/compat tests/cases) </dev/null

build/tests/compat-java/Call.class: tests/compat/Call.java tests/compat/Confine.java
	javac -Xlint:all,-path -Werror --release 17 -cp 'build/java/*' -d $(@D) $^

build/tests/compat/libseccomp.so.2: tests/compat/other_libseccomp.c
	mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) -shared -fPIC -o $@ $< \
		-DREAL_LIBSECCOMP='"/usr/lib/$(shell $(CC) -print-multiarch)/$(@F)"'

build/tests/compat/shortage.so: tests/compat/shortage.c
	mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) -shared -fPIC -o $@ $<

build/tests/compat/raise: tests/compat/raise.c
	mkdir -p $(@D)
	$(MUSL_CC) $(BASE_CFLAGS) -static -o $@ $<

build/tests/compat/hello_32: tests/compat/hello_32.c
	mkdir -p $(@D)
	$(CC32) $(BASE_CFLAGS) -static -o $@ $<

build/tests/compat/race: tests/compat/race.c
	mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) -o $@ $<
