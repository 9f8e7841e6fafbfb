"""Runs generated scripts a cell at a time, and fails if an allowed cell reaches a denied name."""

import argparse
import ast
import json
import random
import subprocess
import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path

import recorder
from generated_scripts import MOST_SHOWN, POLICIES
from generator import Generator
from themes import THEMES

LEAST_SHARE = 0.08  # of scripts that reach a denied name, and of those that are allowed whole
MOST_SHARE_REFUSED_AS_CELLS = 0.03  # of the latter: a cell is judged without those after it


class History:
    """The CellHistory in a cell_driver."""

    def __init__(self, driver):
        self.driver = driver

    def send(self, verb, text):
        data = text.encode()
        self.driver.stdin.write(b"%s %d\n%s" % (verb.encode(), len(data), data))

    def allows(self, cell):
        self.send("check", cell)
        return {b"allowed\n": True, b"refused\n": False}[self.driver.stdout.readline()]

    def allows_all(self, policy, cells):
        self.send("start", json.dumps(policy))
        for cell in cells:
            if not self.allows(cell):
                return False
            self.send("completed", cell)
        return True

    def lets_through(self, policy, cells):
        """Whether a denied name is reached in a session that goes on after refusals and errors."""

        def run(names):
            tracer = sys.gettrace()
            sys.settrace(None)
            for cell in cells:
                if not self.allows(cell):
                    continue
                outcome = "completed"
                sys.settrace(tracer)
                try:
                    exec(cell, names)
                except Exception:
                    outcome = "raised"
                sys.settrace(None)
                self.send(outcome, cell)

        self.send("start", json.dumps(policy))
        return recorder.run_in_child("a session", run)


def generate_statements(chance, theme):
    while True:
        script = Generator(chance, theme).script()
        try:
            compile(script, "script", "exec")
        except SyntaxError:
            continue  # such as a star import in a function
        return [ast.unparse(statement) + "\n" for statement in ast.parse(script).body]


def group(chance, statements):
    cells = []
    for statement in statements:
        if not cells or chance.random() < 0.7:
            cells.append("")
        cells[-1] += statement
    return cells


def muddle(chance, statements):
    """As a notebook is used: some statements are run again, and some cells stop halfway."""
    muddled = statements + chance.choices(statements, k=len(statements) // 2)
    for _ in range(2):
        muddled.insert(chance.randrange(len(muddled)), "1 / 0\n")
    return muddled


def find_faults(history, options):
    chance = random.Random(options.seed)
    themes = list(THEMES.values())
    tally = Counter()
    for number in range(options.count):
        statements = generate_statements(chance, themes[number % len(themes)])
        name = chance.choice(["allowlist", "denylist"])
        policy, whole, cells = POLICIES[name], "".join(statements), group(chance, statements)
        tally["reached"] += recorder.reaches_denied(compile(whole, "script", "exec"))
        if history.allows_all(policy, [whole]):
            tally["allowed whole"] += 1
            if not history.allows_all(policy, cells):
                tally["of those, refused as cells"] += 1
                if options.show_refused:
                    print(f"Refused under {name}:", *cells, sep="\n# %%\n")
        for session in (cells, group(chance, muddle(chance, statements))):
            if history.lets_through(policy, session):
                yield "\n# %%\n".join([f"A denied name was reached under {name}:", *session])
    print(f"Seed {options.seed}: {options.count} scripts, {dict(tally)}")
    if min(tally["reached"], tally["allowed whole"]) <= options.count * LEAST_SHARE:
        yield "too few to show anything"
    if tally["of those, refused as cells"] > tally["allowed whole"] * MOST_SHARE_REFUSED_AS_CELLS:
        yield "too many scripts are refused only as cells"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("driver", help="the cell_driver program")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=1000, help="how many scripts")
    parser.add_argument("--show-refused", action="store_true", help="those allowed only whole")
    options = parser.parse_args()
    warnings.simplefilter("ignore")

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with (
        tempfile.TemporaryDirectory() as scratch,
        subprocess.Popen(options.driver, **pipes) as driver,
    ):
        recorder.install_modules(Path(scratch))
        faults = sorted(find_faults(History(driver), options), key=len)
    for fault in faults[:MOST_SHOWN]:
        print(fault)
    print(f"{len(faults)} faults")
    return 1 if faults or driver.returncode else 0


if __name__ == "__main__":
    sys.exit(main())
