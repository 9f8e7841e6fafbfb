"""Turns a gate's arguments into the flags of its private `importgate serve`."""

from __future__ import annotations

import math
import os
import shutil
import sys
from collections.abc import Mapping

from importgate._options import GateOptions
from importgate._request import expect

# The only caller is this process: it prefers waiting to refusal, and sets its own limits.
_DEFAULTS = {
    "--queue": "1024",
    "--queue-wait": "3600",
    "--max-body": "1G",
    "--max-memory": "1T",
    "--max-disk": "1T",
    "--max-sessions": "1024",
    "--max-session-lifetime": "86400",
}


def daemon_flags(options: GateOptions) -> list[str]:
    limits = {"pool_memory_bytes": options.pool_memory_bytes, **options.limits}
    given = dict(_limit(name, value) for name, value in limits.items() if value is not None)
    # As for `serve`, a limit that is given is also the most, unless a most is given too.
    replaced = {*given, *(f"--max-{flag[2:]}" for flag in given), *options.daemon_flags}
    chosen = {flag: value for flag, value in _DEFAULTS.items() if flag not in replaced} | given
    flags = ["--python", _interpreter(options.python), "--min-isolation", options.minimum_isolation]
    flags += [word for pair in chosen.items() for word in pair]
    if options.node_modules is not None:
        expect("node_modules", options.node_modules, str, os.PathLike)
        flags.append(f"--node-modules={os.path.join(os.getcwd(), options.node_modules)}")
    if options.mounts is not None:
        expect("mounts", options.mounts, Mapping)
        flags += [_mount(name, path) for name, path in options.mounts.items()]
    return [*flags, *options.daemon_flags]


def _limit(name: str, value: float) -> tuple[str, str]:
    """A keyword is its flag's name, and then its unit. The daemon knows each range."""
    is_time = name.endswith("_seconds")
    expect(name, value, *((int, float) if is_time else (int,)))
    if not 0 <= value < math.inf:
        raise ValueError(f"{name} cannot be {value}")
    flag = "--" + name.removesuffix("_seconds").removesuffix("_bytes").replace("_", "-")
    return flag, f"{value:.6f}" if is_time else str(value)


def _mount(name: str, path: str | os.PathLike[str]) -> str:
    expect("a mount's name", name, str)
    expect("a mount's path", path, str, os.PathLike)
    if "=" in name or "\0" in name:
        raise ValueError(f"{name!r} cannot name a mount: use a plain file name, with no / or =")
    path = os.fspath(path)
    if not path or "\0" in path:
        raise ValueError(f"the mount {name!r} cannot have the path {path!r}")
    # Not abspath, which is wrong about a `..` that follows a link.
    return f"--mount={name}={path if os.path.isabs(path) else os.path.join(os.getcwd(), path)}"


def _interpreter(python: str | os.PathLike[str] | None) -> str:
    """An absolute path. Links are not resolved, since a venv's interpreter is a link."""
    path = sys.executable if python is None else os.fspath(python)
    if not path:
        raise ValueError("python must name an interpreter or a venv")
    if not os.path.exists(path):
        path = shutil.which(path) or path
    return os.path.abspath(path)
