"""A request as it is sent, and whether a daemon, by its description, can take it."""

from __future__ import annotations

import hashlib
import math
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any

from importgate._content import Content, InputFile, content_of, files_at, not_text
from importgate._description import Description
from importgate._failures import NotRun
from importgate._json_body import JsonBody, JsonText
from importgate._options import Files, RunOptions
from importgate._policy_source import FixedPolicy
from importgate._record import ISOLATIONS, Isolation, meets
from importgate._result import Refusal

MOST_FILES = 4096
_LARGE_INPUT_ADVICE = "Use a mount, which takes any size, or a session's files"


@dataclass(frozen=True, slots=True)
class Request:
    """The bytes for one route, and what the record of their answer must say."""

    method: str
    path: str
    body: JsonBody | JsonText | Content | None = None
    script_sha256: str | None = None
    script_bytes: int | None = None
    language: str | None = None
    floor: Isolation | None = None
    """Set exactly if the request runs code, or opens a session."""
    timeout_ms: int | None = None
    memory_bytes: int | None = None
    lifetime_ms: int | None = None
    cpu_ms: int | None = None
    disk_bytes: int | None = None
    session: str | None = None
    query: str = ""
    function_names: tuple[str, ...] = ()
    batch_size: int = 0

    @property
    def runs_code(self) -> bool:
        return self.floor is not None and self.script_sha256 is not None

    @property
    def is_sent_once(self) -> bool:
        return self.floor is not None or self.session is not None


DESCRIBE = Request("GET", "/v1/describe")


def check_request(code: str, options: RunOptions, policy: FixedPolicy | None) -> Request:
    fields, files = _script_fields(code, options, policy), input_files(options.files, MOST_FILES)
    script = measure(code)
    return Request("POST", "/v1/check", JsonBody(fields, files), *script)


def run_request(
    code: str, options: RunOptions, policy: FixedPolicy | None, floor: Isolation
) -> Request:
    """`policy` and `floor` are those of `options`, combined with the gate's."""
    fields = _script_fields(code, options, policy) | {"minimum_isolation": floor}
    fields |= size_fields(options.memory_bytes, options.disk_bytes)
    body = body_with_inputs(code, fields, options, MOST_FILES)
    return Request(
        "POST",
        "/v1/runs",
        body,
        *measure(code),
        language=options.language,
        floor=floor,
        timeout_ms=timeout_ms(options),
        memory_bytes=options.memory_bytes,
        cpu_ms=cpu_ms(options),
        disk_bytes=options.disk_bytes,
        function_names=options.function_names,
    )


def batch_request(run: Request, stdins: Sequence[Content]) -> Request:
    """`run` is the request for one run of the script, with no standard input."""
    assert isinstance(run.body, JsonBody)
    return replace(
        run, path="/v1/batches", body=run.body.with_stdins(stdins), batch_size=len(stdins)
    )


def body_with_inputs(
    script: str, fields: Mapping[str, Any], options: RunOptions, most_files: int | None = None
) -> JsonBody:
    """Adds to `fields` those that a run, a cell and a command share."""
    shared = {
        "artifact_paths": text_list("artifact_paths", options.artifact_paths),
        "timeout_seconds": seconds_field(timeout_ms(options)),
        "cpu_seconds": seconds_field(cpu_ms(options)),
        "args": text_list("args", options.args),
        "env": _variables(options.env),
        "functions": list(options.function_names) or None,
    }
    if options.stdin is not None:
        expect("stdin", options.stdin, bytes, bytearray, str, os.PathLike)
    # What can be refused comes last, so that a wrong argument raises all the same.
    files = input_files(options.files, most_files)
    stdin = content_of(options.stdin, "stdin") if options.stdin else None
    _utf8(script)
    return JsonBody({**fields, **shared}, files, stdin)


def size_fields(memory_bytes: int | None, disk_bytes: int | None) -> dict[str, int | None]:
    fields = {"memory_bytes": memory_bytes, "disk_bytes": disk_bytes}
    for name, size in fields.items():
        if size is not None:
            expect_positive(name, size, int)
    return fields


def cpu_ms(options: RunOptions) -> int | None:
    return milliseconds("cpu_seconds", options.cpu_seconds)


def timeout_ms(options: RunOptions) -> int | None:
    return milliseconds("timeout_seconds", options.timeout_seconds)


def expect_isolation(isolation: Isolation) -> Isolation:
    expect("minimum_isolation", isolation, str)
    if isolation not in ISOLATIONS:
        raise ValueError(f"minimum_isolation must be one of {ISOLATIONS}, not {isolation!r}")
    return isolation


def expect(name: str, value: object, *kinds: type) -> None:
    if isinstance(value, bool) or not isinstance(value, kinds):
        wanted = " or ".join(kind.__name__ for kind in kinds)
        raise TypeError(f"{name} must be {wanted}, not {type(value).__name__}")


def shortfall(request: Request, description: Description) -> Refusal | None:
    """Why this daemon should not be sent this request, if there is a reason."""
    if refusal := size_shortfall(request, description):
        return refusal
    most = description.maximums
    if request.function_names and not most.call_bytes:
        return Refusal("unsupported", "the daemon is too old to call host functions")
    if request.batch_size and not most.batch_inputs:
        return Refusal("unsupported", "the daemon is too old to run batches")
    for what, asked, maximum, unit in (
        ("the code's size", request.script_bytes, most.code_bytes, "bytes"),
        ("the timeout", request.timeout_ms, most.timeout_ms, "ms"),
        ("the memory limit", request.memory_bytes, most.memory_bytes, "bytes"),
        ("the lifetime", request.lifetime_ms, most.session_lifetime_ms, "ms"),
        # A daemon that states neither says itself that it takes no such field.
        ("the CPU limit", request.cpu_ms, most.cpu_ms or math.inf, "ms"),
        ("the disk limit", request.disk_bytes, most.disk_bytes or math.inf, "bytes"),
    ):
        if asked is not None and asked > maximum:
            message = f"{what}, {asked} {unit}, is above the daemon's maximum of {maximum} {unit}"
            return Refusal("request", message)
    if request.floor is None or request.session is not None:
        return None
    return _language_shortfall(request, description) or tier_shortfall(request.floor, description)


def size_shortfall(request: Request, description: Description) -> Refusal | None:
    body, most = request.body, description.maximums
    # Only the daemon knows whether a session has room for a file that is streamed.
    if not isinstance(body, JsonBody):
        return None
    for what, asked, maximum in (
        ("the number of input files", len(body.files), MOST_FILES),
        ("the inputs' size in bytes", body.input_bytes, most.input_bytes),
        ("the request's size in bytes", body.size, most.body_bytes),
    ):
        if asked > maximum:
            message = f"{what}, {asked}, is above the daemon's maximum of {maximum}"
            advice = f". {_LARGE_INPUT_ADVICE}" if body.files or body.input_bytes else ""
            return Refusal("request", message + advice)
    return None


def _language_shortfall(request: Request, description: Description) -> Refusal | None:
    names = [str(language.name) for language in description.languages]
    runtime = "javascript" if request.language == "typescript" else request.language
    if runtime in names:
        return None
    message = f"the daemon cannot run {request.language!r}"
    for language in description.unavailable_languages:
        if language.name == runtime:
            return Refusal("unsupported", f"{message}: {language.reason}")
    return Refusal("unsupported", f"{message}: it runs {', '.join(names) or 'no language'}")


def tier_shortfall(floor: Isolation, description: Description) -> Refusal | None:
    if meets(description.minimum_isolation, floor):
        floor = description.minimum_isolation
    tiers = [tier for tier in description.tiers if meets(tier.isolation, floor)]
    if any(tier.proved is True for tier in tiers):
        return None
    why = tiers[0].reason if tiers else "the daemon has no such backend"
    return Refusal("isolation", f"no sandbox gives '{floor}' isolation: {why}")


def _script_fields(code: str, options: RunOptions, policy: FixedPolicy | None) -> dict[str, Any]:
    expect("code", code, str)
    expect("language", options.language, str)
    return {"code": code, "language": options.language, "policy": policy}


def input_files(files: Files | None, most: int | None = None) -> list[InputFile]:
    """Looks at the host's files, and reads none. Raises OSError for one that is missing."""
    if files is None:
        return []
    expect("files", files, Mapping)
    for path, content in files.items():
        expect("a file's path", path, str)
        if not isinstance(content, Content):
            expect("a file's content", content, bytes, bytearray, str, os.PathLike)
    each = chain.from_iterable(files_at(path, content) for path, content in files.items())
    found = list(islice(each, None if most is None else most + 1))
    if most is not None and len(found) > most:
        raise NotRun("request", f"there are over {most} input files. {_LARGE_INPUT_ADVICE}")
    return found


def text_list(name: str, texts: Iterable[str]) -> list[str] | None:
    if isinstance(texts, str | bytes) or not isinstance(texts, Iterable):
        raise TypeError(f"{name} must be a list of str, not {type(texts).__name__}")
    listed = list(texts)
    for text in listed:
        expect(f"each of {name}", text, str)
    return listed or None


def _variables(env: Mapping[str, str] | None) -> dict[str, str] | None:
    if env is None:
        return None
    expect("env", env, Mapping)
    for name, value in env.items():
        expect("a variable's name", name, str)
        expect(f"the variable {name!r}", value, str)
    return dict(env) or None


def expect_positive(name: str, number: float, *kinds: type) -> None:
    expect(name, number, *kinds)
    if not 0 < number < math.inf:
        raise ValueError(f"{name} must be positive and finite, not {number}")


def milliseconds(name: str, seconds: float | None) -> int | None:
    """Rounded here, so that the record's limit can be compared with the result."""
    if seconds is None:
        return None
    expect_positive(name, seconds, int, float)
    # The cap is far above any daemon's maximum, and keeps the product finite.
    return max(1, round(min(seconds, 1e12) * 1000))


def seconds_field(count_ms: int | None) -> float | None:
    return None if count_ms is None else count_ms / 1000


def measure(code: str) -> tuple[str, int]:
    script = _utf8(code)
    return hashlib.sha256(script).hexdigest(), len(script)


def _utf8(code: str) -> bytes:
    try:
        return code.encode()
    except UnicodeEncodeError:
        raise not_text("invalid", "the code") from None
