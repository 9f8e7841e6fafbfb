"""`importgate mcp`, under the official client."""

import asyncio
import base64
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from mcp import Client, MCPError, StdioServerParameters
from support.adapters import (
    LONG_SECONDS,
    PLOT,
    PNG,
    SLEEP,
    assert_cancelling_stops_the_sandbox,
    output_of_example,
)
from support.daemon import NO_POOLS, Daemon
from support.program import (
    PATIENCE,
    PROGRAM,
    descendants,
    importgate,
    is_alive,
    scripts_below,
    wait_until,
)

from importgate import AsyncGate
from importgate.mcp import gate_server

MCP = ["mcp", "--min-isolation", "container"]


def command(*flags, **options):
    return StdioServerParameters(command=str(PROGRAM), args=[*MCP, *map(str, flags)], **options)


def talk(server, conversation, **options):
    async def main():
        async with Client(server, read_timeout_seconds=PATIENCE, **options) as client:
            return await conversation(client)

    return asyncio.run(main())


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    daemon = Daemon(tmp_path_factory.mktemp("daemon"), "--policy", "data-science", *NO_POOLS)
    yield daemon
    daemon.kill()


@pytest.fixture
def call(daemon):
    server = gate_server(AsyncGate(daemon.url, minimum_isolation="container"))
    return lambda name, **given: talk(server, lambda client: client.call_tool(name, given))


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_refused_model_corrects_itself_and_can_cancel(tmp_path, mode):
    for name in ("importgate", "mcp", "argparse", "sitecustomize"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('imported from the folder')")
    (tmp_path / "own.toml").write_text('extends = "calculator"')
    flags = ["--policy", "own.toml", "--allow", "time,re", "--deny", "json"]
    server = command(*flags, "--timeout", LONG_SECONDS, cwd=tmp_path, env={"PYTHONPATH": "."})

    async def conversation(client):
        run, check = (await client.list_tools()).tools
        assert (run.name, check.name) == ("run_code", "check_code")
        assert "only: math, re, statistics, time." in run.description
        assert f"{LONG_SECONDS} s" in run.description

        refused = await client.call_tool("run_code", {"code": "import json"})
        assert refused.is_error
        assert "nothing ran" in refused.content[0].text
        assert "json" in refused.content[0].text

        sleeping = client.call_tool("run_code", {"code": SLEEP})
        await assert_cancelling_stops_the_sandbox(sleeping, os.getpid())

        ran = await client.call_tool("run_code", {"code": "import math; print(math.sqrt(36))"})
        assert (ran.is_error, ran.content[0].text.splitlines()[-1]) == (False, "6.0")

    talk(server, conversation, mode=mode)


def test_checking_gives_the_verdict_and_each_place(call):
    files = [{"path": "helper.py", "content": "\nimport socket"}]
    refused = call("check_code", code="import helper", files=files)
    assert not refused.is_error
    assert refused.content[0].text.startswith("Verdict: refused.\nhelper.py:2:8: ")
    allowed = call("check_code", code="require('path')", language="javascript")
    assert allowed.content[0].text == "Verdict: allowed."


def test_figures_are_images_and_other_files_are_resources(call):
    code = f"""{PLOT}
open("a b.txt", "w").write("text")
open("false.png", "wb").write(b"\\xff")
open("large.bin", "wb").write(bytes(4 << 20))
"""
    answer = call("run_code", code=code, artifact_paths=["a b.txt", "false.png", "large.bin"])
    told, text, false, figure = answer.content
    assert "1 of the files are not attached: 'large.bin'" in told.text
    assert (text.resource.uri, text.resource.text) == ("importgate:///a%20b.txt", "text")
    assert base64.b64decode(false.resource.blob) == b"\xff"
    assert (figure.type, figure.mime_type) == ("image", "image/png")
    assert base64.b64decode(figure.data).startswith(PNG)


def test_a_list_of_what_is_allowed_is_given_once(call):
    code = "import polars, requests, torch, duckdb"
    for name in ("check_code", "run_code"):
        text = call(name, code=code).content[0].text
        assert "duckdb" in text and text.count("pandas") == 1 and len(text) < 1500, text


def test_schemas_are_plain_and_binary_files_go_both_ways(daemon, call):
    server = gate_server(AsyncGate(daemon.url, minimum_isolation="container"))
    for tool in talk(server, lambda client: client.list_tools()).tools:
        schema = json.dumps(tool.input_schema)
        assert not any(word in schema for word in ("$ref", "$defs", "anyOf", "null"))
        assert tool.input_schema["properties"]["files"]["items"]["required"] == ["path"]

    data = bytes(range(128)) * 200
    files = [{"path": "in", "content_base64": base64.b64encode(data).decode()}]
    code = "open('out', 'wb').write(open('in', 'rb').read()[::-1])"
    _, file = call("run_code", code=code, files=files, artifact_paths=["out"]).content
    assert base64.b64decode(file.resource.blob) == data[::-1]
    assert not call("run_code", code="", files=None, artifact_paths=None).is_error
    for content in ({}, {"content_base64": "a?"}, {"content": "a", "content_base64": "YQ=="}):
        told = call("run_code", code="", files=[{"path": "a", **content}]).content[0].text
        assert told.startswith("Bad arguments; nothing ran. files.0")


def test_a_host_analyses_a_mounted_csv_in_one_session(tmp_path):
    (tmp_path / "sales.csv").write_text("region,units\nwest,40\neast,2\n")
    flags = "--policy", "agent", "--stateful", "--mount", "~/sales.csv", *NO_POOLS

    async def conversation(client):
        async def run(code, **others):
            return (await client.call_tool("run_code", {"code": code, **others})).content

        description = (await client.list_tools()).tools[0].description
        assert len(description) < 1024 and "'/data/sales.csv'" in description
        [told] = await run("import pandas as pd\ntable = pd.read_csv('/data/sales.csv')\ntable")
        assert told.text.count("west") == 1
        told, image = await run("table.to_csv('all.csv'); table.plot();")
        assert "Files written: 'all.csv'" in told.text and "artifact_paths" in told.text
        assert base64.b64decode(image.data).startswith(PNG)
        told, file = await run("", artifact_paths=["all.csv"])
        assert "east,2" in file.resource.text and "session" not in told.text
        assert "pandas" in (await run("import absent"))[0].text.partition("stderr")[0]
        assert (await run("console.log(42)", language="javascript"))[0].text.endswith("42")

    talk(
        command(
            *flags, env={"HOME": str(tmp_path), "XDG_CACHE_HOME": os.environ["XDG_CACHE_HOME"]}
        ),
        conversation,
    )


def test_a_session_outlasts_pauses_is_replaced_with_a_word_and_ends_with_the_server(
    daemon, gate_to
):
    gate = gate_to(daemon.url)

    async def conversation(client):
        async def run(code):
            return (await client.call_tool("run_code", {"code": code})).content[0].text

        assert await run("x = open('a').read()") == "The code ran to its end.\nIt printed nothing."
        [session] = daemon.request("GET", "/v1/sessions").json["sessions"]
        assert session["idle_ms"] == gate.describe().maximums.session_lifetime_ms
        assert (await run("x")).endswith("'42'")
        gate.attach(session["id"]).close()
        told = await run("open('a').read()")
        assert told.startswith("This is a new session") and told.endswith("'42'")
        assert "session" not in await run("1")

    talk(gate_server(gate, stateful=True, files={"a": "42"}), conversation)
    wait_until(lambda: not daemon.metric("importgate_sessions_open"), "it is closed")


@pytest.mark.parametrize(("stateful", "mode"), [(False, "auto"), (True, "legacy")])
def test_progress_carries_output_and_goes_on_in_silence(
    daemon, gate_to, monkeypatch, stateful, mode
):
    monkeypatch.setattr("importgate._mcp_progress._LONGEST_SILENCE_SECONDS", 0.2)
    server = gate_server(gate_to(daemon.url), stateful=stateful, timeout_seconds=LONG_SECONDS)

    async def conversation(client):
        heard = asyncio.Queue()

        async def note(progress, _total, message):
            heard.put_nowait((progress, message))

        arguments = {"code": f"print('half way'); {SLEEP}"}
        task = asyncio.ensure_future(
            client.call_tool("run_code", arguments, progress_callback=note)
        )
        while (printed := await asyncio.wait_for(heard.get(), PATIENCE))[1] != "half way":
            pass
        silent = await asyncio.wait_for(heard.get(), PATIENCE)
        assert silent[0] > printed[0] and silent[1].startswith("Running for")
        task.cancel()

    talk(server, conversation, mode=mode)


def test_a_model_cannot_set_the_terms(call):
    answer = call("run_code", code="import socket", policy="none")
    assert answer.is_error
    assert answer.content[0].text.startswith("Bad arguments; nothing ran. policy:")
    with pytest.RaisesGroup(MCPError, flatten_subgroups=True, allow_unwrapped=True):
        call("run_command")


@pytest.mark.parametrize("ending", ["stdin closed", signal.SIGINT, signal.SIGKILL, signal.SIGTERM])
def test_it_ends_with_its_client_and_writes_only_the_protocol(ending, serve):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    hello["clientInfo"] = {"name": "test", "version": "1"}
    code = f"print('not JSON', flush=True); {SLEEP}"
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {
            "id": 2,
            "method": "tools/call",
            "params": {"name": "run_code", "arguments": {"code": code}},
        },
    ]
    arguments = [PROGRAM, *MCP, "--timeout", str(LONG_SECONDS), *NO_POOLS]
    # Only a session on a remote daemon needs the server to close it.
    remote = serve("--timeout", LONG_SECONDS, *NO_POOLS) if ending == signal.SIGTERM else None
    if remote:
        arguments = [PROGRAM, *MCP, "--stateful", "--url", remote.url]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        try:
            for message in messages:
                server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            server.stdin.flush()
            if remote:
                wait_until(lambda: remote.metric("importgate_sessions_open"), "the session opens")
            else:
                wait_until(lambda: scripts_below(server.pid), "the script runs")
            family = descendants(server.pid)
            server.stdin.close() if ending == "stdin closed" else server.send_signal(ending)
            assert server.wait(PATIENCE) == (0 if ending == "stdin closed" else -ending)
        finally:
            server.kill()
        assert {json.loads(line)["jsonrpc"] for line in server.stdout} == {"2.0"}
    wait_until(lambda: not any(map(is_alive, family)), "its daemon and sandbox are gone")
    assert not (remote and remote.metric("importgate_sessions_open"))


def test_a_remote_daemons_token_comes_from_a_file_or_the_environment(serve, tmp_path):
    token = importgate("token", "create", "host", "--tokens", tmp_path / "tokens").stdout.strip()
    (tmp_path / "token").write_text(f"{token}\n")
    url = serve("--tokens", tmp_path / "tokens", *NO_POOLS).url
    for server in (
        command("--url", url, "--token-file", tmp_path / "token"),
        command("--url", url, env={"IMPORTGATE_TOKEN": token}),
    ):
        answer = talk(server, lambda client: client.call_tool("run_code", {"code": "print(42)"}))
        assert answer.content[0].text.endswith("42")
    without = importgate(*MCP, "--url", url, stdin=subprocess.DEVNULL)
    assert (without.returncode, without.stdout) == (2, "")
    assert "token" in without.stderr


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--policy", "calculater"], "calculater"),
        (["--allow", "a b"], "a b"),
        (["--url", "unix:absent", "--allow", "os"], "--allow is the daemon's"),
        (["--pool-memory", "plenty"], "plenty"),
        (["--url", "unix:absent", "--pool-memory", "0"], "--pool-memory is the daemon's"),
        (["--mount", "sales=absent"], "absent"),
        (["--url", "unix:absent", "--mount", "."], "--mount is the daemon's"),
        (["--token-file", "a"], "needs --url"),
        (["--token=secret"], "'--token' is not a flag"),
    ],
)
def test_a_bad_flag_is_one_line_on_stderr(tmp_path, flags, cause):
    done = importgate(*MCP, *flags, stdin=subprocess.DEVNULL, cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert cause in done.stderr


def test_a_program_without_the_package_says_how_to_get_it(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    for folder in (tmp_path, tmp_path / "venv/bin"):
        program = Path(shutil.copy(PROGRAM, folder))
        done = subprocess.run([program, "mcp"], capture_output=True, text=True, timeout=PATIENCE)
        assert (done.returncode, done.stdout) == (2, "")
        assert "pip install '.[mcp]'" in done.stderr


def test_the_example(tmp_path):
    output = output_of_example("mcp_client.py", tmp_path)
    assert "Refused (policy)" in output
    assert "mean: 4" in output


def test_a_grant_is_in_the_description_and_the_hints(gate_to, daemon):
    def run_code_of(gate):
        return talk(gate_server(gate), lambda client: client.list_tools()).tools[0]

    policy = {"extends": "agent", "network": {"allow": ["a.invalid"]}}
    granted = run_code_of(gate_to(policy=policy, pool_memory_bytes=0))
    assert "reaches only: a.invalid. Nothing can be installed." in granted.description
    assert granted.annotations.open_world_hint and granted.annotations.destructive_hint
    assert not run_code_of(gate_to(daemon.url)).annotations.open_world_hint
