# SPDX-License-Identifier: MIT
.PHONY: test-arm64

test-arm64: venv ## Run the selftests and the compat tests on an emulated arm64 machine
	@scripts/for-arm64.sh $(PYTHON) scripts/run_tests.py \
		$(foreach name,$(or $(ONLY_SUITE),kselftest compat),$(call suite_named,$(name)))

# The rest holds in the copy that scripts/for-arm64.sh makes.
ifeq ($(GUEST_ARCH),arm64)
ARM64_SYSTEM := $(shell . scripts/arch-lib.sh && echo "$$GUEST_SYSTEM")
CC := aarch64-linux-gnu-gcc
AR := aarch64-linux-gnu-ar
CC32 := arm-linux-gnueabihf-gcc
CC32_PACKAGES := gcc-arm-linux-gnueabihf libc6-dev-armhf-cross
MUSL_CC := $(CC) -nostdinc -isystem "$(ARM64_SYSTEM)/usr/include/aarch64-linux-musl" \
	-B "$(ARM64_SYSTEM)/usr/lib/aarch64-linux-musl"

ARM64_EXTENSION := build/python/threadbox/_native/_ffi.abi3.so

kselftests $(ARM64_EXTENSION): export CC := $(CC)
# Python's headers include one that only the arm64 package has.
$(ARM64_EXTENSION): export CPPFLAGS := -idirafter $(ARM64_SYSTEM)/usr/include
# setuptools also names the host's libraries, which the linker rightly passes over.
$(ARM64_EXTENSION): export LDFLAGS := -Wl,--no-warn-search-mismatch
endif
