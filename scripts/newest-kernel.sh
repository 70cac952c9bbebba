#!/bin/bash
# SPDX-License-Identifier: MIT
# Fetches the newest Linux that Debian packages into the cache, and prints the tree's path.
set -euo pipefail
# shellcheck source=scripts/kernel-lib.sh
. "$(dirname "$0")/kernel-lib.sh"
# shellcheck source=scripts/apt-lib.sh
. "$(dirname "$0")/apt-lib.sh"

package=linux-source-7.3
suite=trixie-backports

lock "$package"
if [[ ! -d $CACHE/$package ]]; then
	say "Downloading $package from $suite"
	start_private_apt "$suite"
	cd "$APT_WORK"
	private_apt download "$package" ||
		die "could not download $package: if $suite has moved on, name its successor in $0"
	dpkg-deb --extract "$package"_*.deb files
	unpack_kernel "files/usr/src/$package.tar.xz" "$CACHE/$package"
fi
echo "$CACHE/$package"
