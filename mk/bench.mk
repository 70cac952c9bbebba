# SPDX-License-Identifier: MIT
.PHONY: bench

build/bench/bench: $(wildcard bench/*.[ch]) include/uapi/linux/threadbox.h mk/bench.mk
	$(SAY) Building $@
	mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) -O2 -static -Iinclude/uapi -o $@ $(filter %.c,$^)

PRODUCTS += build/bench/bench

bench: ## Count the instructions that sandboxes cost, or one table: ONLY=open
	@scripts/qemu-boot.sh --icount -- build/bench/bench $(ONLY) </dev/null
