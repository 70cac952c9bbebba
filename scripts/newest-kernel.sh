#!/bin/bash
# SPDX-License-Identifier: MIT
# Fetches the newest Linux that Debian packages into the cache, and prints the tree's path.
set -euo pipefail
# shellcheck source=scripts/kernel-lib.sh
. "$(dirname "$0")/kernel-lib.sh"

package=linux-source-7.3
suite=trixie-backports
keyring=/usr/share/keyrings/debian-archive-keyring.gpg

# Sources and lists of its own, so that the system's stay as they are.
private_apt() {
	apt-get -q -o Dir::Etc::SourceList="$work/sources.list" -o Dir::Etc::SourceParts=- \
		-o Dir::State::Lists="$work/lists" -o Dir::Cache="$work/cache" \
		-o Acquire::Languages=none -o APT::Sandbox::User="$(id -un)" "$@" >&2
}

lock "$package"
if [[ ! -d $CACHE/$package ]]; then
	need_packages debian-archive-keyring
	# shellcheck disable=SC2016
	mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
	[[ -n $mirror ]] || die "apt knows no Debian mirror: run apt-get update, or set KERNEL_SRC"
	work=$(mktemp -d "$CACHE/download.XXXXXX")
	trap 'rm -rf "$work"' EXIT
	mkdir -p "$work"/{lists,cache/archives}/partial
	echo "deb [signed-by=$keyring] $mirror $suite main" >"$work/sources.list"
	cd "$work"
	say "Downloading $package from $suite"
	private_apt --error-on=any update ||
		die "could not fetch or verify $suite: check the mirror, and upgrade debian-archive-keyring"
	private_apt download "$package" ||
		die "could not download $package: if $suite has moved on, name its successor in $0"
	dpkg-deb --extract "$package"_*.deb files
	unpack_kernel "files/usr/src/$package.tar.xz" "$CACHE/$package"
fi
echo "$CACHE/$package"
