#!/bin/bash
# SPDX-License-Identifier: MIT
# Makes a root of this machine's Debian release as a tarball in the cache, and prints its path.
#   usage: debian-root.sh NAME VARIANT PACKAGE...     (VARIANT is one of mmdebstrap's)
set -euo pipefail
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

(($# >= 3)) || die "usage: ${0##*/} NAME VARIANT PACKAGE..."
# The library and the wheel are built here, so the root must have the same glibc and Python.
release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
tarball=$CACHE/debian-$1.tar
wanted="$release ${*:2}"

lock "debian-$1"
if [[ ! -f $tarball || $(cat "$tarball.holds" 2>/dev/null) != "$wanted" ]]; then
	need_packages debian-archive-keyring mmdebstrap
	# shellcheck disable=SC2016
	mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
	[[ -n $mirror ]] || die "apt knows no Debian mirror: run apt-get update"
	say "Making a Debian $release root for the $1"
	sudo=()
	((EUID == 0)) || sudo=(sudo)
	"${sudo[@]}" mmdebstrap --quiet --variant="$2" --include="${*:3}" \
		--dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/locale/*' \
		"$release" - "$mirror" >"$tarball.part" 9>&- || die "mmdebstrap failed: see above"
	mv "$tarball.part" "$tarball"
	echo "$wanted" >"$tarball.holds"
fi
echo "$tarball"
