"""What the adapters share: checks of an application's settings, and bounds on text for a model."""

from __future__ import annotations

import inspect
import logging
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, ParamSpec

from importgate._description import Description
from importgate._failures import NotRun
from importgate._gate import AsyncGate, Gate, as_sync, client_of_gate
from importgate._options import Files, RunOptions
from importgate._request import input_files, run_request, shortfall
from importgate._result import Result
from importgate._session import Session

Arguments = ParamSpec("Arguments")
OnResult = Callable[[Result], object]
OnOutput = Callable[[str, str], object]

MOST_CHARACTERS = 16_000
"""Bounds each stream, value or message. A model's context is far smaller than the output limit."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Wraps an adapter's imports of its framework."""
    try:
        yield
    except ImportError as error:
        raise ImportError(
            f"importgate.{extra.replace('-', '_')} needs the `{extra}` extra ({error}). "
            f"In importgate's source folder, run: {sys.executable} -m pip install '.[{extra}]'",
            name=error.name,
        ) from error


def described_with_limits(gate: Gate | AsyncGate, options: RunOptions) -> Description:
    """The description, with an adapter's own limits. What would fail every run raises here."""
    try:
        request = run_request("", options, None, client_of_gate(gate).floor)
    except NotRun as failure:
        raise ValueError(failure.refusal.message) from None
    description = as_sync(gate).describe()
    refusal = shortfall(request, description)
    if refusal is not None and refusal.reason == "request":
        raise ValueError(refusal.message)
    return with_limits(description, options.timeout_seconds, options.memory_bytes)


def with_limits(
    description: Description, timeout_seconds: float | None, memory_bytes: int | None
) -> Description:
    limits = description.limits
    if timeout_seconds is not None:
        limits = replace(limits, timeout_ms=round(timeout_seconds * 1000))
    if memory_bytes is not None:
        limits = replace(limits, memory_bytes=memory_bytes)
    return replace(description, limits=limits)


def run_keywords(options: RunOptions) -> dict[str, Any]:
    """For `Gate.run`, which takes the functions themselves in place of their names."""
    return {name: value for name, value in vars(options).items() if name != "function_names"}


def checked_files(files: Files | None) -> Files:
    """A copy of an application's `files`. One that is missing or of the wrong type raises now."""
    try:
        input_files(files)
    except NotRun as failure:
        raise ValueError(failure.refusal.message) from None
    return dict(files or {})


def write_files(session: Session, files: Files) -> None:
    for path, content in files.items():
        if isinstance(content, os.PathLike):
            session.upload(content, path)
        else:
            session.write_file(path, content)


def guarded(
    name: str, callback: Callable[Arguments, object] | None
) -> Callable[Arguments, None] | None:
    """Logs what an application's callback raises, which must not pass for a fault in the code."""
    if callback is None:
        return None
    if inspect.iscoroutinefunction(callback) or not callable(callback):
        raise TypeError(f"{name} must be a function, and not an async one")

    def call(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> None:
        try:
            callback(*arguments, **keywords)
        except Exception:
            logging.getLogger("importgate").exception("%s raised", name)

    return call


def shorten(text: str, most: int = MOST_CHARACTERS) -> str:
    """Keeps both ends, since an error or a total comes last."""
    if len(text) <= most:
        return text
    half = most // 2
    return f"{text[:half]}\n[{len(text) - 2 * half} characters left out]\n{text[-half:]}"


def listed(names: Sequence[str], room: float, *, sort: bool = False) -> str:
    """As many as fit in `room` characters, the first by preference, and a count of the rest."""
    kept = []
    for name in names:
        if len(name) <= room:
            kept.append(name)
            room -= len(name) + len(", ")
    text = ", ".join(sorted(kept) if sort else kept)
    if left_out := len(names) - len(kept):
        return f"{text} and {left_out} more" if kept else f"{left_out} not named here"
    return text


def size_text(size_bytes: int) -> str:
    for unit, factor in ("GB", 10**9), ("MB", 10**6), ("kB", 10**3):
        if size_bytes >= factor:
            return f"{round(size_bytes / factor, 1):g} {unit}"
    return f"{size_bytes} bytes"
