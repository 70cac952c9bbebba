# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Paths and helpers that every script shares.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
CACHE=${THREADBOX_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/threadbox}
export ROOT CACHE

say() {
	echo "==> $*" >&2
}

die() {
	echo "${0##*/}: $*" >&2
	exit "${DIE_STATUS:-1}"
}

# Holds a lock in the cache until the calling shell ends.
lock() {
	mkdir -p "$CACHE"
	exec 9>"$CACHE/$1.lock"
	flock 9
}

# Installs whichever of the named Debian packages are missing.
need_packages() {
	local missing=() present package sudo=()

	command -v dpkg-query >/dev/null ||
		die "this is not Debian: install the equivalents of $* yourself"
	present=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' "$@" 2>/dev/null || true)
	for package; do
		grep -qxF "installed $package" <<<"$present" || missing+=("$package")
	done
	((${#missing[@]})) || return 0
	((EUID == 0)) || sudo=(sudo)
	say "Installing ${missing[*]}"
	# Suites run side by side, and apt-get update does not wait for another one.
	(
		lock apt
		"${sudo[@]}" apt-get -qq update || say "apt-get update failed; trying the lists at hand"
		"${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -q -y \
			-o DPkg::Lock::Timeout=600 install --no-install-recommends "${missing[@]}" 9>&-
	) >&2 || die "could not install ${missing[*]}: install them as root and run this again"
}

# unpack_package PACKAGE DIRECTORY: gets a Debian package's files without installing it.
unpack_package() (
	cd "$2" || exit
	if ! apt-get -qq download "$1" 2>/dev/null; then
		# A fresh machine may have no package lists yet.
		if ((EUID)); then sudo apt-get -qq update; else apt-get -qq update; fi
		apt-get -qq download "$1" || die "could not download $1"
	fi
	dpkg-deb -x "$1"_*.deb .
)

# conda_environment DIRECTORY ERROR PACKAGE...: gets conda-forge's packages, unless an earlier run
# has. ERROR is the message for a machine without micromamba.
conda_environment() {
	local home=$1 error=$2

	shift 2
	lock "${home##*/}"
	[[ ! -f $home/complete ]] || return 0
	command -v micromamba >/dev/null || die "$error"
	say "Fetching $1"
	rm -rf "$home"
	micromamba create -qy -p "$home" --override-channels -c conda-forge "$@" >&2
	touch "$home/complete"
}
