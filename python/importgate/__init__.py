"""Scans a script's imports, then refuses it or runs it in a fresh sandbox."""

from importlib import import_module
from typing import TYPE_CHECKING

from importgate._check import check
from importgate._errors import GateError, PolicyError, SessionEndedError
from importgate._report import EffectSite, FileReport, Finding, Report

__all__ = [
    "Artifact",
    "AsyncGate",
    "AsyncSession",
    "Description",
    "EffectSite",
    "FileEntry",
    "FileReport",
    "Finding",
    "Gate",
    "GateError",
    "GateRunError",
    "Listing",
    "MissingArtifact",
    "PolicyError",
    "Record",
    "Refusal",
    "Report",
    "Result",
    "Session",
    "SessionEndedError",
    "check",
]

if TYPE_CHECKING:
    from importgate._description import Description
    from importgate._gate import AsyncGate, Gate
    from importgate._gate_faults import GateRunError
    from importgate._record import Record
    from importgate._result import Artifact, MissingArtifact, Refusal, Result
    from importgate._session import AsyncSession, Session
    from importgate._session_protocol import FileEntry, Listing
else:
    # The client is most of the time to import, and a caller of check() has no use for it.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'importgate' has no attribute {name!r}")
        modules = (
            "_description",
            "_gate",
            "_record",
            "_result",
            "_session",
            "_session_protocol",
            "_gate_faults",
        )
        homes = (vars(import_module(f"importgate.{module}")) for module in modules)
        value = globals()[name] = next(home[name] for home in homes if name in home)
        return value

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
