# SPDX-License-Identifier: MIT
DIST ?= dist

.PHONY: dist deb dist-python dist-java

dist: deb dist-python dist-java ## Build every package into dist/

# Under `make -j dist`, `all` would otherwise build the same files as `deb` at the same time.
deb: | $(if $(filter dist,$(MAKECMDGOALS)),all) ## Build a .deb of the C library and tbctl
	$(SAY) Building the .deb
	@packaging/build-deb.sh "$(DIST)"

dist-python: ## Build the sdist and the manylinux wheel
	$(SAY) Building the sdist and the wheel
	@packaging/build-python.sh "$(DIST)"

dist-java: all ## Build the jar and its pom
	@install -D -m 644 build/java/threadbox.jar "$(DIST)/threadbox-$(VERSION).jar"
	@install -D -m 644 $(JAVA)/pom.xml "$(DIST)/threadbox-$(VERSION).pom"
