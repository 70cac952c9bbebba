#!/bin/bash
# SPDX-License-Identifier: MIT
# Trims Debian's cloud configuration to what a virtio machine needs, and prints the result's path.
# Every module and driver goes, and then tests/distribution/kernel.config has the last word.
set -euo pipefail
# shellcheck source=scripts/kernel-lib.sh
. "$(dirname "$0")/kernel-lib.sh"

package=linux-config-6.12
# These are the security options that are defined outside security/ and certs/.
hardening='MITIGATION|AUDIT|SECCOMP|_SIG($|_)|_LSM|SECURITY|SECMARK|NETLABEL|HARDENED|RANDOM|STACKPROTECTOR'
hardening+='|STRICT_|VMAP_STACK|_IBT|_CET|SHADOW_STACK|UMIP|PROTECTION_KEYS|MEM_ENCRYPT|UNPRIV|DEBUG_WX|KFENCE'
hardening+='|SLAB_BUCKETS|SHUFFLE_PAGE|STACK_END|VSYSCALL|VERITY|FS_ENCRYPTION|RESET_ATTACK|TCG_TPM|FIPS|MMAP_RND|MMAP_MIN'
# These match the pattern, but belong to a driver or a filesystem that is left out.
unrelated='^CONFIG_(HW_RANDOM|EROFS|NFS|NET_|NETFILTER_XT|NF_|IP6?_NF|INFINIBAND|F2FS|JFS|REISERFS|CEPH)'

# defined_in DIRECTORY...: the options that the Kconfig files beneath them define.
defined_in() {
	(cd "$tree" && grep -rhE --include='Kconfig*' '^(menu)?config ' "$@") | awk '{ print "CONFIG_" $2 }'
}

# security_options CONFIG: its lines that set a security option, on or off.
security_options() {
	{
		grep -wFf <(defined_in security certs) "$1"
		grep -E "^CONFIG_[A-Z0-9_]*($hardening)" <(sed 's/=/_=/' "$1") | sed 's/_=/=/' | grep -vE "$unrelated"
	} | grep -vE '^(# )?CONFIG_(CC_HAS|HAVE|ARCH)_' | sort -u
}

tree=$(kernel_tree)
need_kernel_tools
need_packages xz-utils
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unpack_package "$package" "$work"
xz -dc "$work/usr/src/$package/config.amd64_none_cloud-amd64.xz" >"$work/debian"

cd "$work"
awk -F= 'NR == FNR { driver[$1]; next }
	$2 == "m" || ($2 == "y" && $1 in driver) { $0 = "# " $1 " is not set" } 1' <(defined_in drivers) debian >.config
security_options debian >security
"$tree/scripts/kconfig/merge_config.sh" -m .config security "$ROOT/tests/distribution/kernel.config" >/dev/null
make -s -C "$tree" O="$work/build" KCONFIG_CONFIG="$work/.config" olddefconfig >log 2>&1 ||
	die "could not configure the kernel: $(cat log)"

lost=$(grep -h '^CONFIG_' security "$ROOT/tests/distribution/kernel.config" | grep -vxFf .config || true)
[[ -z $lost ]] || die "trimming lost these options: add what they depend on to tests/distribution/kernel.config
$lost"
say "Kept all $(grep -c '^CONFIG_' security) of Debian's security options"
mkdir -p "$CACHE"
cp .config "$CACHE/cloud.config"
echo "$CACHE/cloud.config"
