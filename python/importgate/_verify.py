"""Verifies that an answer belongs to the request that was sent. No I/O."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Protocol

from importgate._description import PROTOCOL, Description, read_description
from importgate._failures import Lost, NotRun
from importgate._record import Record, meets, read_record
from importgate._report import Report
from importgate._request import Request
from importgate._result import Result, read_result


@dataclass(slots=True)
class SeenCall:
    """A call of a host function, as this client got it and answered it."""

    name: str
    arguments_sha256: str
    answer_sha256: str | None = None


@dataclass(frozen=True, slots=True)
class Answer:
    """An answer that is not yet verified, and what was sent for it."""

    status: int
    body: bytes
    """The JSON that has the record, wherever this kind of answer carried it."""
    nonce: str
    sent_sha256: str
    output_sha256: Mapping[str, str] | None = None
    """Of each stream's events, if the answer came as events."""
    file_bytes: int | None = None
    """The size of the file that came with it, if one did."""
    calls: Mapping[int, SeenCall] = field(default_factory=dict)
    """By their numbers, which count from 1."""


@dataclass(frozen=True, slots=True)
class Scan:
    """The answer of `/v1/check`."""

    report: Report
    record: Record


class Recorded(Protocol):
    """Any verified answer."""

    @property
    def record(self) -> Record | None: ...


def verified_result(request: Request, answer: Answer) -> Result:
    """Raises Lost unless the answer is the daemon's, unaltered, to this very request."""
    with reading(answer):
        value = bound_to(request, answer)
        result = read_result(value, answer.body)
        require(
            (result.refusal is not None) == (answer.status != 200),
            f"its status does not fit HTTP {answer.status}",
        )
        check_result(request, result, value["record"])
        for stream, digest in (answer.output_sha256 or {}).items():
            whole = hashlib.sha256(value[stream].encode()).hexdigest()
            require(digest == whole, f"its {stream} events do not add up to the result")
        _check_calls(answer.calls, value)
        return result


def check_result(request: Request, result: Result, record: dict[str, Any]) -> None:
    refused = result.refusal is not None
    require(isinstance(result.ran, bool) or result.ran == "unknown", "`ran` has no meaning")
    require(refused == (result.status == "refused"), "its status does not fit its refusal")
    if refused:
        require(result.ran is False, "it is a refusal of something that ran")
    elif result.ran is not False:
        _check_terms(request, record)


def verified_scan(request: Request, answer: Answer) -> Scan | Result:
    """A Result says that the daemon refused to scan, or was stopped first."""
    if answer.status != 200:
        return verified_result(request, answer)
    with reading(answer):
        value = bound_to(request, answer)
        if "ran" in value:
            return verified_result(request, answer)
        return Scan(Report.from_json(value["report"]), read_record(value["record"]))


def verified_description(answer: Answer) -> Description:
    """Raises NotRun with the daemon's refusal. No code has been sent, so that needs no proof."""
    with reading(answer):
        value = json.loads(answer.body)
        if answer.status != 200:
            raise NotRun(str(value["refusal"]["reason"]), str(value["refusal"]["message"]))
        protocol = int(value["protocol"])
        if protocol != PROTOCOL:
            message = f"the daemon speaks protocol {protocol}, and this client speaks {PROTOCOL}"
            raise NotRun("unsupported", message)
        policy = value["policy"]
        require(policy["sha256"] == json_digest(policy["rules"]), "its policy's digest is wrong")
        return read_description(value)


def policy_differs(answer: Recorded, description: Description) -> bool:
    """An early refusal involves no policy, and that of an unknown token names another policy."""
    if isinstance(answer, Result) and answer.ran is False and answer.report is None:
        return False
    return answer.record is None or answer.record.policy_sha256 != description.policy.sha256


def bound_to(request: Request, answer: Answer) -> dict[str, Any]:
    value: dict[str, Any] = json.loads(answer.body)
    record = value["record"]
    http = record["http"]
    require(value["version"] == 1 and record["version"] == 1, "its version is unknown")
    rest = {name: part for name, part in value.items() if name != "record"}
    require(record["result_sha256"] == json_digest(rest), "result_sha256 is not its digest")
    require(record["request_sha256"] == json_digest(http), "request_sha256 is not that of `http`")
    require(http["nonce"] == answer.nonce, "its nonce is another request's")
    # A refusal can come before the daemon has read or understood the body, or for an unknown route.
    refused = value.get("refusal") is not None and answer.status != 200
    is_our_path = http["path"] == request.path or (refused and http["path"] is None)
    require(http["method"] == request.method and is_our_path, "the route differs")
    for name, theirs, ours in (
        ("body_sha256", http["body_sha256"], answer.sent_sha256),
        ("script_sha256", record["script_sha256"], request.script_sha256),
    ):
        require(theirs == ours or (refused and theirs is None), f"{name} is not what was sent")
    if request.session is not None:
        # The record names no session that was not found.
        unfound = (refused or request.method == "DELETE") and record.get("session") is None
        require(unfound or record["session"] == request.session, "the session differs")
    return value


def check_limits(request: Request, record: Mapping[str, Any]) -> None:
    for name, asked in (
        ("timeout_ms", request.timeout_ms),
        ("cpu_ms", request.cpu_ms),
        ("memory_bytes", request.memory_bytes),
        ("disk_bytes", request.disk_bytes),
    ):
        require(asked in (None, record["limits"][name]), f"{name} is not what was asked for")


def _check_calls(seen: Mapping[int, SeenCall], value: Mapping[str, Any]) -> None:
    # The daemon could not finish the record of a run that it lost.
    if value["status"] == "lost":
        return
    recorded = dict(enumerate(value["record"].get("calls", ()), start=1))
    require(seen.keys() <= recorded.keys(), "its record lacks a call that was made")
    for number, call in recorded.items():
        ours = seen.get(number, SeenCall(call["name"], call["arguments_sha256"]))
        require(
            (ours.name, ours.arguments_sha256) == (call["name"], call["arguments_sha256"])
            and call["answer_sha256"] in (None, ours.answer_sha256),
            "a call differs from its record",
        )


def _check_terms(request: Request, record: dict[str, Any]) -> None:
    check_limits(request, record)
    if request.floor is not None:
        require(
            meets(record["isolation"], request.floor), f"its isolation is below '{request.floor}'"
        )


def json_digest(value: object) -> str:
    text = json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return hashlib.sha256(text.encode()).hexdigest()


def require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise Lost(f"the answer fails verification: {otherwise}")


@contextmanager
def reading(answer: Answer) -> Iterator[None]:
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
        # The answer is not quoted: it is unverified, and an error page may echo the token.
        raise Lost(f"the answer (HTTP {answer.status}) is not a daemon's") from None
