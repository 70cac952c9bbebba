# SPDX-License-Identifier: MIT
.PHONY: case-runners

build/tests/cases-runner: tests/cases/runner.c build/lib/libthreadbox.so build/include/threadbox.h
	mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) -Ibuild/include -o $@ $< -Lbuild/lib -lthreadbox

build/tests/cases-java/Runner.class: tests/cases/Runner.java
	javac -Xlint:all,-path -Werror --release 17 -cp 'build/java/*' -d $(@D) $<

case-runners: all
	@scripts/build.sh build/tests/cases-runner build/tests/cases-java/Runner.class

run-suite-cases: case-runners
