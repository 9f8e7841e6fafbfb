"""Traces, metrics by token, and tokens that expire or only scrape."""

import re
import subprocess
import sys
from datetime import datetime, timedelta, timezone

import pytest
import tomllib
from prometheus_client.parser import text_string_to_metric_families
from support.daemon import NO_POOLS, create_token
from support.program import PATIENCE, importgate, wait_until

from importgate import Gate

TRACE, SPAN = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"
PARENT = f"00-{TRACE}-{SPAN}-01"


@pytest.mark.parametrize(
    ("sent", "kept"),
    [
        (PARENT, PARENT),
        (f"01-{TRACE}-{SPAN}-01-later", f"01-{TRACE}-{SPAN}-01"),
        (f"{PARENT}-more", None),
        (PARENT.upper(), None),
        (f"ff-{TRACE}-{SPAN}-01", None),
        (f"00-{'0' * 32}-{SPAN}-01", None),
        (f"00-{TRACE}-{'0' * 16}-01", None),
        ('"<b>', None),
    ],
)
def test_only_a_valid_traceparent_reaches_the_record_and_the_log(daemon, sent, kept):
    answer = daemon.request("POST", "/v1/check", {"code": "1"}, headers={"traceparent": sent})
    record = answer.json["record"]
    (line,) = [each for each in daemon.events("request") if each.get("record") == record["id"]]
    assert answer.status == 200
    assert record["http"].get("traceparent") == line.get("traceparent") == kept


# A process has one tracer provider, so this is not set in the tests' own.
TRACED = """
import asyncio, sys
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from importgate import AsyncGate

provider, exporter = TracerProvider(), InMemorySpanExporter()
provider.add_span_processor(SimpleSpanProcessor(exporter))
trace.set_tracer_provider(provider)
gate = AsyncGate(sys.argv[1], minimum_isolation="container")
with trace.get_tracer("test").start_as_current_span("job") as job:
    results = [asyncio.run(gate.run(code)) for code in ("print('secret')", "import ctypes")]

*spans, _ = exporter.get_finished_spans()
for span, result in zip(spans, results, strict=True):
    ids = f"00-{job.context.trace_id:032x}-{span.context.span_id:016x}-"
    assert result.record.http.traceparent.startswith(ids) and span.parent == job.context
    assert span.attributes["importgate.record.id"] == result.record.id
    assert "secret" not in span.to_json() and "ctypes" not in span.to_json()
    print(span.name, *map(span.attributes.get, ["importgate.status", "importgate.refusal"]))
"""


def test_the_client_makes_a_span_that_the_record_names(serve):
    command = [sys.executable, "-c", TRACED, serve(*NO_POOLS).url]
    assert subprocess.check_output(command, text=True, timeout=PATIENCE).splitlines() == [
        "importgate POST /v1/runs completed None",
        "importgate POST /v1/runs refused policy",
    ]


def by_token(daemon, token):
    text = daemon.request("GET", "/metrics", token=token).body.decode()
    return {
        (
            sample.name.removeprefix("importgate_token_"),
            *sorted(sample.labels.values()),
        ): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
        if "token" in sample.labels
    }


def test_a_scraper_sees_every_token_and_runs_nothing(serve, tmp_path):
    tokens = tmp_path / "tokens.toml"
    ann, bob = create_token(tokens, "ann"), create_token(tokens, "bob")
    scraper = create_token(tokens, "prometheus", "--scope", "metrics")
    daemon = serve("--tokens", tokens, *NO_POOLS)
    daemon.run("sum(range(10**7))", token=ann)
    daemon.run("import ctypes", token=bob)

    seen = by_token(daemon, scraper)
    assert seen["runs_total", "ann", "completed"] == seen["refusals_total", "bob", "policy"] == 1
    assert seen["cpu_seconds_total", "ann"] > seen["cpu_seconds_total", "bob"] == 0
    assert by_token(daemon, ann) == {key: value for key, value in seen.items() if "ann" in key}
    for method, path in (("POST", "/v1/runs"), ("GET", "/v1/describe"), ("GET", "/v1/sessions")):
        answer = daemon.request(method, path, {"code": "1"}, token=scraper)
        assert (answer.status, answer.json["refusal"]["reason"]) == (403, "permission")
    assert "(scope: metrics)" in importgate("token", "list", "--tokens", tokens).stdout


def test_an_expired_token_is_refused_and_loses_its_sessions(serve, gate_to, tmp_path):
    tokens = tmp_path / "tokens.toml"
    token, watcher = create_token(tokens, "ann", "--expires", "90d"), create_token(tokens, "bob")
    written = tomllib.loads(tokens.read_text())["tokens"][0]["expires"]
    left = datetime.fromisoformat(written) - datetime.now(timezone.utc)
    assert timedelta(days=89) < left <= timedelta(days=90)
    daemon = serve("--tokens", tokens, *NO_POOLS)
    gate_to(daemon.url, token=token).session()

    # The file then stays as it is, and only time passes.
    soon = (datetime.now(timezone.utc) + timedelta(seconds=2)).strftime("%Y-%m-%dT%H:%M:%SZ")
    (tmp_path / "new").write_text(tokens.read_text().replace(written, soon))
    (tmp_path / "new").replace(tokens)
    wait_until(lambda: not daemon.metric("importgate_sessions_open", token=watcher), "it ends")
    answer = daemon.run("1", token=token)
    assert answer.status == 401 and f"expired at {soon[:-1]}" in answer.json["refusal"]["message"]
    assert "(expired: " in importgate("token", "list", "--tokens", tokens).stdout


@pytest.mark.parametrize("when", ["", "soon", "0d", "2020-01-01", "2999-01-01", "2099-02-30"])
def test_a_bad_expiry_makes_no_token(tmp_path, when):
    done = importgate("token", "create", "a", "--tokens", tmp_path / "t.toml", "--expires", when)
    assert done.returncode == 2 and "--expires" in done.stderr
    assert not (tmp_path / "t.toml").exists()


@pytest.mark.parametrize("line", ["expires = 2099-01-01", 'expires = "1 May"', 'scope = "runs"'])
def test_a_bad_value_in_the_file_is_named(tmp_path, line):
    tokens = tmp_path / "tokens.toml"
    create_token(tokens, "ann")
    tokens.write_text(f"{tokens.read_text()}{line}\n")
    done = importgate("token", "list", "--tokens", tokens)
    assert done.returncode == 2 and re.search(rf"tokens.toml:7:.*`{line.split()[0]}`", done.stderr)


def test_a_token_goes_over_plain_http_only_by_choice(serve, gate_to, tmp_path):
    token = create_token(tmp_path / "tokens.toml", "ann")
    # The client cannot tell that this name is loopback's.
    url = serve("--tokens", tmp_path / "tokens.toml", *NO_POOLS).url.replace("127.0.0.1", "127.1")
    with pytest.raises(ValueError, match=r"http\+insecure://"):
        Gate(url, token=token)
    gate = gate_to(url.replace("http:", "http+insecure:"), token=token)
    assert gate.run("print(1)").record.token == "ann"
