"""One call of a gate, which any thread can cancel."""

from __future__ import annotations

import selectors
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from importgate._failures import Cancelled, Lost
from importgate._request import expect

if TYPE_CHECKING:
    from importgate._functions import IncomingCall

READ, WRITE = selectors.EVENT_READ, selectors.EVENT_WRITE

# poll takes any descriptor's number, and needs none of its own. Windows has only select.
_Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)
_SHORT_SLICE_SECONDS = 0.02
_LONG_SLICE_SECONDS = 0.5


class Call:
    def __init__(self, event: threading.Event | None = None) -> None:
        if event is not None and not callable(getattr(event, "is_set", None)):
            expect("cancel", event, threading.Event)
        self.dispatched = False
        """Whether a daemon may have, or have had, the whole of a request that runs code."""
        self.on_output: Callable[[str, bytes], None] | None = None
        """Takes a stream's name and whole characters of UTF-8. It must not block."""
        self.on_function_call: Callable[[IncomingCall], None] | None = None
        """It must not block."""
        self._event = event
        self._loss: str | None = None
        self._cancelled = False
        self._socket: socket.socket | None = None
        # Reentrant, since a signal handler may close the gate.
        self._lock = threading.RLock()

    def cancel(self) -> None:
        with self._lock:
            self._cancelled = True
            if self._socket is not None:
                hang_up(self._socket)

    def abandon(self, cause: str) -> None:
        """Stops the run, which then counts as lost and not as cancelled."""
        self._loss = cause
        self.cancel()

    def use(self, sock: socket.socket | None) -> None:
        """Names the socket that `cancel` cuts. Pass None before closing or sharing the socket."""
        with self._lock:
            self._socket = sock

    def raise_if_cancelled(self) -> None:
        if self._loss is not None:
            raise Lost(self._loss)
        if self._cancelled or (self._event is not None and self._event.is_set()):
            raise Cancelled

    def slices(self, deadline: float, longest: float = _SHORT_SLICE_SECONDS) -> Iterator[float]:
        """How long to wait next, time after time. Ends only in Cancelled or TimeoutError."""
        while True:
            yield min(self.time_left(deadline), longest)

    def time_left(self, deadline: float) -> float:
        self.raise_if_cancelled()
        left = deadline - time.monotonic()
        if left <= 0:
            raise TimeoutError("timed out")
        return left

    def wait(self, sock: socket.socket, events: int, deadline: float) -> None:
        # `cancel` wakes the wait by cutting the socket. The caller's event has to be looked at.
        longest = _LONG_SLICE_SECONDS if self._event is None else _SHORT_SLICE_SECONDS
        with _Selector() as selector:
            selector.register(sock, events)
            for seconds in self.slices(deadline, longest):
                if selector.select(seconds):
                    return


def hang_up(sock: socket.socket) -> None:
    """Unlike close, this reaches the peer even if a forked child holds the socket too."""
    with suppress(OSError):
        # Not SSLSocket's own method, after which a send would go out in clear text.
        socket.socket.shutdown(sock, socket.SHUT_RDWR)
