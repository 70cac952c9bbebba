# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# shellcheck disable=SC2034 # The scripts that source this file use its variables.
# What depends on the guest's architecture. scripts/for-arm64.sh sets GUEST_ARCH.

# shellcheck source=scripts/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

case ${GUEST_ARCH:=x86_64} in
x86_64)
	KERNEL_IMAGE=arch/x86/boot/bzImage
	QEMU_PACKAGE=qemu-system-x86
	QEMU=(qemu-system-x86_64)
	# This model has what x86-64-v2 programs need, but no AVX, which is slow to emulate.
	EMULATED_CPU=Nehalem
	BOARD_ARGS="console=ttyS0 no_timer_check tsc=reliable reboot=t"
	# The guest runs the host's own programs.
	GUEST_SYSTEM=
	VENV=$CACHE/venv
	;;
arm64)
	KERNEL_IMAGE=arch/arm64/boot/Image
	QEMU_PACKAGE=qemu-system-arm
	QEMU=(qemu-system-aarch64 -machine virt)
	# This model runs 32-bit programs, and has no pointer authentication, which is slow to emulate.
	EMULATED_CPU=cortex-a72
	BOARD_ARGS=console=ttyAMA0
	# The guest takes /usr and /etc from this tree, which scripts/arm64-system.sh makes.
	GUEST_SYSTEM=$CACHE/arm64-system
	VENV=$GUEST_SYSTEM/venv
	;;
*) die "GUEST_ARCH=$GUEST_ARCH is not a guest's architecture: use x86_64 or arm64" ;;
esac
