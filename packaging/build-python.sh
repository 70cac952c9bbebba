#!/bin/bash
# SPDX-License-Identifier: MIT
# Builds the sdist, and from it a manylinux wheel, which shows that the sdist is complete.
#   usage: build-python.sh OUTDIR
set -euo pipefail
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../scripts/lib.sh"

(($# == 1)) || die "usage: ${0##*/} OUTDIR"
need_packages build-essential libseccomp-dev
"$ROOT/scripts/venv.sh"
sysroot=$("$ROOT/packaging/manylinux-sysroot.sh")
multiarch=$(gcc -print-multiarch)
name=threadbox-$(<"$ROOT/VERSION")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
PATH=$CACHE/venv/bin:$PATH

python3 -m build --quiet --no-isolation --sdist --outdir "$1" "$ROOT/bindings/python"
tar -xf "$1/$name.tar.gz" -C "$work"

# manylinux does not promise libseccomp, so the wheel links it in and carries its licence.
cat /usr/share/doc/libseccomp-dev/copyright /usr/share/common-licenses/LGPL-2.1 \
	>"$work/$name/LICENSE.libseccomp"
sed -i 's/^license = "MIT"$/license = "MIT AND LGPL-2.1-only"/' "$work/$name/pyproject.toml"

# Only glibc is old. The sysroot's kernel headers predate Landlock, so this machine's come first.
mkdir -p "$work/include/$multiarch"
ln -s /usr/include/{linux,asm-generic,"$multiarch/asm",seccomp.h,seccomp-syscalls.h} "$work/include"
ln -s "/usr/include/$multiarch"/python3* "$work/include/$multiarch"
cp "$ROOT/packaging/glibc-2.28.h" "$work/include"
ln -s "$sysroot" "$work/sysroot"
export CC="gcc --sysroot=$work/sysroot -B$work/sysroot/usr/lib64 -L$work/sysroot/usr/lib64"
export CPPFLAGS="-isystem $work/include -include glibc-2.28.h -DTHREADBOX_LINKS_LIBSECCOMP"
CPPFLAGS+=" -Werror=implicit-function-declaration"
export LDLIBS="/usr/lib/$multiarch/libseccomp.a -Wl,--exclude-libs,libseccomp.a -ldl -pthread"
python3 -m build --quiet --no-isolation --wheel --outdir "$work" "$work/$name"

auditwheel repair --plat "manylinux_2_28_$(uname -m)" --only-plat --wheel-dir "$1" "$work"/*.whl \
	2>"$work/log" || die "auditwheel refused the wheel: $(cat "$work/log")"
