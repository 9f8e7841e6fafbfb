"""A session as the frameworks' sandbox interfaces want it: commands, and files at any path.

No scan judges any of this. Every method blocks, and takes a Call so that a task can cancel it.
"""

from __future__ import annotations

import errno
import os
import shlex
from collections.abc import Mapping
from contextlib import suppress

from importgate._answers import network_notes
from importgate._call import Call
from importgate._description import USUAL_INPUT_BYTES
from importgate._errors import SessionEndedError
from importgate._gate import AsyncGate, Gate, as_sync, gate_of
from importgate._gate_faults import GateRunError, raise_if_gate_failed, running_no_code
from importgate._handle import client_of
from importgate._options import RunOptions
from importgate._result import Result
from importgate._rules import allows_shell, granted_hosts
from importgate._session import AsyncSession, Session

WORKSPACE = "/workspace"

_SHORTEST_SECONDS = 0.001
_MOST_PIECE_BYTES = 16 << 20
# A pipe or a device could make the command wait, or never end.
_ONLY_FILES = '[ -f "$1" ] || [ -d "$1" ] || [ ! -e "$1" ] || { echo Not a file >&2; exit 1; }\n'
_READ_PIECE = _ONLY_FILES + 'exec dd if="$1" bs="$2" skip="$3" count=1 iflag=fullblock status=none'
_WRITE_FIRST = _ONLY_FILES + 'mkdir -p "${1%/*}/" && exec dd of="$1" bs=1M status=none'
_WRITE_MORE = 'exec cat >> "$1"'
# As coreutils words them in a sandbox, whose locale is fixed.
_ERROR_NUMBERS = {
    "No such file or directory": errno.ENOENT,
    "Not a directory": errno.ENOTDIR,
    "File exists": errno.ENOTDIR,
    "Is a directory": errno.EISDIR,
    "Permission denied": errno.EACCES,
    "Read-only file system": errno.EACCES,
    "No space left on device": errno.ENOSPC,
}


def no_shell(name: str, instead: str) -> ValueError:
    return ValueError(
        f"{name} runs shell commands, which no scan can judge, so it needs `shell = true` in "
        f"the policy. For Python alone, use {instead}"
    )


def expect_shell(gate: Gate | AsyncGate, name: str, instead: str) -> None:
    """Waits for the gate's description."""
    if not allows_shell(gate, as_sync(gate).describe()):
        raise no_shell(name, instead)


def exit_code(result: Result) -> int:
    """The status that a shell would give, and never 0 for a command that did not complete."""
    if result.status == "completed":
        return 0
    if result.signal is not None:
        return 128 + result.signal
    return result.exit_code or {"timed_out": 124, "refused": 126}.get(result.status, 1)


def command_notes(result: Result, hosts: tuple[str, ...]) -> list[str]:
    """What the streams and the exit code leave out. A framework shows a model only those."""
    notes = []
    if result.status == "out_of_memory":
        notes.append("The command ran out of memory.")
    if result.refusal is not None:
        notes.append(f"Nothing ran: {result.refusal.message}")
    return notes + network_notes(result, hosts)


def program_line(*words: object) -> str:
    """A command that runs a program with exactly these arguments."""
    return f"exec {shlex.join(map(str, words))}"


class Shell:
    def __init__(self, session: Session | AsyncSession) -> None:
        """Waits for the gate's description."""
        self.id = session.id
        self._client = client_of(session)
        gate = as_sync(gate_of(session))
        description = gate.describe()
        self._most = description.maximums
        self.output_bytes = description.limits.output_bytes
        self._hosts = granted_hosts(gate, description)

    def run(
        self,
        call: Call,
        command: str,
        timeout_seconds: float | None = None,
        env: Mapping[str, str] | None = None,
        stdin: bytes | None = None,
    ) -> Result:
        """With no timeout, the daemon's maximum applies.

        Raises GateRunError if the gate fails, or the session has ended.
        """
        seconds = self._most.timeout_ms / 1000
        if timeout_seconds is not None:
            seconds = min(seconds, max(timeout_seconds, _SHORTEST_SECONDS))
        options = RunOptions(stdin=stdin, env=env, timeout_seconds=seconds)
        result = self._client.run_command(call, command, None, options)
        if result.session_ended:
            raise GateRunError(result)
        raise_if_gate_failed(result, model_wrote_request=True)
        return result

    def notes(self, result: Result) -> str:
        """Whole lines, to put before the command's own errors."""
        return "".join(f"{note}\n" for note in command_notes(result, self._hosts))

    def read(self, call: Call, path: str) -> bytes:
        """Follows links, as a command would. A fault of the path is an OSError."""
        if path.startswith(f"{WORKSPACE}/"):
            # One streamed request, but only for a regular file with no link on the way.
            with suppress(OSError, ValueError, SessionEndedError), running_no_code():
                return self._client.read_file(call, path)
        size, content = min(self.output_bytes, _MOST_PIECE_BYTES), bytearray()
        while len(content) <= (self._most.file_bytes or USUAL_INPUT_BYTES):
            piece = self._on_file(call, _READ_PIECE, path, size, len(content) // size)
            content += piece
            if len(piece) < size:
                return bytes(content)
        raise OSError(errno.EFBIG, "Too large to be read", path)

    def write(self, call: Call, path: str, content: bytes) -> None:
        """Makes the folders above the file, and follows links. A path's fault is an OSError."""
        # A request carries its standard input in base64.
        size = min(self._most.input_bytes, self._most.body_bytes // 2, _MOST_PIECE_BYTES)
        for start in range(0, len(content) or 1, size):
            script = _WRITE_MORE if start else _WRITE_FIRST
            self._on_file(call, script, path, stdin=content[start : start + size])

    def close(self) -> None:
        self._client.close()

    def _on_file(
        self, call: Call, script: str, path: str, *numbers: int, stdin: bytes | None = None
    ) -> bytes:
        arguments = shlex.join([path, *map(str, numbers)])
        result = self.run(call, f"set -- {arguments}\n{script}", stdin=stdin)
        if result.status == "completed" and not result.stdout_truncated:
            return result.stdout_bytes
        cause = result.stderr.strip().rpartition(": ")[2]
        if number := _ERROR_NUMBERS.get(cause):
            # The number picks the subclass, such as FileNotFoundError.
            raise OSError(number, os.strerror(number), path)
        message = self.notes(result).strip() or cause or f"The transfer ended as {result.status}"
        raise OSError(errno.EIO, message, path)
