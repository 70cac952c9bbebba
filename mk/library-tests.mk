# SPDX-License-Identifier: MIT
PRODUCTS += build/tests/library-shared build/tests/library-static

PKG_CONFIG_HERE := PKG_CONFIG_PATH=build/lib/pkgconfig pkg-config
LIBRARY_CASES := $(wildcard tests/library/*.[ch])
LIBRARY_FOR_USERS := $(addprefix build/,lib/libthreadbox.so lib/libthreadbox.a \
	include/threadbox.h lib/pkgconfig/threadbox.pc)

build/tests/library-shared: $(LIBRARY_CASES) $(LIBRARY_FOR_USERS)
	mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) -o $@ $(filter %.c,$^) \
		$$($(PKG_CONFIG_HERE) --cflags --libs threadbox)

build/tests/library-static: $(LIBRARY_CASES) $(LIBRARY_FOR_USERS)
	mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) -o $@ $(filter %.c,$^) \
		-Wl,-Bstatic $$($(PKG_CONFIG_HERE) --static --cflags --libs threadbox) -Wl,-Bdynamic

.PHONY: asking-program

build/tests/ask: tests/asking/ask.c build/lib/libthreadbox.a
	mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) $(CLIENT_CPPFLAGS) -o $@ $^

asking-program: all
	@scripts/build.sh build/tests/ask

run-suite-asking: asking-program
