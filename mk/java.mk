# SPDX-License-Identifier: MIT
JAVA := bindings/java
JAVA_OBJ := build/obj/java
JAVA_PACKAGES := default-jdk-headless maven
MAVEN := mvn --batch-mode --quiet -Dstyle.color=never
JNA_PLATFORM = linux-$(subst _,-,$(firstword $(subst -, ,$(shell $(CC) -dumpmachine))))

PRODUCTS += build/java/threadbox.jar build/java/jna.jar

# Maven is slow, so a change to the C library alone does not run it.
$(JAVA_OBJ)/threadbox.jar: $(JAVA)/pom.xml VERSION $(shell find $(JAVA)/src/main) \
		| build/lib/libthreadbox.so
	$(SAY) Building the Java binding
	grep -qxF '  <version>$(VERSION)</version>' $< || \
		{ echo "$<: set its version to $(VERSION), as in VERSION" >&2; exit 1; }
	$(NEED_PACKAGES) $(JAVA_PACKAGES)
	rm -rf $(JAVA)/target/classes $(JAVA_OBJ)/lib
	$(MAVEN) -f $< package dependency:copy-dependencies -Dmdep.stripVersion \
		-DoutputDirectory="$(CURDIR)/$(JAVA_OBJ)/lib"
	cp $(JAVA)/target/threadbox-$(VERSION).jar $@

build/java/threadbox.jar: $(JAVA_OBJ)/threadbox.jar build/lib/libthreadbox.so.1
	install -D -m 644 build/lib/libthreadbox.so.1 $(JAVA_OBJ)/$(JNA_PLATFORM)/libthreadbox.so
	install -D -m 644 $< $@.part
	jar --update --file $@.part -C $(JAVA_OBJ) $(JNA_PLATFORM)/libthreadbox.so
	mv $@.part $@

build/java/jna.jar: $(JAVA_OBJ)/threadbox.jar
	install -D -m 644 $(JAVA_OBJ)/lib/jna.jar $@.part
	mv $@.part $@

SUITES += java:junit java-compat:junit
LINTERS += lint-java

JAVA_TEST_PATH := $(JAVA_OBJ)/tests:build/java/*:$(JAVA_OBJ)/lib/junit-platform-console-standalone.jar
JAVA_TEST_PATH := $(JAVA_TEST_PATH):$(JAVA_OBJ)/lib/tomcat-embed-core.jar
JAVA_TEST_PATH := $(JAVA_TEST_PATH):$(JAVA_OBJ)/lib/tomcat-annotations-api.jar

# JAVA_TESTS is a regular expression for the names of the classes to run.
junit_arguments = --scan-classpath $(JAVA_OBJ)/tests --include-classname '$(or $(JAVA_TESTS),$1)' \
	--disable-banner --disable-ansi-colors --details testfeed

.PHONY: run-suite-java run-suite-java-compat

$(JAVA_OBJ)/tests.done: build/java/threadbox.jar build/java/jna.jar $(shell find $(JAVA)/src/test)
	rm -rf $(JAVA_OBJ)/tests
	javac --release 17 -encoding UTF-8 -Xlint:all,-path -Werror -cp '$(JAVA_TEST_PATH)' \
		-d $(JAVA_OBJ)/tests $(filter %.java,$^)
	touch $@

run-suite-java: all
	$(NEED_PACKAGES) default-jre fonts-dejavu-core xvfb
	@scripts/build.sh $(JAVA_OBJ)/tests.done
	jdk25=$$($(JAVA)/find-jdk25.sh) && \
	$(GUEST) java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Djdk25.home="$$jdk25" \
		-cp '$(JAVA_TEST_PATH)' org.junit.platform.console.ConsoleLauncher execute \
		$(call junit_arguments,.*Test) --exclude-tag compat </dev/null

# The tests of confine, on this machine's own kernel. A tag marks a test of one backend alone.
run-suite-java-compat:
	@$(NEED_PACKAGES) libseccomp2
	@scripts/build.sh $(JAVA_OBJ)/tests.done
	$(JAVA)/test-compat.sh '$(JAVA_TEST_PATH)' \
		$(call junit_arguments,.*\.(confine|servlet)\..*Test) --exclude-tag module

lint-java: ## Check all Java with Checkstyle
	@$(NEED_PACKAGES) $(JAVA_PACKAGES)
	@$(MAVEN) -f $(JAVA)/pom.xml checkstyle:check
