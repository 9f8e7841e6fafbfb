"""`importgate check` of whole repositories, beside ESLint and import-linter."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import sysconfig
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from check_rows.linters import BANDIT, PRINT_PEAK
from check_rows.whole_library import MOST_MEGABYTES
from figures import (
    Comparison,
    against_target,
    comparison_table,
    figure,
    interleave,
    markdown_table,
    timed,
)
from run_rows.setting import PYTHON, BenchError, Setting

NODE_MODULES = Path(__file__).absolute().parents[2] / "node_modules"
IMPORT_LINTER = BANDIT.with_name("lint-imports")
BANNED_PACKAGE = "clsx"
ESLINT_CONFIG = """
import typescript from {parser};
export default [{{
  files: ["**/*.ts", "**/*.tsx"],
  languageOptions: {{ parser: typescript.parser }},
  linterOptions: {{ noInlineConfig: true }},
  rules: {{ "no-restricted-imports": ["error", "{package}"] }},
}}];
"""
LAYER, FORBIDDEN = "sympy.crypto", "sympy.plotting"
FILES_IN_A_FOLDER = 50


@dataclass(frozen=True)
class Command:
    """It must find a refusal, and print what `pattern` matches."""

    folder: Path
    words: Sequence[str | Path]
    pattern: str

    def run(self, *prefix: str | Path) -> subprocess.CompletedProcess[str]:
        done = subprocess.run(
            [*prefix, *self.words],
            cwd=self.folder,
            env={**os.environ, "PYTHONPATH": "."},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        if done.returncode != 1 or not re.search(self.pattern, done.stdout):
            raise BenchError(f"{self.words[0]} gave {done.returncode}: {done.stdout[-500:]}")
        return done

    def seconds(self) -> float:
        return timed(self.run)[0]

    def count(self) -> int:
        return len(re.findall(self.pattern, self.run().stdout))


def _check(setting: Setting, folder: Path, policy: str, pattern: str) -> Command:
    (folder / "importgate.toml").write_text(f'extends = "lint"\n{policy}\n')
    return Command(folder, [setting.program, "check", "--no-cache"], pattern)


def typescript(setting: Setting) -> str:
    folder = setting.folder / "typescript"
    for sources in (setting.program.parents[1] / "typescript").glob("*/package/src"):
        shutil.copytree(sources, folder / sources.parents[1].name)
    files = [path for path in folder.rglob("*") if path.suffix in (".ts", ".tsx")]
    parser = json.dumps(str(NODE_MODULES / "typescript-eslint/dist/index.js"))
    config = setting.folder / "eslint.config.mjs"
    config.write_text(ESLINT_CONFIG.format(parser=parser, package=BANNED_PACKAGE))
    ours = _check(setting, folder, f'javascript.deny = ["{BANNED_PACKAGE}"]', r": denylisted: ")
    eslint = Command(
        folder,
        [NODE_MODULES / ".bin/eslint", "--quiet", "--config", config],
        "no-restricted-imports",
    )
    if (found := ours.count()) < eslint.count():
        raise BenchError("importgate found fewer imports than ESLint")
    seconds, baseline = interleave([ours.seconds, eslint.seconds], setting.samples(3), warm_up=0)
    size = figure(sum(path.stat().st_size for path in files) / 1e6)
    return f"{len(files)} files, {size} MB, {found} banned imports.\n\n" + comparison_table(
        [Comparison("Cold `check`, TypeScript", seconds, "ESLint", baseline, 0.1)]
    )


def indirect(setting: Setting) -> str:
    folder = setting.folder / "layers"
    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(sysconfig.get_path("purelib"), "sympy"), folder / "sympy", ignore=ignored)
    (folder / ".importlinter").write_text(
        "[importlinter]\nroot_package = sympy\n[importlinter:contract:layer]\nname = layer\n"
        f"type = forbidden\nsource_modules = {LAYER}\nforbidden_modules = {FORBIDDEN}\n"
    )
    paths = LAYER.replace(".", "/")
    policy = f'[[overrides]]\npaths = ["{paths}"]\ndeny = ["{FORBIDDEN}"]\nindirect = true'
    ours = _check(setting, folder, policy, r": indirect-import: ")
    theirs = Command(folder, [IMPORT_LINTER, "--no-cache"], "is not allowed to import")
    seconds, baseline = interleave([ours.seconds, theirs.seconds], setting.samples(5))
    return comparison_table(
        [Comparison("Cold `check`, `indirect`", seconds, "import-linter", baseline)]
    )


def _write_monorepo(folder: Path, files: int) -> None:
    """Half Python and half TypeScript. Each file imports ten others, and one file is refused."""
    for number in range(files // 2):
        group, name = f"part{number // FILES_IN_A_FOLDER}", f"m{number % FILES_IN_A_FOLDER}"
        others = [max(number - 7 * step, 0) for step in range(1, 11)]
        names = [(f"part{n // FILES_IN_A_FOLDER}", f"m{n % FILES_IN_A_FOLDER}") for n in others]
        sources = {
            f"shop/{group}/__init__.py": "",
            f"shop/{group}/{name}.py": "".join(f"from shop.{g} import {n}\n" for g, n in names),
            f"web/{group}/{name}.ts": "".join(f'import "../{g}/{n}";\n' for g, n in names),
        }
        for path, text in sources.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text)
    (folder / "shop/__init__.py").write_text("import pickle\n")


def many_files(setting: Setting) -> str:
    rows = []
    for files in (5_000, 50_000):
        folder = setting.folder / f"monorepo-{files}"
        _write_monorepo(folder, files)
        check = _check(setting, folder, 'deny = ["pickle"]', r"allowed, 1 refused")
        seconds, done = timed(lambda: check.run(PYTHON, "-I", "-S", "-c", PRINT_PEAK))  # noqa: B023
        megabytes = int(done.stderr.split()[-1]) / 1e6
        target = against_target(megabytes, MOST_MEGABYTES, " MB")
        rows.append([f"{files:,}", figure(seconds), figure(megabytes), target])
    return markdown_table(["Files", "Seconds", "Peak resident MB", "Target"], rows)
