# SPDX-License-Identifier: MIT
.PHONY: runtime-test-data

# What the libraries under test open by themselves.
runtime-test-data: build/tests/nss-sss
	@$(NEED_PACKAGES) ca-certificates fonts-dejavu-core openssl tzdata

# The package is only unpacked, as installing it would edit this machine's nsswitch.conf.
build/tests/nss-sss:
	rm -rf $@.part
	mkdir -p $@.part
	. scripts/lib.sh && unpack_package libnss-sss $@.part
	mv $@.part $@

run-suite-runtime: runtime-test-data
