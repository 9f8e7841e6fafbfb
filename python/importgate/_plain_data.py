"""Plain data as JSON: all that crosses between a script and a host function. Nothing is pickled.

Every sandbox has a copy of this module, so it runs on Python 3.9 and imports nothing of ours.
What JSON lacks becomes an object with one key, which is one of TAGS.
"""

from __future__ import annotations

from binascii import a2b_base64, b2a_base64
from collections import Counter
from json import JSONDecoder, JSONEncoder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MOST_BYTES = 16 << 20
MOST_DEPTH = 64
MOST_COLLISIONS = 256
TAGS = ("$bytes", "$dict", "$float")
INFINITY = float("inf")
PLAIN = "None, bool, int, float, str, bytes, and lists, tuples and dicts of these"

_to_json = JSONEncoder(
    ensure_ascii=False, check_circular=False, allow_nan=False, separators=(",", ":")
).encode


class _Encoder:
    def __init__(self) -> None:
        # One list that holds another twice, 64 deep, is small in memory and endless as JSON.
        self.room = MOST_BYTES

    def tagged(self, value: Any, depth: int) -> Any:
        self.room -= 1 + (len(value) if isinstance(value, (str, bytes, bytearray)) else 0)
        if self.room < 0:
            raise too_large()
        if value is None or isinstance(value, (str, int)):
            return value
        if isinstance(value, float):
            return value if -INFINITY < value < INFINITY else {"$float": float.__repr__(value)}
        if isinstance(value, (bytes, bytearray)):
            return {"$bytes": b2a_base64(value, newline=False).decode()}
        if depth >= MOST_DEPTH:
            raise ValueError(f"it is nested more than {MOST_DEPTH} deep, or holds itself")
        if isinstance(value, (list, tuple)):
            return [self.tagged(item, depth + 1) for item in value]
        if isinstance(value, dict):
            return self.tagged_mapping(value, depth + 1)
        kind = type(value)
        # A sum or a cell of a table is one of NumPy's numbers more often than not.
        if kind.__module__ == "numpy" and hasattr(value, "dtype") and value.dtype.kind not in "mM":
            return self.tagged(value.tolist(), depth + 1 if value.ndim == 0 else depth)
        # What `unique()` gives. A Series would lose its index.
        if kind.__module__.startswith("pandas.") and kind.__name__.endswith("Array"):
            return self.tagged(value.tolist(), depth)
        hint = "; convert it, as with to_dict() or tolist()" if hasattr(value, "to_dict") else ""
        raise TypeError(f"a {kind.__name__} is not plain data ({PLAIN}){hint}")

    def tagged_mapping(self, value: dict[Any, Any], depth: int) -> dict[str, Any]:
        pairs = [(self.tagged(key, depth), self.tagged(item, depth)) for key, item in value.items()]
        is_tag = len(pairs) == 1 and pairs[0][0] in TAGS
        if not is_tag and all(isinstance(key, str) for key, _ in pairs):
            return dict(pairs)
        return {"$dict": pairs}


def too_large() -> ValueError:
    return ValueError(f"it is larger than {MOST_BYTES >> 20} MiB as JSON")


def encode(fields: dict[str, Any], depth: int = 0) -> bytes:
    """A JSON object with these fields. Raises TypeError or ValueError, whose text says why."""
    encoder = _Encoder()
    text = _to_json({name: encoder.tagged(value, depth) for name, value in fields.items()}).encode()
    if len(text) > MOST_BYTES:
        raise too_large()
    return text


def _as_key(key: Any) -> Any:
    return tuple(map(_as_key, key)) if isinstance(key, list) else key


def _untagged(fields: dict[str, Any]) -> Any:
    if len(fields) != 1:
        return fields
    if "$bytes" in fields:
        return a2b_base64(fields["$bytes"])
    if "$dict" in fields:
        pairs = [(_as_key(key), value) for key, value in fields["$dict"]]
        # Numbers can be chosen to have one hash, and a dict of those takes quadratic time.
        if max(Counter(hash(key) for key, _ in pairs).values(), default=0) > MOST_COLLISIONS:
            raise ValueError("too many of a dict's keys have the same hash")
        return dict(pairs)
    return float(fields["$float"]) if "$float" in fields else fields


_from_json = JSONDecoder(object_hook=_untagged).decode


def decode(text: bytes) -> Any:
    """Raises TypeError, ValueError or ArithmeticError for what `encode` would not give."""
    return _from_json(text.decode())
