import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from support.policies import answer
from support.program import PATIENCE, importgate

RUFF = """[lint]
select = ["TID251"]
[lint.flake8-tidy-imports.banned-api]
requests.msg = "use \\"httpx\\""
"os.system" = { msg = "use subprocess" }
shell = { msg = "gone" }
[lint.per-file-ignores]
"tools/*.py" = ["E501", "TID251"]
"conftest.py" = ["TID"]
"app/*" = ["E501", "TID252"]
"""


def test_init_allows_what_the_code_uses_and_no_more(write):
    write("shop/__init__.py", "from . import cart\nimport shop.cart, numpy.linalg, json, socket")
    write("shop/cart.py", "import os, sys, signal\nos.path.join(os.environ.get('A'))\nprint(sys)")
    write("shop/web.py", "import urllib.request, signal\nurllib.request.urlopen(signal.SIGINT)")
    write("ui.js", 'require("node:fs/promises"); require("@a/b/c")')
    assert importgate("policy", "init").returncode == 0
    assert importgate("check").returncode == 0
    policy = answer("show")[1]
    assert policy["allow"] == [
        *["json", "numpy", "os.environ", "os.path.join", "signal", "socket", "sys"],
        "urllib.request",
    ]
    assert policy["javascript"]["allow"] == ["@a/b", "fs"]
    assert importgate("check", "-", input="import os\nos.system('')").returncode == 1


def test_init_names_what_no_list_can_allow(write):
    write("a.py", "import json\neval(input())")
    write("b.py", "import (")
    done = importgate("policy", "init")
    assert done.returncode == 1
    assert "a.py" not in done.stdout
    for words in ("b.py:1: syntax", "check --write-baseline"):
        assert words in done.stdout
    assert answer("show")[1]["allow"] == ["json"]


@pytest.mark.parametrize(
    ("name", "text"), [("importgate.toml", "# mine"), ("pyproject.toml", "[tool.importgate]")]
)
def test_init_replaces_a_policy_only_by_force(write, name, text):
    write(name, text)
    write("a.py", "import json")
    done = importgate("policy", "init")
    assert (done.returncode, "--force" in done.stderr, Path(name).read_text()) == (2, True, text)
    assert 'allow = ["json"]' in importgate("policy", "init", "--output", "-").stdout
    assert importgate("policy", "init", "--force").returncode == 0
    assert answer("show")[1]["allow"] == ["json"]


def test_init_writes_nothing_without_code(write):
    assert importgate("policy", "init").returncode == 2
    assert not Path("importgate.toml").exists()


@pytest.mark.parametrize("name", ["ruff.toml", ".ruff.toml", "pyproject.toml"])
def test_a_converted_policy_refuses_what_ruff_does(write, name):
    write(name, RUFF.replace("[lint", "[tool.ruff.lint") if name == "pyproject.toml" else RUFF)
    code = "import requests\nimport os, json\nos.system('')\nprint(os)\neval(input())\nimport shell"
    for path in ("app/a.py", "app/conftest.py", "tools/a.py", "tools/deep/b.py"):
        write(path, code)
    assert importgate("policy", "init", "--from-ruff").returncode == 0

    command = [sys.executable, "-m", "ruff", "check", "--no-cache", "--output-format", "json"]
    banned = json.loads(subprocess.run(command, capture_output=True, timeout=PATIENCE).stdout)
    report = json.loads(importgate("check", "--format", "json").stdout)
    ours = [
        (str(Path(file["path"]).resolve()), finding["line"])
        for file in report["files"]
        for finding in file["findings"]
        if finding["decision"] == "refused"
    ]
    assert ours == [(item["filename"], item["location"]["row"]) for item in banned] != []
    assert answer("explain", "requests")[1]["reason"] == 'use "httpx"'


def test_what_cannot_be_converted_is_named(write):
    write("conf/r.toml", RUFF + '"!src/**" = ["ALL"]')
    done = importgate("policy", "init", "--from-ruff", "conf/r.toml")
    assert (done.returncode, "conf/r.toml:11: `!src/**`" in done.stdout) == (1, True), done.stdout
    assert answer("show")[1]["overrides"][0]["paths"] == ["conf/**/conftest.py", "conf/tools/**.py"]
    done = importgate("policy", "init", "--force", "--from-ruff", write("ruff.toml", ""))
    assert (done.returncode, "banned-api" in done.stderr) == (2, True)


def test_init_does_not_hide_a_policy_further_up(write):
    write("importgate.toml", "")
    write("src/a.py", "import json")
    done = importgate("policy", "init", cwd="src")
    assert (done.returncode, "../importgate.toml has a policy" in done.stderr) == (2, True)
    assert not Path("src/importgate.toml").exists()


@pytest.mark.parametrize("code", ["import json", "eval(input())"])
@pytest.mark.parametrize("output", ["importgate.toml", "ci/team's policy.toml"])
def test_the_command_that_init_prints_passes(write, code, output):
    write("my src/a.py", code)
    write("ci/other.py", "import socket")
    said = importgate("policy", "init", "--output", output, "my src").stdout
    program, *arguments = shlex.split(said.split("`")[-2])
    assert (program, importgate(*arguments).returncode) == ("importgate", 0)
