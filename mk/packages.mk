# SPDX-License-Identifier: MIT
DIST ?= dist

.PHONY: dist deb dist-python dist-java

dist: deb dist-python dist-java ## Build every package into dist/

# Under `make -j dist`, `all` would otherwise build the same files as `deb` at the same time.
deb: | $(if $(filter dist,$(MAKECMDGOALS)),all) ## Build a .deb of the C library and tbctl
	$(SAY) Building the .deb
	@packaging/build-deb.sh "$(DIST)"

# The wheel is built from the sdist, which shows that the sdist is complete.
dist-python: venv ## Build the sdist and the wheel
	$(SAY) Building the sdist and the wheel
	@$(NEED_PACKAGES) build-essential
	@$(PYTHON) -m build --quiet --no-isolation --outdir "$(DIST)" bindings/python

dist-java: all ## Build the jar and its pom
	@install -D -m 644 build/java/threadbox.jar "$(DIST)/threadbox-$(VERSION).jar"
	@install -D -m 644 $(JAVA)/pom.xml "$(DIST)/threadbox-$(VERSION).pom"
