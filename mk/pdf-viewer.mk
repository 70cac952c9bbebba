# SPDX-License-Identifier: MIT
.PHONY: demo-pdf-viewer pdf-viewer

PDF_VIEWER := build/pdf-viewer
PDF_VIEWER_SOURCES := $(wildcard examples/pdf-viewer/*.java)
PDFBOX_JARS := $(patsubst %,/usr/share/java/%.jar,pdfbox2 fontbox2 commons-logging)

demo-pdf-viewer: pdf-viewer ## Show a PDF viewer's sandbox stopping an external entity
	@scripts/qemu-boot.sh -- python3 -u -m examples.pdf-viewer.demo </dev/null

run-suite-examples: pdf-viewer

# Not among PRODUCTS, so that only those who run it have to install an X server.
pdf-viewer: all
	@$(NEED_PACKAGES) default-jdk xvfb fonts-dejavu-core libpdfbox2-java
	@scripts/build.sh $(PDF_VIEWER)/hostile.pdf

$(PDF_VIEWER)/hostile.pdf: $(PDF_VIEWER_SOURCES) mk/pdf-viewer.mk | build/java/threadbox.jar
	$(SAY) Building $(PDF_VIEWER)
	rm -rf $(PDF_VIEWER)
	mkdir -p $(PDF_VIEWER)/lib
	ln -s $(PDFBOX_JARS) $(PDF_VIEWER)/lib
	javac --release 17 -Xlint:all -Werror -cp '$(firstword $(PDFBOX_JARS)):build/java/*' \
		-d $(PDF_VIEWER)/classes $(PDF_VIEWER_SOURCES)
	java -cp '$(PDF_VIEWER)/classes:$(PDF_VIEWER)/lib/*' MakeSamples $(PDF_VIEWER)
