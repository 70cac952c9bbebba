# SPDX-License-Identifier: MIT
"""Builds threadbox._native._ffi, with libthreadbox compiled in. Usage: build_ffi.py OUTDIR."""

import os
import re
import shlex
import sys
import tempfile
from pathlib import Path

from cffi import FFI

HERE = Path(__file__).resolve().parent
# An sdist has its own copy of what it needs from the repository.
ROOT = HERE / "native" if (HERE / "native").is_dir() else HERE.parent.parent
LIBRARY = ROOT / "userspace" / "libthreadbox"
GLUE = HERE / "csrc"


def declarations(header: Path) -> str:
    """The exported part of a header, which is plain enough for cffi."""
    text = header.read_text()
    return re.split(r"#pragma GCC visibility .*\n", text)[1]


ffi = FFI()
ffi.cdef(declarations(LIBRARY / "include" / "threadbox.h") + declarations(GLUE / "glue.h"))
ffi.cdef(declarations(GLUE / "isolate.h"))
ffi.cdef("void free(void *);")
ffi.set_source(
    "threadbox._native._ffi",
    '#include <threadbox.h>\n#include "glue.h"\n#include "isolate.h"',
    sources=sorted(map(str, [*(LIBRARY / "src").rglob("*.c"), *GLUE.rglob("*.c")])),
    include_dirs=[str(GLUE), str(LIBRARY / "include"), str(ROOT / "include" / "uapi")],
    define_macros=[
        ("_GNU_SOURCE", "1"),
        # This holds cffi's generated code, as well as csrc/, to the stable ABI of Python 3.10.
        ("Py_LIMITED_API", "0x030a0000"),
        ("THREADBOX_VERSION", f'"{(ROOT / "VERSION").read_text().strip()}"'),
    ],
    extra_compile_args=["-fvisibility=hidden", f"-iquote{LIBRARY / 'src'}"],
    # A libthreadbox that the program has loaded as well must not stand in for this one.
    extra_link_args=["-Wl,-Bsymbolic", *shlex.split(os.environ.get("LDLIBS", ""))],
    py_limited_api=True,
)

if __name__ == "__main__":
    target = Path(sys.argv[1]).resolve() / "threadbox" / "_native" / "_ffi.abi3.so"
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        Path(ffi.compile(tmpdir=scratch)).replace(target)
