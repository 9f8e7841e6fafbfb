"""SkillToolset's scripts. ADK wraps each in code of its own, and parses what that prints."""

from __future__ import annotations

from google.adk.code_executors.code_execution_utils import CodeExecutionResult

from importgate._answers import Advice, lacks_package, network_notes, outcome_text, result_text
from importgate._for_models import shorten
from importgate._result import Result

_WRAPPERS_LAST_LINE = "\n_materialize_and_run()\n"
_TOO_LONG = (
    "The script ran, but its output and files together passed the gate's limit on output, "
    "so its outcome is lost. Make them smaller, or raise the limit."
)


def is_skill_script(code: str) -> bool:
    return code.endswith(_WRAPPERS_LAST_LINE)


def skill_result(result: Result, advice: Advice, notes: list[str]) -> CodeExecutionResult:
    """Standard output is whole or absent, since ADK takes what it cannot parse for success."""
    exit_code = 0 if result.status == "completed" else result.exit_code or 1
    if result.status not in ("completed", "failed"):
        return CodeExecutionResult(stderr=result_text(result, advice), exit_code=exit_code)
    if result.stdout_truncated:
        return CodeExecutionResult(stderr=_TOO_LONG, exit_code=exit_code or 1)
    lines = [*notes, shorten(result.stderr)]
    if result.artifacts:
        lines.append("Its figures were not kept: a skill's script must save them as files.")
    if exit_code:
        lines.append(outcome_text(result))
    if lacks_package(result):
        lines.append(advice.on_packages)
    lines += network_notes(result, advice.hosts)
    return CodeExecutionResult(result.stdout, "\n".join(filter(None, lines)), exit_code=exit_code)
