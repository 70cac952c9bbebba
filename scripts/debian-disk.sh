#!/bin/bash
# SPDX-License-Identifier: MIT
# Builds the packages and installs them into Debian. It leaves in DIRECTORY an ext4 disk, the kernel
# and initrd from that disk's /boot, and the key with which `user` logs in.
#   usage: debian-disk.sh DIRECTORY
#   KERNEL_DEB=FILE installs that kernel package, and builds none.
#   PACKAGES=DIRECTORY takes the wheel and the library's .deb from there, and builds neither.
set -euo pipefail
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

[[ $# == 1 && -d $1 ]] || die "usage: ${0##*/} DIRECTORY"
out=$(realpath "$1")
stage=$out/stage
version=$(<"$ROOT/VERSION")
unset MAKEFLAGS MAKELEVEL MFLAGS

kernel=${KERNEL_DEB:-}
if [[ -z $kernel ]]; then
	config=$("$ROOT/scripts/cloud-config.sh")
	kernel=$(env -u DEB_BUILD_PROFILES "$ROOT/scripts/kernel-deb.sh" "$config")
fi
[[ -f $kernel ]] || die "there is no file $kernel: set KERNEL_DEB to a linux-image package"
packages=${PACKAGES:-$out/dist}
[[ -n ${PACKAGES:-} ]] || make -s -C "$ROOT" deb dist-python DIST="$packages" >&2
make -s -C "$ROOT" venv kselftests >&2

machine=$("$ROOT/scripts/debian-root.sh" machine apt aardvark-dns apparmor auditd crun \
	dbus-user-session fuse-overlayfs gcc initramfs-tools iproute2 iptables libc6-dev libpam-systemd \
	netavark openssh-server pkg-config podman procps python3-pytest python3-venv slirp4netns sudo \
	systemd-sysv udev uidmap zstd)
container=$("$ROOT/scripts/debian-root.sh" container essential python3)

say "Installing the packages into Debian"
need_packages e2fsprogs openssh-client
mkdir -p "$stage"/{packages,build}
cp "$kernel" "$packages/threadbox_${version}_"*.deb "$stage/packages"
"$CACHE/venv/bin/python3" -m pip download --quiet --disable-pip-version-check --dest "$stage/packages" \
	--constraint "$ROOT/requirements.txt" "$packages/threadbox-$version"-*manylinux*.whl Django gunicorn >&2
cp -r "$ROOT"/{examples,pytest.ini,scripts,tests} "$stage"
cp -r "$ROOT/build/kselftest" "$stage/build"
cp "$container" "$stage/image.tar"
ssh-keygen -q -t ed25519 -N '' -f "$out/key"
cp "$out/key.pub" "$stage"
truncate -s 6G "$out/disk"

sudo=()
((EUID == 0)) || sudo=(sudo)
# The root is in a tmpfs of a private namespace, so that none of root's files stays behind.
# shellcheck disable=SC2016
"${sudo[@]}" unshare --mount --pid --fork bash -euc '
	cd "$1"
	mkdir root
	mount -t tmpfs -o mode=755 root root
	tar -xf "$2" -C root --xattrs --xattrs-include="*" --numeric-owner
	cp -r stage root/opt/threadbox
	mount -t proc proc root/proc
	env -i PATH=/usr/sbin:/usr/bin chroot root /opt/threadbox/tests/distribution/install.sh
	umount root/proc
	install -m 644 root/boot/vmlinuz-* vmlinuz
	install -m 644 root/boot/initrd.img-* initrd
	PATH+=:/usr/sbin mkfs.ext4 -q -d root disk
' bash "$out" "$machine" >"$out/log" 2>&1 || die "could not make the disk: $(cat "$out/log")"
rm -rf "$stage"
