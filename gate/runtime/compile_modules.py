"""Writes the bytecode of all that the named modules load and have none for, to standard output.

It runs in a sandbox that never sees a script. A child imports the modules, and only asks for each
file to be compiled. So no package can choose the bytecode that is kept for another.
"""

from __future__ import annotations

import contextlib
import ctypes
import marshal
import os
import socket
import sys
from importlib.machinery import SourceFileLoader
from importlib.util import MAGIC_NUMBER, cache_from_source
from types import CodeType
from typing import Any, BinaryIO

PR_SET_DUMPABLE = 4
# All read-only.
LIBRARIES = ("/usr/", "/importgate/venv/", sys.base_prefix + "/")


def import_all(names: list[str], parent: BinaryIO) -> None:
    compile_here = SourceFileLoader.source_to_code

    def ask_parent(loader: Any, data: Any, path: Any, *others: Any, **options: Any) -> Any:
        marshal.dump(str(path), parent)
        parent.flush()
        return marshal.load(parent) or compile_here(loader, data, path, *others, **options)

    SourceFileLoader.source_to_code = ask_parent  # type: ignore[assignment, method-assign]
    for name in names:
        # The script will meet the same error.
        with contextlib.suppress(BaseException):
            __import__(name)


def compile_and_keep(path: str) -> CodeType | None:
    if not path.startswith(LIBRARIES) or os.path.normpath(path) != path or "\n" in path:
        return None
    try:
        with open(path, "rb") as file:
            status = os.fstat(file.fileno())
            code = compile(file.read(), path, "exec", dont_inherit=True)
    except (OSError, SyntaxError, ValueError):
        return None
    # The header of PEP 552, by which Python notices that the source has changed.
    fields = (0, int(status.st_mtime), status.st_size)
    header = MAGIC_NUMBER + b"".join((n & 0xFFFFFFFF).to_bytes(4, "little") for n in fields)
    content = header + marshal.dumps(code)
    name = os.fsencode(cache_from_source(path).replace("/", ":"))
    sys.stdout.buffer.write(b"%s\n%d\n%s" % (name, len(content), content))
    sys.stdout.buffer.flush()
    return code


def main() -> None:
    # Keeps the child out of our memory and descriptors.
    if ctypes.CDLL(None).prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) != 0:
        sys.exit("cannot shield the compiler")
    ours, theirs = socket.socketpair()
    if os.fork() == 0:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        ours.close()
        import_all(sys.argv[1:], theirs.makefile("rwb"))  # type: ignore[arg-type]
        marshal.dump(None, theirs.makefile("wb", buffering=0))
        os._exit(0)
    theirs.close()
    with ours.makefile("rwb") as child, contextlib.suppress(EOFError):
        while isinstance(path := marshal.load(child), str):
            marshal.dump(compile_and_keep(path), child)
            child.flush()


main()
