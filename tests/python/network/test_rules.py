"""Each rule of the proxy, on both tiers, cold and pooled. One run tries them all."""

import json
import socket
from pathlib import Path
from types import SimpleNamespace

import pytest
from support.daemon import NO_POOLS
from support.origins import Openings
from support.pools import output_of, run_warm

SECRET = "s3cret-of-the-route"
PROBE = Path(__file__).with_name("probe.py").read_text()
SETTINGS = [
    ("container", "cold", "root"),
    ("container", "pooled", "user"),
    ("kernel", "cold", "user"),
    ("kernel", "pooled", "root"),
]


def get(url, *headers, method="GET", body=""):
    return "\r\n".join([f"{method} {url} HTTP/1.1", *headers, "", body])


# PLAIN, TLS, INSIDE and DEAD stand for ports. A path with /never must reach no server.
CRM = "http://crm.gate.internal"
PASSED = {
    "a granted name": (get("http://api.test:PLAIN/a?b[c]=|"), "GET /a?b[c]=|"),
    "letter case and a final dot": (get("HTTP://API.Test.:PLAIN"), "GET /"),
    "one label below a wildcard": (get("http://a.wild.test:PLAIN/w"), "GET /w"),
    "two labels below a wildcard": (get("http://deep.b.wild.test:PLAIN/w"), "GET /w"),
    "a name that starts as an address": (get("http://10.0.0.1.wild.test:PLAIN/n"), "GET /n"),
    "a granted address": (get("http://127.0.0.1:PLAIN/ip"), "GET /ip"),
    "its IPv4-mapped form": (get("http://[::ffff:7f00:1]:PLAIN/ip"), "GET /ip"),
    "https without a tunnel": (get("https://api.test:TLS/s"), "GET /s"),
    "a route": (get(f"{CRM}/contacts?q=../a%2Fb"), "GET /api/contacts?q=../a%2Fb"),
    "a route's root": (get(CRM), "GET /api/"),
    "dots in a name": (get(f"{CRM}/a..b/.c/100%25"), "GET /api/a..b/.c/100%25"),
    "a route to loopback": (get("http://local.gate.internal/x", method="DELETE"), "DELETE /v1/x"),
    "plain HTTP in a tunnel": (
        get("crm.gate.internal:80", method="CONNECT") + get("/t"),
        "GET /api/t",
    ),
}
MALFORMED_HOSTS = [
    *("2130706433", "0x7f000001", "0x7f.0.0.1", "0177.0.0.1", "127.1", "127.0.0.1.", "::1"),
    *("[api.test]", "[127.0.0.1]", "api.test..", ".api.test", "api%2etest", "api.test%00"),
    *("api.test\0.other.test", "api.test\r.other.test", "api.test\\.other.test", "\xe4pi.test"),
    *("api.test@other.test", "other.test@api.test", "other.test\0.wild.test"),
]
LEAVING_PATHS = [
    *("/../never", "/a/../../never", "/%2e%2E/never", "/.%2e/never", "/..;/never", "/./never"),
    *("/..%2fnever", "/a%2Fnever", "/..%5cnever", "/..\\never", "/%252e%252e/never", "/never/.."),
    *("/%c0%ae%c0%ae/never", "/never%00", "/%25%32%65%25%32%65/never", "/never/..?a"),
    *("/%252%65%252%65/never", "/..%252%66never", "/\xc0\xae\xc0\xae/never", "/%u002e./never"),
]
REFUSED = {
    "another name": (get("http://other.test:PLAIN/never"), 403),
    "another port": (get("http://api.test:INSIDE/never"), 403),
    "a wildcard's own name": (get("http://wild.test:PLAIN/never"), 403),
    "part of a label": (get("http://evilwild.test:PLAIN/never"), 403),
    "a granted name as a prefix": (get("http://api.test.other.test:PLAIN/never"), 403),
    "a granted name in Host": (get("http://other.test:PLAIN/never", "Host: api.test:PLAIN"), 403),
    "a granted name in the fragment": (get("http://other.test:PLAIN#@api.test:PLAIN/never"), 403),
    "a tunnel to another name": (get("other.test:TLS", method="CONNECT"), 403),
    "a tunnel with no port": (get("api.test", method="CONNECT"), 400),
    "a name whose address is private": (get("http://inside.wild.test:INSIDE/never"), 403),
    "a tunnel to it": (get("inside.wild.test:INSIDE", method="CONNECT"), 403),
    "an address that is not in `private`": (get("http://127.0.0.2:INSIDE/never"), 403),
    "a route's own origin": (get("https://crm.test:TLS/api/never"), 403),
    "an unknown route": (get("http://erp.gate.internal/never"), 403),
    "a route's other method": (get(f"{CRM}/never", method="DELETE"), 403),
    "TRACE, which would echo a secret": (
        get("http://local.gate.internal/never", method="TRACE"),
        403,
    ),
    "TRACE to a host": (get("http://api.test:PLAIN/never", method="trace"), 403),
    "no URL": (get("/never", "Host: api.test:PLAIN"), 400),
    "another scheme": (get("ftp://api.test:PLAIN/never"), 400),
    "two framings": (
        get("http://api.test:PLAIN/never", "Content-Length: 4", "Transfer-Encoding: chunked"),
        400,
    ),
    "another encoding": (get("http://api.test:PLAIN/never", "Transfer-Encoding: gzip"), 400),
    "a huge head": (get("http://api.test:PLAIN/never", "A: " + "a" * 300_000), 400),
    "a refused upload": (
        get("http://other.test:PLAIN/never", "Content-Length: 2000000", body="a" * 2_000_000),
        403,
    ),
    "a host that is down": (get("http://api.test:DEAD/never"), 502),
    "a name with no address": (get("http://absent.wild.test:PLAIN/never"), 502),
    "a route with another's certificate": (get("http://untrusted.gate.internal/never"), 502),
    "a route that is down": (get("http://down.gate.internal/never"), 502),
    **{f"URL {h!a}": (get(f"http://{h}:PLAIN/never"), 400) for h in MALFORMED_HOSTS},
    **{f"tunnel {h!a}": (get(f"{h}:PLAIN", method="CONNECT"), 400) for h in MALFORMED_HOSTS},
    **{f"path {path!a}": (get(CRM + path), 403) for path in LEAVING_PATHS},
}
OTHERS = {
    "each request": get("http://api.test:PLAIN/1")
    + get("http://api.test:PLAIN/2")
    + get("http://other.test:PLAIN/never"),
    "each request in a tunnel": get("api.test:PLAIN", method="CONNECT")
    + get("/3", "Host: other.test")
    + get("http://other.test:PLAIN/never"),
    "another protocol": get("api.test:PLAIN", method="CONNECT") + "SSH-2.0-never\r\n\r\n",
    "a body": get(
        f"{CRM}/body",
        *("Transfer-Encoding: chunked", "authorization: mine", "X_HTTP_Method_Override: DELETE"),
        *("Host: other.test", "Connection: Authorization, X-Hop", "X-Hop: 1", "X-Kept: 1"),
        method="POST",
        body="3\r\nabc\r\n2;x=y\r\nde\r\n0\r\nAuthorization: mine\r\n\r\n",
    ),
    "a redirect out": get(f"{CRM}/out"),
    "a redirect within": get(f"{CRM}/within"),
    "a redirect by URL": get(f"{CRM}/url"),
    "links": get(f"{CRM}/links"),
    "a tunnel that is never used": get("10.0.0.1.wild.test:TLS", method="CONNECT"),
    "a redirect beside": get(f"{CRM}/beside"),
    "a body that ends with its connection": get("http://api.test:PLAIN/unsized"),
    "a head alone": get("http://api.test:PLAIN/h", method="HEAD") + get("http://api.test:PLAIN/4"),
}
TUNNELS = {
    "its own name": ("api.test:TLS", "API.test", "/tunnel"),
    "an address, with no name": ("127.0.0.1:TLS", None, "/address"),
    "another's name": ("api.test:TLS", "other.test", "/never"),
    "another granted name": ("api.test:TLS", "a.wild.test", "/never"),
    "no name": ("api.test:TLS", None, "/never"),
    "an address, with a name": ("127.0.0.1:TLS", "other.test", "/never"),
}


def redirect(location):
    return lambda handler: handler.reply(b"", 302, Location=location)


def unsized(handler):
    handler.wfile.write(b"HTTP/1.1 103 Early\r\n\r\nHTTP/1.0 200 OK\r\n\r\nto the end")
    handler.close_connection = True


@pytest.fixture(scope="module", params=SETTINGS, ids="-".join)
def tried(request, world, origin_for, granting, stack):
    tier, start, user = request.param
    plain, tls, inside = origin_for(), origin_for(world.certificate), origin_for(None, "127.0.0.2")
    dead = stack.enter_context(socket.socket())
    dead.bind(("127.0.0.1", 0))
    ports = {"PLAIN": plain.port, "TLS": tls.port, "INSIDE": inside.port}
    ports["DEAD"] = dead.getsockname()[1]

    def with_ports(value):
        text = json.dumps(value)
        for name, port in ports.items():
            text = text.replace(f":{name}", f":{port}")
        return text

    plain.pages["/unsized"] = unsized
    tls.pages["/api/out"] = redirect(f"http://other.test:{plain.port}/never")
    tls.pages["/api/within"] = redirect("/api/contacts/?a[]=1")
    tls.pages["/api/url"] = redirect(f"https://CRM.test:{tls.port}/api/a/../b")
    links = f'<https://crm.test:{tls.port}/api/links?page=2>; rel="next", <https://other.test/>'
    tls.pages["/api/links"] = lambda page: page.reply(b"", Link=links)
    tls.pages["/api/beside"] = redirect("../api-never")
    secret = {"headers": {"Authorization": "Bearer ${CRM_TOKEN}"}}
    network = {
        "allow": [
            *(
                "api.test:PLAIN",
                "api.test:TLS",
                "api.test:DEAD",
                "127.0.0.1:PLAIN",
                "127.0.0.1:TLS",
            ),
            *("*.wild.test:PLAIN", "*.wild.test:TLS", "*.wild.test:INSIDE", "127.0.0.2:INSIDE"),
        ],
        "private": ["127.0.0.1"],
        "routes": {
            "crm": {"url": "https://crm.test:TLS/api/", "methods": ["GET", "POST"], **secret},
            "local": {"url": "http://localhost:PLAIN/v1", **secret},
            "untrusted": {"url": "https://uncertified.test:TLS/", **secret},
            "down": {"url": "https://crm.test:DEAD/", **secret},
        },
    }
    policy = json.loads(with_ports({"extends": "none", "network": network}))
    audit_log = world.folder / f"{tier}-{start}" / "audit.jsonl"
    audit_log.parent.mkdir()
    audit_log.parent.chmod(0o777)
    flags = ["--min-isolation", tier, "--audit-log", audit_log, *(NO_POOLS * (start == "cold"))]
    daemon = granting(policy, *flags, user=user, CRM_TOKEN=SECRET + "\n")

    requests = {name: case[0] for name, case in (PASSED | REFUSED).items()} | OTHERS
    stdin = with_ports({"requests": requests, "tunnels": TUNNELS, "port": plain.port})
    if start == "cold":
        result = daemon.run(PROBE, stdin=stdin).json
    else:
        result = run_warm(daemon, PROBE, stdin=stdin)
    record = result["record"]
    assert (record["isolation"], record["pool"] is None) == (tier, start == "cold")
    answers = json.loads(output_of(result))
    return SimpleNamespace(**locals())


def statuses(answer):
    return [int(part[:3]) for part in answer.split("HTTP/1.1 ")[1:]]


def seen_at(origin, path):
    return next(seen for seen in origin.seen if seen.path == path)


def test_what_is_granted_passes(tried):
    bodies = {name: tried.answers[name].rpartition("\r\n\r\n")[2] for name in PASSED}
    assert bodies == {name: body for name, (_, body) in PASSED.items()}


def test_all_else_is_refused_with_its_cause(tried):
    found = {name: statuses(tried.answers[name]) for name in REFUSED}
    assert found == {name: [status] for name, (_, status) in REFUSED.items()}
    assert "certificate is not trusted" in tried.answers["a route with another's certificate"]
    assert "`private` does not list" in tried.answers["a name whose address is private"]


def test_nothing_that_was_refused_reached_a_server(tried):
    assert tried.plain.seen
    assert [path for path in tried.plain.paths() + tried.tls.paths() if "never" in path] == []
    assert tried.inside.connections == 0


def test_a_refusal_says_what_is_granted_even_in_its_status_line(tried):
    for name in "another name", "a tunnel to another name":
        status_line = tried.answers[name].partition("\r\n")[0]
        assert "other.test:" in status_line
        assert f"api.test:{tried.plain.port}" in status_line
        assert "http://crm.gate.internal/ (GET POST)" in status_line


def test_a_refusal_echoes_nothing_of_the_request(tried):
    assert [name for name in REFUSED if "never" in tried.answers[name]] == []


def test_each_request_of_a_connection_is_judged(tried):
    assert statuses(tried.answers["each request"]) == [200, 200, 403]
    assert statuses(tried.answers["each request in a tunnel"]) == [200, 200, 403]
    assert statuses(tried.answers["another protocol"]) == [200, 400]
    assert seen_at(tried.plain, "/3").headers.get_all("Host") == [f"api.test:{tried.plain.port}"]


def test_only_a_name_that_has_passed_is_resolved_and_only_once(tried, world):
    """The resolver opens its hosts file at every look-up."""
    code = """import sys, urllib.request
try: urllib.request.urlopen(sys.argv[1])
except OSError: pass"""

    def look_ups(host):
        with Openings(world.folder / "hosts") as openings:
            output_of(tried.daemon.run(code, args=[f"http://{host}:{tried.plain.port}/"]).json)
            return openings.count()

    assert [look_ups("other.test"), look_ups("api.test")] == [0, 1]


def test_a_tunnel_must_name_its_own_host(tried):
    found = {name: tried.answers[name].rpartition("\r\n\r\n")[2] for name in TUNNELS}
    passed = {"its own name": "GET /tunnel", "an address, with no name": "GET /address"}
    assert found == dict.fromkeys(TUNNELS, "no handshake") | passed


def test_the_sandbox_has_no_resolver_and_no_other_way_out(tried):
    assert tried.answers["cannot resolve"]
    assert tried.answers["cannot connect"]
    assert set(tried.answers["routes"]) <= {"lo"}


def test_a_route_sets_its_own_headers_whatever_the_script_sends(tried):
    seen = seen_at(tried.tls, "/api/body")
    assert seen.body == b"abcde"
    assert sorted(seen.headers.items()) == [
        ("Authorization", f"Bearer {SECRET}"),
        ("Connection", "close"),
        ("Host", f"crm.test:{tried.tls.port}"),
        ("Transfer-Encoding", "chunked"),
        ("X-Kept", "1"),
    ]


def test_the_secret_goes_only_to_its_route(tried):
    for seen in tried.plain.seen + tried.tls.seen:
        assert ("Authorization" in seen.headers) == seen.path.startswith(("/api/", "/v1/"))


def test_the_secret_is_in_no_sandbox_log_record_or_description(tried):
    description = tried.daemon.request("GET", "/v1/describe").body.decode()
    assert "${CRM_TOKEN}" in description
    assert "HTTPS_PROXY=" in tried.answers["in sight"]
    logs = tried.daemon.log_path.read_text() + tried.audit_log.read_text()
    assert "crm.gate.internal" in logs
    assert SECRET not in json.dumps(tried.result) + description + logs


def test_the_sandbox_gets_the_operators_certificates_without_their_key(tried):
    assert tried.answers["in sight"].count("BEGIN CERTIFICATE") == 1
    assert "PRIVATE KEY" not in tried.answers["in sight"]


def test_a_redirect_is_handed_back(tried):
    def location(name):
        assert statuses(tried.answers[name]) == [302]
        return tried.answers[name].partition("Location: ")[2].partition("\r\n")[0]

    assert location("a redirect out") == f"http://other.test:{tried.plain.port}/never"
    assert location("a redirect within") == f"{CRM}/contacts/?a[]=1"
    assert location("a redirect by URL") == f"{CRM}/b"
    assert location("a redirect beside") == f"https://crm.test:{tried.tls.port}/api-never"


def test_a_link_to_the_next_page_leads_through_the_route(tried):
    assert (
        f'Link: <{CRM}/links?page=2>; rel="next", <https://other.test/>' in tried.answers["links"]
    )


def test_bodies_keep_their_framing(tried):
    assert tried.answers["a body that ends with its connection"].endswith(
        "Transfer-Encoding: chunked\r\n\r\na\r\nto the end\r\n0\r\n\r\n"
    )
    assert "Content-Length: 7\r\n\r\nHTTP/1.1 200" in tried.answers["a head alone"]


def test_the_record_has_each_host_its_decision_and_its_bytes(tried):
    uses = {(u["host"], u["port"], u["decision"]): u for u in tried.record["network"]}
    wild = uses["a.wild.test", tried.plain.port, "allowed"]
    assert wild["requests"] == 1
    assert wild["bytes_received"] == len(tried.answers["one label below a wildcard"])
    sent = f"GET /w HTTP/1.1\r\nHost: a.wild.test:{tried.plain.port}\r\nConnection: close\r\n"
    assert wild["bytes_sent"] == len(sent)
    assert uses["evilwild.test", tried.plain.port, "refused"]["reason"].endswith("is not granted")
    assert "SNI" in uses["api.test", tried.tls.port, "refused"]["reason"]
    assert "refused" in uses["api.test", tried.ports["DEAD"], "failed"]["reason"]
    assert uses["10.0.0.1.wild.test", tried.tls.port, "allowed"]["requests"] == 0
    assert (None, None, "refused") in uses
    assert not tried.record["network_truncated"]
