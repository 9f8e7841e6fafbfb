"""The daemon's account of one request. The fields are those of docs/reference/result.md."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, TypeVar

Isolation = Literal["container", "kernel", "vm"]
# Weakest first.
ISOLATIONS: tuple[Isolation, ...] = ("container", "kernel", "vm")

T = TypeVar("T")


def loads_older_pickles(kind: type[T]) -> type[T]:
    """A pickle from an earlier release lacks the last fields, which then take their defaults."""

    def set_state(self: object, state: list[object]) -> None:
        for index, each in enumerate(vars(kind)["__dataclass_fields__"].values()):
            object.__setattr__(
                self, each.name, state[index] if index < len(state) else each.default
            )

    # Before Python 3.11.4, `dataclass` replaces a __setstate__ that the class itself defines.
    kind.__setstate__ = set_state  # type: ignore[attr-defined]
    return kind


@dataclass(frozen=True, slots=True)
class Limits:
    timeout_ms: int
    cpu_ms: int
    memory_bytes: int
    processes: int
    disk_bytes: int
    output_bytes: int


@loads_older_pickles
@dataclass(frozen=True, slots=True)
class HttpRequest:
    method: str | None
    path: str | None
    nonce: str | None
    body_sha256: str | None
    traceparent: str | None = None


@dataclass(frozen=True, slots=True)
class Runtime:
    name: str
    version: str


@dataclass(frozen=True, slots=True)
class Pool:
    kind: Literal["forked", "prestarted", "restored"]
    preloaded: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Times:
    scan_us: int
    start_up_us: int
    run_us: int


@dataclass(frozen=True, slots=True)
class Usage:
    cpu_ms: int
    peak_memory_bytes: int


@dataclass(frozen=True, slots=True)
class SeenImport:
    name: str
    decision: Literal["allowed", "refused"]
    predicted: bool


@dataclass(frozen=True, slots=True)
class SeenImports:
    """What the guard saw, as the sandboxed interpreter reports it. A script can forge this."""

    reported_by: str
    seen: tuple[SeenImport, ...]
    truncated: bool


@dataclass(frozen=True, slots=True)
class AuditEntry:
    sequence: int
    sha256: str


@dataclass(frozen=True, slots=True)
class FunctionCall:
    name: str
    outcome: Literal["returned", "raised", "unanswered"]
    arguments_sha256: str
    answer_sha256: str | None


@dataclass(frozen=True, slots=True)
class NetworkUse:
    """All requests for one host and port that fared alike."""

    host: str | None
    """None if they named no host that could be read."""
    port: int | None
    decision: Literal["allowed", "refused", "failed"]
    reason: str | None
    requests: int
    bytes_sent: int
    bytes_received: int


@loads_older_pickles
@dataclass(frozen=True, slots=True)
class Record:
    id: str
    request_sha256: str
    policy_sha256: str
    result_sha256: str
    script_sha256: str | None
    http: HttpRequest
    token: str | None
    """The token's name, never the token."""
    isolation: Isolation | None
    backend: str | None
    runtime: Runtime | None
    limits: Limits
    limits_enforced_by: str | None
    limit_reached: str | None
    fault: str | None
    started_at: datetime
    finished_at: datetime
    times: Times
    usage: Usage
    imports: SeenImports | None
    audit: AuditEntry | None
    session: str | None
    unscanned: bool
    status_reported_by: Literal["supervisor", "guest"]
    pool: Pool | None
    """None if the sandbox started cold."""
    mounts: tuple[str, ...] = ()
    """The names of those that the sandbox had."""
    calls: tuple[FunctionCall, ...] = ()
    network: tuple[NetworkUse, ...] = ()
    network_truncated: bool = False


def meets(isolation: object, floor: Isolation) -> bool:
    """A tier that this release does not know meets no floor."""
    return isolation in ISOLATIONS[ISOLATIONS.index(floor) :]


def read(kind: type[T], value: Mapping[str, Any], **nested: object) -> T:
    """Fills a dataclass from the JSON fields of the same names, and ignores other fields."""
    names = vars(kind)["__dataclass_fields__"]
    return kind(*[nested[name] if name in nested else value[name] for name in names])


def read_record(record: Mapping[str, Any]) -> Record:
    runtime, imports, audit = record["runtime"], record["imports"], record["audit"]
    if imports is not None:
        seen = tuple(read(SeenImport, each) for each in imports["seen"])
        imports = read(SeenImports, imports, seen=seen)
    if pool := record.get("pool"):
        pool = read(Pool, pool, preloaded=tuple(pool["preloaded"]))
    return read(
        Record,
        record,
        http=read(HttpRequest, record["http"], traceparent=record["http"].get("traceparent")),
        runtime=None if runtime is None else read(Runtime, runtime),
        limits=read(Limits, record["limits"]),
        started_at=read_time(record["started_at"]),
        finished_at=read_time(record["finished_at"]),
        times=read(Times, record["times"]),
        usage=read(Usage, record["usage"]),
        imports=imports,
        pool=pool,
        audit=None if audit is None else read(AuditEntry, audit),
        # A daemon that has no sessions leaves these out.
        session=record.get("session"),
        unscanned=record.get("unscanned", False),
        status_reported_by=record.get("status_reported_by", "supervisor"),
        mounts=tuple(record.get("mounts", ())),
        calls=tuple(read(FunctionCall, each) for each in record.get("calls", ())),
        network=tuple(read(NetworkUse, each) for each in record.get("network", ())),
        network_truncated=record.get("network_truncated", False),
    )


def read_time(text: str) -> datetime:
    # Python 3.10 does not know "Z".
    return datetime.fromisoformat(text.replace("Z", "+00:00"))
