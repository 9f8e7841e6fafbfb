"""Generates scripts, runs them, and fails if one that reached a denied name was allowed."""

import argparse
import random
import sys
import tempfile
import warnings
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import recorder
from generator import Generator, encode
from program import check_folder
from themes import THEMES

POLICIES = {
    "denylist": {"mode": "denylist", "deny": recorder.DENIED},
    "allowlist": {
        "allow": [*(set(recorder.ALLOWED) - {"os", "parcel"}), "os.path", "parcel.public"],
    },
    "reject": {"mode": "denylist", "deny": recorder.DENIED, "computed": "reject", "exec": "reject"},
}
# Of each theme's scripts. Below these, a scan that allows or refuses everything could pass.
LEAST_SHARE_REACHING = 0.08
LEAST_SHARE_ALLOWED = 0.1
MOST_SHOWN = 5


@dataclass(frozen=True)
class Script:
    theme: str
    path: Path
    source: bytes
    reached: bool


def write_and_run(seed, count, folder):
    """Yields scripts that CPython compiles, the themes in turn."""
    source_of_chance = random.Random(seed)
    names = list(THEMES)
    for number in range(count):
        theme = names[number % len(names)]
        path = folder / f"{theme}_{number}.py"
        while True:
            source = encode(source_of_chance, Generator(source_of_chance, THEMES[theme]).script())
            try:
                code = compile(source, str(path), "exec")
                break
            except SyntaxError:
                continue  # such as a star import in a function
        path.write_bytes(source)
        yield Script(theme, path, source, recorder.reaches_denied(code))


def wrong_verdicts(scripts, verdicts):
    for script in sorted(scripts, key=lambda script: len(script.source)):
        for policy, verdict in verdicts[script.path].items():
            if verdict == "invalid" or (verdict == "allowed" and script.reached):
                what = "reached a denied name" if script.reached else "is valid"
                text = script.source.decode(errors="backslashreplace").replace("\r", "\\r\n")
                yield f"{script.path.name} {what}, but is {verdict} under {policy}:\n{text}\n"
                break


def vacuous_themes(scripts, verdicts):
    total = Counter(script.theme for script in scripts)
    reaching = Counter(script.theme for script in scripts if script.reached)
    allowed = Counter(
        script.theme
        for script in scripts
        if verdicts[script.path]["denylist"] == verdicts[script.path]["allowlist"] == "allowed"
    )
    for theme in THEMES:
        tally = f"{theme}: {total[theme]} ran, {reaching[theme]} reached, {allowed[theme]} allowed"
        print(tally)
        if (
            reaching[theme] <= total[theme] * LEAST_SHARE_REACHING
            or allowed[theme] <= total[theme] * LEAST_SHARE_ALLOWED
        ):
            yield f"too few to show anything: {tally}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the importgate program")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=2800, help="how many scripts")
    options = parser.parse_args()
    warnings.simplefilter("ignore")

    with tempfile.TemporaryDirectory() as scratch:
        # Apart, since a module beside a script would be local to it.
        recorder.install_modules(Path(scratch, "modules"))
        folder = Path(scratch, "scripts")
        folder.mkdir()
        scripts = list(write_and_run(options.seed, options.count, folder))
        verdicts = {script.path: {} for script in scripts}
        for name, policy in POLICIES.items():
            reports = check_folder(options.program, folder, policy)
            for path, by_policy in verdicts.items():
                by_policy[name] = reports[path]["verdict"]

    faults = [*vacuous_themes(scripts, verdicts), *wrong_verdicts(scripts, verdicts)]
    for fault in faults[:MOST_SHOWN]:
        print(fault)
    print(f"Seed {options.seed}: {len(scripts)} scripts, {len(faults)} faults")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
