"""Turns a `policy` argument into what a daemon takes."""

from __future__ import annotations

import codecs
import json
import os
import sys
from collections.abc import Mapping
from typing import Any

from importgate._errors import PolicyError

PolicySource = str | os.PathLike[str] | Mapping[str, Any]
# A copy that later changes, to the caller's mapping or working folder, do not reach.
FixedPolicy = str | dict[str, Any]

BUILT_IN = ("agent", "calculator", "data-science", "denylist", "lint", "none", "standard")
_MAX_REQUEST_POLICY_BYTES = 64 << 10


def fix_policy(policy: PolicySource) -> FixedPolicy:
    """A built-in's name, an absolute path, or plain JSON data."""
    if isinstance(policy, Mapping):
        try:
            copy: dict[str, Any] = json.loads(json.dumps(policy, default=_plain, allow_nan=False))
        except (TypeError, ValueError, RecursionError) as error:
            raise PolicyError(f"the policy is not JSON data: {error}") from None
        return copy
    if not isinstance(policy, str | os.PathLike):
        raise TypeError(f"policy must be a name, a path or a mapping, not {type(policy).__name__}")
    if policy in BUILT_IN:
        return str(policy)
    if not os.path.isfile(policy):
        raise PolicyError(
            f"{os.fspath(policy)!r} is not a file or a built-in policy ({', '.join(BUILT_IN)})"
        )
    return os.path.join(os.getcwd(), policy) if not os.path.isabs(policy) else os.fspath(policy)


def request_policy(policy: PolicySource) -> FixedPolicy:
    """A request's `policy` field. A file goes as its text."""
    fixed = fix_policy(policy)
    if isinstance(fixed, dict) or fixed in BUILT_IN:
        return fixed
    try:
        with open(fixed, "rb") as file:
            text = file.read(_MAX_REQUEST_POLICY_BYTES + 1)
        if len(text) <= _MAX_REQUEST_POLICY_BYTES:
            return _policy_in(text, os.path.basename(fixed))
    except (OSError, ValueError) as error:
        raise PolicyError(f"cannot read {fixed!r}: {error}") from None
    raise PolicyError(f"{fixed!r} is over the 64 KiB that a request's policy may hold")


def _policy_in(content: bytes, file_name: str) -> FixedPolicy:
    is_utf_16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    # Without a line feed, an empty file or a lone comment would be taken for a name.
    text = content.decode("utf-16" if is_utf_16 else "utf-8-sig") + "\n"
    if file_name != "pyproject.toml":
        return text
    if sys.version_info < (3, 11):
        raise ValueError("before Python 3.11, a request's policy needs a file of its own")
    else:
        import tomllib

        table = tomllib.loads(text).get("tool", {}).get("importgate")
        if not isinstance(table, dict):
            raise ValueError("there is no [tool.importgate] table")
        return fix_policy(table)


def _plain(value: object) -> dict[Any, Any]:
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"it holds a {type(value).__name__}")
