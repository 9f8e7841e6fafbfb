"""What came of a run. The fields are those of docs/reference/result.md."""

from __future__ import annotations

import base64
import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from importgate._record import Record, loads_older_pickles, read, read_record
from importgate._report import Report

Ran = Literal[True, False, "unknown"]
Status = Literal[
    "completed", "failed", "timed_out", "out_of_memory", "cancelled", "refused", "lost"
]


@dataclass(frozen=True, slots=True)
class Refusal:
    reason: str
    message: str


@loads_older_pickles
@dataclass(frozen=True, slots=True)
class Artifact:
    path: str
    mime_type: str
    content: bytes = field(repr=False)
    executable: bool = False


@dataclass(frozen=True, slots=True)
class MissingArtifact:
    path: str
    reason: str


@dataclass(frozen=True, slots=True)
class ChangedFile:
    path: str
    size_bytes: int


@loads_older_pickles
@dataclass(frozen=True, slots=True)
class Result:
    """`ran` is False only if certainly nothing ran. Compare it with `is`: "unknown" is truthy."""

    ran: Ran
    status: Status
    refusal: Refusal | None
    exit_code: int | None
    signal: int | None
    stdout: str
    stderr: str
    stdout_bytes: bytes = field(repr=False)
    stderr_bytes: bytes = field(repr=False)
    stdout_truncated: bool
    stderr_truncated: bool
    artifacts: tuple[Artifact, ...]
    missing_artifacts: tuple[MissingArtifact, ...]
    value: str | None
    """The text of a cell's last expression. This and the next three come only from a session."""
    value_truncated: bool
    variables_lost: bool
    session_ended: bool
    report: Report | None = field(repr=False)
    record: Record | None = field(repr=False)
    """None if the client made this result itself."""
    fault: str | None
    """Why the sandbox or the answer was lost."""
    _json: bytes = field(repr=False)
    # Comparing `_json` covers these, and a mapping has no hash.
    displays: tuple[Mapping[str, Any], ...] = field(default=(), repr=False, compare=False)
    """Each maps MIME types to content, as in Jupyter: base64 for images, and objects for JSON."""
    display_offsets: tuple[int, ...] = ()
    """For each display, how many characters of `stdout` came before it."""
    displays_truncated: bool = False
    changed_files: tuple[ChangedFile, ...] = ()
    changed_files_truncated: bool = False

    def to_json(self) -> dict[str, Any]:
        """The answer as it was received, unknown fields included, in a new dict."""
        answer: dict[str, Any] = json.loads(self._json)
        return answer


def read_result(answer: Mapping[str, Any], text: bytes) -> Result:
    refusal, report = answer["refusal"], answer["report"]
    record = None if answer["record"] is None else read_record(answer["record"])
    return Result(
        ran=answer["ran"],
        status=answer["status"],
        refusal=None if refusal is None else Refusal(refusal["reason"], refusal["message"]),
        exit_code=answer["exit_code"],
        signal=answer["signal"],
        stdout=answer["stdout"],
        stderr=answer["stderr"],
        stdout_bytes=_exact_bytes(answer, "stdout"),
        stderr_bytes=_exact_bytes(answer, "stderr"),
        stdout_truncated=answer["stdout_truncated"],
        stderr_truncated=answer["stderr_truncated"],
        artifacts=tuple(map(_artifact, answer["artifacts"])),
        missing_artifacts=tuple(
            MissingArtifact(file["path"], file["reason"]) for file in answer["missing_artifacts"]
        ),
        value=answer.get("value"),
        value_truncated=answer.get("value_truncated", False),
        variables_lost=answer.get("variables_lost", False),
        session_ended=answer.get("session_ended", False),
        report=None if report is None else Report.from_json(report),
        record=record,
        fault=answer["fault"] if record is None else record.fault,
        _json=text,
        displays=tuple(
            {kind: _display_content(kind, content) for kind, content in display.items()}
            for display in answer.get("displays", ())
        ),
        display_offsets=tuple(answer.get("display_offsets", ())),
        displays_truncated=answer.get("displays_truncated", False),
        changed_files=tuple(read(ChangedFile, each) for each in answer.get("changed_files", ())),
        changed_files_truncated=answer.get("changed_files_truncated", False),
    )


def own_result(
    ran: Ran,
    status: Status,
    *,
    refusal: Refusal | None = None,
    fault: str | None = None,
    session_ended: bool = False,
) -> Result:
    """A result that the client makes without a daemon's answer. It has no output or record."""
    answer: dict[str, Any] = {
        "version": 1,
        "ran": ran,
        "status": status,
        "refusal": refusal and {"reason": refusal.reason, "message": refusal.message},
        "exit_code": None,
        "signal": None,
        "stdout": "",
        "stderr": "",
        "stdout_truncated": False,
        "stderr_truncated": False,
        "artifacts": [],
        "missing_artifacts": [],
        "report": None,
        "record": None,
        "fault": fault,
    }
    if session_ended:
        answer["session_ended"] = True
    return read_result(answer, json.dumps(answer).encode())


def decode(text: str) -> bytes:
    return base64.b64decode(text, validate=True)


def _artifact(file: Mapping[str, Any]) -> Artifact:
    content = decode(file["content_base64"])
    return Artifact(file["path"], file["mime_type"], content, file.get("executable", False))


def _display_content(mime_type: str, text: str) -> Any:
    if mime_type == "application/json" or mime_type.endswith("+json"):
        # A script wrote it. If it is not JSON it stays text, rather than cost the whole result.
        with suppress(ValueError, RecursionError):
            return json.loads(text)
    return text


def _exact_bytes(answer: Mapping[str, Any], stream: str) -> bytes:
    exact = answer.get(f"{stream}_base64")
    return str.encode(answer[stream]) if exact is None else decode(exact)
