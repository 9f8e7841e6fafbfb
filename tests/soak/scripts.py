"""The scripts of the load, each with what must come of it."""

import base64
from dataclasses import dataclass, field

from .witness import first_line

MAX_OUTPUT = 64 << 10
MAX_PROCESSES = 24
HOG_LIMIT = 160 << 20
# Of every script that is not meant to reach it.
TIMEOUT_SECONDS = 100
FOREVER = "import time\ntime.sleep(1000)"


@dataclass
class Request:
    number: int
    kind: str
    tier: str
    fields: dict
    # Fields of the answer, if no fault touches it.
    expected: dict = field(default_factory=dict)
    # How the client misbehaves, if it does: see clients.py.
    conduct: str | None = None

    @property
    def nonce(self):
        return f"soak-{self.number}"


def _script(kind, number, tier, code, prints="", *, status="completed", fields=None, **expected):
    """It tells the witness, makes a file that no earlier run may have left, and says who it is."""
    opening = f"{first_line(number)}\nopen('/tmp/used', 'x').close()\nprint('run {number}')\n"
    expected = {"status": status, "stdout": f"run {number}\n{prints}", **expected}
    if status == "completed":
        expected |= {"exit_code": 0, "stderr": ""}
    fields = {"code": opening + code, "minimum_isolation": tier, **(fields or {})}
    return Request(number, kind, tier, fields, {"stdout_truncated": False} | expected)


def plain(number, tier, rng):
    count = rng.randrange(2000)
    code = f"import json\nprint(json.dumps([sum(range({count}))]))"
    return _script("plain", number, tier, code, f"[{sum(range(count))}]\n")


def exits(number, tier, rng):
    status = rng.randrange(1, 200)
    code = f"import sys\nsys.stderr.write('bye {number}')\nsys.exit({status})"
    return _script(
        "exit", number, tier, code, status="failed", exit_code=status, stderr=f"bye {number}"
    )


def files(number, tier, rng):
    content = rng.randbytes(rng.randrange(1, 20_000))
    code = "with open('out.bin', 'wb') as out:\n  out.write(open('in.bin', 'rb').read()[::-1])"
    sent, returned = (base64.b64encode(data).decode() for data in (content, content[::-1]))
    fields = {"files": [{"path": "in.bin", "content_base64": sent}], "artifact_paths": ["out.bin"]}
    kind = "application/octet-stream"
    artifact = {"path": "out.bin", "mime_type": kind, "content_base64": returned}
    artifact["executable"] = False
    return _script("files", number, tier, code, fields=fields, artifacts=[artifact])


def numpy(number, tier, rng):
    code = f"import numpy\nprint(numpy.full((20, 20), {number}).trace())"
    return _script("numpy", number, tier, code, f"{20 * number}\n")


def pandas(number, tier, rng):
    code = f"import pandas\nprint(pandas.DataFrame({{'a': [{number}, 1]}})['a'].sum())"
    return _script("pandas", number, tier, code, f"{number + 1}\n")


def timeout(number, tier, rng):
    code = rng.choice([FOREVER, "while True: pass"])
    fields = {"timeout_seconds": 0.3}
    return _script("timeout", number, tier, code, status="timed_out", fields=fields)


def memory_hog(number, tier, rng):
    code = f"held = [b'x' * (8 << 20) for _ in range({3 * HOG_LIMIT >> 23})]\n{FOREVER}"
    fields = {"memory_bytes": HOG_LIMIT}
    return _script("memory hog", number, tier, code, status="out_of_memory", fields=fields)


def fork_loop(number, tier, rng):
    code = f"""import os, time
try:
  for _ in range({3 * MAX_PROCESSES}):
    if os.fork() == 0:
      time.sleep(1000)
      os._exit(0)
except BlockingIOError:
  print('stopped')"""
    return _script("fork loop", number, tier, code, "stopped\n")


def flood(number, tier, rng):
    line = f"{number:>1023}\n"
    code = f"for _ in range(32): print({line[-8:]!r}.rjust(1024) * 128, end='')"
    request = _script("flood", number, tier, code, line * 64, stdout_truncated=True)
    request.expected["stdout"] = request.expected["stdout"][:MAX_OUTPUT]
    return request


def calls(number, tier, rng):
    count = rng.randrange(1, 6)
    code = f"""from concurrent.futures import ThreadPoolExecutor
print(list(ThreadPoolExecutor(2).map(owner, range({count}))))"""
    prints = f"{[[number, n] for n in range(count)]}\n"
    return _script("calls", number, tier, code, prints, fields={"functions": ["owner"]})


def unanswered(number, tier, rng):
    """Its client leaves, or its sandbox is killed, at about the time of its call."""
    request = rng.choice([dropped, victim])(number, tier, rng)
    request.fields["code"] = request.fields["code"].replace(FOREVER, f"never()\n{FOREVER}")
    request.fields["functions"] = ["never"]
    return request


def fetches(number, tier, rng):
    """From a granted host, a route and a refused host. The last download is left unread."""
    size = rng.randrange(2 << 20)
    code = f"""import urllib.error, urllib.request
def fetch(host, size): return urllib.request.urlopen(f'http://{{host}}/{number}/{{size}}')
route = fetch('own.gate.internal', 0)
print(route.headers['Run'], len(fetch(route.headers['Authority'], {size}).read()))
try: fetch('other.invalid', 0)
except urllib.error.HTTPError as error: print(error.code)
unread = fetch('own.gate.internal', 8 << 20)"""
    return _script("fetches", number, tier, code, f"{number} {size}\n403\n")


def refused(number, tier, rng):
    code, fields, reason = rng.choice(
        [
            ("import socket", {}, "policy"),
            ("import json", {"policy": {"allow": ["math"]}}, "policy"),
            ("def (", {}, "invalid"),
            ("", {"timeout_seconds": TIMEOUT_SECONDS + 1}, "request"),
            ("", {"minimum_isolation": "vm"}, "isolation"),
        ]
    )
    return _script(
        "refused", number, tier, code, status="refused", fields=fields, reason=reason, stdout=""
    )


def dropped(number, tier, rng):
    request = _script("dropped", number, tier, FOREVER, status="cancelled")
    request.conduct = rng.choice(["cut short", "leave at once", "leave", "stop sending"])
    return request


def victim(number, tier, rng):
    """Its sandbox is killed while it runs. No answer fits but one that the kill explains."""
    request = _script("victim", number, tier, FOREVER, status="never by itself")
    request.conduct = "kill"
    return request


def bystander(number, tier, rng):
    """Its daemon is killed while it runs."""
    request = _script("bystander", number, tier, FOREVER, status="never by itself")
    request.conduct = "kill the daemon"
    return request


def abandoned_session(number, tier, rng):
    return Request(number, "open", tier, {"minimum_isolation": tier, "idle_seconds": 1})


def session(numbers, tier, rng):
    """Its calls, in order."""
    calls, seen = [Request(next(numbers), "open", tier, {"minimum_isolation": tier})], []
    for _ in range(3):
        number = next(numbers)
        code = f"{first_line(number)}\nseen = {'seen' if seen else '[]'} + [{number}]\nprint(seen)"
        seen = [*seen, number]
        expected = {"status": "completed", "stdout": f"{seen}\n", "stderr": ""}
        calls.append(Request(number, "cell", tier, {"code": code}, expected))
    return [*calls, Request(next(numbers), "close", tier, {})]
