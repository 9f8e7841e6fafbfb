"""The blocking core that Session and AsyncSession share."""

from __future__ import annotations

import errno
import io
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from importgate import _session_protocol as protocol
from importgate._call import Call
from importgate._client import Client, gate_error, result_of
from importgate._content import InputFile, content_of, files_at
from importgate._endpoint import Endpoint
from importgate._errors import GateError, SessionEndedError
from importgate._failures import Cancelled, Lost, NotRun
from importgate._functions import Functions, is_awaited_by
from importgate._json_body import JsonBody
from importgate._options import RunOptions, SessionOptions
from importgate._receivers import Sink
from importgate._record import meets
from importgate._request import Request, expect, shortfall, size_shortfall
from importgate._result import Refusal, Result, own_result
from importgate._saving import all_entries, save_file, save_folder
from importgate._session_protocol import (
    Absence,
    Listing,
    Reader,
    Reply,
    SessionInfo,
    verified_reply,
)
from importgate._transfers import (
    Downloaded,
    download_request,
    plain_path,
    verified_download,
    write_requests,
)
from importgate._verify import Answer, json_digest, verified_result

T = TypeVar("T")

_CLOSED = Refusal("request", "the session has ended: it was closed")
_AWAITED = Refusal(
    "request",
    "a host function cannot use the session whose cell waits for it: use another session, or a run",
)


class SessionClient:
    def __init__(
        self, client: Client, endpoint: Endpoint, reply: Reply[SessionInfo], *, opened: bool
    ) -> None:
        self.info = reply.content
        self.functions: Functions = {}
        self._disk_bytes = reply.record.limits.disk_bytes
        # Also keeps the gate, and a private daemon, from being collected.
        self.client = client
        self._endpoint = endpoint
        self._opener = os.getpid() if opened else None
        self._closed = False

    def run(self, call: Call, code: str, options: RunOptions) -> Result:
        return self._run(call, partial(protocol.cell_request, self.info, code, options))

    def run_command(self, call: Call, command: str, cwd: str | None, options: RunOptions) -> Result:
        return self._run(call, partial(protocol.command_request, self.info, command, cwd, options))

    def extend(self, call: Call, lifetime_seconds: float) -> None:
        request = protocol.extend_request(self.info, lifetime_seconds)
        with self._raising(call):
            self.info = self._ask(call, request, protocol.read_info)

    def read_file(self, call: Call, path: str) -> bytes:
        # Its `getvalue` makes no copy.
        content = io.BytesIO()
        with self._raising(call):
            self._fetch(call, path, content.write)
        return content.getvalue()

    def write_file(self, call: Call, path: str, content: bytes | str, executable: bool) -> None:
        expect("path", path, str)
        expect("content", content, bytes, bytearray, str)
        if not isinstance(executable, bool):
            raise TypeError(f"executable must be bool, not {type(executable).__name__}")
        with self._raising(call):
            file = replace(content_of(content, f"the file {path!r}"), executable=executable)
            if failed := self._write(call, [(path, file)]):
                raise _error_in(failed)

    def list_files(self, call: Call, path: str) -> Listing:
        with self._raising(call):
            return self._list(call, path)

    def upload(self, call: Call, source: str | os.PathLike[str], path: str | None) -> None:
        source = _host_path("source", source)
        name = os.path.basename(os.path.abspath(source))
        with self._raising(call):
            if path is None:
                path = name
            elif (plain_path(path) == "." or path.endswith("/")) and not source.is_dir():
                path = f"{plain_path(path)}/{name}"
            if failed := self._write(call, list(files_at(plain_path(path), source))):
                raise _error_in(failed)

    def download(self, call: Call, path: str, destination: str | os.PathLike[str]) -> None:
        target = _host_path("destination", destination)
        fetch, list_files = partial(self._fetch, call), partial(self._list, call)
        with self._raising(call):
            path = plain_path(path)
            try:
                listing = list_files(path)
            except NotADirectoryError:
                listing = None
            if listing is None:
                if target.is_dir() or os.fspath(destination).endswith(("/", os.sep)):
                    target /= os.path.basename(path)
                target.parent.mkdir(parents=True, exist_ok=True)
                save_file(fetch, path, target)
            else:
                entries = list(all_entries(list_files, path, listing))
                file_bytes = self._endpoint.recent_description(call).maximums.file_bytes
                save_folder(fetch, path, entries, target, max(self._disk_bytes, file_bytes))

    def close(self) -> None:
        """Closing the gate neither cancels nor forbids this, or a sandbox would be left behind."""
        if self._closed:
            return
        try:
            _destroy(self._endpoint, self.info.id)
        except GateError:
            if not self.client.has_stopped_its_daemon():
                raise
        self._closed = True

    def leave(self) -> None:
        """The end of `with`. A forked child has not opened what it inherits."""
        if self._opener == os.getpid():
            self.close()

    def _run(self, call: Call, make_request: Callable[[], Request]) -> Result:
        def ask() -> Result:
            request = make_request()
            if self._closed:
                return own_result(False, "refused", refusal=_CLOSED, session_ended=True)
            if is_awaited_by(self.info.id):
                return own_result(False, "refused", refusal=_AWAITED)
            with self.client.fleet.admit(call), self.client.fleet.use(self._endpoint):
                sent = self._with_large_files_written(call, request)
                if isinstance(sent, Result):
                    return sent
                return self._endpoint.ask(sent, verified_result, call)

        return result_of(call, ask)

    def _with_large_files_written(self, call: Call, request: Request) -> Request | Result:
        """Files go with their cell if they fit, since a refused cell then writes none of them."""
        body = request.body
        if not isinstance(body, JsonBody) or not body.files:
            return request
        description = self._endpoint.recent_description(call)
        if not description.maximums.file_bytes or not size_shortfall(request, description):
            return request
        request = replace(request, body=body.without_files())
        if refusal := shortfall(request, description):
            raise NotRun(refusal.reason, refusal.message)
        try:
            return self._write(call, body.files) or request
        except Lost as lost:
            raise NotRun(
                "environment", f"the cell's files may be written in part: {lost}"
            ) from None
        finally:
            # The cell itself has not been sent.
            call.dispatched = False

    def _write(self, call: Call, files: Sequence[InputFile]) -> Result | None:
        """A Result says that the daemon refused a request, and that no later one was sent."""
        most = self._endpoint.recent_description(call).maximums
        verify = partial(verified_reply, protocol.read_nothing)
        for request in write_requests(self.info, files, most, self._disk_bytes):
            if isinstance(reply := self._endpoint.ask(request, verify, call), Result):
                return reply
        return None

    def _fetch(self, call: Call, path: str, sink: Sink) -> Downloaded:
        if self._endpoint.recent_description(call).maximums.file_bytes:
            request = download_request(self.info, path)
            file = _content(self._endpoint.ask(request, verified_download, call, sink))
            return _present(file, path)
        # An older daemon streams nothing.
        request = protocol.path_request(self.info, "read", path)
        content = _present(self._ask(call, request, protocol.read_content), path)
        sink(content)
        return Downloaded(len(content), executable=False)

    def _list(self, call: Call, path: str) -> Listing:
        request = protocol.path_request(self.info, "list", path)
        listing = self._ask(call, request, protocol.read_listing)
        if listing == Absence("not_regular"):
            raise NotADirectoryError(errno.ENOTDIR, "Not a folder", path)
        return _present(listing, path)

    def _ask(self, call: Call, request: Request, reader: Reader[T]) -> T:
        return _content(self._endpoint.ask(request, partial(verified_reply, reader), call))

    @contextmanager
    def _raising(self, call: Call) -> Iterator[None]:
        """Around a call that gives no Result, and so raises for each failure."""
        if self._closed:
            raise SessionEndedError(_CLOSED.message, _CLOSED)
        if is_awaited_by(self.info.id):
            raise GateError(_AWAITED.message, _AWAITED)
        fleet = self.client.fleet
        try:
            with _as_gate_errors(), fleet.admit(call), fleet.use(self._endpoint):
                yield
        except SessionEndedError:
            raise
        except GateError as error:
            if error.refusal is not None and error.refusal.reason == "request":
                raise ValueError(error.refusal.message) from None
            raise


def open_session(client: Client, call: Call, options: SessionOptions) -> SessionClient:
    floor, policy = client.floor_with(options.minimum_isolation), client.policy_with(options.policy)

    def ask(endpoint: Endpoint) -> SessionClient | Result:
        opened: str | None = None

        def verify(request: Request, answer: Answer) -> Reply[SessionInfo] | Result:
            nonlocal opened
            opened = protocol.session_opened_by(answer)
            return verified_reply(protocol.read_info, request, answer)

        try:
            reply = endpoint.ask(request, verify, call)
        except (Lost, Cancelled):
            if opened is not None:
                with suppress(GateError):
                    _destroy(endpoint, opened)
            raise
        if isinstance(reply, Result):
            return reply
        return SessionClient(client, endpoint, reply, opened=True)

    with _as_gate_errors():
        request = protocol.open_request(options, policy, floor)
        session = client.on_any(call, ask)
    if isinstance(session, Result):
        raise _error_in(session)
    session.functions = options.functions
    return session


def attach_session(client: Client, call: Call, session_id: str) -> SessionClient:
    request = protocol.attach_request(session_id)
    verify = partial(verified_reply, protocol.read_info)
    errors: list[GateError] = []
    tried: list[Endpoint] = []
    with _as_gate_errors(), client.fleet.admit(call):
        while len(tried) < client.fleet.size:
            try:
                with _as_gate_errors(), client.fleet.choose(tried) as endpoint:
                    reply = _reply(endpoint.ask(request, verify, call))
            except GateError as error:
                errors.append(error)
                continue
            _expect_as_strict(reply.content, client)
            return SessionClient(client, endpoint, reply, opened=False)
    # The session has ended only if every daemon says so.
    raise min(errors, key=lambda error: isinstance(error, SessionEndedError))


def list_sessions(client: Client, call: Call) -> tuple[SessionInfo, ...]:
    verify = partial(verified_reply, protocol.read_infos)
    found: dict[str, SessionInfo] = {}
    tried: list[Endpoint] = []
    with _as_gate_errors(), client.fleet.admit(call):
        while len(tried) < client.fleet.size:
            with client.fleet.choose(tried) as endpoint:
                infos = _content(endpoint.ask(protocol.LIST_SESSIONS, verify, call))
            # Two URLs may lead to one daemon.
            found |= {info.id: info for info in infos}
    return tuple(sorted(found.values(), key=lambda info: info.expires_at))


def _host_path(name: str, path: str | os.PathLike[str]) -> Path:
    expect(name, path, str, os.PathLike)
    if not os.fspath(path):
        raise ValueError(f"{name} is empty")
    return Path(path)


def _expect_as_strict(info: SessionInfo, client: Client) -> None:
    """A session's isolation and policy are fixed, so they must satisfy the attaching gate."""
    if not meets(info.isolation, client.floor):
        message = f"the session's isolation is below this gate's floor, '{client.floor}'"
        raise GateError(message, Refusal("isolation", message))
    policy = client.policy_with(None)
    if policy is not None and info.request_policy_sha256 != json_digest(policy):
        message = (
            "the session was not opened with this gate's policy, which cannot be added later: "
            "open it with the same policy, or attach through a gate that has none"
        )
        raise GateError(message, Refusal("policy", message))


def _destroy(endpoint: Endpoint, session_id: str) -> None:
    verify = partial(verified_reply, protocol.read_nothing)
    with _as_gate_errors(), suppress(SessionEndedError):
        _content(endpoint.ask(protocol.close_request(session_id), verify, Call()))


@contextmanager
def _as_gate_errors() -> Iterator[None]:
    try:
        yield
    except (NotRun, Lost, Cancelled) as failure:
        raise gate_error(failure) from None


def _reply(reply: Reply[T] | Result) -> Reply[T]:
    if isinstance(reply, Result):
        raise _error_in(reply)
    return reply


def _content(reply: Reply[T] | Result) -> T:
    return _reply(reply).content


def _present(found: T | Absence, path: str) -> T:
    if isinstance(found, Absence):
        raise _absence_error(found, path)
    return found


def _error_in(result: Result) -> GateError:
    kind = SessionEndedError if result.session_ended else GateError
    if result.refusal is not None:
        return kind(result.refusal.message, result.refusal)
    return kind(result.fault or "the daemon stopped the call")


def _absence_error(absence: Absence, path: str) -> Exception:
    if absence.reason == "sandbox_stopped":
        return SessionEndedError("the session has ended")
    if absence.reason == "bad_name":
        return ValueError(f"{path!r} is not a path in the workspace")
    number, message = {
        "not_found": (errno.ENOENT, "No such file or folder"),
        "not_regular": (errno.EINVAL, "Not a regular file"),
        "unreadable": (errno.EACCES, "Cannot be read"),
        "over_limit": (errno.EFBIG, "Too large to be read"),
    }.get(absence.reason, (errno.EIO, absence.reason))
    # The number picks the subclass, such as FileNotFoundError.
    return OSError(number, message, path)
