"""The scan, in process."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from itertools import starmap
from typing import Literal

from importgate import _core
from importgate._policy_cache import load_policy
from importgate._report import EffectSite, FileReport, Finding, Language, Report

_SCRIPT_NAMES = {"python": "main.py", "javascript": "main.js", "typescript": "main.ts"}


def check(
    code: str | bytes,
    *,
    policy: str | os.PathLike[str] | Mapping[str, object] = "standard",
    language: Language | Literal["typescript"] = "python",
    allow: Iterable[str] = (),
    deny: Iterable[str] = (),
    path: str | os.PathLike[str] | None = None,
) -> Report:
    """Scans `code` as a gate does before a run, and runs nothing.

    A str is already decoded, so a coding line counts only in bytes.
    `policy` is a built-in's name, a file's path, or a mapping of a policy's keys; `allow` and
    `deny` add entries to it. `path` names the script in the report, and is never opened.
    Raises PolicyError for a bad policy. Code that cannot be read gets the verdict `invalid`.

    An allowed script is not thereby safe: only a sandbox is a security boundary.
    """
    if not isinstance(language, str) or language not in _SCRIPT_NAMES:
        raise ValueError(
            f"language must be 'python', 'javascript' or 'typescript', not {language!r}"
        )
    if not isinstance(path, str | os.PathLike | None):
        raise TypeError(f"path must be a str or a path, not {type(path).__name__}")
    script = os.fsencode(_SCRIPT_NAMES[language] if path is None else path)
    if language == "typescript":
        language = "javascript"
        if not script.endswith((b".ts", b".mts", b".cts", b".tsx")):
            script += b".ts"
    policy_name, name, verdict, findings, effects = _core.scan(
        _source_bytes(code),
        isinstance(code, str),
        script,
        language,
        load_policy(policy, language, _entries("allow", allow), _entries("deny", deny)),
    )
    file = FileReport(
        name,
        language,
        verdict,
        tuple(starmap(Finding, findings)),
        tuple(starmap(EffectSite, effects)),
    )
    return Report(verdict, policy_name, (file,))


def _source_bytes(code: object) -> bytes:
    if isinstance(code, bytes):
        return bytes(code)
    if not isinstance(code, str):
        raise TypeError(f"code must be str or bytes, not {type(code).__name__}")
    # A lone surrogate becomes bytes that are not UTF-8, which the scan reports as invalid.
    return code.encode(errors="surrogatepass")


def _entries(argument: str, entries: Iterable[str]) -> tuple[str, ...]:
    if isinstance(entries, str | bytes) or not isinstance(entries, Iterable):
        raise TypeError(
            f"{argument} must be a list of names, such as ['os'], not {type(entries).__name__}"
        )
    entries = tuple(entries)
    for entry in entries:
        if not isinstance(entry, str):
            raise TypeError(f"each entry of {argument} must be a str, not {type(entry).__name__}")
    return entries
