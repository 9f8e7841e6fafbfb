"""Makes this interpreter a template, from which sandboxes are forked or restored."""

from __future__ import annotations

import ctypes
import gc
import os
import time

import sitecustomize
from importgate_entropy import Entropy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import NoReturn

FORKER = "/importgate/forker.so"
HANDSHAKE_FD = 3
ORDERS_FD = 4
UNFIT_EXIT_CODE = 3
HUGE_PAGE = 2 << 20
MADV_COLLAPSE = 25
# Lists of fonts, which are not read again once matplotlib has loaded.
DISPOSABLE = ("/tmp/.cache/matplotlib", "/tmp/.cache/fontconfig")
# The start symbol of Python's grammar for a module.
FILE_INPUT = 257
REHEARSAL = b"""
def twice(numbers):
    return [2 * number for number in numbers if number > 0]
for index in range(2):
    print(6 * 7, f"{index:.1f}", sorted(twice([1, 2])), {"a": (1.5, None)}, file=nowhere)
"""


def give_up(cause: str) -> NoReturn:
    """The gate starts these modules' sandboxes whole instead."""
    os.write(2, cause.encode(errors="replace"))
    os._exit(UNFIT_EXIT_CODE)


def settle_threads() -> bool:
    """A fork is what makes OpenBLAS stop its threads, which it starts again when it needs them."""
    import warnings

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if (pid := os.fork()) == 0:
            os._exit(0)
    os.waitpid(pid, 0)
    deadline = time.monotonic() + 1
    while len(os.listdir("/proc/self/task")) > 1:
        if time.monotonic() > deadline:
            return False
        time.sleep(0.001)
    return True


def mappings() -> list[tuple[bytes, bytes, bytes]]:
    """The span, access and path of each. An anonymous mapping's path is empty."""
    with open("/proc/self/maps", "rb") as lines:
        rows = [line.rstrip(b"\n").split(maxsplit=5) for line in lines]
    return [(span, access, b"".join(path)) for span, access, _, _, _, *path in rows]


def why_unfit_to_fork() -> str | None:
    """A child would share each of these with its siblings, or lose it."""
    if not settle_threads():
        return "a module keeps a thread"
    gc.collect()
    for fd in os.listdir("/proc/self/fd"):
        # One of them was the listing's own.
        if int(fd) > ORDERS_FD and os.path.lexists(f"/proc/self/fd/{fd}"):
            return "a module keeps a descriptor"
    for _, access, path in mappings():
        is_library = b"w" not in access and path.startswith((b"/usr/", b"/etc/"))
        if access.endswith(b"s") and not is_library:
            return "a module keeps shared memory"
    # Each child makes the folders of /tmp again.
    has_files = any(files for at, _, files in os.walk("/tmp") if not at.startswith(DISPOSABLE))
    if has_files or os.listdir("/dev/shm"):
        return "a module keeps a file"
    return None


def use_huge_pages() -> None:
    """Copying and freeing page tables is a quarter of a forked run. Linux may decline."""
    madvise = ctypes.CDLL(None).madvise
    madvise.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int]
    for span, access, path in mappings():
        start, end = (int(edge, 16) for edge in span.split(b"-"))
        if access == b"rw-p" and path in (b"", b"[heap]"):
            for at in range(start + -start % HUGE_PAGE, end - HUGE_PAGE + 1, HUGE_PAGE):
                madvise(at, HUGE_PAGE, MADV_COLLAPSE)


def fork_sandboxes() -> None:
    """Returns in each forked interpreter, and never in the template."""
    serve_orders = ctypes.PyDLL(FORKER).importgate_serve_orders
    serve_orders.restype = None
    folders = [folder for folder, _, _ in os.walk("/tmp")][1:]
    # The collector would otherwise write to, and so copy, every page that holds an object.
    gc.freeze()
    use_huge_pages()
    os.write(HANDSHAKE_FD, b"!")
    serve_orders()
    # A module that made one as it loaded takes it to be there.
    for folder in folders:
        os.mkdir(folder)


def files_in_use() -> set[bytes]:
    paths = {path for _, _, path in mappings()}
    paths |= {os.path.realpath(b"/proc/self/fd/" + fd) for fd in os.listdir(b"/proc/self/fd")}
    return {path for path in paths if path.startswith(b"/")}


def rehearse() -> None:
    """Does what any script does. Under gVisor the first use of each page or system call is slow."""
    libc, python = ctypes.CDLL(None), ctypes.PyDLL(None)
    libc.fdopen.restype = ctypes.c_void_p
    libc.realpath(b"/tmp", ctypes.create_string_buffer(4096))
    reading, writing = os.pipe()
    os.write(writing, REHEARSAL)
    os.close(writing)
    os.isatty(reading)
    with open(os.devnull, "w", buffering=1) as nowhere:
        file, names = libc.fdopen(reading, b"r"), ctypes.py_object({"nowhere": nowhere})
        # As the interpreter runs a script's file, which it then closes.
        python.PyRun_FileExFlags(ctypes.c_void_p(file), b"", FILE_INPUT, names, names, 1, None)
    # The supervisor answers this itself.
    sitecustomize.own_module("importgate_guard").ask("^")
    set(map(type, gc.get_objects()))
    os.getpid()


def be_saved() -> None:
    """Returns in each restored interpreter, which has its own copy of every thread and file."""
    gc.freeze()
    rehearse()
    gc.collect()
    gc.freeze()
    with open(HANDSHAKE_FD, "wb", closefd=False) as supervisor:
        supervisor.writelines(b"=" + path + b"\0" for path in files_in_use())
        supervisor.write(b"!")
    if not os.read(HANDSHAKE_FD, 1):
        os._exit(1)
    rehearse()


class Template:
    def __init__(self, copies: str) -> None:
        """`copies` is "forked" or "restored", or "batch" if only a batch's inputs get any."""
        self.copies = copies
        self.entropy = Entropy()
        self.cause: str | None = None

    def load(self, load_packages: Callable[[], None], names: set[str]) -> None:
        self.cause = self.entropy.watch(load_packages, names)
        if self.cause and self.copies != "batch":
            give_up(self.cause)

    def serve(self) -> None:
        """Returns in each new sandbox."""
        cause = self.cause or why_unfit_to_fork()
        sitecustomize.renew_after_fork = None if cause else self.entropy.renew
        if self.copies == "batch":
            gc.freeze()
        elif self.copies == "restored":
            be_saved()
            self.entropy.renew(was_forked=False)
        else:
            give_up(cause) if cause else fork_sandboxes()
            self.entropy.renew()
