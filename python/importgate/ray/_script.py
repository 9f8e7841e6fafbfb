"""What a node is given: one run, or one script with many inputs."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, field, fields

from importgate._batch import listed_inputs
from importgate._content import Content, content_of
from importgate._description import USUAL_INPUT_BYTES
from importgate._failures import NotRun
from importgate._options import RunOptions
from importgate._request import MOST_FILES, expect, input_files, run_request, text_list


@dataclass(frozen=True, slots=True)
class Script:
    """Code, with the arguments that `Gate.run` would be given. A wrong argument raises here.

    Paths in `files` and `stdin` are read here too, so they need not exist on the nodes.
    """

    code: str
    _: KW_ONLY
    language: str = "python"
    files: Mapping[str, bytes | str | os.PathLike[str]] | None = field(default=None, repr=False)
    artifact_paths: Iterable[str] = ()
    stdin: bytes | str | os.PathLike[str] | None = field(default=None, repr=False)
    args: Iterable[str] = ()
    env: Mapping[str, str] | None = field(default=None, repr=False)
    timeout_seconds: float | None = None
    cpu_seconds: float | None = None
    memory_bytes: int | None = None
    disk_bytes: int | None = None

    def __post_init__(self) -> None:
        # Copies, since a script is sent later, and a generator may reuse its containers.
        for name, texts in ("artifact_paths", self.artifact_paths), ("args", self.args):
            object.__setattr__(self, name, tuple(text_list(name, texts) or ()))
        # Misuse raises here. A refusal is left to the node, which makes it a result.
        with suppress(NotRun):
            run_request(self.code, options_of(self), None, "kernel")
        copies: dict[str, object] = {}
        if self.env is not None:
            copies["env"] = dict(self.env)
        if self.files is not None:
            copies["files"] = _copy_of_files(self.files)
        if self.stdin is not None:
            copies["stdin"] = _copy_of_stdin(self.stdin)
        for name, copy in copies.items():
            object.__setattr__(self, name, copy)


@dataclass(frozen=True, slots=True)
class Batch:
    """A script that is run once for each of `stdins` on one node, as by `Gate.run_each`."""

    script: str | Script
    _: KW_ONLY
    stdins: Iterable[bytes | str | os.PathLike[str]] = field(repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "script", script := as_script(self.script))
        if script.stdin is not None:
            raise ValueError("a batch's script cannot have a stdin of its own")
        object.__setattr__(self, "stdins", tuple(map(_copy_of_stdin, listed_inputs(self.stdins))))


def as_script(item: str | Script) -> Script:
    expect("a script", item, str, Script)
    return item if isinstance(item, Script) else Script(item)


def _copy_of_stdin(stdin: bytes | bytearray | str | os.PathLike[str]) -> object:
    if isinstance(stdin, bytearray):
        return bytes(stdin)
    if not isinstance(stdin, os.PathLike):
        return stdin
    content = content_of(stdin, "stdin")
    _expect_room_for([content])
    return content.in_memory().source


def _copy_of_files(files: Mapping[str, bytes | str | os.PathLike[str]]) -> dict[str, object]:
    on_host = {path: given for path, given in files.items() if isinstance(given, os.PathLike)}
    copy: dict[str, object] = {
        path: bytes(given) if isinstance(given, bytearray) else given
        for path, given in files.items()
        if path not in on_host
    }
    try:
        found = input_files(on_host, MOST_FILES)
    except NotRun:
        raise ValueError(f"a script takes at most {MOST_FILES} files: use a mount") from None
    _expect_room_for(content for _, content in found)
    for path, content in found:
        if path in copy:
            raise ValueError(f"two files would be at {path!r} in the workspace")
        copy[path] = content.in_memory()
    return copy


def _expect_room_for(contents: Iterable[Content]) -> None:
    if (size := sum(content.size for content in contents)) > USUAL_INPUT_BYTES:
        raise ValueError(
            f"a script's inputs hold at most {USUAL_INPUT_BYTES} bytes, not {size}: use a mount"
        )


def options_of(script: Script) -> RunOptions:
    """Each field but `code` is a keyword of `Gate.run`."""
    names = (each.name for each in fields(script) if each.name != "code")
    return RunOptions(**{name: getattr(script, name) for name in names})
