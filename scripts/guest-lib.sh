# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# What a boot needs: the kernel image, the job for guest/init.c, and QEMU's options.

# shellcheck source=scripts/arch-lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/arch-lib.sh"

BUILD=$ROOT/build

# Prints the path of the last kernel that built. It is a copy, so no build changes it under a boot.
kernel_image() (
	if [[ -n ${THREADBOX_KERNEL:-} ]]; then
		[[ -f $THREADBOX_KERNEL ]] || die "THREADBOX_KERNEL=$THREADBOX_KERNEL is not a file"
		echo "$THREADBOX_KERNEL"
		exit
	fi
	key=$(cksum <<<"$ROOT ${KERNEL_SRC:+$(realpath "$KERNEL_SRC")} ${KERNEL_FLAVOR:-guest}")
	image=$CACHE/${KERNEL_IMAGE##*/}-${key%% *}
	if [[ ${THREADBOX_NO_BUILD:-} != 1 ]]; then
		build=$("$ROOT/scripts/build-kernel.sh") || exit
		lock "${build##*/}"
		if ! cmp -s "$build/$KERNEL_IMAGE" "$image"; then
			cp "$build/$KERNEL_IMAGE" "$image.part" && mv "$image.part" "$image"
		fi
	fi
	[[ -f $image ]] || die "no kernel has been built yet: run this without THREADBOX_NO_BUILD"
	echo "$image"
)

# Only these variables enter the guest: the host's may hold proxies and credentials.
guest_environment() {
	local name

	printf '%s\0' "HOME=$HOME" "TERM=${TERM:-dumb}" LANG=C.UTF-8 \
		"PATH=$BUILD/bin:$VENV/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin" \
		"CLASSPATH=$BUILD/java/*:." "PKG_CONFIG_PATH=$BUILD/lib/pkgconfig" \
		"THREADBOX_CACHE=$CACHE"
	for name in JAVA_HOME NO_COLOR THREADBOX_BACKEND; do
		[[ ! -v $name ]] || printf '%s\0' "$name=${!name}"
	done
}

# write_initramfs DIRECTORY UID GID TERMINAL COMMAND...
write_initramfs() {
	local job=$1/job site=("$VENV"/lib/python3*/site-packages)

	mkdir -p "$job"
	cp "$BUILD/guest/init" "$job/init"
	printf '%s\0' "$PWD" "$2" "$3" "$4" >"$job/settings"
	printf '%s\0' "${@:5}" >"$job/argv"
	guest_environment >"$job/env"
	printf '%s\0' "$ROOT" "$PWD" "$CACHE" >"$job/reachable"
	: >"$job/binds"
	[[ -z $GUEST_SYSTEM ]] ||
		printf '%s\0' "$GUEST_SYSTEM/usr" /usr "$GUEST_SYSTEM/etc" /etc >"$job/binds"
	# Links rather than search paths, so that they hold whatever environment a command sets.
	printf '%s\0' "$BUILD/lib/libthreadbox.so.1" /usr/lib/libthreadbox.so.1 \
		"$BUILD/guest/threadbox.pth" "${site[-1]}/threadbox.pth" >"$job/links"
	(cd "$job" && printf '%s\n' * | cpio --quiet -o -H newc -R 0:0) >"$1/initramfs"
}

# machine_options DIRECTORY KERNEL KERNEL_ARGS TERMINAL: sets the array MACHINE.
machine_options() {
	local run=${1//,/,,} port
	local boot="$BOARD_ARGS loglevel=5 log_buf_len=4M printk.devkmsg=on"

	boot+=" panic=-1 oops=panic panic_on_warn=1"
	# shellcheck disable=SC2054
	MACHINE=(
		"${QEMU[@]}" -nodefaults -no-user-config -display none -no-reboot -m 3G
		-kernel "$2" -initrd "$1/initramfs" -append "$boot $3"
		-chardev "file,id=console,path=$run/console" -serial chardev:console
		-virtfs local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap
		# Without ioeventfd a write has reached its file when it returns: none is lost at the end.
		-device virtio-serial-pci,ioeventfd=off
		-chardev stdio,id=stdin,signal=off
	)
	if $4; then
		MACHINE+=(-device "virtconsole,chardev=stdin")
	else
		MACHINE+=(-device "virtserialport,chardev=stdin,name=stdin")
	fi
	for port in stdout stderr status; do
		MACHINE+=(-chardev "file,id=$port,path=$run/$port,append=on"
			-device "virtserialport,chardev=$port,name=$port")
	done
}

# kvm_works DIRECTORY KERNEL: /dev/kvm can exist and still hang, so try one boot and remember it.
kvm_works() (
	[[ $GUEST_ARCH == x86_64 && -r /dev/kvm && -w /dev/kvm ]] || exit
	answer=$CACHE/kvm-$(uname -nr | cksum | cut -d' ' -f1)
	lock kvm
	if [[ ! -f $answer ]]; then
		write_initramfs "$1" 0 0 false true
		machine_options "$1" "$2" "" false
		timeout --foreground -s KILL 6 "${MACHINE[@]}" -accel kvm -cpu host -smp 2 \
			</dev/null &>/dev/null
		if grep -qsx 0 "$1/status"; then echo yes; else echo no; fi >"$answer"
	fi
	[[ $(<"$answer") == yes ]]
)
