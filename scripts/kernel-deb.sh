#!/bin/bash
# SPDX-License-Identifier: MIT
# Builds a Debian kernel package with Threadbox into build/deb, and prints its path.
#   usage: kernel-deb.sh [CONFIG | --guest]     (default: the running kernel's configuration)
set -euo pipefail
# shellcheck source=scripts/kernel-lib.sh
. "$(dirname "$0")/kernel-lib.sh"

# seed_from BUILD: starts from the objects of a build with the same configuration.
seed_from() (
	lock "${1##*/}"
	rm -rf "$build.part"
	cp -a "$1" "$build.part"
	# objtool is linked again at its new path, from the same source: no object should follow it.
	# shellcheck disable=SC2016
	find "$build.part" -name '.*.o.cmd' -exec sed -i '\|: $(wildcard .*/objtool/objtool)$|d' {} +
	mv "$build.part" "$build"
)

(($# <= 1)) || die "usage: ${0##*/} [CONFIG | --guest]"
config=${1:-$(running_config)}
[[ $config == --guest || -f $config ]] || die "there is no file $config: name a kernel configuration"
tree=$(kernel_tree)
# dpkg writes its packages beside the build directory.
name=deb-${tree##*/}-$(cksum <<<"$tree" | cut -d' ' -f1)
[[ $config != --guest ]] || name+=-guest
build=$CACHE/$name/build

need_kernel_tools
need_packages cpio debhelper kmod
lock "$name"
mkdir -p "$CACHE/$name"
if [[ $config == --guest ]]; then
	guest=$("$ROOT/scripts/build-kernel.sh")
	config=$guest/.config
	[[ -d $build ]] || seed_from "$guest"
else
	# What distributions' configurations call for: BTF and compressors.
	need_packages dwarves libdw-dev lz4 python3 xz-utils zstd
fi
"$ROOT/scripts/add-to-kernel.sh" "$tree"
configure_package "$tree" "$build" "$config"

say "Building the package in $build (hours, for a distribution's configuration on 2 cores)"
rm -f "$CACHE/$name"/*.{deb,buildinfo,changes}
export DEB_BUILD_PROFILES=${DEB_BUILD_PROFILES-pkg.linux-upstream.nokernelheaders pkg.linux-upstream.nokerneldbg}
make_kernel "$tree" "$build" LOCALVERSION=-threadbox bindeb-pkg
mkdir -p "$ROOT/build/deb"
# Not linux-libc-dev, which would replace the distribution's.
for package in "$CACHE/$name"/linux-*-threadbox*.deb; do
	[[ ${package##*/} == linux-libc-dev_* ]] && continue
	cp "$package" "$ROOT/build/deb/"
	echo "$ROOT/build/deb/${package##*/}"
done
