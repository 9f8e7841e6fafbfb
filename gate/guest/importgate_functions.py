"""Defines a script's host functions. Each call goes to the script's caller, through the gate."""

from __future__ import annotations

import sys
from _socket import AF_UNIX, SHUT_WR, SOCK_STREAM, socket

from sitecustomize import BUILTINS, own_module

__builtins__ = BUILTINS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

ADDRESS = "/dev/shm/.importgate-functions"

# Now, while the script has yet to change what `json` means.
script_path, sys.path = sys.path, [p for p in sys.path if p.startswith("/") and p != "/workspace"]
try:
    plain_data = own_module("importgate_plain_data")
finally:
    sys.path = script_path

defined: set[str] = set()
error_types: dict[str, type[Exception]] = {}


def exchange(call: bytes) -> bytes:
    # A socket for each call, so that threads and forks never get each other's answers.
    channel = socket(AF_UNIX, SOCK_STREAM)
    try:
        if channel.gettimeout() is not None:
            channel.setblocking(True)
        channel.connect(ADDRESS)
        channel.sendall(call)
        channel.shutdown(SHUT_WR)
        return b"".join(iter(lambda: channel.recv(1 << 16), b""))
    finally:
        channel.close()


def error_for(name: str, message: str) -> Exception:
    """A built-in type can be caught by its name, and any other as Exception."""
    known: object = BUILTINS.get(name)
    base: type[Exception] = (
        known if isinstance(known, type) and issubclass(known, Exception) else Exception
    )
    if base is known and base.__str__ is Exception.__str__ and "Group" not in name:
        return base(message)
    if name not in error_types:
        # KeyError would quote the message again, and UnicodeError's kin take other arguments.
        names = {"__init__": Exception.__init__, "__str__": Exception.__str__}
        base = Exception if "Group" in name else base
        error_types[name] = type(name, (base,), {**names, "__module__": "builtins"})
    error = error_types[name](message)
    error.args = (message,)
    return error


def perform(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, Any]:
    """The value, or else the exception to raise."""
    try:
        arguments = plain_data.encode({"args": args, "kwargs": kwargs}, depth=-1)
    except (TypeError, ValueError) as fault:
        kind = TypeError if isinstance(fault, TypeError) else ValueError
        return None, kind(f"an argument of {name}() cannot be sent, as {fault}")
    try:
        text = exchange(name.encode() + b"\n" + arguments)
    except (ConnectionError, FileNotFoundError):
        text = b""
    if not text:
        cause = "a host function answers only while a script or cell that was given it runs"
        return None, RuntimeError(f"importgate: {name}() got no answer: {cause}")
    try:
        answer = plain_data.decode(text)
    except (TypeError, ValueError) as fault:
        return None, ValueError(f"{name}() ran, but its answer cannot be read: {fault}")
    if "error" in answer:
        return None, error_for(
            str(answer["error"].get("type")), str(answer["error"].get("message"))
        )
    return answer["value"], None


def stub_for(name: str) -> Any:
    def stub(*args: Any, **kwargs: Any) -> Any:
        value, error = perform(name, args, kwargs)
        if error is None:
            return value
        try:
            raise error
        except Exception:
            # A bare raise adds no entry, so the traceback ends in the script's own call.
            error.__traceback__ = None
            raise

    stub.__name__ = stub.__qualname__ = name
    stub.__module__ = "__main__"
    stub.__doc__ = "A host function. Its arguments and its value are plain data."
    return stub


def define(names: list[str], script_globals: dict[str, object]) -> None:
    """A name that a cell has since given another value keeps that value, as any global would."""
    for name in names:
        if name not in defined or name not in script_globals:
            script_globals[name] = stub_for(name)
    defined.update(names)
