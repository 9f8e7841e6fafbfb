"""What a scan found. The fields are those of docs/reference/check.md."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

Language = Literal["python", "javascript"]
Verdict = Literal["allowed", "refused", "invalid"]


@dataclass(frozen=True, slots=True)
class Finding:
    """One judged place in a file. Lines and columns count from 1, in characters."""

    line: int
    column: int
    end_line: int
    end_column: int
    kind: str
    name: str | None
    decision: Literal["allowed", "refused", "skipped"]
    rule: str
    message: str
    help: str | None = None


@dataclass(frozen=True, slots=True)
class EffectSite:
    """A line that is likely to have an effect, such as `file-read`."""

    line: int
    effect: str


@dataclass(frozen=True, slots=True)
class FileReport:
    path: str
    language: Language
    verdict: Verdict
    findings: tuple[Finding, ...]
    effects: tuple[EffectSite, ...]
    omitted_findings: int = 0
    """How many findings a daemon left out of a long report."""


@dataclass(frozen=True, slots=True)
class Report:
    """The verdict is the worst of the files'. A request's script comes first."""

    verdict: Verdict
    policy_name: str
    files: tuple[FileReport, ...]

    @property
    def findings(self) -> tuple[Finding, ...]:
        """The findings of every file, in order."""
        return tuple(finding for file in self.files for finding in file.findings)

    @classmethod
    def from_json(cls, report: Mapping[str, Any]) -> Report:
        """Reads what `importgate check --format json` prints. Unknown fields are ignored."""
        return cls(report["verdict"], report["policy"]["name"], tuple(map(_file, report["files"])))


def _file(file: Mapping[str, Any]) -> FileReport:
    findings = tuple(map(_finding, file["findings"]))
    effects = tuple(EffectSite(site["line"], site["effect"]) for site in file["effects"])
    omitted = file.get("omitted_findings", 0)
    return FileReport(file["path"], file["language"], file["verdict"], findings, effects, omitted)


def _finding(finding: Mapping[str, Any]) -> Finding:
    return Finding(
        finding["line"],
        finding["column"],
        finding["end_line"],
        finding["end_column"],
        finding["kind"],
        finding["name"],
        finding["decision"],
        finding["rule"],
        finding["message"],
        finding.get("help"),
    )
