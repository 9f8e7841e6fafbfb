"""Nested policies, locks, overrides and layers."""

import pytest
from support.project import Project


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


LINT = 'extends = "lint"\n'
LOCKING_ROOT = LINT + 'nested = true\nlocked = ["requests"]\n'


def test_each_file_is_judged_by_the_nearest_policy(project):
    code = "import pickle, smtplib, ftplib"
    project.write(
        {
            "importgate.toml": LINT + 'nested = true\ndeny = ["pickle"]',
            "a/pyproject.toml": '[tool.importgate]\nextends = "../importgate.toml"\n'
            'deny = ["smtplib"]',
            "b/importgate.toml": LINT + 'deny = ["ftplib"]\nexclude = ["/old"]',
            "c/pyproject.toml": '[project]\nname = "c"',
        }
        | {f"{folder}/m.py": code for folder in ("a/src", "b", "b/old", "c")}
    )
    expected = {"a/src/m.py": ["pickle", "smtplib"], "b/m.py": ["ftplib"], "c/m.py": ["pickle"]}
    assert project.refused() == expected
    assert "notices" not in project.report()
    assert project.refused(*expected) == expected
    assert project.refused(cwd="a") == {"src/m.py": ["pickle", "smtplib"]}
    project.write({"b/importgate.toml": LINT})
    assert "b/m.py" not in project.refused()


def test_paths_start_at_the_folder_of_the_policy_that_has_them(project):
    project.write(
        {
            "importgate.toml": LINT + 'nested = true\ndeny = ["pickle"]\n'
            '[[overrides]]\npaths = ["a/tests/"]\nallow = ["pickle"]',
            "a/importgate.toml": 'extends = "../importgate.toml"\n[javascript]\ndeny = ["./db"]\n'
            '[[overrides]]\npaths = ["/tools"]\nallow = ["pickle"]',
            "a/db/x.js": "",
            "db/x.js": "",
            "a/m.js": 'import "./db/x.js"; import "../db/x.js";',
        }
        | {f"{folder}/m.py": "import pickle" for folder in ("a/tests", "a/tools", "a/x/tools")}
    )
    assert project.refused() == {"a/m.js": ["./a/db/x.js"], "a/x/tools/m.py": ["pickle"]}


def test_a_broken_nested_policy_is_an_error(project):
    project.write({"importgate.toml": LOCKING_ROOT, "a/importgate.toml": "alow = []", "a/m.py": ""})
    done = project.check()
    assert done.returncode == 2 and "a/importgate.toml:1" in done.stderr


UNDOINGS = {
    "a longer entry": {"a/importgate.toml": 'allow = ["requests", "requests.api"]'},
    "a nested policy that refuses nothing": {"a/importgate.toml": 'mode = "none"'},
    "a nested exclusion": {"a/importgate.toml": 'exclude = ["m.py"]'},
    "an override": {"importgate.toml": LOCKING_ROOT + '[[overrides]]\npaths=["a"]\nmode="none"'},
    "a comment": {"a/m.py": "import requests.api  # importgate: allow requests -- this once"},
    "a local module": {"a/requests/__init__.py": "", "a/requests/api.py": ""},
}


@pytest.mark.parametrize("undoing", UNDOINGS)
def test_nothing_undoes_a_lock(project, undoing):
    project.write({"importgate.toml": LOCKING_ROOT, "a/m.py": "import requests.api"})
    project.write(UNDOINGS[undoing])
    assert project.check("--write-baseline", "importgate-baseline.txt").returncode == 1
    for options in {}, {"cwd": "a"}:
        report = project.report("--allow", "requests", **options)
        [file] = [file for file in report["files"] if file["verdict"] != "allowed"]
        assert [each["rule"] for each in file["findings"]] == ["locked"]


def test_a_lock_on_a_member_or_a_package_holds_in_mode_none(project):
    project.write(
        {
            "importgate.toml": 'mode = "none"\nlocked = ["os.system"]\n'
            '[javascript]\nlocked = ["axios"]',
            "a.py": "import os, socket\nos.getcwd()\nos.system('x')",
            "a.ts": 'import "axios"; import "net";',
        }
    )
    assert project.refused() == {"a.py": ["os.system"], "a.ts": ["axios"]}


def test_an_override_changes_settings_for_its_paths(project):
    code = "import socket\n__import__(name)\neval(text)\nopen('a', 'w')"
    project.write(
        {
            "importgate.toml": """
                deny_effects = ["file-write"]
                [[overrides]]
                paths = ["free/"]
                mode = "none"
                [[overrides]]
                paths = ["loose/"]
                mode = "denylist"
                computed = "ignore"
                exec = "ignore"
                deny = ["socket"]
                reasons.socket = "use the gateway"
                javascript.deny = ["net"]
            """
        }
        | {f"{folder}/a.py": code for folder in ("free", "loose", "strict")}
        | {f"{folder}/a.js": 'import "net"; import "fs";' for folder in ("free", "loose")}
    )
    refused = project.refused()
    assert {path: len(names) for path, names in refused.items()} == {
        "loose/a.js": 1,
        "loose/a.py": 2,
        "strict/a.py": 4,
    }
    assert "use the gateway" in project.check("loose").stdout
    assert "use the gateway" not in project.check("strict").stdout


LAYERS = {
    "importgate.toml": LINT + 'type_checking = "ignore"\n'
    '[[overrides]]\npaths = ["domain/"]\nindirect = true\n'
    'deny = ["shop.api", "requests"]\njavascript.deny = ["./web/api", "axios"]',
    "src/shop/__init__.py": "",
    "src/shop/api.py": "",
    "src/shop/helpers.py": "from . import text, cycle",
    "src/shop/cycle.py": "import shop.helpers",
    "src/shop/text.py": "import json\ndef f():\n    from shop.api import view",
    "src/shop/typed.py": "import typing\nif typing.TYPE_CHECKING:\n    import shop.api",
    "src/shop/domain/__init__.py": "",
    "src/shop/domain/order.py": "from shop.helpers import total",
    "src/shop/domain/price.py": "from shop import typed\nfrom . import order",
    "web/tsconfig.json": '{"compilerOptions": {"paths": {"@/*": ["./*"]}}}',
    "web/api/index.ts": "",
    "web/util.ts": 'export * from "@/api";',
    "web/http.js": 'require("axios");',
    "web/domain/cart.ts": 'import "../util";\nimport "@/http";',
}


def test_indirect_follows_own_modules_and_shows_the_chain(project):
    project.write(LAYERS)
    expected = {
        "src/shop/domain/order.py": ["shop.api.view"],
        "web/domain/cart.ts": ["./web/api/index.ts", "axios"],
    }
    assert project.refused() == project.refused() == project.refused(*expected) == expected
    assert (
        "`shop.helpers.total` -> `shop.text` (src/shop/helpers.py:1) -> `shop.api.view` "
        "(src/shop/text.py:3)\n  |\n1 | from shop.helpers import total"
    ) in project.check().stdout
    project.write({"src/shop/text.py": "import json"})
    assert list(project.refused()) == ["web/domain/cart.ts"]


def test_a_comment_allows_an_indirect_import(project):
    code = "import shop.text  # importgate: allow shop.api -- until the split"
    project.write(LAYERS | {"src/shop/domain/order.py": code})
    report = project.report("src")
    assert (report["verdict"], report.get("notices")) == ("allowed", None)


def test_a_path_that_matches_nothing_is_stale(project):
    policy = '[[overrides]]\npaths = ["shop/domian/", "shop"]\njavascript.deny = ["./apii"]'
    project.write({"importgate.toml": policy, "shop/domain/a.py": ""})
    notices = project.report()["notices"]
    assert [(each["rule"], each["line"]) for each in notices] == [
        ("stale-path", 1),
        ("stale-path", 3),
    ]
    assert project.check("--fail-on-stale").returncode == 1
    assert project.check("--fail-on-stale", "shop").returncode == 0
