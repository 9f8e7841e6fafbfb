"""What a caller can run on one daemon, and under which terms. See docs/openapi.yaml."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import astuple, dataclass, field
from typing import Any

from importgate._record import Isolation, Limits, read

PROTOCOL = 1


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


@dataclass(frozen=True, slots=True)
class Tier:
    isolation: Isolation
    backend: str
    proved: bool
    reason: str | None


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
        maximums=read(Maximums, {"sessions": 0, "session_lifetime_ms": 0} | value["maximums"]),
        tiers=tuple(read(Tier, each) for each in value["tiers"]),
    )
    # The client's own bounds are worked out from these.
    for count in astuple(description.limits) + astuple(description.maximums):
        if not isinstance(count, int) or not 0 <= count < 2**64:
            raise ValueError("a limit is not a count")
    return description


def _language(value: Mapping[str, Any]) -> AvailableLanguage:
    packages = tuple(read(Package, each) for each in value["packages"])
    return read(AvailableLanguage, value, packages=packages)
