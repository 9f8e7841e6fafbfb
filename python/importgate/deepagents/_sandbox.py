"""GateSandbox: a session as a deep agent's backend."""

from __future__ import annotations

import errno

from deepagents.backends.protocol import (
    ExecuteResponse,
    FileDownloadResponse,
    FileUploadResponse,
    WriteResult,
)
from deepagents.backends.sandbox import BaseSandbox

from importgate._call import Call
from importgate._session import AsyncSession, Session, as_async_session
from importgate._shell import Shell, exit_code, no_shell
from importgate._threads import in_thread

_ERRORS: dict[int | None, str] = {
    errno.ENOENT: "file_not_found",
    errno.EACCES: "permission_denied",
    errno.EISDIR: "is_directory",
    errno.ENOTDIR: "invalid_path",
}
_WRITABLE = "/workspace/", "/tmp/"
# deepagents saves large results here, and tells the model the path that `write` returns.
_EVICTED = "/large_tool_results/"


class GateSandbox(BaseSandbox):
    """Runs the agent's commands and file tools in the caller's session. No scan judges them.

    A failure of the gate, or the end of the session, raises GateError from the agent's run.
    """

    def __init__(self, session: Session | AsyncSession) -> None:
        """Raises ValueError if the session's policy has no shell. The caller closes the session."""
        if not as_async_session(session).shell:
            raise no_shell("GateSandbox", "GateCodeTool")
        self._shell = Shell(session)

    @property
    def id(self) -> str:
        return self._shell.id

    def execute(self, command: str, *, timeout: int | None = None) -> ExecuteResponse:
        """The daemon's maximum applies if `timeout` is None or 0, or is above that maximum."""
        return self._execute(Call(), command, timeout)

    async def aexecute(self, command: str, *, timeout: int | None = None) -> ExecuteResponse:
        """Cancelling the task stops the command."""
        return await in_thread(lambda call: self._execute(call, command, timeout))

    def write(self, file_path: str, content: str) -> WriteResult:
        path = f"/tmp{file_path}" if file_path.startswith(_EVICTED) else file_path
        error = self._upload(path, content.encode(errors="replace")).error
        if error is None:
            return WriteResult(path=path)
        remedy = "" if path.startswith(_WRITABLE) else ". Only /workspace and /tmp are writable"
        return WriteResult(error=f"Cannot write {path!r}: {error}{remedy}")

    async def awrite(self, file_path: str, content: str) -> WriteResult:
        return await in_thread(lambda _: self.write(file_path, content))

    def upload_files(self, files: list[tuple[str, bytes]]) -> list[FileUploadResponse]:
        return [self._upload(path, content) for path, content in files]

    def download_files(self, paths: list[str]) -> list[FileDownloadResponse]:
        return [self._download(path) for path in paths]

    def _execute(self, call: Call, command: str, timeout: int | None) -> ExecuteResponse:
        result = self._shell.run(call, command, timeout or None)
        notes = self._shell.notes(result)
        if result.status == "timed_out":
            notes += "The command was stopped: it ran out of time.\n"
        output = result.stdout
        if (notes or result.stderr) and output and not output.endswith("\n"):
            output += "\n"
        return ExecuteResponse(
            output=output + notes + result.stderr,
            exit_code=exit_code(result),
            truncated=result.stdout_truncated or result.stderr_truncated,
        )

    def _upload(self, path: str, content: bytes) -> FileUploadResponse:
        try:
            self._shell.write(Call(), _absolute(path), content)
        except OSError as error:
            return FileUploadResponse(path, error=_error_name(error))
        return FileUploadResponse(path)

    def _download(self, path: str) -> FileDownloadResponse:
        try:
            return FileDownloadResponse(path, self._shell.read(Call(), _absolute(path)))
        except OSError as error:
            return FileDownloadResponse(path, error=_error_name(error))


def _absolute(path: str) -> str:
    if not path.startswith("/"):
        raise NotADirectoryError(errno.ENOTDIR, "Not an absolute path", path)
    return path


def _error_name(error: OSError) -> str:
    return _ERRORS.get(error.errno) or str(error.strerror)
