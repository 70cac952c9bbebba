# SPDX-License-Identifier: MIT
.PHONY: run-suite-compat

# One boot without the module, for tests/compat and the table of cases. The suite has its own
# check of the kernel, in place of the one in tests/conftest.py that asks for the module.
run-suite-compat: case-runners
	@scripts/build.sh build/tests/compat-java/Call.class
	scripts/qemu-boot.sh --append lsm=landlock,yama -- python3 -m pytest \
		--confcutdir=tests/compat $(if $(ONLY),'$(ONLY)',tests/compat tests/cases) </dev/null

build/tests/compat-java/Call.class: tests/compat/Call.java
	javac -Xlint:all,-path -Werror --release 17 -cp 'build/java/*' -d $(@D) $<
