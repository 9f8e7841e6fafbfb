"""Getting a sandbox from a pool, and finding the processes of those that wait."""

import base64
import os

from support.program import descendants, read_proc, status_numbers, wait_until

KIND_ON = {"container": "forked", "kernel": "restored"}


def run_warm(daemon, code, *, packages=(), token=None, **fields):
    """Repeats the run until a pool with these packages serves it, and gives that result."""

    def attempt():
        daemon.settle(token=token)
        result = daemon.run(code, token=token, **fields).json
        assert result["ran"], result["refusal"]
        pool = result["record"]["pool"]
        return pool and set(packages) <= set(pool["preloaded"]) and result

    return wait_until(attempt, "a pool serves the script")


def one_file(path, text):
    return [{"path": path, "content_base64": base64.b64encode(text.encode()).decode()}]


def output_of(result):
    assert result["status"] == "completed", result
    return result["stdout"]


def keepers_of(daemon):
    return [
        p for p in descendants(daemon.process.pid) if read_proc(p, "comm") == "sandbox-keeper\n"
    ]


def _interpreters_at(daemon, depth):
    depth += len(status_numbers(os.getpid(), "NSpid"))
    return [
        pid
        for pid in descendants(daemon.process.pid)
        if "/forker.so" in read_proc(pid, "maps") and len(status_numbers(pid, "NSpid")) == depth
    ]


def templates_of(daemon):
    return _interpreters_at(daemon, 1)


def forked_interpreters_of(daemon):
    return _interpreters_at(daemon, 2)
