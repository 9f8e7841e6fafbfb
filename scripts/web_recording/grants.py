"""One script under three policies, which fetches a price from a listener that is started here."""

from __future__ import annotations

import contextlib
import http.server
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path

from importgate import Gate
from web_recording.scenarios import Json

# To a script, an ungranted 127.0.0.1 is the sandbox itself, and the proxy would never be asked.
ADDRESS = "127.0.0.2"

# The URL is an argument, so that the proxy judges it. The scan would refuse a literal one first.
SCRIPT = """\
import sys
from urllib.request import urlopen

try:
    reply = urlopen(sys.argv[1])
    print(reply.read().decode())
except OSError as error:
    print("Failed:", error)
"""


class _Listener(http.server.HTTPServer):
    requests = 0


class _Handler(http.server.BaseHTTPRequestHandler):
    server: _Listener

    def do_GET(self) -> None:
        self.server.requests += 1
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"ACME costs 42.50")

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextlib.contextmanager
def _listening() -> Iterator[_Listener]:
    with _Listener((ADDRESS, 0), _Handler) as listener:
        threading.Thread(target=listener.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield listener
        finally:
            listener.shutdown()


def _policies(host: str) -> dict[str, str]:
    agent = 'extends = "agent"\n'
    return {
        "no_network": agent,
        "not_granted": f'{agent}\n[network]\nallow = ["example.org"]\n',
        "granted": f'{agent}\n[network]\nallow = ["{host}"]\nprivate = ["{ADDRESS}"]\n',
    }


def _run(policy: str, url: str, listener: _Listener) -> Json:
    listener.requests = 0
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "importgate.toml")
        file.write_text(policy, "utf-8")
        with Gate(policy=file) as gate:
            result = gate.run(SCRIPT, args=[url])
    if result.status != "completed":
        raise RuntimeError(f"the script did not complete under {policy!r}: {result}")
    connections = result.to_json()["record"].get("network") or []
    return {
        "policy": policy,
        "stdout": result.stdout,
        "decisions": [connection["decision"] for connection in connections],
        "requests_received": listener.requests,
    }


def record_grants() -> Json:
    with _listening() as listener:
        host = f"{ADDRESS}:{listener.server_port}"
        url = f"http://{host}/price"
        runs = {name: _run(policy, url, listener) for name, policy in _policies(host).items()}
    return {"code": SCRIPT, "url": url, "runs": runs}
