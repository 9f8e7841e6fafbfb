"""What a caller can run on one daemon, and under which terms. See docs/openapi.yaml."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import astuple, dataclass, field
from typing import Any, Literal

from importgate._record import Isolation, Limits, loads_older_pickles, read

PROTOCOL = 1
USUAL_INPUT_BYTES = 64 << 20
# For a daemon that is too old to state them. It lacks the feature of each that is 0.
_UNSTATED_MAXIMUMS = dict.fromkeys(
    (
        *("sessions", "session_lifetime_ms", "cpu_ms", "disk_bytes", "file_bytes"),
        *("background_cpu_ms", "calls", "call_wait_ms", "call_bytes", "batch_inputs"),
        *("network_connections", "network_requests", "network_bytes"),
    ),
    0,
) | {"input_bytes": USUAL_INPUT_BYTES}


@dataclass(frozen=True, slots=True)
class Package:
    name: str
    version: str


@dataclass(frozen=True, slots=True)
class AvailableLanguage:
    name: str
    version: str
    packages: tuple[Package, ...] = field(repr=False)


@dataclass(frozen=True, slots=True)
class UnavailableLanguage:
    name: str
    reason: str


@dataclass(frozen=True, slots=True)
class PolicyLists:
    mode: str
    allow: tuple[str, ...]
    deny: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class PolicyDescription:
    name: str
    sha256: str
    rules: Mapping[str, Any] = field(repr=False)
    lists: Mapping[str, PolicyLists] = field(repr=False)
    """By language."""


@loads_older_pickles
@dataclass(frozen=True, slots=True)
class Maximums:
    timeout_ms: int
    memory_bytes: int
    body_bytes: int
    code_bytes: int
    concurrency: int
    wait_ms: int
    sessions: int
    session_lifetime_ms: int
    cpu_ms: int = 0
    disk_bytes: int = 0
    input_bytes: int = USUAL_INPUT_BYTES
    """Of the files and standard input in one request."""
    file_bytes: int = 0
    """Of a file that is streamed into or out of a session."""
    background_cpu_ms: int = 0
    calls: int = 0
    """Of host functions. This and the later ones hold for each script, cell or command."""
    call_wait_ms: int = 0
    call_bytes: int = 0
    batch_inputs: int = 0
    network_connections: int = 0
    network_requests: int = 0
    network_bytes: int = 0


@dataclass(frozen=True, slots=True)
class MountEntry:
    path: str
    """In the sandbox."""
    kind: Literal["file", "folder"]
    size_bytes: int


@dataclass(frozen=True, slots=True)
class Mount:
    name: str
    path: str
    """In the sandbox."""
    entries: tuple[MountEntry, ...] = field(repr=False)
    """The first few, the nearest first. For a mounted file, itself."""
    truncated: bool
    warning: str | None
    """Why scripts cannot read all of it."""


@dataclass(frozen=True, slots=True)
class Tier:
    isolation: Isolation
    backend: str
    proved: bool
    reason: str | None


@loads_older_pickles
@dataclass(frozen=True, slots=True)
class Description:
    protocol: int
    importgate: str
    languages: tuple[AvailableLanguage, ...]
    unavailable_languages: tuple[UnavailableLanguage, ...]
    policy: PolicyDescription
    limits: Limits
    maximums: Maximums
    minimum_isolation: Isolation
    tiers: tuple[Tier, ...]
    mounts: tuple[Mount, ...] = ()
    network: tuple[str, ...] = ()
    """The granted hosts, then each route as a script calls it, with its methods."""


def read_description(value: Mapping[str, Any]) -> Description:
    lists = {
        language: PolicyLists(each["mode"], tuple(each["allow"]), tuple(each["deny"]))
        for language, each in value["policy"]["lists"].items()
    }
    description = read(
        Description,
        value,
        languages=tuple(map(_language, value["languages"])),
        unavailable_languages=tuple(
            read(UnavailableLanguage, each) for each in value.get("unavailable_languages", ())
        ),
        policy=read(PolicyDescription, value["policy"], lists=lists),
        limits=read(Limits, value["limits"]),
        maximums=read(Maximums, _UNSTATED_MAXIMUMS | value["maximums"]),
        tiers=tuple(read(Tier, each) for each in value["tiers"]),
        mounts=tuple(map(_mount, value.get("mounts", ()))),
        network=tuple(value.get("network", ())),
    )
    # The client's own bounds are worked out from these.
    for count in astuple(description.limits) + astuple(description.maximums):
        if not isinstance(count, int) or not 0 <= count < 2**64:
            raise ValueError("a limit is not a count")
    return description


def _mount(value: Mapping[str, Any]) -> Mount:
    return read(Mount, value, entries=tuple(read(MountEntry, each) for each in value["entries"]))


def _language(value: Mapping[str, Any]) -> AvailableLanguage:
    packages = tuple(read(Package, each) for each in value["packages"])
    return read(AvailableLanguage, value, packages=packages)
