"""Where a specifier leads in a JavaScript or TypeScript project."""

import json

import pytest
from support.project import Project


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


ONLY_NODE = '[javascript]\nallow = ["@stdlib"]\n'


def banning(*entries):
    return f'extends = "lint"\n[javascript]\ndeny = {json.dumps(entries)}\n'


def paths(**options):
    return json.dumps({"compilerOptions": options})


# Each has a way for app/main.ts to name lib/money.ts.
ALIASES = {
    "no extension": ("../lib/money", {}),
    "what it compiles to": ("../lib/money.js", {}),
    "imports": ("#money", {"package.json": '{"imports": {"#money": "./lib/money.js"}}'}),
    "imports, by pattern and condition": (
        "#lib/money",
        {"package.json": '{"imports": {"#lib/*": {"node": {"default": "./lib/*.ts"}}}}'},
    ),
    "paths": ("@/money", {"tsconfig.json": paths(paths={"@/*": ["./none/*", "./lib/*"]})}),
    "baseUrl": ("lib/money", {"jsconfig.json": paths(baseUrl=".")}),
    "paths that are inherited": (
        "~/money",
        {
            "app/tsconfig.json": '\ufeff{\r\n// shared\r\n"extends": ["../config/base"],\r\n}',
            "config/base.json": paths(baseUrl="..", paths={"~/*": ["lib/*"]}),
        },
    ),
    "paths of a referenced configuration": (
        "@/money",
        {
            "tsconfig.json": '{"files": [], "references": [{"path": "./tsconfig.app.json"}]}',
            "tsconfig.app.json": paths(paths={"@/*": ["${configDir}/lib/*"]}),
        },
    ),
    "a workspace": (
        "@shop/lib/money",
        {
            "package.json": '{"workspaces": ["l*"]}',
            "lib/package.json": '{"name": "@shop/lib", "exports": {"./*": "./dist/*.js"}}',
        },
    ),
    "a pnpm workspace": (
        "money",
        {
            "pnpm-workspace.yaml": "packages:\n  # all\n  - '**'\n  - \"!app\"\ncatalog: {}\n",
            "lib/package.json": '{"name": "money", "main": "money.ts"}',
        },
    ),
    **{
        f"a pnpm workspace, {style}": (
            "money",
            {
                "pnpm-workspace.yaml": text,
                "lib/package.json": '{"name": "money", "main": "money.ts"}',
            },
        )
        for style, text in {
            "with braces": "packages:\n  - '{app,{lib,tools}}'",
            "in brackets": "packages: # all\n  [app, lib]\n",
            "as Windows saves it": '\ufeff"packages":\r\n- lib\r\n',
        }.items()
    },
    **{
        f"a dependency on {version}": (
            name,
            {
                "app/package.json": json.dumps({"dependencies": {name: version}}),
                "lib/package.json": '{"name": "@shop/money", "main": "money.ts"}',
                "lib/dist/package.json": '{"name": "@shop/money"}',
                "fixture/package.json": "{",
            },
        )
        for name, version in [
            ("@shop/money", "workspace:*"),
            ("cash", "workspace:@shop/money@*"),
            ("cash", "workspace:../lib"),
            ("cash", "workspace:lib"),
        ]
    },
    "imports that name what is built": (
        "#lib/money",
        {
            "package.json": '{"imports": {"#lib/*": "./target/*.js"}}',
            "tsconfig.json": paths(rootDir="lib", outDir="target"),
        },
    ),
    "a workspace that names what is built": (
        "cash",
        {
            "package.json": '{"workspaces": ["lib"]}',
            "lib/package.json": '{"name": "cash", "main": "dist/money.js"}',
            "lib/dist/money.js": "",
            ".gitignore": "dist",
        },
    ),
    "paths of a reference in another folder": (
        "@/money",
        {
            "tsconfig.json": '{"references": [{"path": "config/app.json"}]}',
            "config/app.json": '{"include": ["../app"], '
            '"compilerOptions": {"paths": {"@/*": ["../lib/*"]}}}',
        },
    ),
    "a linked folder": (
        "money",
        {
            "app/package.json": '{"dependencies": {"money": "file:../lib"}}',
            "lib/package.json": '{"name": "other", "exports": {"import": "./money.ts"}}',
        },
    ),
}


@pytest.mark.parametrize("alias", ALIASES)
def test_own_code_is_local_and_a_ban_on_its_path_holds(project, alias):
    specifier, files = ALIASES[alias]
    project.write(files | {"app/main.ts": f'import "{specifier}";', "lib/money.ts": ""})
    project.write({"importgate.toml": ONLY_NODE})
    assert project.refused() == project.refused("app/main.ts") == {}
    for entry in "./lib", "./lib/", "./lib/money", "./lib/money.ts":
        project.write({"importgate.toml": banning(entry)})
        assert project.refused() == {"app/main.ts": ["./lib/money.ts"]}


PACKAGE_ALIASES = {
    "imports": ("#http", {"package.json": '{"imports": {"#http": {"a": "ky", "b": "axios"}}}'}),
    "paths": ("http-client", {"tsconfig.json": paths(paths={"*-client": ["node_modules/axios"]})}),
    **{
        f"a catalog in {file}": (
            "ky",
            {"package.json": '{"dependencies": {"ky": "catalog:"}}', file: text},
        )
        for file, text in {
            "pnpm-workspace.yaml": "catalog:\n  'ky': npm:axios@^1  # the same API",
            ".yarnrc.yml": 'catalog: {ky: "npm:axios@1"}',
            "package.json": '{"dependencies": {"ky": "catalog:web"}, '
            '"workspaces": {"catalogs": {"web": {"ky": "npm:axios@1"}}}}',
        }.items()
    },
    "a dependency's alias": ("ky", {"package.json": '{"dependencies": {"ky": "npm:axios@^1"}}'}),
    "a relative path": ("./node_modules/axios", {}),
    "Deno's scheme": ("npm:axios@1.6", {}),
    "a bundler's query": ("axios?inline", {}),
    "paths that hide it": ("axios", {"tsconfig.json": paths(baseUrl="."), "axios.ts": ""}),
    "a workspace": (
        "./own/index.js",
        {"own/package.json": '{"name": "axios"}', "own/index.js": ""},
    ),
}


@pytest.mark.parametrize("alias", PACKAGE_ALIASES)
def test_a_ban_on_a_package_holds_through(project, alias):
    specifier, files = PACKAGE_ALIASES[alias]
    project.write(files | {"a.ts": f'import "{specifier}";', "importgate.toml": banning("axios")})
    assert project.refused() == {"a.ts": ["axios"]}
    project.write({"importgate.toml": banning("moment")})
    assert project.refused() == {}


def test_a_package_outside_the_workspaces_is_not_local(project):
    project.write(
        {
            "importgate.toml": ONLY_NODE,
            "package.json": '{"workspaces": ["packages/*"]}',
            "fixtures/left-pad/package.json": '{"name": "left-pad"}',
            "a.js": 'import "left-pad";',
        }
    )
    assert project.refused() == {"a.js": ["left-pad"]}


def test_assets_are_local_unless_require_would_run_them(project):
    project.write({"importgate.toml": ONLY_NODE, "a.css": "", "a.svg": "", "a.txt": "", "a.x": ""})
    project.write(
        {
            "good.js": 'import "./a.css"; import "./a.svg?react"; import "./a.x?raw";\n'
            'import "./a.txt"; require("./a.svg");',
            "bad.js": 'require("./a.txt"); import("./a.x"); import("./gone.css");',
        }
    )
    assert project.refused() == {"bad.js": ["./a.txt", "./a.x", "./gone.css"]}


def test_an_allow_entry_vouches_for_generated_files(project):
    project.write({"importgate.toml": ONLY_NODE, "src/a.ts": 'import "./generated/client";'})
    assert project.refused() == {"src/a.ts": ["./generated/client"]}
    project.write({"importgate.toml": '[javascript]\nallow = ["./src/generated"]'})
    assert project.refused() == {}


def test_the_longer_path_wins(project):
    project.write(
        {
            "importgate.toml": banning("./api") + 'allow = ["./api/types"]',
            "api/types.ts": "",
            "api/types2.ts": "",
            "a.ts": 'import "./api/types"; import "./api/types2";',
        }
    )
    assert project.refused() == {"a.ts": ["./api/types2.ts"]}


def test_lint_refuses_nothing_that_a_bundler_takes(project):
    specifiers = ["virtual:icons", "bun:test", "/src/a.js", "https://esm.sh/a", "./gone", "a!./b"]
    code = "".join(f'import "{each}";' for each in specifiers) + "import(name); eval(text);"
    project.write({"importgate.toml": banning("moment"), "a.ts": code})
    assert project.refused() == {}


def test_a_changed_alias_is_not_answered_from_the_cache(project):
    project.write({"importgate.toml": banning("axios"), "a.js": 'import "#http";'})
    for target, refused in ("ky", {}), ("axios", {"a.js": ["axios"]}):
        project.write({"package.json": json.dumps({"imports": {"#http": target}})})
        assert project.refused() == refused


@pytest.mark.parametrize(
    ("files", "line", "words"),
    [
        ({"package.json": '{\n"name": }'}, 2, "not valid JSON"),
        ({"package.json": "[]"}, 1, "not a JSON object"),
        ({"tsconfig.json": '{"extends": "./base"'}, 1, "cut short"),
        ({"tsconfig.json": '{\n"extends": "./base"}'}, 2, "which is missing"),
        (
            {"a.json": '{"extends": "./tsconfig.json"}', "tsconfig.json": '{"extends": "./a"}'},
            1,
            "cycle",
        ),
    ],
)
def test_a_broken_manifest_fails_the_check_and_the_rest_is_scanned(project, files, line, words):
    project.write(files | {"importgate.toml": banning("axios"), "a.ts": 'import "axios";'})
    for _ in "cold", "cached":
        source, manifest = project.report()["files"]
        [fault] = manifest["findings"]
        assert (source["verdict"], manifest["verdict"]) == ("refused", "invalid")
        assert (manifest["path"], fault["line"]) == (next(iter(files)), line)
        assert fault["rule"] == "broken-manifest" and words in fault["message"]


def test_what_the_compiler_takes_is_no_broken_manifest(project):
    project.write(
        {
            "a/tsconfig.json": "",
            "b/tsconfig.json": '{"extends": "@tsconfig/node20", "files": [], "files": []}',
            "c/tsconfig.json": '{"extends": "./.nuxt/tsconfig.json"}',
        }
        | {f"{folder}/a.ts": "" for folder in "abc"}
    )
    report = project.report()
    assert report["verdict"] == "allowed"
    assert [notice["path"] for notice in report["notices"]] == ["c/tsconfig.json"]


@pytest.mark.parametrize("name", ["a.ts", "a.tsx", "a.jsx"])
def test_a_comment_allows_a_statement_of_several_lines(project, name):
    code = '// importgate: allow axios -- one client\nimport {\n  a,\n} from "axios";\n'
    code += "let b: B;" if name == "a.ts" else "<b>// importgate: allow axios -- text\n</b>;"
    project.write({"importgate.toml": banning("axios"), name: code})
    report = project.report()
    assert (report["verdict"], report.get("notices")) == ("allowed", None)


def test_declaration_files_are_only_for_type_checkers(project):
    project.write({"a.d.ts": 'import a from "axios";', "a.pyi": "import axios"})
    assert set(project.refused()) == {"a.d.ts", "a.pyi"}
    project.write({"importgate.toml": 'type_checking = "ignore"'})
    assert project.refused() == {}


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("packages:\n<<<<<<< ours\n  - a\n=======\n  - b\n>>>>>>> theirs\n", 2, "merge conflict"),
        ("packages:\n  - a\n  - 'packa", 3, "never closed"),
        ("packages: [a, packa", 1, "never closed"),
        (b"packages:\n  - \xff", 2, "not UTF-8"),
    ],
)
def test_a_damaged_pnpm_workspace_fails_the_check(project, text, line, cause):
    project.write(
        {"importgate.toml": banning(), "pnpm-workspace.yaml": text, "a.ts": 'import "b";'}
    )
    source, manifest = project.report()["files"]
    assert (source["verdict"], manifest["path"]) == ("allowed", "pnpm-workspace.yaml")
    [finding] = manifest["findings"]
    assert (finding["rule"], finding["line"]) == ("broken-manifest", line)
    assert cause in finding["message"]


@pytest.mark.parametrize("text", ['{"name": "a",}', '{"name": "a"} // b'])
def test_a_package_json_that_node_cannot_read_is_broken(project, text):
    project.write({"importgate.toml": banning(), "package.json": text, "a.ts": ""})
    assert project.refused() == {"package.json": [None]}


@pytest.mark.parametrize(
    "files", [{"db/src/main.ts": 'import "pg";'}, {"db/dist/main.js": 'require("pg");'}]
)
def test_a_chain_enters_a_workspace_by_its_source_or_else_its_build(project, files):
    policy = 'extends = "lint"\nexclude = ["dist"]\n[[overrides]]\npaths = ["/ui/"]\n'
    project.write(
        files
        | {
            "importgate.toml": policy + 'javascript.deny = ["pg"]\nindirect = true',
            "package.json": '{"workspaces": ["db", "ui"]}',
            "db/package.json": '{"name": "db", "main": "dist/main.js"}',
            "ui/a.ts": 'import "db";',
        }
    )
    assert project.refused() == {"ui/a.ts": ["pg"]}


def test_an_entry_for_generated_code_holds_through_an_alias_and_for_no_package(project):
    project.write(
        {
            "importgate.toml": 'exclude = ["gen"]\n[javascript]\nallow = ["./gen"]',
            "tsconfig.json": paths(paths={"@/*": ["./*"], "*": ["./gen/*"]}),
            "gen/client.ts": "",
            "a.ts": 'import { get } from "@/gen/client"; import "@/gen/later"; '
            'import "axios"; get();',
        }
    )
    assert project.refused() == project.refused() == {"a.ts": ["axios"]}


def test_an_import_among_type_arguments_is_only_for_type_checkers(project):
    project.write(
        {
            "importgate.toml": 'type_checking = "ignore"\n' + banning("axios"),
            "a.ts": 'await vi.importActual<typeof import("axios")>("x");',
            "b.tsx": 'useRef<import("axios").A | null>(null);',
            "c.ts": 'f<import("axios").A>(import("axios"));',
        }
    )
    assert project.refused() == {"c.ts": ["axios"]}
