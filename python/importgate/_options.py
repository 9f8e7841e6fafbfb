"""A public call's keyword arguments, as one value for the layers below.

To give runs another input, add a field to RunOptions, turn it into JSON in
`_request.body_with_inputs`, and name it in the public signatures that take it.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from importgate._policy_source import PolicySource
from importgate._record import Isolation

Files = Mapping[str, bytes | str | os.PathLike[str]]


@dataclass(frozen=True, kw_only=True)
class GateOptions:
    url: str | Sequence[str] | None = field(default=None, repr=False)
    token: str | None = field(default=None, repr=False)
    policy: PolicySource | None = None
    minimum_isolation: Isolation = "kernel"
    python: str | os.PathLike[str] | None = None
    node_modules: str | os.PathLike[str] | None = None
    ca_file: str | os.PathLike[str] | None = None
    pool_memory_bytes: int | None = None
    mounts: Mapping[str, str | os.PathLike[str]] | None = None
    limits: Mapping[str, float | None] = field(default_factory=dict)
    """For a private daemon, by the names of `Gate`'s keywords."""
    daemon_flags: Sequence[str] = ()
    """More of `serve`'s flags, for a private daemon. Only `importgate mcp` sets them."""


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """The keywords of `Gate.run`. Checks, cells and commands each take some of them."""

    language: str = "python"
    files: Files | None = None
    artifact_paths: Iterable[str] = ()
    stdin: bytes | str | os.PathLike[str] | None = None
    args: Iterable[str] = ()
    env: Mapping[str, str] | None = None
    timeout_seconds: float | None = None
    cpu_seconds: float | None = None
    memory_bytes: int | None = None
    disk_bytes: int | None = None
    minimum_isolation: Isolation | None = None
    policy: PolicySource | None = None
    function_names: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class SessionOptions:
    """The keywords of `Gate.session`."""

    lifetime_seconds: float | None = None
    idle_seconds: float | None = None
    memory_bytes: int | None = None
    disk_bytes: int | None = None
    minimum_isolation: Isolation | None = None
    policy: PolicySource | None = None
    functions: Mapping[str, Callable[..., object]] = field(default_factory=dict, hash=False)
