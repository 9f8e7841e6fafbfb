"""The guard: has the gate judge each import that the script's own code makes.

It is no boundary, since the script shares this interpreter. Nor does it hold a policy: the gate's
matcher answers, through the supervisor.
"""

from __future__ import annotations

import _frozen_importlib
import _socket
import builtins
import os
import sys

from sitecustomize import SCRATCH

# Importing typing would cost every run several milliseconds.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from types import FrameType
    from typing import Any

ADDRESS = "\0importgate-guard"
# Functions that import the name that their caller gives, and so act for that caller.
GO_BETWEENS = {
    ("importlib", "import_module"),
    ("pkgutil", "resolve_name"),
    ("pydoc", "locate"),
    ("pydoc", "safeimport"),
}

real_import = builtins.__import__
real_import_by_name = _frozen_importlib._gcd_import  # type: ignore[attr-defined]
refusals: dict[tuple[str, str, bool], str] = {}


def refusal(module: str, member: str = "", *, on_record: bool = True) -> str:
    """Why the policy refuses this import, or nothing if it does not."""
    question = (module, member, on_record)
    if question not in refusals:
        # A socket for each question, so that threads and forks never get each other's answers.
        channel = _socket.socket(_socket.AF_UNIX, _socket.SOCK_DGRAM)
        try:
            channel.setblocking(True)
            channel.bind(f"{ADDRESS}-{os.urandom(8).hex()}")
            text = f"{'!' if on_record else '?'}{module}\0{member}"
            channel.sendto(text.encode(errors="replace")[:2048], ADDRESS)
            refusals[question] = channel.recv(65536)[1:].decode(errors="replace")
        finally:
            channel.close()
    return refusals[question]


def judge(module: str, members: Sequence[str] = ("",)) -> None:
    for member in members:
        if reason := refusal(module, member):
            raise ImportError(reason, name=module)


def is_own_file(path: str) -> bool:
    return path.startswith(SCRATCH) or not path.startswith(("/", "<"))


def is_scripts(frame: FrameType | None, *, is_call: bool = True) -> bool:
    """Whether the import that this frame asks for is the script's doing."""
    while frame is not None:
        code = frame.f_code
        path = code.co_filename
        if is_own_file(path):
            return True
        # Text that is run as code belongs to the module whose names it uses, or to who ran it.
        is_text = path.startswith("<") and not path.startswith("<frozen ")
        if is_text and "__file__" in frame.f_globals:
            return not is_librarys(frame.f_globals)
        # A go-between's import statements are its own.
        acts_for_caller = is_call and (frame.f_globals.get("__name__"), code.co_name) in GO_BETWEENS
        if not is_text and not acts_for_caller:
            return False
        frame = frame.f_back
    return False


def is_librarys(names: object) -> bool:
    """Whether these are the globals of a module that is not the script's."""
    if not isinstance(names, dict) or is_own_file(str(names.get("__file__") or "<none>")):
        return False
    return getattr(sys.modules.get(str(names.get("__name__"))), "__dict__", None) is names


def names_import_function(frame: FrameType) -> bool:
    """Whether the line that is running mentions `__import__`."""
    if "__import__" not in frame.f_code.co_names:
        return False
    dis = real_import("dis")
    starts = dict(dis.findlinestarts(frame.f_code))
    line = None
    for instruction in dis.get_instructions(frame.f_code):
        line = starts.get(instruction.offset, line)
        if line == frame.f_lineno and instruction.argval == "__import__":
            return True
    return False


def withhold(module: str) -> object:
    """Stands in for a refused module, and raises the refusal when it is used."""

    class Withheld:
        def __getattribute__(self, name: str) -> None:
            try:
                judge(module)
            except ImportError as error:
                error.__traceback__ = None
                raise

    return Withheld()


def absolute(name: str, package: object, level: int) -> str:
    if level <= 0:
        return name
    return ".".join(filter(None, [str(package or "").rsplit(".", level - 1)[0], name]))


def guarded_import(
    name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
) -> Any:
    try:
        frame = sys._getframe().f_back
        is_call = frame is None or globals is not frame.f_globals
        if (
            frame is None
            or not is_scripts(frame, is_call=is_call)
            or not isinstance(name, str)
            # A library's lazy import may fall due in any frame.
            or (is_call and is_librarys(globals))
        ):
            return real_import(name, globals, locals, fromlist, level)

        # C code has no frame, so its imports seem to be the script's. They come with just these
        # arguments, and it drops the result to read sys.modules instead.
        looks_like_c = globals is locals is frame.f_globals and fromlist == [] and level == 0
        if looks_like_c and not names_import_function(frame):
            module = real_import(name, globals, locals, fromlist, level)
            return withhold(name) if refusal(name, on_record=False) else module

        package = globals.get("__package__") if isinstance(globals, dict) else None
        fromlist = fromlist and tuple(fromlist)
        if target := absolute(name, package, level):
            judge(target, fromlist or ("",))
        return real_import(name, globals, locals, fromlist, level)
    except BaseException as error:
        # A bare raise adds no entry, so this takes our frame out of the traceback.
        error.__traceback__ = beyond_guard(error)
        raise


def guarded_import_by_name(name: str, package: str | None = None, level: int = 0) -> Any:
    try:
        if isinstance(name, str) and is_scripts(sys._getframe().f_back):
            judge(absolute(name, package, level))
        return real_import_by_name(name, package, level)
    except BaseException as error:
        error.__traceback__ = beyond_guard(error)
        raise


def beyond_guard(error: BaseException) -> Any:
    entry = error.__traceback__
    while entry is not None and entry.tb_frame.f_globals is globals():
        entry = entry.tb_next
    return entry


def install() -> None:
    # As part of the import system, these frames are passed over when a warning seeks its cause.
    for hook in guarded_import, guarded_import_by_name:
        hook.__code__ = hook.__code__.replace(co_filename="<frozen importlib._bootstrap>")
    guarded_import.__name__ = guarded_import.__qualname__ = "__import__"
    guarded_import.__module__ = "builtins"
    for home in builtins, _frozen_importlib, sys.modules.get("importlib"):
        if home is not None:
            vars(home)["__import__"] = guarded_import
    _frozen_importlib._gcd_import = guarded_import_by_name  # type: ignore[attr-defined]
