"""The requests of a session, and their answers once they are verified. No I/O."""

from __future__ import annotations

import json
import re
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Generic, Literal, TypeVar

from importgate._json_body import JsonBody
from importgate._options import RunOptions, SessionOptions
from importgate._policy_source import FixedPolicy
from importgate._record import (
    Isolation,
    Record,
    loads_older_pickles,
    meets,
    read,
    read_record,
    read_time,
)
from importgate._request import (
    Request,
    body_with_inputs,
    cpu_ms,
    expect,
    expect_isolation,
    measure,
    milliseconds,
    seconds_field,
    size_fields,
    timeout_ms,
)
from importgate._result import Result, decode
from importgate._verify import Answer, bound_to, check_limits, reading, require, verified_result

T = TypeVar("T")

_ID = re.compile("[0-9a-f]{56}|[0-9a-f]{32}")
_SESSIONS = "/v1/sessions"
LIST_SESSIONS = Request("GET", _SESSIONS)


@dataclass(frozen=True, slots=True)
class SessionInfo:
    """An open session. A gate's `attach` takes its `id`."""

    id: str
    isolation: Isolation
    shell: bool
    expires_at: datetime
    request_policy_sha256: str | None


@loads_older_pickles
@dataclass(frozen=True, slots=True)
class FileEntry:
    path: str
    """Relative to the workspace."""
    kind: Literal["file", "folder", "other"]
    size_bytes: int
    executable: bool = False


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


def expect_valid(options: SessionOptions) -> SessionOptions:
    """Raises for a wrong argument. An adapter calls this early, as it opens sessions later."""
    milliseconds("lifetime_seconds", options.lifetime_seconds)
    milliseconds("idle_seconds", options.idle_seconds)
    size_fields(options.memory_bytes, options.disk_bytes)
    if options.minimum_isolation is not None:
        expect_isolation(options.minimum_isolation)
    return options


def open_request(options: SessionOptions, policy: FixedPolicy | None, floor: Isolation) -> Request:
    """`policy` and `floor` are those of `options`, combined with the gate's."""
    expect_valid(options)
    lifetime_ms = milliseconds("lifetime_seconds", options.lifetime_seconds)
    fields = {
        "lifetime_seconds": seconds_field(lifetime_ms),
        "idle_seconds": seconds_field(milliseconds("idle_seconds", options.idle_seconds)),
        **size_fields(options.memory_bytes, options.disk_bytes),
        "minimum_isolation": floor,
        "policy": policy,
    }
    return Request(
        "POST",
        _SESSIONS,
        JsonBody(fields),
        language="python",
        floor=floor,
        memory_bytes=options.memory_bytes,
        lifetime_ms=lifetime_ms,
        disk_bytes=options.disk_bytes,
    )


def attach_request(session_id: str) -> Request:
    expect("session_id", session_id, str)
    if not _ID.fullmatch(session_id):
        raise ValueError("session_id must be 32 lower-case hexadecimal digits")
    return Request("GET", f"/v1/sessions/{session_id}", session=session_id)


def close_request(session_id: str) -> Request:
    return replace(attach_request(session_id), method="DELETE")


def extend_request(info: SessionInfo, lifetime_seconds: float) -> Request:
    expect("lifetime_seconds", lifetime_seconds, int, float)
    lifetime_ms = milliseconds("lifetime_seconds", lifetime_seconds)
    request = post(info, "extend", JsonBody({"lifetime_seconds": seconds_field(lifetime_ms)}))
    return replace(request, lifetime_ms=lifetime_ms)


def cell_request(info: SessionInfo, code: str, options: RunOptions) -> Request:
    expect("code", code, str)
    return _running(info, "cells", code, {"code": code}, options)


def command_request(
    info: SessionInfo, command: str, cwd: str | None, options: RunOptions
) -> Request:
    expect("command", command, str)
    if cwd is not None:
        expect("cwd", cwd, str)
    return _running(info, "commands", command, {"command": command, "cwd": cwd}, options)


def path_request(info: SessionInfo, route: Literal["read", "list"], path: str) -> Request:
    expect("path", path, str)
    return post(info, route, JsonBody({"path": path}))


def post(info: SessionInfo, route: str, body: JsonBody) -> Request:
    return Request("POST", f"{_SESSIONS}/{info.id}/{route}", body, session=info.id)


def verified_reply(reader: Reader[T], request: Request, answer: Answer) -> Reply[T] | Result:
    """A Result says that the daemon refused, or was stopped first."""
    if answer.status != (201 if (request.method, request.path) == ("POST", _SESSIONS) else 200):
        return verified_result(request, answer)
    with reading(answer):
        value = bound_to(request, answer)
        if "ran" in value:
            return verified_result(request, answer)
        return Reply(reader(request, value), read_record(value["record"]))


def read_info(request: Request, value: Mapping[str, Any]) -> SessionInfo:
    info, record = _info(value["session"]), value["record"]
    require(info.id == record["session"], "the session differs")
    check_limits(request, record)
    if request.floor is not None:
        require(meets(info.isolation, request.floor), f"its isolation is below '{request.floor}'")
    return info


def read_infos(request: Request, value: Mapping[str, Any]) -> list[SessionInfo]:
    if value.get("only_this_replica"):
        message = "importgate: a replica lists only its own sessions, so some may be missing"
        warnings.warn(message, RuntimeWarning, stacklevel=1)
    return [_info(session) for session in value["sessions"]]


def read_nothing(request: Request, value: Mapping[str, Any]) -> None:
    """The answer has only its record."""


def read_content(request: Request, value: Mapping[str, Any]) -> bytes | Absence:
    if value["missing"] is not None:
        return Absence(str(value["missing"]))
    return decode(value["file"]["content_base64"])


def read_listing(request: Request, value: Mapping[str, Any]) -> Listing | Absence:
    if value["missing"] is not None:
        return Absence(str(value["missing"]))
    entries = (read(FileEntry, {"executable": False} | each) for each in value["entries"])
    return Listing(tuple(entries), value["truncated"])


def session_opened_by(answer: Answer) -> str | None:
    """The session that an unverified answer names, unless the answer is a replay of another's."""
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        value = json.loads(answer.body)
        session_id, record = value["session"]["id"], value["record"]
        ours = record["http"]["nonce"] == answer.nonce and record["session"] == session_id
        if ours and _ID.fullmatch(session_id):
            return str(session_id)
    return None


def _info(session: Mapping[str, Any]) -> SessionInfo:
    require(bool(_ID.fullmatch(session["id"])), "the session differs")
    return read(SessionInfo, session, expires_at=read_time(session["expires_at"]))


def _running(
    info: SessionInfo, route: str, script: str, fields: Mapping[str, Any], options: RunOptions
) -> Request:
    request = post(info, route, body_with_inputs(script, fields, options))
    sha256, size = measure(script)
    return replace(
        request,
        script_sha256=sha256,
        script_bytes=size,
        floor=info.isolation,
        timeout_ms=timeout_ms(options),
        cpu_ms=cpu_ms(options),
        function_names=options.function_names,
    )
