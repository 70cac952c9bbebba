# SPDX-License-Identifier: MIT
.PHONY: bench bench-all bench-docs bench-programs bench-wall

build/bench/micro: $(wildcard bench/micro/*.[ch]) mk/bench.mk $$(LIBRARY_FOR_USERS)
	$(SAY) Building $@
	mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) -O2 -o $@ $(filter %.c,$^) \
		$$($(PKG_CONFIG_HERE) --cflags --libs threadbox libseccomp)

build/bench/spawn: bench/spawn.c bench/micro/measure.c bench/micro/micro.h
	mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) -O2 -o $@ $(filter %.c,$^)

build/bench/JavaCalls.class: bench/workloads/JavaCalls.java build/java/threadbox.jar
	javac -Xlint:all,-path -Werror --release 17 -cp 'build/java/*' -d $(@D) $<

bench-programs: all
	@$(NEED_PACKAGES) bubblewrap libseccomp-dev redis-tools
	@scripts/build.sh $(addprefix build/bench/,micro spawn JavaCalls.class)

SLOW_SUITES += bench
run-suite-bench: bench-programs

bench: bench-programs ## Count the instructions that sandboxes cost, or some tables: ONLY=micro
	@$(PYTHON) -m bench $(ONLY)

bench-wall: bench-programs ## Time the compat backend on this machine, or one program: ONLY=flask
	@PYTHONPATH="$(CURDIR)/build/python" PATH="$(CURDIR)/build/bin:$$PATH" $(PYTHON) -m bench.wall $(ONLY)

bench-docs: venv ## Write the last whole runs of both into the README and docs/performance.md
	@$(PYTHON) -m bench.docs

# The steps run one after another, as the guest would disturb the wall time.
bench-all: ## Measure everything, and rewrite every figure in the docs
	@$(MAKE) bench-wall ONLY=
	@$(MAKE) bench ONLY=
	@$(MAKE) bench-docs
