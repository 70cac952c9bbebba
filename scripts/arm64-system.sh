#!/bin/bash
# SPDX-License-Identifier: MIT
# Makes the arm64 guest's /usr, /etc and Python environment in the cache, if they are stale.
# They come from this machine's release of Debian, so the cross compiler and Python agree with them.
set -euo pipefail
GUEST_ARCH=arm64
# shellcheck source=scripts/arch-lib.sh
. "$(dirname "$0")/arch-lib.sh"
# shellcheck source=scripts/apt-lib.sh
. "$(dirname "$0")/apt-lib.sh"

packages=(
	bash coreutils dash diffutils findutils grep libc-bin mount sed tar util-linux
	libseccomp2 python3 default-jre-headless
	# The cross compiler needs these headers and libraries.
	libpython3-dev musl-dev
)
wheels=(cffi gevent msgpack pytest)

unpack_packages() {
	local arm64=(-o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Dir::State::status=/dev/null)
	local directory package

	# shellcheck source=/dev/null
	start_private_apt "$(. /etc/os-release && echo "$VERSION_CODENAME")" "${arm64[@]}"
	private_apt "${arm64[@]}" -qy -o Debug::NoLocking=1 --download-only --no-install-recommends \
		install "${packages[@]}" || die "could not download Debian's arm64 packages: see above"
	for directory in bin lib sbin; do
		mkdir -p "$GUEST_SYSTEM/usr/$directory"
		ln -s "usr/$directory" "$GUEST_SYSTEM/$directory"
	done
	for package in "$APT_WORK"/cache/archives/*.deb; do
		dpkg-deb --fsys-tarfile "$package" | tar -C "$GUEST_SYSTEM" -x --keep-directory-symlink
	done
}

# The packages' own scripts would do this, but they cannot run on this machine.
configure_packages() {
	cp /etc/{passwd,group,hosts,nsswitch.conf} "$GUEST_SYSTEM/etc"
	ln -s ../lib/jvm/default-java/bin/java "$GUEST_SYSTEM/usr/bin/java"
	qemu-aarch64 "$GUEST_SYSTEM/sbin/ldconfig" -r "$GUEST_SYSTEM"
	# The guest cannot keep the bytecode that it compiles, and compiling is slow there.
	/usr/bin/python3 -m compileall -q -s "$GUEST_SYSTEM" -p / "$GUEST_SYSTEM"/usr/lib/python3.*/ >&2
}

install_wheels() {
	local minor platforms=()

	# pip takes only the versions of manylinux that are named, so each one up to glibc's is.
	for minor in $(seq 17 "$(getconf GNU_LIBC_VERSION | cut -d. -f2)"); do
		platforms+=(--platform "manylinux_2_${minor}_aarch64")
	done
	/usr/bin/python3 -m venv --without-pip "$VENV"
	"$CACHE/venv/bin/python3" -m pip install --quiet --disable-pip-version-check --compile \
		--only-binary :all: --platform manylinux2014_aarch64 "${platforms[@]}" \
		--target "$VENV"/lib/python3*/site-packages \
		--constraint "$ROOT/requirements.txt" "${wheels[@]}" >&2 ||
		die "pip could not install the arm64 wheels of ${wheels[*]}: see above"
}

"$ROOT/scripts/venv.sh"
lock arm64-system
wanted=$(readlink /usr/bin/python3 && cat "$0" "$ROOT/requirements.txt" | sha256sum)
[[ $(cat "$GUEST_SYSTEM/installed" 2>/dev/null) != "$wanted" ]] || exit 0

need_packages qemu-user
say "Unpacking Debian for arm64 in $GUEST_SYSTEM"
rm -rf "$GUEST_SYSTEM"
unpack_packages
configure_packages
install_wheels
echo "$wanted" >"$GUEST_SYSTEM/installed"
