# SPDX-License-Identifier: MIT
# Stacked and network filesystems, on a kernel that has them. Their servers run only in the guest.
SLOW_SUITES += storage

.PHONY: run-suite-storage

build/storage/unpacked: tests/storage/unpack-tools.sh
	$< $(@D)

build/tests/keys_32: tests/storage/keys_32.c | compiler-32
	mkdir -p $(@D)
	$(CC32) $(BASE_CFLAGS) -static -o $@ $<

run-suite-storage: build/storage/unpacked build/tests/keys_32
	KERNEL_FLAVOR=storage $(GUEST) python3 -m pytest '$(or $(ONLY),tests/storage)' </dev/null
