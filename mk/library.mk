# SPDX-License-Identifier: MIT
LIBRARY := userspace/libthreadbox
LIBRARY_SOURCES := $(wildcard $(LIBRARY)/src/*.c $(LIBRARY)/src/*/*.c)
LIBRARY_FOLDERS := $(sort $(dir $(LIBRARY_SOURCES)))
LIBRARY_OBJECTS := $(LIBRARY_SOURCES:$(LIBRARY)/src/%.c=build/obj/libthreadbox/%.o)
# A client gets only the first set of flags, and so cannot include a private header.
CLIENT_CPPFLAGS := -I$(LIBRARY)/include -Iinclude/uapi
LIBRARY_CPPFLAGS := $(CLIENT_CPPFLAGS) -iquote $(LIBRARY)/src -DTHREADBOX_VERSION='"$(VERSION)"'

PRODUCTS += $(addprefix build/lib/libthreadbox.,so.1 so a)
PRODUCTS += build/include/threadbox.h build/lib/pkgconfig/threadbox.pc

build/obj/libthreadbox/%.o: $(LIBRARY)/src/%.c VERSION mk/library.mk
	mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) -fPIC -fvisibility=hidden $(LIBRARY_CPPFLAGS) $(CPPFLAGS) $(CFLAGS) \
		-MMD -MP -c -o $@ $<

# The folders are prerequisites so that removing a source links again.
build/lib/libthreadbox.so.1: $(LIBRARY_OBJECTS) $(LIBRARY)/libthreadbox.map $(LIBRARY_FOLDERS)
	$(SAY) Building $@
	mkdir -p $(@D)
	$(CC) -shared -pthread -Wl,-soname,$(@F),--version-script=$(LIBRARY)/libthreadbox.map \
		-Wl,--no-undefined $(LDFLAGS) -o $@.part $(LIBRARY_OBJECTS)
	mv $@.part $@

build/lib/libthreadbox.so: | build/lib/libthreadbox.so.1
	ln -sf libthreadbox.so.1 $@

build/lib/libthreadbox.a: $(LIBRARY_OBJECTS) $(LIBRARY_FOLDERS)
	mkdir -p $(@D)
	rm -f $@.part
	$(AR) rcs $@.part $(LIBRARY_OBJECTS)
	mv $@.part $@

build/include/threadbox.h: $(LIBRARY)/include/threadbox.h
	install -D -m 644 $< $@

build/lib/pkgconfig/threadbox.pc: $(LIBRARY)/threadbox.pc.in VERSION build/location
	mkdir -p $(@D)
	sed -e 's|@PREFIX@|$(CURDIR)/build|' -e 's|@LIBDIR@|$(CURDIR)/build/lib|' \
		-e 's|@INCLUDEDIR@|$(CURDIR)/build/include|' -e 's|@VERSION@|$(VERSION)|' $< >$@

-include $(LIBRARY_OBJECTS:.o=.d)
