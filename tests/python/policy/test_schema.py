"""The schema and the loader must accept the same policies."""

import json
import re

import pytest
import tomllib
from jsonschema import Draft7Validator
from support.program import ROOT, importgate

SCHEMA = json.loads((ROOT / "policies/policy.schema.json").read_text())
VALIDATOR = Draft7Validator(SCHEMA)
ROUTE = SCHEMA["definitions"]["route"]["properties"]
ENTRIES = [
    *["os", "os.path", "os.*", "*", "@stdlib", r"re:a\w+", " os ", "modulé", "scikit-learn"],
    *["node:fs", "node:*", "fs/promises", "@a/b", "@a/*", "lodash.get", "", "os, sys", "os*"],
    *["*.os", "re:", "@stdlb", "./a", "fs/", "node:", "requests>=2", "a/../b", 1, None],
]
PATHS = ["a", "a/**", "[a-z].py", "", "!a", "a\\b", "{a,b}", "../a", "a..b", 1]
VALUES = [1, 2, True, None, "standard", "none", "ignore", "", [], ["network"], [{}], {}, {"a": "b"}]
HOSTS = [
    *["a.example", "A.example.", "*.a.example:80", "10.1.2.3:65535", "[::1]:80", "localhost", ""],
    *["*", "*.10.1.2.3", "a:0", "a:65536", "::1", "127.1", "0x7f", "010.1.2.3", "bücher.example"],
    *["https://a.example", "a.example/b", "me@a.example", "a..example", "a.gate.internal", 1],
]
RANGES = ["10.0.0.0/8", "10.1.2.3", "fd00::/8", "::1", "10.0.0.0/33", "::/129", "10/8", "a", "", 1]
URL = "https://a.example"
URLS = [
    *[URL, "HTTPS://a.example:8443/b/%41", "http://localhost:80/", "http://127.0.0.1", "a.example"],
    *["http://a.example", "https://me@a.example", f"{URL}/?b", f"{URL}/../b", f"{URL}/a b", 1],
]
HEADERS = [
    *[{"Accept": "a"}, {"Authorization": "a ${B}"}, {"Authorization": "a"}, {"X-Api-KEY": "a"}],
    *[{"Cookie": "$a"}, {"HOST": "a"}, {"Proxy-A": "a"}, {"a b": "c"}, {"a": "é"}, {"a": 1}, []],
]


def network_tables():
    yield from ({"allow": [host]} for host in HOSTS)
    yield from ({"private": [text]} for text in RANGES)
    yield from ({"routes": {name: {"url": URL}}} for name in ("a-1", "A", "-"))
    routes = [{}, [], {"url": URL, "path": "a"}, *({"url": url} for url in URLS)]
    routes += [{"url": URL, "methods": methods} for methods in (["GET"], ["get"], [], "GET")]
    routes += [{"url": URL, "headers": headers} for headers in HEADERS]
    yield from ({"routes": {"a": route}} for route in routes)


def policies():
    yield from (tomllib.loads(path.read_text()) for path in (ROOT / "policies").glob("*.toml"))
    yield from (
        [],
        {"alow": []},
        {"javascript": {"exec": "ignore"}},
        {"overrides": [{"paths": []}]},
    )
    yield from ({"reasons": {"a": value}} for value in ("x" * 1024, "x" * 1025, 1, {"b": "c"}))
    yield from ({"reasons": {"mode": "a"}}, {"overrides": [{"paths": ["a"], "mode": "none"}]})
    yield {"reasons": {"network": "a"}}
    yield from ({"network": table} for table in network_tables())
    for entry in ENTRIES:
        yield from ({"allow": [entry]}, {"deny": [entry]}, {"javascript": {"deny": [entry]}})
    for path in PATHS:
        yield from ({"exclude": [path]}, {"overrides": [{"paths": [path], "allow": ["a"]}]})
    for key, rule in SCHEMA["properties"].items():
        yield from ({key: value} for value in rule.get("enum", []))
        yield from ({key: [value]} for value in rule.get("items", {}).get("enum", []))
        # No schema knows which files there are.
        yield from ({key: value} for value in VALUES if (key, value) != ("extends", "ignore"))


def load(write, policy):
    return importgate("check", "-", "--policy", write("p.json", json.dumps(policy)), input="")


def test_the_schema_accepts_exactly_what_loads(write):
    Draft7Validator.check_schema(SCHEMA)
    outcomes = [(p, VALIDATOR.is_valid(p), load(write, p).returncode == 0) for p in policies()]
    assert [outcome for outcome in outcomes if outcome[1] != outcome[2]] == []
    assert {valid for _, valid, _ in outcomes} == {True, False}


@pytest.mark.parametrize(
    ("policy", "known"),
    [
        ({"####": 1}, SCHEMA["properties"]),
        ({"mode": "####"}, SCHEMA["properties"]["mode"]["enum"]),
        ({"exec": "####"}, SCHEMA["properties"]["exec"]["enum"]),
        ({"deny_effects": ["####"]}, SCHEMA["properties"]["deny_effects"]["items"]["enum"]),
        ({"javascript": {"####": 1}}, SCHEMA["properties"]["javascript"]["properties"]),
        ({"network": {"####": 1}}, SCHEMA["properties"]["network"]["properties"]),
        ({"network": {"routes": {"a": {"####": 1}}}}, ROUTE),
        (
            {"network": {"routes": {"a": {"url": URL, "methods": ["####"]}}}},
            ROUTE["methods"]["items"]["enum"],
        ),
    ],
)
def test_the_schema_has_every_word_that_the_loader_expects(write, policy, known):
    expected = load(write, policy).stderr.partition("expected one of")[2]
    assert sorted(re.findall("`(.*?)`", expected)) == sorted(known)
