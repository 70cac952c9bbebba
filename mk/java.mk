# SPDX-License-Identifier: MIT
JAVA := bindings/java
JAVA_OBJ := build/obj/java
JAVA_PACKAGES := default-jdk-headless maven
MAVEN := mvn --batch-mode --quiet -Dstyle.color=never
JNA_PLATFORM := linux-$(subst _,-,$(shell uname -m))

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
