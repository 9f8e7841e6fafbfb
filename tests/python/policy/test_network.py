"""What the `policy` commands and `check` make of a [network] table. Nothing here connects."""

import ipaddress
import json

import pytest
from support.policies import answer
from support.program import importgate
from support.project import Project, notebook

AGENT = 'extends = "agent"\n[network]\n'
GRANTS = (
    AGENT
    + """allow = ["example.org", "*.example.com",
  "10.1.2.3:8080", "192.168.0.7"]
private = ["10.0.0.0/8"]
[network.routes.crm-2]
url = "https://crm.example.com/api/"
methods = ["GET"]
headers = { Authorization = "Bearer ${UNSET_TOKEN}", "X.Y" = 'a "b" \\c' }
"""
)


def route(url="https://a.example/v1/", rest=""):
    return f"[network.routes.a]\nurl = '{url}'\n{rest}"


@pytest.mark.parametrize(
    ("tight", "loose", "said"),
    [
        ("", "allow = ['a.example']", "`a.example` is newly granted"),
        ("allow = ['a.example']", "allow = ['a.example', 'a.example:80']", "`a.example:80`"),
        ("allow = ['b.a.example']", "allow = ['*.a.example']", "`*.a.example` is newly"),
        ("allow = ['*.b.a.example']", "allow = ['*.a.example']", "`*.a.example` is newly"),
        ("allow = ['*.a.example']", "allow = ['*.a.example', 'a.example']", "`a.example` is"),
        ("private = ['10.1.0.0/16']", "private = ['10.0.0.0/8']", "`10.0.0.0/8` is newly open"),
        ("", route(), "`a.gate.internal` is a new route, to `https://a.example/v1/`"),
        (route(), route("https://a.example/"), "leads to `https://a.example/` in place"),
        (route(rest="methods = ['GET']"), route(rest="methods = ['GET', 'PUT']"), "takes PUT"),
        (route(), route(rest="headers.Cookie = '${A}'"), "newly sends the header `Cookie`"),
    ],
)
def test_diff_fails_in_the_looser_direction_only(write, tight, loose, said):
    a, b = write("a.toml", AGENT + tight), write("b.toml", AGENT + loose)
    done = importgate("policy", "diff", a, b)
    assert (done.returncode, said in done.stdout, "tighter" in done.stdout) == (1, True, False)
    status, result = answer("diff", b, a)
    assert (status, result["verdict"]) == (0, "tighter"), result


@pytest.mark.parametrize(
    ("one", "other", "verdict"),
    [
        ("allow = ['*.a.example']", "allow = ['*.A.example.:443', 'b.a.example']", "same"),
        (route(rest="headers.a = 'b'"), route(rest="headers.A = 'b'"), "same"),
        (route(), route("https://b.example/v1/"), "looser"),
        (route(rest="headers.A = '${B}'"), route(rest="headers.A = '${C}'"), "looser"),
        (route(), route(rest="headers.Read-Only = 'yes'"), "looser"),
    ],
)
def test_some_differences_are_alike_in_both_directions(write, one, other, verdict):
    a, b = write("a.toml", AGENT + one), write("b.toml", AGENT + other)
    assert [answer("diff", *pair)[1]["verdict"] for pair in ((a, b), (b, a))] == [verdict] * 2


def test_diff_takes_no_table_for_no_grant(write):
    assert answer("diff", "agent", write("p.toml", GRANTS))[0] == 1
    assert answer("diff", "p.toml", "agent")[1]["verdict"] == "tighter"
    status, result = answer("diff", "agent", write("empty.toml", AGENT))
    assert (status, [change["direction"] for change in result["changes"]]) == (0, ["changed"])


@pytest.mark.parametrize("text", [GRANTS, AGENT, AGENT + route("http://[::1]:8000")])
@pytest.mark.parametrize("form", ["toml", "json"])
def test_a_shown_policy_has_the_same_digest(write, monkeypatch, text, form):
    shown = importgate("policy", "show", write("p.toml", text), "--format", form)
    assert (shown.returncode, shown.stderr) == (0, "")
    monkeypatch.setenv("UNSET_TOKEN", "a")

    def digest(policy):
        # The script is refused, so it needs no sandbox.
        done = importgate("run", "-", "--format=json", "--policy", policy, input="import socket")
        return json.loads(done.stdout)["record"]["policy_sha256"]

    assert digest(write(f"flat.{form}", shown.stdout)) == digest("p.toml") != digest("agent")


def test_show_keeps_a_reason_for_a_module_named_network(write):
    policy = write("p.toml", 'deny = ["network"]\n[reasons]\nnetwork = "no"')
    assert answer("show", policy)[1]["reasons"] == {"network": "no"}


@pytest.mark.parametrize(
    ("url", "status", "lines", "said"),
    [
        (
            "https://Example.org/a?b",
            0,
            [3],
            "Granted by `example.org` in `network.allow` (p.toml:3)",
        ),
        ("https://a.example.com", 0, [3], "`*.example.com`"),
        ("http://10.1.2.3:8080/", 0, [4, 5], "`10.0.0.0/8` in `network.private`"),
        ("http://crm-2.gate.internal/a", 0, [7], "`https://crm.example.com/api/`, and takes GET"),
        ("http://localhost:8000/", 0, [], "the sandbox itself"),
        ("http://example.org/", 1, [], "`example.org:80` is not granted; use https://"),
        ("https://192.168.0.7/", 1, [4], "`private` does not list"),
        ("http://erp.gate.internal/", 1, [], "is no route"),
    ],
)
def test_explain_takes_a_url(write, url, status, lines, said):
    done = importgate("policy", "explain", url, write("p.toml", GRANTS))
    assert (done.returncode, said in done.stdout) == (status, True), done.stdout
    result = answer("explain", url, "p.toml")[1]
    assert [entry["line"] for entry in result["entries"]] == lines
    assert result.keys() == answer("explain", "os", "p.toml")[1].keys()


def test_explain_says_what_is_missing():
    done = importgate("policy", "explain", "https://example.org", "none")
    assert (done.returncode, "no [network] table" in done.stdout) == (1, True)
    for url in ["ftp://example.org", "https://", "https://0x7f.1/", "https://a\x1b.example"]:
        done = importgate("policy", "explain", url, "agent")
        assert (done.returncode, "takes an http:// or https:// URL" in done.stderr) == (2, True)


def warnings(write, text):
    status, result = answer("lint", write("p.toml", text))
    assert status == 0
    return [p for p in result["problems"] if p["rule"] not in ("hole", "unrestricted")]


@pytest.mark.parametrize(
    ("text", "rule", "line", "said"),
    [
        (AGENT + "allow = ['10.1.2.3:80']", "dead", 3, "add `10.1.2.3` to `private`"),
        (AGENT + "allow = ['localhost:8000']", "dead", 3, "add `127.0.0.1` to `private`"),
        (AGENT + "allow = ['sandbox']", "dead", 3, "the sandbox itself"),
        (AGENT + "private = ['10.0.0.0/8']\n" + route(), "dead", 3, "a route needs no"),
        (AGENT + "allow = ['*.com']", "broad-grant", 3, "top-level domain"),
        (AGENT + "allow = ['*.co.uk']", "broad-grant", 3, "top-level domain"),
        (AGENT + "allow = ['a']\nprivate = ['0.0.0.0/0']", "broad-grant", 4, "metadata"),
        (AGENT + "allow = ['a']\nprivate = ['fe80::/10']", "broad-grant", 4, "link-local"),
        (AGENT + "allow = ['a.b.example',\n'*.b.example']", "duplicate", 3, "(p.toml:4)"),
        (AGENT + "allow = ['a.example',\n'A.example:443']", "duplicate", 4, "(p.toml:3)"),
        (AGENT + "allow = ['a']\nprivate = ['10.0.0.0/8', '10.0.0.1']", "duplicate", 4, "/32"),
        ("extends = 'standard'\n[network]\nallow = ['a']", "no-client", 2, "extend `agent`"),
        ("deny_effects = ['network']\n" + AGENT + "allow = ['a']", "no-client", 3, "deny_effects"),
    ],
)
def test_lint_warns(write, text, rule, line, said):
    (problem,) = warnings(write, text)
    assert (problem["rule"], problem["line"], said in problem["message"]) == (rule, line, True)


@pytest.mark.parametrize(
    "text",
    [
        GRANTS.replace(', "192.168.0.7"', ""),
        AGENT,
        AGENT + "allow = ['localhost:8000', '*.internal']\nprivate = ['127.0.0.1', '::1']",
        "extends = 'standard'\nallow = ['urllib.request']\nnetwork.allow = ['a']",
        "extends = 'standard'\nallow = ['acme_client']\nnetwork.allow = ['a']",
        "extends = 'standard'\nshell = true\nnetwork.allow = ['a']",
        "javascript.allow = ['path']\nnetwork.allow = ['a']",
    ],
)
def test_lint_passes_sensible_grants(write, text):
    assert warnings(write, text) == []


def test_no_address_is_public_that_python_takes_for_special(write):
    addresses = [ipaddress.IPv4Address(f"{a}.{b}.0.1") for a in range(256) for b in (0, 18, 168)]
    addresses += [ipaddress.IPv6Address(f"{a:x}::1") for a in range(0x100, 0x10000, 0x100)]
    addresses += [ipaddress.IPv6Address(f"2001:{a:x}::1") for a in range(0, 0x1000, 8)]
    hosts = [f"[{address}]" if address.version == 6 else str(address) for address in addresses]
    lines = ",\n".join(f"'{host}'" for host in hosts)
    barred = {addresses[p["line"] - 3] for p in warnings(write, f"{AGENT}allow = [{lines}]")}
    special = {a for a in addresses if not a.is_global or a.is_multicast or a.is_reserved}
    assert special - barred == set()
    assert {a for a in barred - special if a.version == 4} == set()


def test_examples_can_state_a_refused_url(write):
    example = write(
        "case.py",
        "import requests\n"
        "requests.get('https://example.org')  # allowed\n"
        "requests.get('https://example.net')  # refused: example.net:443\n"
        "requests.put('http://crm-2.gate.internal')  # refused: ungranted-url\n",
    )
    status, result = answer("test", write("p.toml", GRANTS), example)
    assert (status, result["expectations"]) == (0, 3), result


def test_check_follows_the_grants_through_its_cache_sarif_and_a_baseline(tmp_path):
    project = Project(tmp_path)
    project.write(
        {
            "importgate.toml": AGENT,
            "a.js": "fetch('https://[2001:db8::1]/')",
            "n.ipynb": notebook("import httpx\nc = httpx.Client()", "c.get('https://example.org')"),
        }
    )

    def rules():
        results = json.loads(project.check("--format=sarif").stdout)["runs"][0]["results"]
        return [result["ruleId"] for result in results]

    assert rules() == rules() == ["ungranted-url"] * 2
    project.write({"importgate.toml": GRANTS})
    assert rules() == ["ungranted-url"]
    project.check("--write-baseline", "importgate-baseline.txt")
    assert project.check().returncode == 0
    project.write({"a.js": "fetch('https://example.net/')"})
    assert project.check().returncode == 1
