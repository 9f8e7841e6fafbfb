"""Where a daemon listens, and whether a token may be sent there."""

from __future__ import annotations

import ipaddress
import os
import re
import socket
from dataclasses import dataclass
from urllib.parse import urlsplit

from importgate._request import expect

_PLAIN_BY_CHOICE = "http+insecure"
_SCHEMES = ("http", "https", _PLAIN_BY_CHOICE)
_VISIBLE_ASCII = re.compile(r"[!-~]+")


@dataclass(frozen=True, slots=True)
class Address:
    url: str
    socket_path: str | None = None
    host: str = "localhost"
    port: int = 0
    tls: bool = False
    authority: str = "localhost"
    prefix: str = ""
    """The path under which a reverse proxy serves the daemon."""
    literals: tuple[str, ...] = ()
    """The host's IP addresses, where no resolver has a say in them."""
    is_vouched_for: bool = False
    """The caller has said that the network keeps plain HTTP to itself, as a service mesh does."""

    @property
    def is_confidential(self) -> bool:
        if self.tls or self.is_vouched_for or self.socket_path is not None:
            return True
        return bool(self.literals) and ipaddress.ip_address(self.literals[0]).is_loopback


def parse_url(url: str) -> Address:
    """Its errors never quote the URL, which may hold a secret."""
    expect("url", url, str)
    if url.startswith("unix:"):
        return _unix_address(url.removeprefix("unix:"))
    malformed = ValueError("url must be http://HOST[:PORT], https://HOST[:PORT] or unix:PATH")
    try:
        parts = urlsplit(url)
        host, port = parts.hostname or "", parts.port
        host.encode("idna")
    except ValueError:
        raise malformed from None
    if parts.scheme not in _SCHEMES or not host or not _VISIBLE_ASCII.fullmatch(url):
        raise malformed
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise ValueError("url may hold no user, password, query or fragment: pass token= instead")
    tls = parts.scheme == "https"
    if port is None:
        port = 443 if tls else 80
    prefix, is_vouched_for = parts.path.rstrip("/"), parts.scheme == _PLAIN_BY_CHOICE
    return Address(
        url, None, host, port, tls, parts.netloc, prefix, _literals(host), is_vouched_for
    )


def expect_safe_for(token: str, address: Address) -> None:
    expect("token", token, str)
    if not _VISIBLE_ASCII.fullmatch(token):
        raise ValueError("token must be visible ASCII, with no space or line break, and not empty")
    if not address.is_confidential:
        raise ValueError(
            f"a token would go to {address.host} in clear text: use https://, or "
            f"{_PLAIN_BY_CHOICE}:// where a service mesh encrypts the traffic"
        )


def _unix_address(path: str) -> Address:
    if not path or "\0" in path:
        raise ValueError("unix: must be followed by a path")
    if not hasattr(socket, "AF_UNIX"):
        raise ValueError("this platform has no Unix sockets: use http:// or https://")
    if not os.path.isabs(path):
        path = os.path.join(os.getcwd(), path)
    return Address(f"unix:{path}", path)


def _literals(host: str) -> tuple[str, ...]:
    if host == "localhost":
        return ("127.0.0.1", "::1")
    try:
        return (str(ipaddress.ip_address(host)),)
    except ValueError:
        return ()
