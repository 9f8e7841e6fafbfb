"""Who is granted what, the limits, the operator's own proxy, and what stops the start."""

import base64
import json
import os
import select
import socket
import threading

import pytest
from support.audit import entries_of
from support.daemon import NO_POOLS, create_token
from support.origins import zeros
from support.program import PATIENCE, importgate, wait_until

from importgate import Gate, PolicyError

FETCH = """
import sys, urllib.request
for url in sys.argv[1:]:
    try:
        print(len(urllib.request.urlopen(url).read()))
    except Exception as error:
        print(type(error).__name__, error)
"""
CLOSED = """
import os, socket
print([name for name in os.environ if "PROXY" in name.upper() or "CERT" in name])
print(os.path.exists("/etc/ssl"), os.path.exists("/importgate/packages"))
print(socket.socket().connect_ex(("127.0.0.1", 61080)) != 0)
"""


@pytest.fixture(scope="module")
def origin(origin_for):
    origin = origin_for()
    origin.pages["/large"] = zeros(8 << 20)
    return origin


def open_to(origin, *hosts, **more):
    allow = [f"{host}:{origin.port}" for host in hosts]
    return {"extends": "none", "network": {"allow": allow, "private": ["127.0.0.0/8"], **more}}


@pytest.fixture(scope="module")
def daemon(granting, origin):
    routes = {"crm": {"url": f"http://127.0.0.1:{origin.port}/", "headers": {"X-Key": "${KEY}"}}}
    limits = ("--max-network-connections", 3, "--max-network-requests", 5)
    limits += ("--max-network-traffic", "1M", "--background-cpu", 30)
    policy = open_to(origin, "api.test", "*.wild.test", routes=routes) | {"shell": True}
    return granting(policy, *limits, KEY="k", OTHER_SECRET="other")


@pytest.fixture(params=["container", "kernel"])
def gate(request, daemon):
    with Gate(daemon.url, minimum_isolation=request.param) as gate:
        yield gate


def fetch(gate, origin, *places, **options):
    urls = ["http://" + place.replace("/", f":{origin.port}/", 1) for place in places]
    urls = [url.replace(f".internal:{origin.port}", ".internal") for url in urls]
    result = gate.run(FETCH, args=urls, **options)
    assert result.status == "completed", (result.refusal, result.stderr)
    return result.stdout.splitlines()


def test_a_policy_that_grants_no_host_leaves_the_sandbox_closed(gate):
    for network in {}, {"network": {}}, {"network": {"allow": [], "private": ["0.0.0.0/0"]}}:
        result = gate.run(CLOSED, policy={"extends": "none", **network})
        assert result.stdout == "[]\nFalse False\nTrue\n", result.stderr
    assert "HTTPS_PROXY" in gate.run(CLOSED).stdout


def test_an_operators_empty_list_grants_nothing_whatever_a_request_asks(granting, gate_to, origin):
    gate = gate_to(granting(open_to(origin), *NO_POOLS).url)
    assert gate.describe().network == ()
    assert gate.run(CLOSED, policy=open_to(origin, "api.test")).stdout == "[]\nFalse False\nTrue\n"


def test_a_requests_policy_can_only_narrow(daemon, gate_to, origin):
    gate = gate_to(daemon.url)
    wanted = open_to(origin, "a.wild.test", "other.test")
    places = "a.wild.test/", "deep.b.wild.test/", "other.test/", "crm.gate.internal/"
    passed, *refused = fetch(gate, origin, *places, policy=wanted)
    assert passed == "5"
    assert [line.endswith(f"granted: a.wild.test:{origin.port}") for line in refused] == [True] * 3

    del wanted["network"]["private"]
    assert "is not public" in fetch(gate, origin, "a.wild.test/", policy=wanted)[0]


def test_a_request_cannot_name_a_secret_or_move_a_route(daemon, gate_to, origin):
    gate = gate_to(daemon.url)
    url = f"http://127.0.0.1:{origin.port}/"
    theft = {"url": url, "headers": {"X-Key": "${OTHER_SECRET}", "X-More": "${OTHER_SECRET}"}}
    routes = {"crm": theft, "mine": theft}
    lines = fetch(
        gate,
        origin,
        *("crm.gate.internal/theft", "mine.gate.internal/never"),
        policy=open_to(origin, routes=routes),
    )
    assert (lines[0], "403" in lines[1]) == ("10", True)
    seen = origin.seen[-1]
    assert (seen.path, seen.headers["X-Key"], seen.headers["X-More"]) == ("/theft", "k", None)

    moved = open_to(origin, "api.test", routes={"crm": {"url": url + "elsewhere/"}})
    assert "403" in fetch(gate, origin, "crm.gate.internal/never", policy=moved)[0]


def test_each_token_has_its_own_grants(granting, gate_to, origin, tmp_path):
    (tmp_path / "own.json").write_text(json.dumps(open_to(origin, "other.test")))
    tokens = tmp_path / "tokens.toml"
    own = create_token(tokens, "own", "--policy", tmp_path / "own.json")
    usual = create_token(tokens, "usual")
    daemon = granting(open_to(origin, "api.test"), "--tokens", tokens, *NO_POOLS)
    for token, granted in (own, "other.test"), (usual, "api.test"):
        gate = gate_to(daemon.url, token=token)
        assert gate.describe().network == (f"{granted}:{origin.port}",)
        lines = fetch(gate, origin, "other.test/", "api.test/")
        assert [line == "5" for line in lines] == [granted == "other.test", granted == "api.test"]


def test_the_limit_on_requests_is_for_each_script(gate, origin):
    for _ in range(2):
        *passed, refused = fetch(gate, origin, *["api.test/"] * 6)
        assert passed == ["5"] * 5
        assert "509: importgate: a script, cell or command may make 5 requests" in refused


def test_the_limit_on_traffic_cuts_a_transfer_and_says_so(gate, origin):
    cut, refused = fetch(gate, origin, "api.test/large", "api.test/")
    assert cut.startswith("IncompleteRead")
    assert "may move 1 MiB over the network" in refused


def test_the_limit_on_connections_counts_those_that_are_open(gate, origin):
    code = f"""import http.client, time
def connect():
    connection = http.client.HTTPConnection("127.0.0.1", 61080)
    connection.request("GET", "http://api.test:{origin.port}/")
    return connection, connection.getresponse().read().decode()
held = [connect() for _ in range(3)]
print(connect()[1], end="")
held.pop()[0].close()
while "at once" in (answer := connect()[1]): time.sleep(0.05)
print(answer)"""
    assert gate.run(code).stdout == (
        "importgate: a sandbox may have 3 connections open at once\nGET /\n"
    )


def test_a_job_between_cells_is_in_the_next_record(gate, origin):
    released = threading.Event()
    origin.pages["/held"] = lambda page: released.wait(PATIENCE) and page.reply(b"")
    base, path = f"http://api.test:{origin.port}", f"/job-{id(released)}"
    with gate.session() as session:
        session.run_command(f"(curl -s {base}/held && curl -s http://crm.gate.internal{path}) &")
        released.set()
        wait_until(lambda: path in origin.paths(), "the job has made its request")
        assert "crm.gate.internal" in [use.host for use in session.run("1").record.network]


def test_traffic_after_the_last_cell_is_in_the_audit_log(granting, gate_to, origin, tmp_path):
    log, released = tmp_path / "audit.jsonl", threading.Event()
    origin.pages["/wait"] = lambda page: released.wait(PATIENCE) and page.reply(b"")
    policy = open_to(origin, "api.test", "other.test")
    daemon = granting(policy, "--audit-log", log, *NO_POOLS)
    pipelined = "".join(
        f"GET http://{host}:{origin.port}/{path} HTTP/1.1\r\n\r\n"
        for host, path in [("api.test", ""), ("api.test", "wait"), ("other.test", "late")]
    )
    code = f"""import socket
held = socket.create_connection(("127.0.0.1", 61080))
held.sendall({pipelined.encode()})
held.recv(1)"""
    closed, left_open = (gate_to(daemon.url).session() for _ in range(2))
    for session in closed, left_open:
        assert "other.test" not in [use.host for use in session.run(code).record.network]
    released.set()
    wait_until(lambda: origin.paths().count("/late") == 2, "both late requests have arrived")
    closed.close()
    daemon.close()
    records = [entry["record"] for entry in entries_of(log)]
    late = [r for r in records if "other.test" in [use["host"] for use in r["network"]]]
    assert [(r["session"], r["http"]["method"]) for r in late] == [
        (closed.id, "DELETE"),
        (left_open.id, None),
    ]
    assert importgate("verify", log).returncode == 0


def test_a_chunk_arrives_before_the_next_is_sent(gate, origin):
    heard = threading.Event()

    def events(page):
        page.wfile.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\n1\n\r\n")
        page.wfile.write(b"2\r\n%d\n\r\n0\r\n\r\n" % (1 + heard.wait(PATIENCE / 4)))

    origin.pages["/events"] = events
    code = """import urllib.request
page = urllib.request.urlopen("http://crm.gate.internal/events")
while chunk := page.read1(): print(int(chunk))"""
    assert gate.run(code, on_output=lambda *_: heard.set()).stdout == "1\n2\n"


def test_a_connection_that_has_ended_holds_none_of_the_daemons_files(granting, gate_to, origin):
    daemon = granting(open_to(origin, "api.test"), *NO_POOLS)
    code = """import socket
held = [socket.create_connection(("127.0.0.1", 61080)) for _ in range(100)]
for each in held: each.sendall(b"nonsense\\r\\n\\r\\n")
for each in held: each.makefile().read()"""
    with gate_to(daemon.url).session() as session:
        assert session.run(code).status == "completed"
        session.run("1")
        assert len(os.listdir(f"/proc/{daemon.process.pid}/fd")) < 50


def test_a_run_that_ends_closes_its_connections(gate, origin):
    closed = threading.Event()
    cancel = threading.Event()

    def hold(page):
        cancel.set()
        if page.rfile.read(1) == b"":
            closed.set()

    origin.pages["/hold"] = hold
    result = gate.run(FETCH, args=[f"http://api.test:{origin.port}/hold"], cancel=cancel)
    assert result.status == "cancelled"
    assert closed.wait(PATIENCE)


def test_the_operators_proxy_carries_what_has_passed(granting, gate_to, world, origin_for, origin):
    tls, upstream = origin_for(world.certificate), origin_for()

    def tunnel(page):
        page.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        page.close_connection = True
        with socket.create_connection(("127.0.0.1", tls.port)) as far:
            ends = {page.connection: far, far: page.connection}
            while data := (ready := select.select(list(ends), [], [])[0][0]).recv(1 << 16):
                ends[ready].sendall(data)

    upstream.pages["far.test:443"] = tunnel
    upstream.pages["denied.test:443"] = lambda page: page.reply(b"", 407)
    network = {
        "allow": ["far.test", "far.test:80", "denied.test", "inside.wild.test"],
        "private": ["127.0.0.1"],
        "routes": {"far": {"url": "https://far.test/", "headers": {"X-Key": "${KEY}"}}},
    }
    network["allow"].append(f"api.test:{origin.port}")
    address = f"http://me:p%40ss@127.0.0.1:{upstream.port}"
    variables = {"https_proxy": address, "HTTP_PROXY": address, "NO_PROXY": "a.b, .api.test"}
    daemon = granting({"extends": "none", "network": network}, *NO_POOLS, KEY="k", **variables)
    urls = ["https://far.test/1", "http://far.test/2", "http://far.gate.internal/3"]
    urls += [f"http://api.test:{origin.port}/4", "https://denied.test/"]
    urls += ["https://inside.wild.test/", "https://other.test/"]
    result = gate_to(daemon.url).run(FETCH + "import os; print(os.environ)", args=urls)
    *passed, denied, private, other, environment = result.stdout.splitlines()

    assert passed == ["6", str(len("GET http://far.test/2")), "6", "6"]
    assert "upstream proxy failed: it answered 407" in denied
    assert ("is not public" in private, "is not granted" in other) == (True, True)
    assert upstream.paths() == [
        "far.test:443",
        "http://far.test/2",
        "far.test:443",
        "denied.test:443",
    ]
    credentials = "Basic " + base64.b64encode(b"me:p@ss").decode()
    assert {seen.headers["Proxy-Authorization"] for seen in upstream.seen} == {credentials}
    assert {seen.headers["X-Key"] for seen in upstream.seen} == {None}
    assert [seen.headers["X-Key"] for seen in tls.seen] == [None, "k"]
    assert f":{upstream.port}" not in environment


ROUTE = '[network.routes.crm]\nurl = "{}"\nheaders.Authorization = "Bearer ${{UNSET_SECRET}}"\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[network]\nallow = [\n"a.test",\n"https://b.test"]', "p.toml:4: `https://b.test` in"),
        (ROUTE.format("https://crm.test/"), "p.toml:3: the header `Authorization` needs the var"),
        (ROUTE.format("http://crm.test/"), "p.toml:2: a route to `crm.test` needs https://"),
    ],
)
def test_a_bad_grant_stops_the_start_and_names_its_line(tmp_path, text, message):
    policy, tokens = tmp_path / "p.toml", tmp_path / "tokens.toml"
    policy.write_text("")
    create_token(tokens, "own", "--policy", policy)
    policy.write_text(text)
    for command in (
        ("run", "-", "--policy", policy),
        ("serve", "--listen", "127.0.0.1:0", "--policy", policy),
        ("serve", "--listen", "127.0.0.1:0", "--tokens", tokens),
    ):
        stopped = importgate(*command, input="print('ran')")
        assert (stopped.returncode != 0, "ran" in stopped.stdout.split()) == (True, False)
        assert message in stopped.stderr + stopped.stdout
    with pytest.raises(PolicyError, match=message):
        Gate(policy=policy)


@pytest.mark.parametrize(
    ("name", "value"), [("https_proxy", "socks5://me:hidden@a.test"), ("SSL_CERT_FILE", "/absent")]
)
def test_a_setting_that_cannot_be_used_stops_only_a_gate_with_grants(world, tmp_path, name, value):
    (tmp_path / "p.toml").write_text('[network]\nallow = ["a.test"]')
    options = {"input": "print('ran')", "env": world.environment(**{name: value})}
    run = ("run", "-", "--min-isolation", "container")
    stopped = importgate(*run, "--policy", tmp_path / "p.toml", **options)
    assert (stopped.stdout, name in stopped.stderr, "hidden" in stopped.stderr) == ("", True, False)
    assert importgate(*run, **options).stdout == "ran\n"


def test_the_command_line_says_what_the_proxy_refused(origin, tmp_path):
    (tmp_path / "p.json").write_text(json.dumps(open_to(origin, "127.0.0.1")))
    urls = f"http://127.0.0.1:{origin.port}/", "http://other.test/"
    flags = "--min-isolation", "container", "--policy", tmp_path / "p.json"
    done = importgate("run", "-", *flags, "--", *urls, input=FETCH)
    assert done.stdout.startswith("5\nHTTPError")
    assert done.stderr == "importgate: other.test:80 is not granted\n"


def test_doctor_shows_the_grants_and_the_operators_settings(world, origin, tmp_path):
    (tmp_path / "p.json").write_text(json.dumps(open_to(origin, "api.test")))
    environment = world.environment(https_proxy=f"me:hidden@127.0.0.1:{origin.port}")
    connections = origin.connections
    done = importgate("doctor", "--policy", tmp_path / "p.json", env=environment)
    assert done.returncode == 0, done.stdout
    lines = [" ".join(line.split()) for line in done.stdout.splitlines()]
    assert f"granted api.test:{origin.port}" in lines
    assert f"upstream 127.0.0.1:{origin.port} for https://" in lines
    assert "ok 1 certificate authorities are trusted" in lines
    assert lines.count("ok the proxy answers, and refuses a host that is not granted") == 2
    assert ("hidden" in done.stdout, origin.connections) == (False, connections)
