# SPDX-License-Identifier: MIT
"""Sets up each kind of storage in the guest, with its server on the guest's loopback."""

import ctypes
import errno
import fcntl
import functools
import os
import re
import socket
import struct
import subprocess
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from support import ROOT
from support.process import HANG_SECONDS

BASE = Path("/mnt/storage")
TOOLS = ROOT / "build/storage/root"
FSCRYPT_DESCRIPTOR = bytes(range(8))
FSCRYPT_KEY = f"fscrypt:{FSCRYPT_DESCRIPTOR.hex()}"
FS_IOC_SET_ENCRYPTION_POLICY = 0x800C6613
NFS_PARAMETERS = Path("/sys/module/nfs/parameters")

libc = ctypes.CDLL(None, use_errno=True)


def check(result, what):
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), str(what))
    return result


def command(*argv, **options):
    options = {"timeout": HANG_SECONDS, "stdout": subprocess.PIPE} | options
    return subprocess.run(argv, check=True, **options).stdout


def wait_until(condition):
    deadline = time.monotonic() + HANG_SECONDS
    while not condition():
        assert time.monotonic() < deadline, f"{condition} never came true"
        time.sleep(0.1)


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def directory(name):
    (BASE / name).mkdir(parents=True, exist_ok=True)
    return BASE / name


def mount(source, target, kind, options=""):
    arguments = (os.fsencode(text) for text in (source, target, kind))
    check(libc.mount(*arguments, 0, options.encode()), target)


@dataclass
class Storage:
    """A mounted filesystem. The tests work beneath `top`, and `lower` holds its data."""

    mount_point: Path
    attach: Callable[[Path], object]
    lower: Path | None = None
    lacks: tuple[str, ...] = ()

    def __post_init__(self):
        self.attach(self.mount_point)
        self.top = self.mount_point / "top"
        self.top.mkdir()

    def forget(self):
        """Mounts it again, so that no name, key or page of it is cached."""
        # The module lets go of a policy's files a moment after the policy's last use.
        wait_until(
            lambda: not libc.umount(bytes(self.mount_point)) or ctypes.get_errno() != errno.EBUSY
        )
        assert not self.mount_point.is_mount()
        self.attach(self.mount_point)


def mounted(name, source, kind, options="", **fields):
    return Storage(directory(name), lambda at: mount(source, at, kind, options), **fields)


def link_tools():
    """Puts the unpacked packages where they expect to be. The guest's writes are thrown away."""
    for part in ("bin", "sbin", "usr/bin", "usr/sbin", "usr/libexec", "usr/lib/x86_64-linux-gnu"):
        for tool in (TOOLS / part).iterdir():
            if not os.path.lexists(link := Path("/", part, tool.name)):
                link.symlink_to(tool)
    command("cp", "-r", TOOLS / "etc/request-key.conf", TOOLS / "etc/request-key.d", "/etc")
    mount("run", "/run", "tmpfs")


def image(name, *options):
    path = directory("images") / name
    command("mkfs.ext4", "-q", "-b", "4096", *options, path, "64M")
    return path


def loop_device(name, *options):
    return command("losetup", "--find", "--show", image(name, *options), text=True).strip()


@functools.cache
def disk():
    """The filesystem on which the stacked ones and the servers keep their files."""
    mount(loop_device("disk"), directory("disk"), "ext4")
    return BASE / "disk"


def lower_directory(name):
    (disk() / name).mkdir()
    return disk() / name


def loop():
    return mounted("loop", loop_device("loop"), "ext4")


def nbd():
    configuration = BASE / "nbd.conf"
    configuration.write_text(
        f"[generic]\nlistenaddr = 127.0.0.1\n[disk]\nexportname = {image('nbd')}\n"
    )
    command("nbd-server", "-C", configuration, stdout=None)
    wait_until(lambda: is_listening(10809))
    command("nbd-client", "-N", "disk", "127.0.0.1", "/dev/nbd0")
    return mounted("nbd", "/dev/nbd0", "ext4")


def ima():
    identity = uuid.uuid4()
    device = loop_device("ima", "-U", str(identity))
    Path("/sys/kernel/security/ima/policy").write_text(
        f"measure func=FILE_CHECK fsuuid={identity}\nappraise fsuuid={identity}\n"
    )
    return mounted("ima", device, "ext4")


def add_fscrypt_key():
    key = struct.pack("I64sI", 0, os.urandom(64), 64)
    return int(command("keyctl", "padd", "logon", FSCRYPT_KEY, "@u", input=key))


def fscrypt():
    """The first version of the policy takes its key from the caller's keyrings."""
    storage = mounted("fscrypt", loop_device("fscrypt", "-O", "encrypt"), "ext4")
    add_fscrypt_key()
    top = os.open(storage.top, os.O_RDONLY)
    fcntl.ioctl(top, FS_IOC_SET_ENCRYPTION_POLICY, bytes([0, 1, 4, 0]) + FSCRYPT_DESCRIPTOR)
    os.close(top)
    return storage


def ecryptfs(name="ecryptfs", more=""):
    said = command("ecryptfs-add-passphrase", "-", input="a passphrase", text=True)
    signature = re.search(r"\[(\w+)\]", said)[1]
    options = f"ecryptfs_sig={signature},ecryptfs_cipher=aes,ecryptfs_key_bytes=16{more}"
    lower = lower_directory(name)
    return mounted(name, lower, "ecryptfs", options, lower=lower)


def ecryptfs_xattr():
    return ecryptfs("ecryptfs_xattr", ",ecryptfs_xattr_metadata")


def fuse():
    lower = lower_directory("fuse")
    return Storage(
        directory("fuse"),
        lambda at: command("bindfs", lower, at, stdout=None),
        lower=lower,
    )


@functools.cache
def nfs_server():
    """Returns the exported directory. NFSv4 sends owners as names, which takes an upcall."""
    exported = lower_directory("nfs")
    mount("nfsd", "/proc/fs/nfsd", "nfsd")
    for name in ("/run/rpc_pipefs", "/run/rpcbind", "/var/lib/nfs/v4recovery"):
        os.makedirs(name, exist_ok=True)
    mount("pipes", "/run/rpc_pipefs", "rpc_pipefs")
    for name in ("/var/lib/nfs/etab", "/var/lib/nfs/rmtab", "/etc/exports"):
        Path(name).touch()
    Path("/etc/nfs.conf").write_text("[general]\npipefs-directory=/run/rpc_pipefs\n")
    Path("/etc/idmapd.conf").write_text(
        "[General]\nDomain = storage.test\n[Mapping]\nNobody-Group = nogroup\n"
    )
    for module in ("nfs", "nfsd"):
        Path("/sys/module", module, "parameters/nfs4_disable_idmapping").write_text("N")
    with open("/etc/passwd", "a") as users:
        users.write("_rpc:x:990:65534::/run/rpcbind:/usr/sbin/nologin\n")
    command("rpcbind", stdout=None)
    options = "rw,no_root_squash,no_subtree_check,crossmnt,fsid=0"
    command("exportfs", "-o", options, f"127.0.0.1:{exported}")
    command("rpc.mountd", stdout=None)
    command("rpc.nfsd", "--grace-time", "10", "--lease-time", "90", "2")
    # This one answers the server. The client asks through request-key.
    command("rpc.idmapd", "-S", stdout=None)
    return exported


def nfs(name, version, is_local=False):
    lower = nfs_server() / name
    lower.mkdir()
    source = f"127.0.0.1:{lower if version == '3' else '/' + name}"

    def attach(at):
        (NFS_PARAMETERS / "localio_enabled").write_text("Y" if is_local else "N")
        # Mounts of one server share their client, and so LOCALIO, unless their addresses differ.
        address = "127.0.0.2" if is_local else "127.0.0.1"
        mount(source, at, "nfs", f"vers={version},addr={address},proto=tcp,nolock")

    lacks = ("acl", *(["xattr"] if version == "3" else []))
    return Storage(directory(name), attach, lower=lower, lacks=lacks)


def nfs3():
    return nfs("nfs3", "3")


def nfs4():
    return nfs("nfs4", "4.2")


def nfs_localio():
    return nfs("nfs_localio", "3", is_local=True)


def smb():
    lower, settings = lower_directory("smb"), directory("ksmbd")
    configuration, users = settings / "ksmbd.conf", settings / "users"
    configuration.write_text(f"[global]\n[share]\npath = {lower}\nread only = no\n")
    command("ksmbd.adduser", "-c", configuration, "-i", users, "-a", "root", "-p", "secret")
    command("ksmbd.mountd", "-c", configuration, "-u", users, stdout=None)
    wait_until(lambda: is_listening(445))
    options = "ip=127.0.0.1,username=root,password=secret,vers=3.1.1,mfsymlinks"
    return mounted("smb", "//127.0.0.1/share", "cifs", options, lower=lower, lacks=("acl", "mode"))


KINDS = {
    kind.__name__: functools.cache(kind)
    for kind in (
        *(loop, nbd, ima, fscrypt),
        *(ecryptfs, ecryptfs_xattr, fuse),
        *(nfs3, nfs4, nfs_localio, smb),
    )
}
