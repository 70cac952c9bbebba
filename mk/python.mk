# SPDX-License-Identifier: MIT
PYTHON_PACKAGES := bindings/python/src/threadbox bindings/python/src/pytest_threadbox
PLUGIN_METADATA := build/python/pytest_threadbox.dist-info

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

SLOW_SUITES += pythons

.PHONY: confine-test-tools
run-suite-confine run-suite-host run-suite-pythons: confine-test-tools

confine-test-tools:
	@$(NEED_PACKAGES) openssl

build/python/threadbox/_bin/tbctl: build/bin/tbctl
	install -D $< $@.part
	mv $@.part $@

build/obj/python/copied: $(shell find $(PYTHON_PACKAGES) -name __pycache__ -prune -o -print)
	$(SAY) Building build/python/threadbox
	$(NEED_PACKAGES) rsync
	mkdir -p $(@D) build/python
	rsync --recursive --times --delete --exclude=__pycache__ --exclude='_native/*.so' --exclude=_bin \
		$(PYTHON_PACKAGES) build/python/
	# pytest finds its plugins through metadata, which pip would otherwise write.
	mkdir -p $(PLUGIN_METADATA)
	printf 'Metadata-Version: 2.1\nName: pytest-threadbox\nVersion: $(VERSION)\n' >$(PLUGIN_METADATA)/METADATA
	printf '[pytest11]\nthreadbox = pytest_threadbox\n' >$(PLUGIN_METADATA)/entry_points.txt
	$(PYTHON) -m compileall -q -f "$(CURDIR)/build/python/threadbox"
	touch $@
