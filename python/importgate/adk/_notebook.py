"""A stateful executor's sandbox for one conversation."""

from __future__ import annotations

import hashlib
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from importgate._answers import not_run
from importgate._errors import GateError
from importgate._for_models import OnOutput
from importgate._functions import Functions
from importgate._gate import Gate
from importgate._options import Files, RunOptions, SessionOptions
from importgate._result import Result
from importgate._sandboxes import Sandbox
from importgate._session import Session


@dataclass
class _SessionFiles:
    """Digests, by path, of the files that have gone into one session and come out of it."""

    session: Session
    written: dict[str, bytes] = field(default_factory=dict)
    returned: dict[str, bytes] = field(default_factory=dict)


class Notebook(Sandbox):
    def __init__(self, gate: Gate, options: SessionOptions, files: Files) -> None:
        super().__init__(gate, options, files)
        self._files: _SessionFiles | None = None
        self._files_lock = threading.Lock()

    def run(
        self,
        code: str,
        files: Mapping[str, bytes],
        options: RunOptions,
        functions: Functions,
        on_output: OnOutput | None,
        cancel: threading.Event,
    ) -> tuple[Result, bool]:
        """`files` are the conversation's. Also says whether the session was new to this block."""
        for _ in range(2):
            try:
                known, is_new = self._enter()
            except GateError as error:
                return not_run(error), False
            # ADK sends every input file with every block, which would undo the code's edits.
            digests = {path: _digest(content) for path, content in files.items()}
            unsent = {
                path: files[path] for path in files if known.written.get(path) != digests[path]
            }
            result = known.session.run(
                code,
                files=unsent,
                artifact_paths=options.artifact_paths,
                timeout_seconds=options.timeout_seconds,
                functions=functions,
                on_output=on_output,
                cancel=cancel,
            )
            if result.ran is True:
                known.written |= digests
            if result.session_ended:
                self.forget(known.session.id)
            # A block is sent again only if it certainly did not run.
            if not (result.session_ended and result.ran is False):
                break
        return result, is_new

    def without_unchanged(self, result: Result, artifact_paths: Sequence[str]) -> Result:
        """A file that persists would otherwise be saved as a new version after every block."""
        if self._files is None:
            return result
        returned = self._files.returned
        asked = {_relative(path) for path in artifact_paths}
        changed = []
        for file in result.artifacts:
            digest = _digest(file.content)
            if _relative(file.path) not in asked or returned.get(file.path) != digest:
                changed.append(file)
            returned[file.path] = digest
        paths = {file.path for file in result.artifacts}
        written = tuple(file for file in result.changed_files if file.path not in paths)
        return replace(result, artifacts=tuple(changed), changed_files=written)

    def _enter(self) -> tuple[_SessionFiles, bool]:
        with self._files_lock:
            if self._files is not None and self.seconds_past_lifetime > 0:
                # The daemon may be gone for good, and so never report the session's end.
                self.forget(self._files.session.id)
            session = self.session()
            if self._files is not None and self._files.session is session:
                return self._files, False
            self._files = _SessionFiles(session)
            return self._files, True


def _relative(path: str) -> str:
    return path.removeprefix("/workspace/")


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()
