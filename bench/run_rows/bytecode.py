"""A cold run from a venv that has no bytecode, as uv makes them."""

from __future__ import annotations

import shutil
import sysconfig
import venv
from functools import partial
from pathlib import Path

from figures import Comparison, comparison_table, interleave
from run_rows.commands import time_command
from run_rows.setting import PANDAS, Setting

PACKAGES = ("dateutil", "numpy", "numpy.libs", "pandas", "six.py")
SAMPLES = {"container": 20, "kernel": 10}
TARGET = 1.1


def _copy_venv(home: Path, *left_out: str) -> str:
    venv.create(home, symlinks=True)
    source = Path(sysconfig.get_path("purelib"))
    target = next(home.glob("lib/python*/site-packages"))
    for name in PACKAGES:
        if (source / name).is_dir():
            ignore = shutil.ignore_patterns("tests", *left_out)
            shutil.copytree(source / name, target / name, ignore=ignore)
        else:
            shutil.copy2(source / name, target)
    return str(home)


def without_bytecode(setting: Setting) -> str:
    path = setting.folder / "with_pandas.py"
    path.write_text(PANDAS.code)
    venvs = [
        _copy_venv(setting.folder / "bare", "__pycache__"),
        _copy_venv(setting.folder / "compiled"),
    ]
    # A cache of its own, which goes with the folder.
    command = ["env", f"XDG_CACHE_HOME={setting.folder}", str(setting.program), "run", str(path)]
    rows = []
    for tier in setting.tiers:
        flags = ["--policy", PANDAS.policy, "--min-isolation", tier, "--python"]
        # The first turn, in which the bytecode is made, is dropped.
        bare, compiled = interleave(
            [partial(time_command, [*command, *flags, each], PANDAS) for each in venvs],
            setting.samples(SAMPLES[tier]),
        )
        work = f"Cold run, {PANDAS.name}, no bytecode, {tier}"
        rows.append(Comparison(work, bare, "a compiled venv", compiled, TARGET))
    return comparison_table(rows)
