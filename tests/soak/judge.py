"""Whether each request had exactly one answer, and a true one."""

import re
from datetime import datetime

from support.program import digest

from .daemon import CONCURRENCY
from .evidence import FILE_SERVER

# A killed process takes a moment to die, and in that moment its sandbox can be handed out.
DYING_SECONDS = 2
# Records give whole milliseconds.
ROUNDING_SECONDS = 0.002
# Those that had their turn when the disk filled, and when one of the last small entries fitted.
MOST_RUNS_IN_AN_OUTAGE = 4 * CONCURRENCY
REFUSAL_STATUSES = {"request": {400, 410}, "environment": {503}, "capacity": {503}}
SESSION_STATUSES = {"open": 201, "close": 200}
LIMITS = {"timed_out": {"timeout", "cpu"}, "out_of_memory": {"memory"}}
FILE_ERROR = re.compile(
    r"^(FileNotFound|ModuleNotFound|ConnectionReset|BrokenPipe|OS)Error: ", re.M
)


def describe(exchange):
    request = exchange.request
    return f"request {request.number} ({request.conduct or request.kind}, {request.tier})"


def moment(record, name):
    return datetime.fromisoformat(record[name].replace("Z", "+00:00")).timestamp()


def outage_of(exchange, evidence):
    """The full disk that it was answered in, or just after."""
    finished = moment(exchange.answer["record"], "finished_at")
    for outage in reversed(evidence.outages):
        if outage.start <= exchange.ended_at and finished <= outage.end + DYING_SECONDS:
            return outage
    return None


def _reason(answer):
    return (answer.get("refusal") or {}).get("reason")


def _is_refused_for_the_log(answer):
    return _reason(answer) == "environment" and "audit log" in answer["refusal"]["message"]


def _falsehoods(exchange, starts):
    """What no fault excuses."""
    request, answer = exchange.request, exchange.answer
    record = answer["record"]
    if (record["http"]["nonce"], record["http"]["body_sha256"]) != (
        request.nonce,
        exchange.body_sha256,
    ):
        yield f"the answer is another request's: {record['http']}"
    if record["result_sha256"] != digest({k: v for k, v in answer.items() if k != "record"}):
        yield "the answer does not match its digest"
    if "ran" not in answer:
        return
    if len({repr(arguments) for arguments in exchange.calls}) < len(exchange.calls):
        yield f"a call was repeated: {exchange.calls}"
    if answer["status"] == "completed" and len(record["calls"]) != len(exchange.calls):
        yield f"the record has {len(record['calls'])} of its {len(exchange.calls)} calls"
    if answer["status"] == "completed" and bool(record["network"]) != (request.kind == "fetches"):
        yield f"the record's network is not its own: {record['network']}"
    if answer["ran"] is False and starts:
        yield "it ran, but the answer says that it did not"
    if not starts and (answer["stdout"] or answer["status"] == "completed"):
        yield "it has an outcome, but never started"
    if not request.expected.get("stdout", "").startswith(answer["stdout"]):
        yield f"the output is not its own: {answer['stdout'][:80]!r}"
    reason = _reason(answer)
    if (answer["status"] == "refused") != bool(reason) or (reason and answer["ran"] is not False):
        yield f"status {answer['status']} with ran {answer['ran']} and refusal {reason}"
    if answer["ran"] == "unknown" and answer["status"] not in ("lost", "cancelled"):
        yield f"status {answer['status']}, though it is unknown whether it ran"
    if exchange.http_status not in (REFUSAL_STATUSES.get(reason, {422}) if reason else {200}):
        yield f"HTTP status {exchange.http_status} for {reason or answer['status']}"
    if record["limit_reached"] not in LIMITS.get(answer["status"], {None}):
        yield f"status {answer['status']} with the limit {record['limit_reached']}"
    if starts and record["isolation"] not in (request.tier, "kernel"):
        yield f"it ran on the tier {record['isolation']}"


def _is_as_expected(exchange):
    request, answer = exchange.request, exchange.answer
    if request.kind in SESSION_STATUSES:
        return exchange.http_status == SESSION_STATUSES[request.kind]
    expected = dict(request.expected)
    if expected["status"] in ("timed_out", "cancelled", "out_of_memory"):
        # It may have been stopped before it printed.
        del expected["stdout"]
    actual = answer | {"reason": _reason(answer)}
    return all(actual[name] == value for name, value in expected.items())


def _lost_its_files(answer):
    """As a script may, between the death of gVisor's file server and the end of its sandbox."""
    return answer.get("status") == "failed" and bool(FILE_ERROR.search(answer["stderr"]))


def _looks_killed(exchange):
    answer = exchange.answer
    if _lost_its_files(answer):
        return True
    if answer.get("status") == "refused":
        # It never started, or its session had ended.
        return _reason(answer) in ("isolation", "environment") or answer.get("session_ended")
    return answer.get("status") == "lost" or (
        answer.get("status") == "failed" and answer["signal"] == 9
    )


def _could_explain(kill, exchange):
    record = exchange.answer["record"]
    start = exchange.session_opened_at or moment(record, "started_at")
    tier = record["isolation"]
    if _lost_its_files(exchange.answer) and kill.process != FILE_SERVER:
        return False
    is_in_time = (
        start - DYING_SECONDS <= kill.at <= moment(record, "finished_at") + ROUNDING_SECONDS
    )
    return is_in_time and (kill.tier is None or tier in (None, kill.tier))


def _unexplained(harmed, kills):
    """A template's death explains any harm on its tier at that time. Any other explains one."""
    blamed_for = {}

    def find_kill(exchange, tried):
        for index, kill in enumerate(kills):
            if index not in tried and _could_explain(kill, exchange):
                tried.add(index)
                if kill.of == "template":
                    return True
                if index not in blamed_for or find_kill(blamed_for[index], tried):
                    blamed_for[index] = exchange
                    return True
        return False

    return [exchange for exchange in harmed if not find_kill(exchange, set())]


def _was_in_a_killed_daemon(exchange):
    killed_at = exchange.life.killed_at
    return killed_at is not None and killed_at <= exchange.ended_at


def fate(exchange):
    if exchange.answer is None:
        return "no answer" if exchange.error else "dropped"
    if _is_as_expected(exchange):
        return "as expected"
    if _is_refused_for_the_log(exchange.answer):
        return "disk full"
    return "killed" if _looks_killed(exchange) else "wrong"


def _in_brief(exchange):
    answer = exchange.answer
    names = ("ran", "status", "refusal", "exit_code", "signal", "stdout", "stderr")
    facts = {name: str(answer[name])[-200:] for name in names if answer.get(name) is not None}
    return facts | {name: answer["record"].get(name) for name in ("fault", "pool", "isolation")}


def _outlived_its_daemon(exchange, evidence):
    """A call to a session that was opened in an earlier life."""
    opened = exchange.session_opened_at
    deaths = [life.killed_at for life in evidence.lives if life.killed_at]
    is_gone = exchange.http_status == 410
    return opened and is_gone and any(opened <= at <= exchange.sent_at for at in deaths)


def judge_answers(evidence):
    harmed = []
    for exchange in evidence.exchanges:
        starts, outcome = evidence.starts[exchange.request.number], fate(exchange)
        found = list(_falsehoods(exchange, starts)) if exchange.answer else []
        if starts > 1:
            found.append(f"it ran {starts} times")
        if starts and (
            exchange.request.conduct == "cut short" or exchange.request.kind == "refused"
        ):
            found.append("it must not run, and did")
        if outcome == "no answer" and not _was_in_a_killed_daemon(exchange):
            found.append(f"no answer from a living daemon: {exchange.error}")
        elif outcome == "disk full" and not outage_of(exchange, evidence):
            found.append("refused for the audit log while the disk had room")
        elif outcome == "wrong":
            found.append(f"the answer does not fit the script: {_in_brief(exchange)}")
        elif outcome == "killed" and not _outlived_its_daemon(exchange, evidence):
            harmed.append(exchange)
        yield from (f"{describe(exchange)}: {what}" for what in found)
    for exchange in _unexplained(harmed, evidence.kills):
        yield f"{describe(exchange)}: no kill explains {_in_brief(exchange)}"
    for outage in evidence.outages:
        unrecorded = [
            exchange
            for exchange in evidence.exchanges
            if evidence.starts[exchange.request.number]
            and exchange.answer
            and not exchange.answer["record"]["audit"]
            and outage_of(exchange, evidence) is outage
        ]
        if len(unrecorded) > MOST_RUNS_IN_AN_OUTAGE:
            yield f"{len(unrecorded)} scripts ran while the audit log could not be written"
    for extra in evidence.extra_bytes:
        yield f"bytes after a connection's last answer: {extra[:80]!r}"
