# SPDX-License-Identifier: MIT
# Each tests/fuzz/NAME_fuzzer.c is a libFuzzer target, built as build/fuzz/NAME and run on the host.
SUITES += fuzz:tap

FUZZ_SECONDS ?= 120
FUZZERS = $(patsubst tests/fuzz/%_fuzzer.c,build/fuzz/%,\
	$(or $(filter %_fuzzer.c,$(ONLY)),$(wildcard tests/fuzz/*_fuzzer.c)))
FUZZED = $(LIBRARY_SOURCES) $(addprefix tests/fuzz/,fuzz.c fake_system.c module.c) \
	$(filter-out %/main.c,$(TBCTL_SOURCES))
FUZZ_OBJECTS = $(FUZZED:%.c=build/fuzz/obj/%.o)

# Not position-independent: clang 14's ASan then crashes at random on kernels with wide ASLR.
FUZZ_CC := clang -g -O1 -pthread -fno-pie -fsanitize=address,undefined -fno-sanitize-recover=all
# The depth of the stack varies between runs, and must not count as coverage.
FUZZ_CFLAGS = -fsanitize=fuzzer-no-link -fno-sanitize-coverage=stack-depth -D_GNU_SOURCE -Wall \
	$(LIBRARY_CPPFLAGS) -iquote tools/tbctl -Itools \
	-include tests/fuzz/fake_system.h

.PHONY: fuzz fuzzers run-suite-fuzz

fuzz: fuzzers ## Fuzz each parser for FUZZ_SECONDS, or one: ONLY=tests/fuzz/address_fuzzer.c
	@tests/fuzz/run.sh '$(FUZZ_SECONDS)' $(FUZZERS)

run-suite-fuzz: fuzzers
	@tests/fuzz/run.sh short $(FUZZERS)

fuzzers:
	@$(NEED_PACKAGES) binutils clang libclang-rt-dev && lock fuzz && \
		$(MAKE) -s -j"$$(nproc)" $(FUZZERS) >&2

build/fuzz/obj/%.o: %.c mk/fuzz.mk
	mkdir -p $(@D)
	$(FUZZ_CC) $(FUZZ_CFLAGS) -MMD -MP -c -o $@ $<

# The kernel's headers that user space lacks are empty files.
build/fuzz/obj/tests/fuzz/module.o: FUZZ_CFLAGS += -funsigned-char -Isecurity -Iinclude \
	-idirafter build/fuzz/include
build/fuzz/obj/tests/fuzz/module.o: build/fuzz/include/made

build/fuzz/include/made: security/threadbox/promises.c security/threadbox/line.c
	sed -n 's/^#include <\(.*\)>/\1/p' $^ | xargs -I{} install -D -m 644 /dev/null $(@D)/{}
	touch $@

build/fuzz/fuzzed.a: $$(FUZZ_OBJECTS)
	rm -f $@
	$(AR) rcs $@ $^

$(FUZZERS): build/fuzz/%: build/fuzz/obj/tests/fuzz/%_fuzzer.o build/fuzz/fuzzed.a
	$(FUZZ_CC) -no-pie -fsanitize=fuzzer -o $@ $^

-include $(wildcard $(addprefix build/fuzz/obj/*/*/,*.d */*.d */*/*.d))
