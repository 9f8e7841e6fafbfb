"""Ends a pooled interpreter without finalizing its modules, where no script could tell.

Finalizing is most of what a short script costs, and more so once the interpreter's pages are shared
with a template. In any doubt, the interpreter ends in its usual way.
"""

from __future__ import annotations

import _io
import atexit
import sys
from gc import get_objects, unfreeze

from sitecustomize import BUILTINS, real_os

__builtins__ = BUILTINS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

Module = type(sys)
Generator = type(_ for _ in ())
# For the types that have a finalizer: whether an instance has nothing left to finalize.
NEEDS_NO_FINALIZER: dict[type, Callable[[Any], bool]] = {
    _io.BufferedRandom: lambda file: file.closed,
    _io.BufferedReader: lambda file: True,
    _io.BufferedWriter: lambda file: file.closed,
    _io.BytesIO: lambda file: True,
    _io.FileIO: lambda file: True,
    _io.StringIO: lambda file: True,
    _io.TextIOWrapper: lambda file: file.closed or not file.writable(),
    Generator: lambda generator: generator.gi_frame is None,
}


class QuickExit:
    def __init__(self) -> None:
        self.packages: set[str] = set()
        self.script: FrameType | None = None
        self.sentinel: object = None
        self.returns: set[int] = set()
        self.flush_c_files: Callable[[None], object] = bool
        # Our handler must run last, and so must be registered first.
        self.is_last = atexit._ncallbacks() == 0
        atexit.register(self.leave)

    def arm(self, packages: set[str]) -> None:
        """Call this once the modules are loaded. `packages` need no finalizing."""
        from opcode import opmap

        self.packages = packages
        self.returns = {opmap[name] for name in ("RETURN_VALUE", "RETURN_CONST") if name in opmap}
        if ctypes := sys.modules.get("ctypes"):
            self.flush_c_files = ctypes.CDLL(None).fflush

    def watch(self) -> None:
        """Call this after `gc.freeze`, so that every object that is not frozen is the script's."""
        self.sentinel = FreezeSentinel()
        if self.is_last and self.returns:
            sys.setprofile(self.catch_script)

    def catch_script(self, frame: FrameType, event: str, argument: object) -> None:
        if frame.f_code.co_filename == sys.argv[0]:
            sys.setprofile(None)
            self.script = frame

    def has_succeeded(self) -> bool:
        """A handler is not told the exit code, but a script that reached its end has 0."""
        script, self.script = self.script, None
        return script is not None and script.f_code.co_code[script.f_lasti] in self.returns

    def is_inert(self, module: Any) -> bool:
        """Native code may have finalizers that we cannot see."""
        names = vars(module)
        package = names.get("__name__", "").partition(".")[0]
        return package in self.packages or names.get("__file__", "").endswith(".py")

    def has_nothing_to_finalize(self, objects: list[Any], kinds: set[type]) -> bool:
        tests = {
            kind: NEEDS_NO_FINALIZER.get(kind, lambda _: False)
            for kind in kinds
            if any("__del__" in vars(base) for base in kind.__mro__)
        }
        tests[Module] = self.is_inert
        # A batch's standard output is newer than the freeze. `leave` flushes it.
        out: Any = sys.__stdout__
        others = (o for o in objects if type(o) in tests and o is not out and o is not out.buffer)
        return all(tests[type(o)](o) for o in others)

    def leave(self) -> None:
        has_succeeded = self.has_succeeded()
        try:
            objects = get_objects()
            kinds = set(map(type, objects))
            if FreezeSentinel not in kinds:
                return
            if has_succeeded and self.has_nothing_to_finalize(objects, kinds):
                for stream in sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__:
                    stream.flush()  # type: ignore[union-attr]
                self.flush_c_files(None)
                real_os._exit(0)
        except Exception:
            pass
        # The script's globals are older than the freeze, and so would never be collected.
        unfreeze()


class FreezeSentinel:
    """Missing from `gc.get_objects()` if the script has frozen its own objects too."""
