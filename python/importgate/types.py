"""For annotations: the types in public signatures and attributes that `importgate` itself lacks."""

from importgate._description import (
    AvailableLanguage,
    Maximums,
    Mount,
    MountEntry,
    Package,
    PolicyDescription,
    PolicyLists,
    Tier,
    UnavailableLanguage,
)
from importgate._policy_source import PolicySource
from importgate._record import (
    AuditEntry,
    FunctionCall,
    HttpRequest,
    Isolation,
    Limits,
    NetworkUse,
    Pool,
    Runtime,
    SeenImport,
    SeenImports,
    Times,
    Usage,
)
from importgate._report import Language, Verdict
from importgate._result import ChangedFile, Ran, Status
from importgate._session import PendingSession
from importgate._session_protocol import SessionInfo

__all__ = [
    "AuditEntry",
    "AvailableLanguage",
    "ChangedFile",
    "FunctionCall",
    "HttpRequest",
    "Isolation",
    "Language",
    "Limits",
    "Maximums",
    "Mount",
    "MountEntry",
    "NetworkUse",
    "Package",
    "PendingSession",
    "PolicyDescription",
    "PolicyLists",
    "PolicySource",
    "Pool",
    "Ran",
    "Runtime",
    "SeenImport",
    "SeenImports",
    "SessionInfo",
    "Status",
    "Tier",
    "Times",
    "UnavailableLanguage",
    "Usage",
    "Verdict",
]
