"""All that was seen. The judges read nothing else."""

from collections import Counter
from dataclasses import dataclass, field

from .scripts import Request

# As a Kill's process: gVisor's gofer.
FILE_SERVER = "file server"


@dataclass
class Life:
    """One process of the daemon. Times are those of time.time(), as in its records."""

    pid: int
    port: int
    killed_at: float | None = None
    exit_status: int | None = None


@dataclass
class Exchange:
    request: Request
    life: Life
    body_sha256: str
    sent_at: float
    ended_at: float = 0
    session_opened_at: float | None = None
    http_status: int | None = None
    answer: dict | None = None
    # Why there is no answer, if the client waited for one.
    error: str | None = None
    # The arguments of each call of a host function.
    calls: list = field(default_factory=list)


@dataclass
class Kill:
    at: float
    # "sandbox" or "template"; its keeper counts as part of either.
    of: str
    tier: str | None
    process: str


@dataclass
class Outage:
    """From when the disk began to fill until the daemon called itself healthy again."""

    start: float
    end: float


@dataclass
class Evidence:
    exchanges: list[Exchange] = field(default_factory=list)
    lives: list[Life] = field(default_factory=list)
    kills: list[Kill] = field(default_factory=list)
    outages: list[Outage] = field(default_factory=list)
    # By a request's number, from the witness.
    starts: Counter = field(default_factory=Counter)
    # What came after the last answer of a connection.
    extra_bytes: list[bytes] = field(default_factory=list)
    audit_entries: list[dict] = field(default_factory=list)
    # What `importgate verify` found wrong.
    audit_fault: str | None = None
    # Lines of the daemon's standard error that are not its log's, as a sanitizer's are.
    stray_log_lines: list[str] = field(default_factory=list)
    # By the moment's name. The first is the start.
    censuses: dict = field(default_factory=dict)
