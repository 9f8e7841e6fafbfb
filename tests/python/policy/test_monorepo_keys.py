"""What the policy commands make of locks, nested policies, fuller overrides and paths."""

import json

import pytest
from support.program import importgate

LINT = 'extends = "lint"\n'
EVERY_KEY = """
extends = "lint"
nested = true
locked = ["requests"]
[javascript]
locked = ["axios"]
[[overrides]]
paths = ["domain/"]
mode = "allowlist"
computed = "reject"
exec = "resolve"
indirect = true
deny = ["shop.api"]
reasons."shop.api" = "layers"
javascript = { mode = "denylist", deny = ["./src/api"] }
"""


def changes(write, before, after):
    done = importgate(
        "policy", "diff", write("a.toml", before), write("b.toml", after), "--format=json"
    )
    return [(c["direction"], c["message"], c["paths"]) for c in json.loads(done.stdout)["changes"]]


@pytest.mark.parametrize("form", ["toml", "json"])
def test_show_writes_every_key(write, form):
    shown = importgate("policy", "show", write("p.toml", EVERY_KEY), "--format", form)
    assert (shown.returncode, shown.stderr) == (0, "")
    assert "layers" in shown.stdout
    assert changes(write, EVERY_KEY, shown.stdout) == []


@pytest.mark.parametrize(
    ("old", "new", "message", "paths"),
    [
        ('locked = ["requests"]', 'deny = ["requests"]', "`requests` is no longer locked", []),
        ("indirect = true", "", "`indirect` changes from `true` to `false`", ["domain/"]),
        ('computed = "reject"', "", "`computed` changes from `reject` to `ignore`", ["domain/"]),
        ('["./src/api"]', '["./src/api/db"]', "`./src/api` is newly allowed", ["domain/"]),
        ("nested = true", "", "the policies in folders below no longer apply", []),
    ],
)
def test_diff_finds_what_is_looser(write, old, new, message, paths):
    assert changes(write, EVERY_KEY, EVERY_KEY.replace(old, new)) == [("looser", message, paths)]


def test_diff_says_where_a_narrower_path_undoes_a_change(write):
    policy = '[[overrides]]\npaths = ["{}"]\nallow = ["pytest"]'
    [(_, message, paths)] = changes(write, policy.format("tests/"), policy.format("tests/**"))
    assert (paths, message) == (["tests/"], "`pytest` is newly refused, but not under `tests/**`")


def test_explain_names_a_lock_a_path_and_a_nested_policy(write):
    write("importgate.toml", EVERY_KEY)
    write("team/importgate.toml", 'allow = ["requests"]')
    locked = importgate("policy", "explain", "requests", "--path", "team/a.py")
    assert locked.returncode == 1
    assert "Decided by deny `requests` (importgate.toml:4), in `locked`." in locked.stdout
    assert "(team/importgate.toml:1), in the policy itself: nothing undoes a lock" in locked.stdout
    assert importgate("policy", "explain", "./src/api/a.ts").returncode == 0
    layer = importgate("policy", "explain", "./src/api/a.ts", "--path", "domain/a.ts")
    assert layer.returncode == 1 and "Under `indirect`" in layer.stdout


@pytest.mark.parametrize(
    ("policy", "words"),
    [
        ('locked = ["a"]\nallow = ["a.b"]', "never applies, since `a` is locked"),
        ('[[overrides]]\npaths = ["a"]\nindirect = true', "`indirect` has no effect"),
        ('allow = ["axios"]\n[javascript]\ndeny = ["axios"]', "under `javascript.allow`"),
    ],
)
def test_lint_finds_keys_that_cannot_work(write, policy, words):
    assert words in importgate("policy", "lint", write("p.toml", LINT + policy)).stdout


def test_lint_is_short_on_a_ban_list_and_silent_under_lint(write):
    plain = importgate("policy", "lint", write("p.toml", 'mode = "denylist"\ndeny = ["pickle"]'))
    assert len(plain.stdout.splitlines()) == 2 and 'extends = "lint"' in plain.stdout
    quiet = importgate("policy", "lint", write("p.toml", EVERY_KEY))
    assert quiet.stdout.startswith("0 errors, 0 warnings")


def test_examples_meet_nested_policies_and_locks(write):
    write("importgate.toml", EVERY_KEY)
    write("team/importgate.toml", LINT + '[javascript]\ndeny = ["moment"]')
    write("team/a.ts", 'import "axios"; // refused: locked\nimport "moment"; // refused: moment\n')
    assert importgate("policy", "test", "team").stdout == "2 expectations in 1 file: 0 failures.\n"


def test_init_starts_from_lint_and_allows_what_teams_take_for_one_package(write):
    write("a.py", "import logging, google.protobuf.json_format\nlogging.getLogger(eval(name))")
    assert importgate("policy", "init").returncode == 0
    write("b.py", "import logging, google.protobuf\nlogging.INFO")
    assert importgate("check").returncode == 0
    write("b.py", "from google.cloud import bigquery")
    assert importgate("check").returncode == 1


def test_init_from_ruff_says_what_a_check_will_refuse(write):
    write("ruff.toml", '[lint.flake8-tidy-imports.banned-api]\npickle.msg = "no"')
    cell = {"cell_type": "code", "source": "%pip install a"}
    write("a.ipynb", json.dumps({"cells": [cell]}))
    write("a.py", "import pickle  # noqa: TID251")
    done = importgate("policy", "init", "--from-ruff")
    assert done.returncode == 0
    assert done.stdout.startswith("a.py:1: denylisted") and "reads no `# noqa`" in done.stdout
    assert "a.ipynb" not in done.stdout
