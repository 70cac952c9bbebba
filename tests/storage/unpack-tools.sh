#!/bin/bash
# SPDX-License-Identifier: MIT
# Unpacks the suite's servers and clients into DIRECTORY/root. Only their libraries are installed.
#   usage: unpack-tools.sh DIRECTORY
set -euo pipefail
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../../scripts/lib.sh"

packages=(
	autofs bindfs ecryptfs-utils keyutils ksmbd-tools nbd-client nbd-server nfs-common
	nfs-kernel-server rpcbind
)

rm -rf "$1"
mkdir -p "$1/root"
for package in "${packages[@]}"; do
	unpack_package "$package" "$1/root"
done
mapfile -t libraries < <(
	for archive in "$1"/root/*.deb; do dpkg-deb --field "$archive" Depends; done |
		tr , '\n' | awk '$1 ~ /^lib/ && !seen[$1]++ { print $1 }'
)
need_packages e2fsprogs netbase "${libraries[@]}"
rm "$1"/root/*.deb
touch "$1/unpacked"
