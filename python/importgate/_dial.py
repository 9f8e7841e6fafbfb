"""Opens a non-blocking socket to a daemon, in bounded time and open to cancellation."""

from __future__ import annotations

import errno
import os
import socket
import threading
import time
from typing import TYPE_CHECKING, Any

from importgate._address import Address
from importgate._call import READ, WRITE, Call

if TYPE_CHECKING:
    import ssl

CONNECT_SECONDS = 10.0


class Dialer:
    def __init__(self, ca_file: str | os.PathLike[str] | None = None) -> None:
        # The system's authorities are slow to load, so they wait for the first connection.
        self._tls = None if ca_file is None else _tls_context(os.fspath(ca_file))

    def dial(self, address: Address, call: Call) -> socket.socket:
        """Raises OSError. Environment variables name no proxy here."""
        if address.socket_path is not None:
            return _connect(socket.AF_UNIX, address.socket_path, call)
        sock = _connect_to_any(_resolve(address, call), call)
        try:
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if address.tls:
                self._tls = self._tls or _tls_context(None)
                sock = self._tls.wrap_socket(
                    sock, server_hostname=address.host, do_handshake_on_connect=False
                )
                _shake_hands(sock, call)
        except BaseException:
            sock.close()
            raise
        return sock


def awaited_event(error: OSError) -> int | None:
    """What a TLS socket needs before it can go on; None for a real error."""
    import ssl

    if isinstance(error, ssl.SSLWantReadError):
        return READ
    return WRITE if isinstance(error, ssl.SSLWantWriteError) else None


def _tls_context(ca_file: str | None) -> ssl.SSLContext:
    import ssl

    if ca_file == "":
        raise ValueError("ca_file is empty")
    try:
        return ssl.create_default_context(cafile=ca_file)
    except OSError as error:
        raise ValueError(f"cannot load ca_file {ca_file!r}: {error}") from None


def _shake_hands(sock: ssl.SSLSocket, call: Call) -> None:
    deadline = time.monotonic() + CONNECT_SECONDS
    while True:
        try:
            return sock.do_handshake()
        except OSError as error:
            if (event := awaited_event(error)) is None:
                raise
        _wait(sock, event, deadline, call)


def _resolve(address: Address, call: Call) -> list[tuple[int, Any]]:
    if address.literals:
        return [
            (socket.AF_INET6 if ":" in literal else socket.AF_INET, (literal, address.port))
            for literal in address.literals
        ]
    found: list[tuple[int, Any]] = []
    errors: list[OSError] = []

    def look_up() -> None:
        try:
            entries = socket.getaddrinfo(address.host, address.port, type=socket.SOCK_STREAM)
            found.extend((entry[0], entry[4]) for entry in entries)
        except OSError as error:
            errors.append(error)

    # getaddrinfo cannot be interrupted, only left behind.
    thread = threading.Thread(target=look_up, name="importgate-resolve", daemon=True)
    thread.start()
    for seconds in call.slices(time.monotonic() + CONNECT_SECONDS):
        thread.join(seconds)
        if not thread.is_alive():
            break
    if errors:
        raise errors[0]
    return found


def _connect_to_any(targets: list[tuple[int, Any]], call: Call) -> socket.socket:
    errors = []
    for family, target in targets:
        try:
            return _connect(family, target, call)
        except OSError as error:
            errors.append(error)
    raise errors[0] if errors else OSError("the host has no address")


def _connect(family: int, target: Any, call: Call) -> socket.socket:
    deadline = time.monotonic() + CONNECT_SECONDS
    sock = socket.socket(family, socket.SOCK_STREAM)
    try:
        sock.setblocking(False)
        for seconds in call.slices(deadline):
            code = sock.connect_ex(target)
            # That is how a Unix socket says that its backlog is full.
            if code != errno.EAGAIN or not isinstance(target, str):
                break
            time.sleep(seconds)
        if code in (errno.EINPROGRESS, errno.EWOULDBLOCK, errno.EINTR):
            _wait(sock, WRITE, deadline, call)
            code = sock.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR)
        if code != 0:
            raise OSError(code, os.strerror(code))
    except BaseException:
        sock.close()
        raise
    return sock


def _wait(sock: socket.socket, event: int, deadline: float, call: Call) -> None:
    call.use(sock)
    try:
        call.wait(sock, event, deadline)
    finally:
        call.use(None)
    call.raise_if_cancelled()
