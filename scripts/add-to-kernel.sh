#!/bin/bash
# SPDX-License-Identifier: MIT
# Adds Threadbox to a kernel source tree, or updates it there. Safe to repeat.
set -euo pipefail
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

(($# == 1)) || die "usage: ${0##*/} KERNEL_TREE"
tree=$1
[[ -f $tree/security/Kconfig ]] || die "$tree is not a Linux source tree: it has no security/Kconfig"
[[ -f $tree/include/linux/lsm_count.h ]] || die "$tree is older than Linux 6.12: use 6.12 or later"

# edit FILE MARK SED_SCRIPT: runs the script once, and checks that it took.
edit() {
	grep -q "$2" "$tree/$1" && return
	sed -i -E "$3" "$tree/$1"
	grep -q "$2" "$tree/$1" || die "$tree/$1 has an unknown layout: add $2 to it by hand"
}

# mark_open FILE VARIABLE: the open that sets the variable becomes one of the kernel's own, which
# the module does not judge. Any other open in the file might be a program's, and stays as it is.
mark_open() {
	local file=$tree/$1 start="^\s+$2 = "

	[[ -f $file ]] || return 0
	case $(grep -cE "${start}dentry_open\(" "$file") in
	0) grep -qE "${start}kernel_file_open\(" "$file" && return ;;
	1)
		sed -i -E "/${start}dentry_open\(/{s/dentry_open/kernel_file_open/; /,\$/{n; s/^\t+/&     /}}" "$file"
		return
		;;
	esac
	say "$1 has an unknown layout: a sandbox may be held to account for the files that it opens"
}

# By content, not by time, so that a second clone rebuilds only what differs.
copy() {
	rsync --recursive --checksum --delete "$@"
}

copy --exclude='*.o' --exclude='*.a' --exclude='.*.cmd' "$ROOT/security/threadbox/" "$tree/security/threadbox/"
copy "$ROOT/include/uapi/linux/threadbox.h" "$tree/include/uapi/linux/"

edit security/Kconfig security/threadbox/Kconfig \
	'\|^source "security/landlock/Kconfig"|a source "security/threadbox/Kconfig"'
# Last but for bpf: what another module refuses is then never a kill.
edit security/Kconfig ',threadbox' '/^\tdefault "landlock,/s/(,bpf)?"( if|$)/,threadbox\1"\2/'
# shellcheck disable=SC2016
edit security/Makefile CONFIG_SECURITY_THREADBOX \
	'/CONFIG_SECURITY_LANDLOCK/a obj-$(CONFIG_SECURITY_THREADBOX)\t+= threadbox/'
# shellcheck disable=SC1003
edit include/linux/lsm_count.h CONFIG_SECURITY_THREADBOX '
/^#if IS_ENABLED\(CONFIG_IMA\)/i #if IS_ENABLED(CONFIG_SECURITY_THREADBOX)\n#define THREADBOX_ENABLED 1,\n#else\n#define THREADBOX_ENABLED\n#endif\n
/^\t\tLANDLOCK_ENABLED/a \\t\tTHREADBOX_ENABLED\t\\'
# Far from the numbers that upstream hands out in order.
edit include/uapi/linux/lsm.h LSM_ID_THREADBOX '/^#define LSM_ID_IPE/a #define LSM_ID_THREADBOX\t190'

# A new hook tells the module of access(). The only other one is called for each name of every path.
edit include/linux/lsm_hook_defs.h path_access \
	'/^LSM_HOOK\(int, 0, path_chroot,/a LSM_HOOK(int, 0, path_access, const struct path *path, int mask)'
hook='int security_path_access(const struct path *path, int mask)'
edit include/linux/security.h path_access "
/^int security_path_chroot\(/a $hook;
/^static inline int security_path_chroot\(/i static inline $hook\n{\n\treturn 0;\n}\n"
edit security/security.c path_access "/call_int_hook\(path_chroot,/{n; a \\
\\
/**\\
 * security_path_access() - Check what access() is to say of a file\\
 * @path: file\\
 * @mask: requested permissions\\
 *\\
 * The permissions of the inode allow @mask. The answer only informs the caller.\\
 *\\
 * Return: Returns 0 if permission is granted.\\
 */\\
$hook\n{\n\treturn call_int_hook(path_access, path, mask);\n}
}"
edit fs/open.c security_path_access \
	'/res = inode_permission\(.*MAY_ACCESS\);/a \\tif (!res)\n\t\tres = security_path_access(&path, mode);'

# This test fails on any module that it does not know.
edit tools/testing/selftests/lsm/lsm_list_modules_test.c LSM_ID_THREADBOX \
	'/^\t\tdefault:/i \\t\tcase LSM_ID_THREADBOX:\n\t\t\tname = "threadbox";\n\t\t\tbreak;'

mark_open fs/ecryptfs/file.c lower_file
mark_open fs/ecryptfs/kthread.c '\(\*lower_file\)'
mark_open fs/exportfs/expfs.c file
mark_open security/integrity/ima/ima_crypto.c f

copy "$ROOT/Documentation/userspace-api/threadbox.rst" "$tree/Documentation/userspace-api/"
copy "$ROOT/Documentation/admin-guide/LSM/threadbox.rst" "$tree/Documentation/admin-guide/LSM/"
edit Documentation/admin-guide/LSM/index.rst threadbox '/^   ipe$/a \   threadbox'
edit Documentation/userspace-api/index.rst threadbox '/^   landlock$/a \   threadbox'
edit Documentation/userspace-api/ioctl/ioctl-number.rst threadbox \
	"0,/^0x(B[A-F]|C0) /s||$(printf '%-71s' '0xB9  40     uapi/linux/threadbox.h')Threadbox security module\n&|"

copy "$ROOT/tests/kselftest/" "$tree/tools/testing/selftests/threadbox/"
edit tools/testing/selftests/Makefile threadbox '/^TARGETS \+= timens$/i TARGETS += threadbox'
