"""Nested policies, locks, overrides and layers."""

import pytest
from support.program import importgate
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
    assert "policy `importgate.toml` and 2 nested in it: 3 refused." in project.check().stdout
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


@pytest.mark.parametrize("setting", ["ignore", "reject"])
def test_a_lock_holds_for_a_name_that_constants_prove(project, setting):
    python = "import importlib\nname = '{}'\nimportlib.import_module(name)\nexec('import {}')"
    project.write(
        {
            "importgate.toml": f'mode = "denylist"\ncomputed = "{setting}"\nexec = "{setting}"\n'
            'locked = ["pickle"]\ndeny = ["shelve"]\njavascript.locked = ["moment", "./db"]',
            "a.py": python.format("pickle", "pickle"),
            "b.py": python.format("shelve", "shelve"),
            "a.ts": 'import(old ? "moment" : "dayjs");\nconst db = "./db/x.js"; import(db);',
            "db/x.js": "",
        }
    )
    assert {
        (file["path"], finding["line"], finding["name"])
        for file in project.report()["files"]
        for finding in file["findings"]
        if finding["rule"] in ("locked", "denylisted")
    } == {
        ("a.py", 3, "pickle"),
        ("a.py", 4, "pickle"),
        ("a.ts", 1, "moment"),
        ("a.ts", 2, "./db/x.js"),
    }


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
        "src/shop/domain/order.py": ["shop.api"],
        "web/domain/cart.ts": ["./web/api", "axios"],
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


def layer(*denied, top=""):
    return (
        f'{LINT}{top}\n[[overrides]]\npaths = ["/domain/"]\nindirect = true\n'
        f'deny = {list(denied)}\njavascript.deny = ["axios"]'
    )


def test_a_baseline_for_one_indirect_import_hides_no_other(project):
    project.write(
        {
            "importgate.toml": layer("requests", "boto3"),
            "domain/a.py": "import client",
            "client.py": "from requests import get",
        }
    )
    assert project.check("--write-baseline", "importgate-baseline.txt").returncode == 0
    project.write({"client.py": "from requests import Session, get"})
    assert project.check("--fail-on-stale").returncode == 0
    project.write({"client.py": "from requests import get\nimport boto3"})
    assert project.refused() == {"domain/a.py": ["boto3"]}


def test_a_pattern_gives_one_chain_however_many_names_it_matches(project):
    project.write(
        {
            "importgate.toml": layer("re:cloud_.+"),
            "domain/a.py": "import client",
            "client.py": "import cloud_a, cloud_b",
        }
    )
    assert project.refused() == {"domain/a.py": ["cloud_a"]}


def test_a_chain_passes_through_files_that_the_check_leaves_out(project):
    project.write(
        {
            "importgate.toml": layer("requests", top='exclude = ["generated"]'),
            "app/__init__.py": "",
            "app/generated/client.py": "import requests",
            "generated/__init__.py": "import requests",
            "generated/client.ts": 'import "axios";',
            "generated/broken.py": "def (",
            "domain/a.py": "import app.generated.client",
            "domain/b.py": "import generated",
            "domain/c.ts": 'import "../generated/client";',
            "domain/d.py": "import generated.broken",
        }
    )
    expected = {"domain/a.py": ["requests"], "domain/b.py": ["requests"], "domain/c.ts": ["axios"]}
    assert project.refused() == project.refused() == expected


NAMESPACE = {
    "acme/api/__init__.py": "",
    "acme/core/__init__.py": "",
    "acme/core/secrets.py": "",
    "acme/core/climbs.py": "from ..api import view\nfrom ..subprocess import run",
    "acme/core/stays.py": "from .secrets import key",
}


@pytest.mark.parametrize(
    ("denied", "expected"),
    [
        (["acme.api"], {"climbs": ["acme.api.view"]}),
        (["acme.core.secrets"], {"stays": ["acme.core.secrets.key"]}),
        (["core.secrets"], {"stays": ["core.secrets.key"]}),
        (
            ["core.secrets", "acme.api"],
            {"climbs": ["acme.api.view"], "stays": ["core.secrets.key"]},
        ),
        (["subprocess"], {}),
    ],
)
@pytest.mark.parametrize("folder", ["", "backend/"])
def test_a_denial_holds_for_relative_imports_in_a_namespace_package(
    project, denied, expected, folder
):
    project.write({folder + path: code for path, code in NAMESPACE.items()})
    project.write({"importgate.toml": LINT + f"deny = {denied}"})
    expected = {f"{folder}acme/core/{name}.py": names for name, names in expected.items()}
    assert project.refused() == project.refused() == expected


def test_a_chain_follows_relative_imports_in_a_namespace_package(project):
    project.write(NAMESPACE | {"domain/a.py": "import acme.core.climbs, acme.core.stays"})
    project.write({"importgate.toml": layer("acme.api", "acme.core.secrets")})
    assert project.refused() == {"domain/a.py": ["acme.api", "acme.core.secrets"]}


def policy(project, *arguments):
    return importgate("policy", *arguments, cwd=project.root, env=project.environment)


def test_policy_lint_at_the_root_reads_nested_policies(project):
    nested = LINT + 'allow = ["requests"]'
    project.write({"importgate.toml": LOCKING_ROOT, "a/importgate.toml": nested, "a/m.py": ""})
    done = policy(project, "lint")
    assert done.returncode == 1
    assert (
        done.stdout.startswith("a/importgate.toml:2: error: ") and "[contradiction]" in done.stdout
    )
    assert "Nested policies were not compared" in policy(project, "diff", "importgate.toml").stdout


def test_policy_diff_names_each_path_of_an_override(project):
    override = '[[overrides]]\npaths = ["/web/", "/api/"]\ndeny = ["requests"]'
    project.write({"old.toml": LINT + override, "importgate.toml": LINT})
    text = policy(project, "diff", "old.toml").stdout
    for path in "/web/", "/api/":
        assert f"looser: under `{path}`, `requests` is newly allowed" in text


def test_policy_explain_resolves_a_specifier_as_check_does(project):
    project.write(LAYERS)
    done = policy(project, "explain", "@/api", "--path", "web/domain/new.ts")
    assert done.returncode == 1 and "Decided by deny `./web/api`" in done.stdout
    done = policy(project, "explain", "@/api", "--path", "web/new.ts")
    assert done.returncode == 0 and "own files need none" in done.stdout


def test_policy_explain_says_when_only_the_other_language_denies_a_name(project):
    project.write({"importgate.toml": LINT + 'javascript.deny = ["moment"]'})
    assert "In JavaScript it is denied" in policy(project, "explain", "moment").stdout
    assert "JavaScript" not in policy(project, "explain", "numpy").stdout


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
