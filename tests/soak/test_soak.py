"""A short soak; and, by falsifying what it saw, that each of its checks can fail."""

import os
import pickle
import subprocess
import sys
from dataclasses import replace

import pytest
from support.program import PROGRAM, ROOT, digest

from .evidence import FILE_SERVER, Kill
from .judge import fate, moment
from .plan import FAULTS, Planner
from .verdict import findings


@pytest.fixture(scope="module")
def soak(tmp_path_factory):
    path = tmp_path_factory.mktemp("soak") / "evidence"
    command = [sys.executable, "-B", "-m", "soak", PROGRAM, "--runs", "300", "--clients", "16"]
    done = subprocess.run(
        [*command, "--evidence", path],
        env=os.environ | {"PYTHONPATH": f"{ROOT}/tests:{ROOT}/tests/python"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=900,
    )
    assert path.exists(), done.stdout
    return done, path.read_bytes()


def test_the_short_soak_passes(soak):
    done, _ = soak
    assert done.returncode == 0, done.stdout


def test_the_seed_decides_the_plan():
    first, again, other = (Planner(seed).phase(300, FAULTS) for seed in (1, 1, 2))
    assert first == again != other


def one(evidence, kind="plain", outcome="as expected"):
    return next(
        each
        for each in evidence.exchanges
        if kind in (None, each.request.kind) and fate(each) == outcome
        if each.answer is None
        or (each.answer["record"]["audit"] and each.answer["ran"] != "unknown")
    )


def rewrite(exchange, **fields):
    """As a daemon that lied would, with a digest to match."""
    exchange.answer |= fields
    rest = {name: value for name, value in exchange.answer.items() if name != "record"}
    exchange.answer["record"]["result_sha256"] = digest(rest)


def entry_of(evidence, exchange):
    return evidence.audit_entries[exchange.answer["record"]["audit"]["sequence"] - 1]


def lose_two_runs_to_one_kill(evidence):
    first, second = one(evidence), one(evidence, "exit")
    for exchange in (first, second):
        rewrite(exchange, status="lost")
    record = first.answer["record"]
    second.answer["record"] |= {name: record[name] for name in ("started_at", "finished_at")}
    others = [each for each in evidence.exchanges if fate(each) != "killed"]
    evidence.exchanges = [*others, first, second]
    evidence.kills = [Kill(moment(record, "started_at"), "sandbox", None, "python")]


def lose_a_file_to_the_wrong_kill(evidence):
    exchange = one(evidence)
    rewrite(exchange, status="failed", stderr="FileNotFoundError: [Errno 2]")
    evidence.kills = [kill for kill in evidence.kills if kill.process != FILE_SERVER]
    evidence.kills.append(Kill(exchange.ended_at - 0.01, "template", None, "python"))


def forget_a_dropped_run(evidence):
    exchange = one(evidence, "dropped")
    evidence.audit_entries.remove(entry_of(evidence, exchange))
    exchange.answer, exchange.life = None, evidence.lives[-1]


def leak(when, **more):
    def falsify(evidence):
        census = evidence.censuses[when]
        sums = {name: getattr(census, name) + extra for name, extra in more.items()}
        evidence.censuses[when] = replace(census, **sums)

    return falsify


FALSEHOODS = {
    "ran 2 times": lambda e: e.starts.update([one(e).request.number]),
    "never started": lambda e: e.starts.subtract([one(e).request.number]),
    "must not run": lambda e: e.starts.update([one(e, "refused").request.number]),
    "says that it did not": lambda e: rewrite(one(e), ran=False),
    "another request's": lambda e: setattr(one(e), "answer", one(e, "exit").answer),
    "not its own": lambda e: rewrite(one(e), stdout=one(e, "exit").answer["stdout"]),
    "does not match its digest": lambda e: one(e).answer.update(stderr="!"),
    "does not fit the script": lambda e: rewrite(one(e, "memory hog"), status="timed_out"),
    "HTTP status 503": lambda e: setattr(one(e), "http_status", 503),
    "on the tier container": lambda e: setattr(one(e).request, "tier", "kernel"),
    "no kill explains": lose_two_runs_to_one_kill,
    "FileNotFoundError": lose_a_file_to_the_wrong_kill,
    "from a living daemon": lambda e: setattr(one(e, None, "no answer").life, "killed_at", None),
    "while the disk had room": lambda e: e.outages.clear(),
    "after a connection's last answer": lambda e: e.extra_bytes.append(b"HTTP/1.1 200 OK"),
    "does not verify": lambda e: setattr(e, "audit_fault", "entry 7 is torn"),
    "names no entry": lambda e: e.audit_entries.remove(entry_of(e, one(e))),
    "in the log 2 times": lambda e: e.audit_entries.append(entry_of(e, one(e))),
    "another record": lambda e: entry_of(e, one(e))["record"].update(id="0"),
    "has no receipt": lambda e: one(e).answer["record"].update(audit=None),
    "is not in the log": forget_a_dropped_run,
    "nobody sent": lambda e: e.exchanges.remove(one(e)),
    "daemon ended with -11": lambda e: setattr(e.lives[-1], "exit_status", -11),
    "load: processes": leak("after the load", processes=1),
    "load: fds": leak("after the load", fds=1),
    "load: threads": leak("after the load", threads=1),
    "memory: ": leak("after the load", heap_bytes=50 << 20),
    "stopped: orphans": leak("stopped", orphans=["bwrap"]),
    "stopped: cgroups": leak("stopped", cgroups=["importgate-1"]),
    "stopped: mounts": leak("stopped", mounts=["tmpfs"]),
    "met no killed": lambda e: e.kills.clear(),
}


@pytest.mark.parametrize("words", FALSEHOODS)
def test_a_falsehood_is_found(soak, words):
    evidence = pickle.loads(soak[1])
    before = findings(evidence)
    FALSEHOODS[words](evidence)
    assert any(words in finding for finding in findings(evidence) if finding not in before)
