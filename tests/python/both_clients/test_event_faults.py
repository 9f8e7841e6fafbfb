"""Events and calls of host functions from a faulty daemon."""

import json

import pytest
from support.proxy import altering

OUTPUT = b'{"event":"stdout","text":"1"}\n'
SPOILT = {
    "no result": (lambda lines: lines[:-1], "cut short"),
    "half a result": (lambda lines: [*lines[:-1], lines[-1][:-9]], "cut short"),
    "an event lost": (lambda lines: lines[1:], "do not add up"),
    "an event twice": (lambda lines: [OUTPUT, *lines], "do not add up"),
    "an event too late": (lambda lines: [*lines, OUTPUT], "after the result"),
    "not an event": (lambda lines: [b"[]\n", *lines], "not a daemon's"),
    "an unknown event": (lambda lines: [b'{"event":"later"}\n', *lines], None),
}


@pytest.mark.parametrize("name", SPOILT)
def test_spoilt_events_lose_the_result(proxied, proxy, name):
    spoil, why = SPOILT[name]

    def fault(exchange):
        answer = exchange.forward()
        answer.body = b"".join(spoil(answer.body.splitlines(keepends=True)))
        exchange.relay(answer)

    proxy.faults["/v1/runs"] = fault
    result = proxied.run("print(1)", on_output=lambda stream, text: None)
    assert (result.ran, proxy.runs) == ("unknown" if why else True, 1)
    assert why in result.fault if why else result.stdout == "1\n"


def event_of(name, number=1):
    arguments = {"args": [], "kwargs": {}}
    event = {"event": "call", "id": f"{'0' * 40}-{number}", "name": name, "arguments": arguments}
    return json.dumps(event, separators=(",", ":")).encode() + b"\n"


@pytest.mark.parametrize(
    ("events", "status", "fault"),
    [
        (event_of("f") * 2, 200, "a call came twice"),
        (event_of("g"), 200, "was not given"),
        (event_of("f"), 200, "its record lacks a call that was made"),
        (event_of("f"), 401, "the answer of f() was not taken: HTTP 401"),
    ],
)
def test_the_client_repeats_no_call_and_checks_the_record(proxy, gate_to, events, status, fault):
    def with_events(exchange):
        body = events + exchange.forward().body
        exchange.head(200, len(body), "Content-Type: application/x-ndjson\r\n")
        exchange.client.sendall(body if status == 200 else events)
        exchange.await_hang_up()

    proxy.faults["/v1/runs"] = with_events
    proxy.faults[f"/v1/calls/{'0' * 40}-1"] = lambda exchange: exchange.reply(status, b"{}")
    made = []
    result = gate_to(proxy.url).run("1", functions={"f": lambda: made.append(1)})
    assert (result.status, result.ran, fault in result.fault) == ("lost", "unknown", True)
    assert len(made) <= (b'"f"' in events)


def test_an_answer_is_sent_again_until_it_finds_its_daemon(proxy, gate_to):
    statuses, made = [421, 503, 401], []

    def stream(exchange):
        exchange.head(200, 1000, "Content-Type: application/x-ndjson\r\n")
        exchange.client.sendall(event_of("f"))
        exchange.await_hang_up()

    proxy.faults["/v1/runs"] = stream
    proxy.faults[f"/v1/calls/{'0' * 40}-1"] = lambda e: e.reply(statuses.pop(0), b"{}")
    gate_to(proxy.url).run("1", functions={"f": lambda: made.append(1)})
    assert (statuses, made) == ([], [1])


def test_an_older_daemon_is_not_sent_functions(proxy, gate_to):
    proxy.faults["/v1/describe"] = altering(lambda value: value["maximums"].pop("call_bytes"))
    result = gate_to(proxy.url).run("f()", functions={"f": int})
    assert (result.refusal.reason, proxy.runs) == ("unsupported", 0)
