# SPDX-License-Identifier: MIT
PYTHON_PACKAGE := bindings/python/src/threadbox

PRODUCTS += build/python/threadbox/_native/_ffi.abi3.so build/obj/python/copied
PRODUCTS += build/python/threadbox/_bin/tbctl

# The extension compiles the library in; its objects stand for the sources and their headers.
build/python/threadbox/_native/_ffi.abi3.so: bindings/python/build_ffi.py \
		$(wildcard bindings/python/csrc/* bindings/python/csrc/*/*) $$(LIBRARY_OBJECTS)
	$(SAY) Building $@
	rm -rf build/obj/python/ffi
	mkdir -p $(@D) build/obj/python/ffi
	$(PYTHON) $< build/obj/python/ffi >build/obj/python/ffi.log
	mv build/obj/python/ffi/threadbox/_native/$(@F) $@

.PHONY: confine-test-tools
run-suite-confine run-suite-host: confine-test-tools

confine-test-tools:
	@$(NEED_PACKAGES) openssl

build/python/threadbox/_bin/tbctl: build/bin/tbctl
	install -D $< $@.part
	mv $@.part $@

build/obj/python/copied: $(shell find $(PYTHON_PACKAGE) -name __pycache__ -prune -o -print)
	$(SAY) Building build/python/threadbox
	$(NEED_PACKAGES) rsync
	mkdir -p $(@D) build/python
	rsync --recursive --times --delete --exclude=__pycache__ --exclude='_native/*.so' --exclude=_bin \
		$(PYTHON_PACKAGE) build/python/
	$(PYTHON) -m compileall -q -f "$(CURDIR)/build/python/threadbox"
	touch $@
