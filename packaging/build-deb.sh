#!/bin/bash
# SPDX-License-Identifier: MIT
# Packs what `make install` installs as a .deb.
#   usage: build-deb.sh OUTDIR
set -euo pipefail
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../scripts/lib.sh"

(($# == 1)) || die "usage: ${0##*/} OUTDIR"
need_packages build-essential dpkg-dev
mkdir -p "$1"
out=$(realpath "$1")
version=$(<"$ROOT/VERSION")
libdir=/usr/lib/$(dpkg-architecture -qDEB_HOST_MULTIARCH)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
tree=$work/debian/threadbox
binaries=("$tree/usr/bin/tbctl" "$tree$libdir/libthreadbox.so.1")

unset MAKEFLAGS MAKELEVEL MFLAGS
make -s -C "$ROOT" -j"$(nproc)" install DESTDIR="$tree" PREFIX=/usr LIBDIR="$libdir"
umask 022
strip --strip-unneeded "${binaries[@]}"
strip --strip-debug "$tree$libdir/libthreadbox.a"
gzip -9n "$tree"/usr/share/man/man*/*
mkdir -p "$tree/DEBIAN" "$tree/usr/share/doc/threadbox"
cat "$ROOT/LICENSE" >"$tree/usr/share/doc/threadbox/copyright"

cd "$work"
cp "$ROOT/packaging/control" debian/
# dpkg-gencontrol takes the version from a changelog.
printf 'threadbox (%s) unstable; urgency=medium\n\n  * Release.\n\n -- %s  %s\n' \
	"$version" "$(sed -n 's/^Maintainer: //p' debian/control)" "$(date -R)" >debian/changelog
echo "libthreadbox 1 threadbox (>= $version)" >"$tree/DEBIAN/shlibs"
echo "activate-noawait ldconfig" >"$tree/DEBIAN/triggers"
(cd "$tree" && find usr -type f -exec md5sum {} + | sort -k2 >DEBIAN/md5sums)
dpkg-shlibdeps "${binaries[@]}"
dpkg-gencontrol -P"$tree"
dpkg-deb --root-owner-group --build "$tree" "$out" >/dev/null
