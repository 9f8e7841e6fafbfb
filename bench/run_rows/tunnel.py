"""What a tunnel carries, beside the same TLS download with no sandbox and no proxy."""

from __future__ import annotations

import socket
import ssl
import subprocess
import threading
from contextlib import suppress
from pathlib import Path

import importgate
from figures import against_target, figure, markdown_table, percentile
from run_rows.setting import PATIENCE, PYTHON, BenchError, Setting, Tier

RUNS = 6
MEGABYTES = {"container": 1000, "kernel": 100}
TARGET_MB_PER_SECOND = {"container": 200, "kernel": None}
# The server sends as many megabytes as the path says.
SCRIPT = """import ssl, sys, time, urllib.request
context = ssl.create_default_context(cadata=sys.stdin.read())
page = urllib.request.urlopen(sys.argv[1], context=context)
piece, size, start = bytearray(1 << 20), 0, time.perf_counter()
while count := page.readinto(piece):
    size += count
print(size, time.perf_counter() - start)"""


def _serve(listener: socket.socket, context: ssl.SSLContext) -> None:
    megabyte = bytes(1_000_000)
    with suppress(OSError):
        while True:
            with context.wrap_socket(listener.accept()[0], server_side=True) as client:
                count = int(client.recv(4096).split()[1][1:])
                client.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: %d000000\r\n\r\n" % count)
                for _ in range(count):
                    client.sendall(megabyte)


def _rate(output: str, megabytes: int, complaint: object) -> float:
    if output.split()[:1] != [f"{megabytes}000000"]:
        raise BenchError(f"the download was not whole: {complaint}")
    return megabytes / float(output.split()[1])


def _peak_megabytes(gate: importgate.Gate) -> float:
    """Of its private daemon, which is the process at the other end of its socket."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(str(gate.url).removeprefix("unix:"))
        pid = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED)
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1000


def _row(setting: Setting, tier: Tier, authority: str, certificate: str) -> list[str]:
    policy = {"extends": "none", "network": {"allow": [authority], "private": ["127.0.0.1"]}}
    size = MEGABYTES[tier]
    with importgate.Gate(policy=policy, minimum_isolation=tier, python=PYTHON) as gate:

        def through_tunnel(megabytes: int) -> float:
            url = f"https://{authority}/{megabytes}"
            result = gate.run(SCRIPT, stdin=certificate, args=[url], timeout_seconds=PATIENCE)
            return _rate(result.stdout, megabytes, result)

        def directly() -> float:
            command = [PYTHON, "-I", "-c", SCRIPT, f"https://{authority}/{size}"]
            done = subprocess.run(
                command, input=certificate, capture_output=True, text=True, env={}
            )
            return _rate(done.stdout, size, done.stderr)

        through_tunnel(size // 10)
        peaks = [_peak_megabytes(gate)]
        pairs = [(through_tunnel(size), directly()) for _ in range(setting.samples(RUNS))]
        peaks.append(_peak_megabytes(gate))
    ours, bare = (percentile(rates, 50) for rates in zip(*pairs, strict=True))
    target = against_target(ours, TARGET_MB_PER_SECOND[tier], " MB/s", least=True)
    figures = [figure(ours), figure(bare), figure(ours / bare) + "x", *map(figure, peaks)]
    return [f"{size:,} MB over HTTPS, {tier}", *figures, str(len(pairs)), target]


def tunnel(setting: Setting) -> str:
    certificate, key = setting.folder / "tunnel.pem", setting.folder / "tunnel.key"
    request = "req -x509 -newkey ed25519 -nodes -subj /CN=bench -addext subjectAltName=IP:127.0.0.1"
    command = ["openssl", *request.split(), "-out", str(certificate), "-keyout", str(key)]
    subprocess.run(command, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=_serve, args=(listener, context), daemon=True).start()
        authority = f"127.0.0.1:{listener.getsockname()[1]}"
        rows = [_row(setting, tier, authority, certificate.read_text()) for tier in setting.tiers]
    header = ["Work", "MB/s", "With no sandbox", "Ratio", "Daemon's peak MB, at a tenth"]
    return markdown_table([*header, "At the whole", "Samples", "Target"], rows)
