# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Finding, configuring and building a kernel tree.

# shellcheck source=scripts/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

# A caller's make flags and install paths are not meant for the kernel's build.
unset MAKEFLAGS MAKELEVEL MFLAGS CFLAGS LDFLAGS

need_kernel_tools() {
	need_packages build-essential bc bison flex libelf-dev libssl-dev rsync
}

# unpack_kernel TARBALL DIRECTORY: all or nothing, so that an interrupted run can be repeated.
unpack_kernel() {
	need_packages xz-utils
	say "Unpacking ${1##*/}"
	rm -rf "$2.part"
	mkdir -p "$2.part"
	tar -I 'xz -T0' -xf "$1" -C "$2.part" --strip-components=1 || die "could not unpack $1"
	mv "$2.part" "$2"
}

# Prints the source tree's path.
kernel_tree() (
	if [[ -n ${KERNEL_SRC:-} ]]; then
		[[ -f $KERNEL_SRC/security/Kconfig ]] || die "KERNEL_SRC=$KERNEL_SRC is not a Linux source tree"
		realpath "$KERNEL_SRC"
		return
	fi
	lock source
	if [[ ! -d $CACHE/linux-source-6.12 ]]; then
		need_packages linux-source-6.12
		unpack_kernel /usr/src/linux-source-6.12.tar.xz "$CACHE/linux-source-6.12"
	fi
	echo "$CACHE/linux-source-6.12"
)

# configure_kernel TREE BUILD FRAGMENT...: tinyconfig plus the fragments.
configure_kernel() {
	local tree=$1 build=$2

	shift 2
	# Only the final step may touch the generated headers, or everything would rebuild.
	cat "$tree/kernel/configs/tiny-base.config" "$tree/kernel/configs/tiny.config" >"$build/wanted"
	(cd "$build" && KCONFIG_CONFIG=wanted "$tree/scripts/kconfig/merge_config.sh" -m wanted "$@" >/dev/null)
	# Linux 7.3 knows PROC_SYSCTL only as SYSCTL.
	! grep -qx CONFIG_PROC_SYSCTL=y "$build/wanted" || echo CONFIG_SYSCTL=y >>"$build/wanted"
	make -s -C "$tree" O="$build" KCONFIG_ALLCONFIG="$build/wanted" allnoconfig >"$build/log" 2>&1 ||
		die "could not configure the kernel: $(cat "$build/log")"
	grep -qx CONFIG_SECURITY_THREADBOX=y "$build/.config" ||
		die "the configuration in $build lost CONFIG_SECURITY_THREADBOX: check its dependencies"
}

# make_kernel TREE BUILD TARGET...: shows progress, and whatever the compiler says.
make_kernel() {
	local tree=$1 build=$2

	shift 2
	make -C "$tree" O="$build" -j"$(nproc)" "$@" |
		awk '/^  CC/ && ++n % 100 == 0 { print "    " n " files compiled"; fflush() }' >&2 ||
		die "the kernel did not build: see the errors above"
}

# Prints the path of the running kernel's configuration.
running_config() {
	local config

	for config in "/boot/config-$(uname -r)" /proc/config.gz; do
		[[ -r $config ]] && echo "$config" && return
	done
	die "the running kernel's configuration is in neither /boot nor /proc: set CONFIG=FILE"
}

# configure_package TREE BUILD CONFIG: the given configuration, with Threadbox built in and on.
configure_package() {
	local tree=$1 build=$2 config=$2/.config modules

	mkdir -p "$build"
	gzip -dcf "$3" >"$config"
	grep -q '^CONFIG_' "$config" || die "$3 is not a kernel configuration"
	# A distribution's configuration names key files that only the distribution has.
	sed -i -E '/^CONFIG_(SYSTEM_(TRUSTED|REVOCATION)_KEYS|MODULE_SIG_KEY|BUILD_SALT)=/d' "$config"
	(cd "$build" && "$tree/scripts/kconfig/merge_config.sh" -m .config "$ROOT/Kconfig.snippet" >/dev/null)
	make -s -C "$tree" O="$build" olddefconfig >"$build/log" 2>&1 ||
		die "could not configure the kernel: $(cat "$build/log")"
	grep -qx CONFIG_SECURITY_THREADBOX=y "$config" ||
		die "the configuration in $build lost CONFIG_SECURITY_THREADBOX: check its dependencies"
	modules=$(sed -n 's/^CONFIG_LSM="\(.*\)"/\1/p' "$config")
	[[ ,$modules, == *,threadbox,* ]] ||
		"$tree/scripts/config" --file "$config" --set-str LSM "${modules:+$modules,}threadbox"
}

# In each of these, add-to-kernel.sh turns one dentry_open() into kernel_file_open().
OPENING_FILES=(
	fs/ecryptfs/file.c fs/ecryptfs/kthread.c fs/exportfs/expfs.c security/integrity/ima/ima_crypto.c
)

# These get the hook for access().
HOOK_FILES=(fs/open.c include/linux/lsm_hook_defs.h include/linux/security.h security/security.c)

# The kernel's own files that add-to-kernel.sh edits.
EDITED_FILES=(
	"${OPENING_FILES[@]}" "${HOOK_FILES[@]}" Documentation/admin-guide/LSM/index.rst
	security/Kconfig security/Makefile include/linux/lsm_count.h include/uapi/linux/lsm.h
	Documentation/userspace-api/index.rst Documentation/userspace-api/ioctl/ioctl-number.rst
	tools/testing/selftests/Makefile tools/testing/selftests/lsm/lsm_list_modules_test.c
)

# copy_unedited TREE DIRECTORY: those files as they were before add-to-kernel.sh, if it has run.
copy_unedited() {
	(cd "$1" && cp --parents "${EDITED_FILES[@]}" "$2")
	(cd "$2" && sed -i 's/,threadbox//; /^#if.*THREADBOX/,/^$/d
		/case LSM_ID_THREADBOX/,/break;/d; /threadbox/Id' "${EDITED_FILES[@]}")
	(cd "$2" && sed -i -E '/ = kernel_file_open\(/{s/kernel_file_open/dentry_open/
		/,$/{n; s/^(\t+) {5}/\1/}}' "${OPENING_FILES[@]}")
	(cd "$2" && perl -0pi -e 's/\n\/\*\*\n \* security_path_access.*?\n}\n//s;
		s/^static inline int security_path_access.*?\n}\n\n//ms;
		s/^(\tif \(!res\)\n)?.*path_access\b.*\n//mg' "${HOOK_FILES[@]}")
}
