"""What a model is told afterwards: a result, as JSON data or as prose."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from importgate._displays import output_and_value
from importgate._errors import GateError
from importgate._for_models import MOST_CHARACTERS, listed, shorten, size_text
from importgate._record import NetworkUse
from importgate._result import Refusal, Result, own_result

VARIABLES_LOST = "The interpreter was restarted: all variables and imports were lost. Files stay."
SESSION_ENDED = "The session has ended: its variables and files are gone."
PIP_WORKS = "In a shell command, pip installs packages if its index is a granted host."

_MOST_FILES = 32
_FAULTS_ROOM = 1500
_HOSTS_ROOM = 2000
_MOST_PATH_CHARACTERS = 300
_ENDINGS = {
    "timed_out": "The code was stopped: it ran out of time.",
    "out_of_memory": "The code was stopped: it ran out of memory.",
    "cancelled": "The run was cancelled.",
    "lost": "The sandbox, or its answer, was lost.",
}
# pandas and others turn the first into the second, and advise pip.
_MISSING_PACKAGE = re.compile(
    r"^(?:ModuleNotFoundError: |ImportError: .{0,200}(?:optional dependency|usable engine|pip))",
    re.MULTILINE,
)


@dataclass(frozen=True, slots=True)
class Advice:
    """What depends on the adapter. Each is said only where a result calls for it."""

    on_files: str = ""
    """What becomes of the files that the code wrote and that were not returned."""
    on_packages: str = ""
    """Which packages there are."""
    hosts: tuple[str, ...] = ()
    """The granted hosts and routes."""
    has_pip: bool = False


def not_run(error: GateError | OSError | ValueError) -> Result:
    """For an error that came before any code was sent."""
    refusal = error.refusal if isinstance(error, GateError) else None
    return own_result(False, "refused", refusal=refusal or Refusal("environment", str(error)))


def lacks_package(result: Result) -> bool:
    return result.status == "failed" and bool(
        _MISSING_PACKAGE.search(result.stderr[-MOST_CHARACTERS:])
    )


def needs_terms(result: Result) -> bool:
    """Whether the advice on it draws on the daemon's description."""
    return lacks_package(result) or bool(_network_faults(result))


def network_notes(result: Result, hosts: Sequence[str]) -> list[str]:
    """Why requests did not get through, which curl and git do not show."""
    faults = [shorten(_fault_text(use), _MOST_PATH_CHARACTERS) for use in _network_faults(result)]
    if not faults:
        return []
    notes = [f"Some network requests did not get through: {listed(faults, _FAULTS_ROOM)}."]
    return [*notes, f"Granted: {listed(hosts, _HOSTS_ROOM)}."] if hosts else notes


def result_dict(result: Result, advice: Advice) -> dict[str, Any]:
    """JSON data of bounded size. Apart from `ran` and `status`, what is empty is left out."""
    fields: dict[str, Any] = {}
    if result.refusal is not None:
        message = shorten(result.refusal.message)
        fields["refusal"] = {"reason": result.refusal.reason, "message": message}
    output, value = output_and_value(result)
    for name, text in ("stdout", output), ("stderr", result.stderr), ("value", value):
        fields[name] = shorten(text)
        is_cut = getattr(result, f"{name}_truncated") or len(text) > MOST_CHARACTERS
        fields[f"{name}_truncated"] = is_cut and bool(text)
    fields["artifacts"] = [
        {"path": _path(file.path), "mime_type": file.mime_type, "size_bytes": len(file.content)}
        for file in result.artifacts[:_MOST_FILES]
    ]
    fields["artifacts_not_listed"] = max(0, len(result.artifacts) - _MOST_FILES)
    fields["missing_artifacts"] = [
        {"path": _path(file.path), "reason": file.reason}
        for file in result.missing_artifacts[:_MOST_FILES]
    ]
    named = {file.path for file in result.artifacts} | {f.path for f in result.missing_artifacts}
    changed = [file for file in result.changed_files if file.path not in named]
    fields["changed_files"] = [
        {"path": _path(file.path), "size_bytes": file.size_bytes} for file in changed[:_MOST_FILES]
    ]
    fields["changed_files_not_listed"] = max(0, len(changed) - _MOST_FILES)
    fields["signal"] = result.signal
    fields["fault"] = shorten(result.fault or "")
    for name in ("variables_lost", "session_ended"):
        fields[name] = getattr(result, name)
    notes = [advice.on_files] if changed else []
    if result.displays_truncated:
        notes.append("Some displays were left out: there were too many, or they were too large.")
    if lacks_package(result):
        remedy = f". {PIP_WORKS}" if advice.has_pip else ", and nothing can be installed."
        notes += [f"A module is missing{remedy}", advice.on_packages]
    notes += network_notes(result, advice.hosts)
    fields["note"] = " ".join(filter(None, notes))
    head: dict[str, Any] = {"ran": result.ran, "status": result.status}
    if result.exit_code is not None:
        head["exit_code"] = result.exit_code
    return head | {name: value for name, value in fields.items() if value}


def result_text(result: Result, advice: Advice) -> str:
    """`result_dict` as prose. The gate's verdict comes before any of the script's output."""
    fields = result_dict(result, advice)
    parts = [outcome_text(result), *remarks(fields)]
    for name in ("stdout", "stderr", "value"):
        if name in fields:
            note = " (truncated)" if f"{name}_truncated" in fields else ""
            parts.append(f"{name}{note}:\n{fields[name]}".removesuffix("\n"))
    if result.status == "completed" and len(parts) == 1:
        parts.append("It printed nothing.")
    return "\n".join(parts)


def remarks(fields: dict[str, Any]) -> list[str]:
    """The files and the note of a `result_dict`, as lines."""
    lines = []
    if "artifacts" in fields:
        lines.append(f"Files returned: {_files_text(fields, 'artifacts')}")
    if files := fields.get("missing_artifacts"):
        names = ", ".join(f"{file['path']!r} ({file['reason']})" for file in files)
        lines.append(f"Files not returned: {names}")
    if "changed_files" in fields:
        lines.append(f"Files written: {_files_text(fields, 'changed_files')}")
    if "note" in fields:
        lines.append(fields["note"])
    return lines


def outcome_text(result: Result) -> str:
    """Whether the code ran, how it ended and what was lost, with none of its output. Not empty."""
    parts = [_ending(result)]
    if result.fault:
        parts.append(f"Cause: {shorten(result.fault)}")
    if result.ran == "unknown":
        parts.append("It is unknown whether the code ran.")
    if result.session_ended:
        parts.append(SESSION_ENDED)
    elif result.variables_lost:
        parts.append(VARIABLES_LOST)
    return "\n".join(parts)


def _network_faults(result: Result) -> list[NetworkUse]:
    uses = () if result.record is None else result.record.network
    return [use for use in uses if use.decision != "allowed"]


def _fault_text(use: NetworkUse) -> str:
    target = "a request" if use.host is None else f"{use.host}:{use.port}"
    ending = "was refused" if use.decision == "refused" else "failed"
    return f"{target} {ending} ({use.reason})" if use.reason else f"{target} {ending}"


def _files_text(fields: dict[str, Any], name: str) -> str:
    names = (f"{file['path']!r} ({size_text(file['size_bytes'])})" for file in fields[name])
    more = fields.get(f"{name}_not_listed")
    return ", ".join(names) + (f", and {more} more" if more else "")


def _path(path: str) -> str:
    return shorten(path, _MOST_PATH_CHARACTERS)


def _ending(result: Result) -> str:
    if result.refusal is not None:
        return f"Refused ({result.refusal.reason}); nothing ran.\n{shorten(result.refusal.message)}"
    if result.status == "completed":
        return "The code ran to its end."
    if result.status != "failed":
        ending = _ENDINGS.get(result.status, f"The run ended as {result.status}.")
        return f"{ending} Nothing ran." if result.ran is False else ending
    if result.signal is not None:
        return f"The code ran and was killed by signal {result.signal}."
    code = "" if result.exit_code is None else f" with exit code {result.exit_code}"
    return f"The code ran and failed{code}."
