"""TypeScript and installed Node packages, in real sandboxes."""

import os
import re

import pytest
from support.program import importgate

import importgate as library
from importgate import Gate

PROGRAM = """
import { Readable, TransformCallback } from "node:stream";
import type { Stats } from "node:fs";
import { half, type Half, Named } from "./lib/half";
import twice from "./lib/twice.js";
import sizes from "./sizes.json";

enum Size { Small, Large = 5, Huge, Both = Large | Huge, "odd name" = "odd", delete = 9 }
export const enum Flag { On = "on" }
namespace Tally { export let count = 0; export function add(): void { count++; } }
namespace OnlyTypes { export type A = string; }
interface Shape<out T = number> { area(): T }
type Done = TransformCallback | Stats | Half | Named;
export type { Done };
export { Shape };
declare const absent: number;

abstract class Base implements Shape {
  abstract area(): number;
  declare brand: string;
  static readonly sides?: number = 4;
  constructor(protected readonly unit: string) {}
}
class Square extends Base {
  label!: string
  constructor(private side: number, public scale = 2) { super("cm") }
  override area(): number { return this.side ** 2 * this.scale; }
  describe(this: Square, prefix?: string): string { return `${prefix ?? ""}${this.unit}`; }
}
function pick(value: string): string;
function pick<T>(value: T): T { return value; }
const make = async <T,>(
  value: T,
): Promise<{
  value: T;
}> => <{ value: T }>{ value };
const tag = <T,>(parts: TemplateStringsArray): string => parts[0]!;
const cast = 1 as number
;[cast].forEach((n) => Tally.add());

console.log(Size.Huge, Size[5], Size.Both, Size["odd name"], Size.delete, Flag.On, Tally.count);
console.log(new Square(3).area(), new Square(1).describe(), pick<string>("a") satisfies string);
console.log((await make(1)).value, tag<number>`a<b>`, half(8), twice(2), sizes[0], !!Readable);
"""
FILES = {
    "lib/half/index.ts": "export type Half = 0.5;\nexport interface Named {}\n"
    "export const half = (n: number): number => n / 2;",
    "lib/twice.ts": "function twice(n: number) { return n * 2; }\nexport = twice;",
    "sizes.json": "[7]",
}


@pytest.fixture(scope="module", params=["container", "kernel"])
def gate(request):
    with Gate(policy="agent", minimum_isolation=request.param) as gate:
        yield gate


def test_a_program_runs_with_all_that_typescript_adds(gate):
    result = gate.run(PROGRAM, language="typescript", files=FILES)
    assert (result.stderr, result.status) == ("", "completed"), result
    assert result.stdout == "6 Large 7 odd 9 on 1\n18 cm a\n1 a<b> 4 4 7 true\n"


@pytest.mark.parametrize("first_line", ['import "node:path";', 'const p = require("node:path");'])
def test_a_traceback_has_the_lines_that_were_written(gate, first_line):
    code = f"{first_line}\ninterface A {{\n  a: 1;\n}}\nenum B {{\n  b,\n}}\n"
    code += "function fail(a: A): never {\n  throw new Error('no');\n}\nfail({ a: 1 } as A);"
    result = gate.run(code, language="typescript")
    assert result.status == "failed"
    assert "main.ts:9:9" in result.stderr and "main.ts:11:1" in result.stderr


@pytest.mark.parametrize(
    ("code", "line", "words"),
    [
        ('enum A { a }\nimport cp from "child_process";', 2, "`child_process` is denied"),
        ('enum A { a }; const cp = require("child_process") as any;', 1, "`child_process` is"),
        ("let a: = 1;", 1, "invalid syntax"),
        ("\n@sealed class A {}", 2, "a decorator cannot be run"),
    ],
)
def test_a_refusal_is_at_the_line_that_was_written(gate, code, line, words):
    result = gate.run(code, language="typescript")
    assert result.status == "refused"
    assert result.refusal.message.startswith(f"main.ts:{line}:") and words in result.refusal.message
    assert library.check(code, language="typescript", policy="agent").verdict != "allowed"


def test_typescript_inputs_are_scanned_for_typescript_and_are_data_for_javascript(gate):
    files = {"a.ts": 'const cp: unknown = require("child_process");'}
    assert gate.run("", language="typescript", files=files).status == "refused"
    reading = 'process.stdout.write(require("fs").readFileSync("a.ts"))'
    assert gate.run(reading, language="javascript", files=files).stdout == files["a.ts"]
    assert gate.run('require("./a.ts")', language="javascript", files=files).status == "refused"


@pytest.fixture
def project(tmp_path):
    files = {
        "shout/package.json": '{"name": "shout", "version": "1.2.3"}',
        "shout/index.js": 'require("child_process"); module.exports = require("@own/upper");',
        "@own/upper/package.json": '{"name": "@own/upper", "version": "2.0.0"}',
        "@own/upper/index.js": "module.exports = (text) => text.toUpperCase();",
    }
    for name, text in files.items():
        path = tmp_path / "node_modules" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return tmp_path


@pytest.mark.parametrize("tier", ["container", "kernel"])
def test_installed_packages_are_judged_by_name_and_are_read_only(project, tier):
    with Gate(policy="agent", minimum_isolation=tier, node_modules=project) as gate:
        [node] = [each for each in gate.describe().languages if each.name == "javascript"]
        assert [(each.name, each.version) for each in node.packages] == [
            ("@own/upper", "2.0.0"),
            ("shout", "1.2.3"),
        ]
        code = 'import shout from "shout"; console.log(shout("a" as string));'
        assert gate.run(code, language="typescript").stdout == "A\n"
        denying = {"mode": "denylist", "javascript": {"deny": ["shout"]}}
        assert gate.run(code, language="typescript", policy=denying).status == "refused"
        writing = 'require("fs").writeFileSync("/node_modules/a", "")'
        assert re.search("EROFS|EACCES", gate.run(writing, language="javascript").stderr)
        assert not (project / "node_modules/a").exists()


def test_the_command_line_runs_a_file_or_standard_input(project):
    code = 'import shout = require("shout"); console.log(shout(<string>"a"));'
    (project / "a.cts").write_text(code)
    flags = "--min-isolation", "container", "--allow", "shout", "--node-modules", "node_modules"
    for script in ["a.cts"], ["-", "--language", "typescript"]:
        done = importgate("run", *script, *flags, cwd=project, input=code)
        assert (done.stdout, done.stderr) == ("A\n", "")
    done = importgate("run", "a.cts", "--node-modules", os.devnull, cwd=project)
    assert done.returncode != 0 and "no node_modules folder" in done.stderr
