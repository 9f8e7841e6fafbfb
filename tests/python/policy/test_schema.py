"""The schema and the loader must accept the same policies."""

import json
import re

import pytest
import tomllib
from jsonschema import Draft7Validator
from support.program import ROOT, importgate

SCHEMA = json.loads((ROOT / "policies/policy.schema.json").read_text())
VALIDATOR = Draft7Validator(SCHEMA)
ENTRIES = [
    *["os", "os.path", "os.*", "*", "@stdlib", r"re:a\w+", " os ", "modulé", "scikit-learn"],
    *["node:fs", "node:*", "fs/promises", "@a/b", "@a/*", "lodash.get", "", "os, sys", "os*"],
    *["*.os", "re:", "@stdlb", "./a", "fs/", "node:", "requests>=2", "a/../b", 1, None],
]
PATHS = ["a", "a/**", "[a-z].py", "", "!a", "a\\b", "{a,b}", "../a", "a..b", 1]
VALUES = [1, 2, True, None, "standard", "none", "ignore", "", [], ["network"], [{}], {}, {"a": "b"}]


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
    ],
)
def test_the_schema_has_every_word_that_the_loader_expects(write, policy, known):
    expected = load(write, policy).stderr.partition("expected one of")[2]
    assert re.findall("`(.*?)`", expected) == list(known)
