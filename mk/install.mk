# SPDX-License-Identifier: MIT
# These targets bypass scripts/build.sh, so that they need only a C compiler.
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
MANDIR ?= $(PREFIX)/share/man
COMPLETIONDIR ?= $(PREFIX)/share/bash-completion/completions

MAN1_PAGES := $(wildcard tools/tbctl/man/*.1)
MAN3_PAGES := $(wildcard userspace/libthreadbox/man/*.3)

# With DESTDIR the files are not in their place yet, and only root can write the cache.
REFRESH_LOADER = $(if $(DESTDIR),,if ((EUID == 0)); then PATH=$$PATH:/sbin ldconfig; fi)

.PHONY: native install uninstall

native: ## Build only what `make install` installs
	@$(CC) $(CPPFLAGS) -E -include stdio.h -x c /dev/null >/dev/null || { echo \
		"this needs a C compiler (on Debian: gcc libc6-dev)" >&2; exit 1; }
	@$(MAKE) -s build/lib/libthreadbox.so.1 build/lib/libthreadbox.a build/bin/tbctl

install: native ## Install the C library and tbctl (PREFIX, LIBDIR, DESTDIR)
	install -D -m 755 -t "$(DESTDIR)$(BINDIR)" build/bin/tbctl
	install -D -m 644 -t "$(DESTDIR)$(LIBDIR)" build/lib/libthreadbox.so.1 build/lib/libthreadbox.a
	ln -sf libthreadbox.so.1 "$(DESTDIR)$(LIBDIR)/libthreadbox.so"
	install -D -m 644 -t "$(DESTDIR)$(INCLUDEDIR)" $(LIBRARY)/include/threadbox.h
	sed -e 's|@PREFIX@|$(PREFIX)|' -e 's|@LIBDIR@|$(LIBDIR)|' -e 's|@INCLUDEDIR@|$(INCLUDEDIR)|' \
		-e 's|@VERSION@|$(VERSION)|' $(LIBRARY)/threadbox.pc.in | \
		install -D -m 644 /dev/stdin "$(DESTDIR)$(LIBDIR)/pkgconfig/threadbox.pc"
	install -D -m 644 -t "$(DESTDIR)$(MANDIR)/man1" $(MAN1_PAGES)
	install -D -m 644 -t "$(DESTDIR)$(MANDIR)/man3" $(MAN3_PAGES)
	install -D -m 644 tools/tbctl/tbctl.bash "$(DESTDIR)$(COMPLETIONDIR)/tbctl"
	$(REFRESH_LOADER)

uninstall: ## Remove what `make install` installed, given the same variables
	rm -f "$(DESTDIR)$(BINDIR)/tbctl" "$(DESTDIR)$(COMPLETIONDIR)/tbctl" \
		"$(DESTDIR)$(LIBDIR)"/{libthreadbox.{so.1,so,a},pkgconfig/threadbox.pc} \
		"$(DESTDIR)$(INCLUDEDIR)/threadbox.h" \
		$(addprefix "$(DESTDIR)$(MANDIR)"/man1/,$(notdir $(MAN1_PAGES))) \
		$(addprefix "$(DESTDIR)$(MANDIR)"/man3/,$(notdir $(MAN3_PAGES)))
	$(REFRESH_LOADER)
