"""`importgate mcp`. The native program hands its arguments over to `main`."""

from __future__ import annotations

import argparse
import asyncio
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from importgate._client import Client
from importgate._errors import GateError
from importgate._gate import Gate
from importgate._handle import handle_on
from importgate._options import GateOptions
from importgate._record import ISOLATIONS

_USAGE_STATUS = 2
_TOKEN_VARIABLE = "IMPORTGATE_TOKEN"
# These go to the private daemon as they are, so they mean just what they mean to `serve`.
_DAEMON_FLAGS = {
    "allow": ("A,B", "Allow these modules too"),
    "deny": ("A,B", "Deny these modules too"),
    "mount": ("[NAME=]PATH", "A folder or file that scripts can read at /data/NAME; repeatable"),
    "timeout": ("SECONDS", "For each run"),
    "memory": ("SIZE", "For each run, such as 512M"),
    "pool-memory": ("SIZE", "For the sandboxes that wait; 0 for none (1G)"),
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        _fail(f"{message} (see `importgate mcp --help`)")


def main(arguments: Sequence[str]) -> None:
    options = _parse(arguments)
    # Python's own handler would wait for a thread that is reading stdin. A private daemon ends
    # with this process, and a run with its connection.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        # Before the SDK is imported, which takes seconds, so that a bad policy is told at once.
        gate = _gate(options)
        from importgate.mcp import gate_server

        server = gate_server(gate, stateful=options.stateful)
    except (ImportError, GateError, OSError, ValueError) as error:
        _fail(str(error))

    async def serve() -> None:
        from mcp.server.stdio import stdio_server

        async with stdio_server() as (incoming, outgoing):
            settings = server.create_initialization_options()
            serving = asyncio.ensure_future(server.run(incoming, outgoing, settings))
            if options.stateful and options.url:
                _cancel_before_dying(serving)
            await serving

    with gate:
        asyncio.run(serve())


def _cancel_before_dying(serving: asyncio.Future[None]) -> None:
    """A session on a remote daemon would outlive this process. Cancelling the server closes it."""

    def stop(number: int, _frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        serving.add_done_callback(lambda _: signal.raise_signal(number))
        serving.get_loop().call_soon_threadsafe(serving.cancel)

    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, stop)


def _parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(
        prog="importgate mcp",
        description="Check and run scripts for an MCP host, on stdin and stdout",
        allow_abbrev=False,
    )
    parser.add_argument("--policy", metavar="NAME|FILE", help="A built-in or a file (standard)")
    parser.add_argument(
        "--min-isolation",
        choices=ISOLATIONS,
        default="kernel",
        help="The weakest tier to accept (kernel)",
    )
    parser.add_argument(
        "--stateful", action="store_true", help="Keep Python's variables and files between calls"
    )
    own = parser.add_argument_group("without --url")
    own.add_argument("--python", metavar="PATH", help="What scripts get (this one's interpreter)")
    own.add_argument("--node-modules", metavar="DIR", help="What JavaScript gets (no packages)")
    for name, (metavar, meaning) in _DAEMON_FLAGS.items():
        own.add_argument(f"--{name}", dest=name, action="append", metavar=metavar, help=meaning)
    remote = parser.add_argument_group("with a daemon elsewhere")
    remote.add_argument("--url", action="append", help="Of an `importgate serve`; repeatable")
    remote.add_argument("--token-file", metavar="FILE", help=f"Or set {_TOKEN_VARIABLE}")
    remote.add_argument("--ca-file", metavar="FILE", help="Trust only these authorities")
    options, unknown = parser.parse_known_args(arguments)
    if unknown:
        # Only the flag is named, as its value may be a token.
        parser.error(f"{unknown[0].partition('=')[0]!r} is not a flag")
    misplaced = ("python", *_DAEMON_FLAGS) if options.url else ("token_file", "ca_file")
    for name in misplaced:
        if getattr(options, name) is not None:
            rule = "is the daemon's to set, with --url" if options.url else "needs --url"
            parser.error(f"--{name.replace('_', '-')} {rule}")
    return options


def _gate(options: argparse.Namespace) -> Gate:
    flags = [
        word
        for name in _DAEMON_FLAGS
        for value in getattr(options, name) or ()
        for word in (f"--{name}", _with_home(value) if name == "mount" else value)
    ]
    gate_options = GateOptions(
        url=options.url,
        token=_token(options.token_file) if options.url else None,
        policy=options.policy,
        minimum_isolation=options.min_isolation,
        python=options.python,
        node_modules=options.node_modules,
        ca_file=options.ca_file,
        daemon_flags=flags,
    )
    return handle_on(Client(gate_options), Gate)


def _with_home(mount: str) -> str:
    """A host starts this program without a shell, so nothing else expands `~`."""
    name, equals, path = ("", "", mount) if mount.startswith("~") else mount.partition("=")
    return name + equals + os.path.expanduser(path)


def _token(file: str | None) -> str | None:
    if file is None:
        return os.environ.get(_TOKEN_VARIABLE) or None
    return Path(file).read_text(encoding="utf-8").strip()


def _fail(message: str) -> NoReturn:
    printable = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in message)
    print(f"importgate: {printable}", file=sys.stderr)
    sys.exit(_USAGE_STATUS)
