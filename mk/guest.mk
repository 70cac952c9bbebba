# SPDX-License-Identifier: MIT
PRODUCTS += build/guest/init build/guest/threadbox.pth

build/guest/init: $(wildcard guest/*.[ch]) mk/guest.mk
	$(SAY) Building $@
	mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) -O2 -static -s -o $@.part $(filter %.c,$^)
	mv $@.part $@

# Holds the checkout's path, and is written again when the checkout moves.
build/guest/threadbox.pth: build/location
	mkdir -p $(@D)
	echo "$(CURDIR)/build/python" >$@

.PHONY: always
build/location: always
	mkdir -p $(@D)
	[[ -f $@ && $$(<$@) == "$(CURDIR)" ]] || echo "$(CURDIR)" >$@
