"""One daemon: its connections, its description, and checked exchanges with it."""

from __future__ import annotations

import hashlib
import os
import socket
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from typing import Protocol, TypeVar

import h11

from importgate._address import Address
from importgate._call import Call
from importgate._call_events import CallEvents
from importgate._connection import Bounds, Connection
from importgate._content import Content
from importgate._description import Description
from importgate._dial import Dialer
from importgate._failures import HostFault, Lost, NotRun, Unreachable
from importgate._receivers import EventReceiver, FileReceiver, Receiver, Sink
from importgate._request import DESCRIBE, Request, shortfall
from importgate._result import Result
from importgate._tracing import trace_headers, traced
from importgate._verify import Answer, Recorded, policy_differs, verified_description

Verified = TypeVar("Verified", bound=Recorded)

# For the daemon's scan, start-up and two file steps, of at most 30 s each, and for the network.
MARGIN_SECONDS = 150.0
# Artifacts and displays share 64 MiB. An image comes twice in base64, and a display's text can take
# six bytes of JSON for one. The rest is for the report, the value and the changed files.
ANSWER_BYTES = (6 * 64 + 32) << 20
DESCRIBE_BOUNDS = Bounds(seconds=30.0, answer_bytes=16 << 20)
_ANSWER_BOUNDS = Bounds(seconds=30.0, answer_bytes=1 << 20, file_bytes=16 << 20)
_MISDIRECTED = 421
_MOST_OUTPUT_BYTES = 64 << 20
_DESCRIPTION_LIFE_SECONDS = 60.0
_MOST_IDLE_CONNECTIONS = 32
_EVENTS = "application/x-ndjson"


class Daemon(Protocol):
    """How to reach a daemon, private or remote."""

    restarts_on_dial: bool
    """Whether `dial` restarts a daemon that has died."""

    @property
    def address(self) -> Address: ...

    def dial(self, call: Call) -> socket.socket: ...

    def close(self) -> None: ...

    def after_fork(self) -> None: ...


class RemoteDaemon:
    restarts_on_dial = False

    def __init__(self, address: Address, dialer: Dialer) -> None:
        self.address = address
        self._dialer = dialer

    def dial(self, call: Call) -> socket.socket:
        return self._dialer.dial(self.address, call)

    def close(self) -> None:
        """A remote daemon keeps running."""

    def after_fork(self) -> None:
        """Nothing here belongs to one process."""


class Endpoint:
    """Safe to share between threads: each change of its state is one atomic step."""

    def __init__(self, daemon: Daemon, token: str | None, *, warns_of_mounts: bool = False) -> None:
        self._daemon = daemon
        self._warns_of_mounts = warns_of_mounts
        self._token = token
        self._idle: deque[Connection] = deque()
        self._described: tuple[Description, float] | None = None
        self._closed = False

    def describe(self, call: Call) -> Description:
        """Asks the daemon. Raises NotRun or Cancelled."""
        try:
            description = verified_description(self._exchange(DESCRIBE, DESCRIBE_BOUNDS, call))
        except Lost as lost:
            raise self._unreachable(lost) from None
        self._described = description, time.monotonic() + _DESCRIPTION_LIFE_SECONDS
        if self._warns_of_mounts:
            self._warns_of_mounts = False
            for mount in description.mounts:
                if mount.warning is not None:
                    warnings.warn(f"importgate: {mount.warning}", RuntimeWarning, stacklevel=1)
        return description

    def recent_description(self, call: Call) -> Description:
        return self._cached_description() or self.describe(call)

    def ask(
        self,
        request: Request,
        verify: Callable[[Request, Answer], Verified],
        call: Call,
        sink: Sink | None = None,
    ) -> Verified:
        """Sends the request whole at most once. Raises NotRun, Lost or Cancelled.

        `sink` takes a file that comes as the answer. An OSError is from the caller's own files.
        """
        ask = partial(self._ask, request, verify, call, sink)
        return traced(request, self._daemon.address, ask)

    def _ask(
        self,
        request: Request,
        verify: Callable[[Request, Answer], Verified],
        call: Call,
        sink: Sink | None,
    ) -> Verified:
        try:
            description = self._description_that_admits(request, call)
            bounds = _bounds(request, description, has_sink=sink is not None)
            answer = self._exchange(request, bounds, call, sink)
            verified = verify(request, answer)
            if policy_differs(verified, description):
                self._confirm_policy(verified, call)
        except (Lost, Unreachable) as failure:
            self._described = None
            if isinstance(failure, Lost) and not call.dispatched:
                raise self._unreachable(failure) from None
            raise
        except HostFault as fault:
            raise fault.error from None
        if isinstance(verified, Result) and call.on_output and answer.output_sha256 is None:
            # An older daemon sends no events.
            call.on_output("stdout", verified.stdout.encode())
            call.on_output("stderr", verified.stderr.encode())
        if isinstance(verified, Result) and verified.ran is False:
            call.dispatched = False
            if verified.refusal and verified.refusal.reason not in (
                "policy",
                "invalid",
                "capacity",
            ):
                self._described = None
        return verified

    def close(self) -> None:
        self._closed = True
        self._close_idle()
        self._daemon.close()

    def after_fork(self) -> None:
        self._close_idle()
        self._daemon.after_fork()

    def _cached_description(self) -> Description | None:
        cached, expiry = self._described or (None, 0.0)
        return cached if time.monotonic() < expiry else None

    def _description_that_admits(self, request: Request, call: Call) -> Description:
        cached = self._cached_description()
        # A refusal needs a fresh description.
        if cached is not None and not shortfall(request, cached):
            return cached
        description = self.describe(call)
        if refusal := shortfall(request, description):
            raise NotRun(refusal.reason, refusal.message)
        return description

    def _confirm_policy(self, verified: Recorded, call: Call) -> None:
        fault = "the answer fails verification: policy_sha256 is not the described policy's"
        try:
            description = self.describe(call)
        except NotRun as failure:
            raise Lost(f"{fault}, and {failure}") from None
        if policy_differs(verified, description):
            raise Lost(fault)

    def _exchange(
        self, request: Request, bounds: Bounds, call: Call, sink: Sink | None = None
    ) -> Answer:
        on_output = call.on_output if request.runs_code else None
        calls = CallEvents(request, call, self._post_answer) if request.function_names else None
        receiver_for = partial(_receiver_for, bounds, on_output, calls, sink)
        kept = self._take_idle()
        # A kept connection may just have been closed, or a private daemon just have died.
        may_retry = kept is not None or self._daemon.restarts_on_dial
        while True:
            connection = kept or self._connect(call)
            nonce = os.urandom(16).hex()
            reusable = False
            try:
                head = self._head(request, nonce, wants_events=bool(on_output or calls))
                sent = hashlib.sha256()
                body = _body_of(request, sent.update)
                status, receiver = connection.exchange(head, body, receiver_for, bounds, call)
                reusable = status != _MISDIRECTED and connection.recycle()
                return receiver.complete(Answer(status, b"", nonce, sent.hexdigest()))
            except OSError as error:
                call.raise_if_cancelled()
                if request.is_sent_once and connection.sent_whole:
                    raise Lost(f"the answer was lost: {_cause(error)}") from None
                if not may_retry or isinstance(error, TimeoutError):
                    raise self._unreachable(error) from None
                # Nothing ran, so a new connection is safe.
                kept, may_retry = None, False
            finally:
                call.dispatched |= request.is_sent_once and connection.sent_whole
                if calls is not None:
                    calls.is_over = connection.sent_whole
                self._release(connection, reusable)

    def _post_answer(self, request: Request) -> Answer:
        return self._exchange(request, _ANSWER_BOUNDS, Call())

    def _head(self, request: Request, nonce: str, *, wants_events: bool) -> h11.Request:
        address = self._daemon.address
        headers = [
            ("Host", address.authority),
            ("Accept-Encoding", "identity"),
            ("Importgate-Nonce", nonce),
            *trace_headers(),
        ]
        if wants_events:
            headers.append(("Accept", _EVENTS))
        if request.body is not None:
            kind = "octet-stream" if isinstance(request.body, Content) else "json"
            headers.append(("Content-Type", f"application/{kind}"))
            headers.append(("Content-Length", str(request.body.size)))
        if self._token is not None:
            headers.append(("Authorization", f"Bearer {self._token}"))
        target = address.prefix + request.path + request.query
        return h11.Request(method=request.method, target=target, headers=headers)

    def _connect(self, call: Call) -> Connection:
        try:
            return Connection(self._daemon.dial(call))
        except OSError as error:
            call.raise_if_cancelled()
            raise self._unreachable(error) from None

    def _unreachable(self, error: Exception) -> Unreachable:
        return Unreachable(f"cannot use {self._daemon.address.url}: {_cause(error)}")

    def _take_idle(self) -> Connection | None:
        while (connection := self._pop_idle()) and not connection.is_usable():
            connection.close()
        return connection

    def _release(self, connection: Connection, reusable: bool) -> None:
        if not reusable or len(self._idle) >= _MOST_IDLE_CONNECTIONS:
            connection.close()
            return
        connection.sent_whole = False
        self._idle.append(connection)
        if self._closed:
            self._close_idle()

    def _close_idle(self) -> None:
        while connection := self._pop_idle():
            connection.close()

    def _pop_idle(self) -> Connection | None:
        try:
            return self._idle.pop()
        except IndexError:
            return None


def _body_of(request: Request, observe: Sink) -> Iterator[bytes]:
    try:
        for piece in () if request.body is None else request.body.pieces():
            observe(piece)
            yield piece
    except OSError as error:
        raise HostFault(error) from None


def _receiver_for(
    bounds: Bounds,
    on_output: Callable[[str, bytes], None] | None,
    calls: CallEvents | None,
    sink: Sink | None,
    response: h11.Response,
) -> Receiver:
    headers = dict(response.headers)
    if (on_output or calls) and headers.get(b"content-type", b"").startswith(_EVENTS.encode()):
        return EventReceiver(bounds.answer_bytes, on_output, calls)
    if sink is not None and (header := headers.get(b"importgate-answer")):
        return FileReceiver(bounds.file_bytes, header, sink)
    return Receiver(bounds.answer_bytes)


def _bounds(request: Request, description: Description, *, has_sink: bool) -> Bounds:
    milliseconds = description.maximums.wait_ms
    if request.session is not None:
        # It waits for the session's turn, and then for the daemon's.
        milliseconds *= 2
    if request.floor is not None:
        milliseconds += request.timeout_ms or description.limits.timeout_ms
    if request.function_names:
        milliseconds += description.maximums.call_wait_ms
    # Each of two streams can take six bytes of JSON for one, and come in base64 as well.
    output_bytes = 16 * min(description.limits.output_bytes, _MOST_OUTPUT_BYTES)
    if request.batch_size:
        # A batch starts no further input after the longest timeout, or 16 MiB of results.
        milliseconds += description.maximums.timeout_ms
        output_bytes += 8 * (16 << 20)
    is_transfer = has_sink or isinstance(request.body, Content)
    file_bytes = description.maximums.file_bytes if is_transfer else 0
    return Bounds(milliseconds / 1000 + MARGIN_SECONDS, ANSWER_BYTES + output_bytes, file_bytes)


def _cause(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error)
