# SPDX-License-Identifier: MIT
.PHONY: patches test-patches kernel-deb test-newest check-arm64 compiler-32

patches: ## Write the kernel's part as a series for git am, into build/patches
	@scripts/make-patches.sh

test-patches: ## Apply that series patch by patch, and build each step
	@scripts/test-patches.sh

kernel-deb: ## Build a Debian kernel package from CONFIG=FILE, or the running kernel's
	@scripts/kernel-deb.sh $(if $(CONFIG),"$(CONFIG)")

test-newest: ## Run the selftests, and build the series, on the newest Linux that Debian packages
	@tree=$$(scripts/newest-kernel.sh) && KERNEL_SRC=$$tree $(MAKE) test-kselftest test-patches

check-arm64: ## Compile the security module for arm64
	@scripts/check-arm64.sh

CC32 ?= i686-linux-gnu-gcc
CC32_PACKAGES ?= gcc-i686-linux-gnu libc6-dev-i386-cross

compiler-32:
	@$(NEED_PACKAGES) $(CC32_PACKAGES)

kselftests: export CC32 := $(CC32)
kselftests: compiler-32

KSELFTESTS_32 := $(addprefix build/kselftest/,compat_32 $(addsuffix _test_32,files ipc sockets tasks))
run-suite-kselftest: KSELFTESTS += $(if $(filter %.c,$(ONLY)),,$(KSELFTESTS_32))
