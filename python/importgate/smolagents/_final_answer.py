"""`final_answer` inside the sandbox, and its arguments' way out: as JSON, never as a pickle."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any

# It imports nothing and opens no file, so it passes any policy. The built-ins are bound as
# arguments, since a model's `list = ...` would otherwise break it.
DEFINITION = r"""
def _importgate_answers(
    bool=bool, bytes=bytes, dict=dict, float=float, frozenset=frozenset, hasattr=hasattr, int=int,
    isinstance=isinstance, list=list, set=set, str=str, tuple=tuple,
    escapes={code: "\\u%04x" % code for code in (*range(32), 34, 92)},
):
    calls = []

    def encode(value):
        if value is None:
            return "null"
        if isinstance(value, bool):
            return "true" if value else "false"
        if isinstance(value, int):
            return '["int","%x"]' % value
        if isinstance(value, float):
            return '["float","%r"]' % float(value)
        if isinstance(value, bytes):
            return '["bytes","%s"]' % value.hex()
        if isinstance(value, dict):
            return '["dict",%s]' % encode(list(value.items()))
        for name, kind in ("list", list), ("tuple", tuple), ("set", set), ("frozenset", frozenset):
            if isinstance(value, kind):
                return '["%s",[%s]]' % (name, ",".join([encode(item) for item in value]))
        if hasattr(value, "tolist"):
            return encode(value.tolist())
        return '"%s"' % str(value).encode("utf-8", "replace").decode().translate(escapes)

    def final_answer(*arguments, **keywords):
        # Kept first, so that it counts even if the exit is caught.
        calls.append(encode((arguments, keywords)))
        raise SystemExit(0)

    class Shown(str):
        def __repr__(self):
            return str(self)

    def take():
        first = Shown(calls[0]) if calls else None
        calls.clear()
        return first

    return final_answer, take

_importgate_final_answer, _importgate_take = _importgate_answers()
final_answer = _importgate_final_answer
"""
TAKE = "final_answer = _importgate_final_answer\n_importgate_take()"
# A call has room for an image, which a cell's value under the output limit may not.
DELIVER = "_importgate_deliver"
TAKE_BY_CALL = f"final_answer = _importgate_final_answer\n{DELIVER}(_importgate_take())"

_KINDS: dict[str, Callable[[Any], object]] = {
    "int": lambda digits: int(digits, 16),
    "float": float,
    "bytes": bytes.fromhex,
    "dict": lambda items: dict(_decode(items)),
    "list": lambda items: list(map(_decode, items)),
    "tuple": lambda items: tuple(map(_decode, items)),
    "set": lambda items: set(map(_decode, items)),
    "frozenset": lambda items: frozenset(map(_decode, items)),
}


def read_call(text: str) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """The arguments in the value of `TAKE`, which the sandbox can forge. Raises ValueError."""
    try:
        arguments, keywords = _decode(json.loads(text))
        return tuple(arguments), dict(keywords)
    except (KeyError, OverflowError, RecursionError, TypeError, ValueError):
        raise ValueError("the final answer cannot be read: give plain data") from None


def _decode(value: Any) -> Any:
    if not isinstance(value, list):
        return value
    kind, content = value
    return _KINDS[kind](content)
