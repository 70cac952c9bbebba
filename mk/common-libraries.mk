# SPDX-License-Identifier: MIT
# The suite tests/libraries, which checks the tables in docs/libraries.md.
.PHONY: common-library-servers

# Each case imports its library in a new interpreter, which takes minutes under emulation.
SLOW_SUITES += libraries

common-library-servers: build/tests/postgresql
	@$(NEED_PACKAGES) ca-certificates fonts-dejavu-extra libicu-dev libxml2 openssl \
		postgresql-client redis-tools tzdata

# The server is only unpacked, as installing it would start a service on this machine.
build/tests/postgresql:
	@$(NEED_PACKAGES) postgresql-client
	rm -rf $@.part
	mkdir -p $@.part
	. scripts/lib.sh && unpack_package "$$(dpkg-query -W -f '$${Depends}' postgresql-client | \
		grep -oE 'client-[0-9]+' | sed s/client/postgresql/)" $@.part
	mv $@.part $@

run-suite-libraries: common-library-servers
