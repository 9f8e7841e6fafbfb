"""The requests of a session, and their answers once they are believed. No I/O."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Generic, Literal, TypeVar

from importgate._policy_source import FixedPolicy
from importgate._record import Isolation, Record, meets, read, read_record, read_time
from importgate._request import (
    Files,
    Request,
    encode,
    expect,
    expect_positive,
    file_fields,
    measure,
    milliseconds,
    path_list,
    seconds_field,
)
from importgate._result import Result, decode
from importgate._verify import Answer, bound_to, reading, require, verified_result

T = TypeVar("T")

_ID = re.compile("[0-9a-f]{32}")


@dataclass(frozen=True, slots=True)
class Terms:
    id: str
    isolation: Isolation
    shell: bool
    expires_at: datetime
    request_policy_sha256: str | None


@dataclass(frozen=True, slots=True)
class FileEntry:
    path: str
    """Relative to the workspace."""
    kind: Literal["file", "folder", "other"]
    size_bytes: int


@dataclass(frozen=True, slots=True)
class Listing:
    entries: tuple[FileEntry, ...]
    truncated: bool


@dataclass(frozen=True, slots=True)
class Absence:
    reason: str


@dataclass(frozen=True)
class Reply(Generic[T]):
    """A verified answer that is not a Result."""

    content: T
    record: Record


Reader = Callable[[Request, Mapping[str, Any]], T]


def open_request(
    lifetime_seconds: float | None,
    idle_seconds: float | None,
    memory_bytes: int | None,
    floor: Isolation,
    policy: FixedPolicy | None,
) -> Request:
    lifetime_ms = milliseconds("lifetime_seconds", lifetime_seconds)
    if memory_bytes is not None:
        expect_positive("memory_bytes", memory_bytes, int)
    fields = {
        "lifetime_seconds": seconds_field(lifetime_ms),
        "idle_seconds": seconds_field(milliseconds("idle_seconds", idle_seconds)),
        "memory_bytes": memory_bytes,
        "minimum_isolation": floor,
        "policy": policy,
    }
    return Request(
        "POST",
        "/v1/sessions",
        encode(fields),
        language="python",
        floor=floor,
        memory_bytes=memory_bytes,
        lifetime_ms=lifetime_ms,
    )


def attach_request(session_id: str) -> Request:
    expect("session_id", session_id, str)
    if not _ID.fullmatch(session_id):
        raise ValueError("session_id must be 32 lower-case hexadecimal digits")
    return Request("GET", f"/v1/sessions/{session_id}", session=session_id)


def close_request(session_id: str) -> Request:
    return replace(attach_request(session_id), method="DELETE")


def cell_request(
    terms: Terms, code: str, files: Files | None, paths: Iterable[str], timeout: float | None
) -> Request:
    expect("code", code, str)
    fields = {"code": code, "files": file_fields(files)}
    return _running(terms, "cells", code, fields, paths, timeout)


def command_request(
    terms: Terms, command: str, paths: Iterable[str], timeout: float | None
) -> Request:
    expect("command", command, str)
    return _running(terms, "commands", command, {"command": command}, paths, timeout)


def write_request(terms: Terms, path: str, content: bytes | str) -> Request:
    expect("path", path, str)
    return _post(terms, "write", {"files": file_fields({path: content})})


def path_request(terms: Terms, route: Literal["read", "list"], path: str) -> Request:
    expect("path", path, str)
    return _post(terms, route, {"path": path})


def verified_reply(reader: Reader[T], request: Request, answer: Answer) -> Reply[T] | Result:
    """A Result says that the daemon refused, or was stopped first."""
    if answer.status != (201 if request.session is None else 200):
        return verified_result(request, answer)
    with reading(answer):
        value = bound_to(request, answer)
        if "ran" in value:
            return verified_result(request, answer)
        return Reply(reader(request, value), read_record(value["record"]))


def read_terms(request: Request, value: Mapping[str, Any]) -> Terms:
    session, record = value["session"], value["record"]
    terms = read(Terms, session, expires_at=read_time(session["expires_at"]))
    require(bool(_ID.fullmatch(terms.id)) and terms.id == record["session"], "the session differs")
    require(
        request.memory_bytes in (None, record["limits"]["memory_bytes"]),
        "memory_bytes is not what was asked for",
    )
    if request.floor is not None:
        require(meets(terms.isolation, request.floor), f"its isolation is below '{request.floor}'")
    return terms


def read_nothing(request: Request, value: Mapping[str, Any]) -> None:
    """The record is all that there is."""


def read_content(request: Request, value: Mapping[str, Any]) -> bytes | Absence:
    if value["missing"] is not None:
        return Absence(str(value["missing"]))
    return decode(value["file"]["content_base64"])


def read_listing(request: Request, value: Mapping[str, Any]) -> Listing | Absence:
    if value["missing"] is not None:
        return Absence(str(value["missing"]))
    return Listing(tuple(read(FileEntry, each) for each in value["entries"]), value["truncated"])


def session_opened_by(answer: Answer) -> str | None:
    """On an unverified answer's word. A replayed one names a session that is someone else's."""
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        value = json.loads(answer.body)
        session_id, record = value["session"]["id"], value["record"]
        ours = record["http"]["nonce"] == answer.nonce and record["session"] == session_id
        if ours and _ID.fullmatch(session_id):
            return str(session_id)
    return None


def _running(
    terms: Terms,
    route: str,
    script: str,
    fields: dict[str, Any],
    artifact_paths: Iterable[str],
    timeout_seconds: float | None,
) -> Request:
    timeout_ms = milliseconds("timeout_seconds", timeout_seconds)
    fields["artifact_paths"] = path_list(artifact_paths)
    fields["timeout_seconds"] = seconds_field(timeout_ms)
    sha256, size = measure(script)
    return replace(
        _post(terms, route, fields),
        script_sha256=sha256,
        script_bytes=size,
        floor=terms.isolation,
        timeout_ms=timeout_ms,
    )


def _post(terms: Terms, route: str, fields: Mapping[str, Any]) -> Request:
    return Request("POST", f"/v1/sessions/{terms.id}/{route}", encode(fields), session=terms.id)
