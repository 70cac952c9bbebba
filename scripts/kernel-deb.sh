#!/bin/bash
# SPDX-License-Identifier: MIT
# Builds a Debian kernel package with Threadbox into build/deb, and prints its path.
#   usage: kernel-deb.sh [CONFIG]     (default: the running kernel's configuration)
set -euo pipefail
# shellcheck source=scripts/kernel-lib.sh
. "$(dirname "$0")/kernel-lib.sh"

(($# <= 1)) || die "usage: ${0##*/} [CONFIG]"
config=${1:-$(running_config)}
[[ -f $config ]] || die "there is no file $config: name a kernel configuration"
tree=$(kernel_tree)
# dpkg writes its packages beside the build directory.
name=deb-${tree##*/}-$(cksum <<<"$tree" | cut -d' ' -f1)
build=$CACHE/$name/build

need_kernel_tools
# Distributions' configurations call for BTF and for several compressors.
need_packages cpio debhelper dwarves kmod libdw-dev lz4 python3 xz-utils zstd
lock "$name"
mkdir -p "$CACHE/$name"
"$ROOT/scripts/add-to-kernel.sh" "$tree"
configure_package "$tree" "$build" "$config"

say "Building the package in $build (hours, for a distribution's configuration on 2 cores)"
rm -f "$CACHE/$name"/*.{deb,buildinfo,changes}
export DEB_BUILD_PROFILES=${DEB_BUILD_PROFILES-pkg.linux-upstream.nokernelheaders pkg.linux-upstream.nokerneldbg}
make_kernel "$tree" "$build" LOCALVERSION=-threadbox bindeb-pkg
mkdir -p "$ROOT/build/deb"
# Each build has a new version, and apt must not be given two of one package.
rm -f "$ROOT"/build/deb/linux-*-threadbox*.deb
# Not linux-libc-dev, which would replace the distribution's.
for package in "$CACHE/$name"/linux-*-threadbox*.deb; do
	[[ ${package##*/} == linux-libc-dev_* ]] && continue
	cp "$package" "$ROOT/build/deb/"
	echo "$ROOT/build/deb/${package##*/}"
done
