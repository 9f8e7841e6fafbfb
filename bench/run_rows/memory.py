"""The memory of an idle daemon, and of what its pools hold."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from figures import against_target, figure, markdown_table, percentile
from run_rows.daemon import connect, serve
from run_rows.setting import PANDAS, TRIVIAL, BenchError, Script, Setting, Tier

IDLE_TARGET_MB = 30
RUNS_BEFORE_IDLING = 100


def _proc(pid: int, name: str) -> str:
    return Path(f"/proc/{pid}/{name}").read_text(errors="replace")


def _numbers(text: str, key: str) -> list[int]:
    match = re.search(rf"^{key}:([\d\t ]+)", text, re.MULTILINE)
    return [int(word) for word in match[1].split()] if match else []


def _megabytes(pids: Sequence[int], key: str) -> float:
    return sum(sum(_numbers(_proc(pid, "smaps_rollup"), key)) for pid in pids) * 1024 / 1e6


def _cgroup_megabytes(pid: int) -> float | None:
    """None unless the process is in a sandbox's own cgroup."""
    for line in _proc(pid, "cgroup").splitlines():
        _, controllers, path = line.split(":", 2)
        file = f"memory{path}/memory.usage_in_bytes" if controllers else f".{path}/memory.current"
        if controllers in ("memory", "") and Path(path).name.startswith("importgate-"):
            return int(Path("/sys/fs/cgroup", file).read_text()) / 1e6
    return None


def keepers_trees(daemon: int) -> list[list[int]]:
    """Each child of the daemon, followed by its descendants."""
    children = defaultdict(list)
    for pid in (int(name) for name in os.listdir("/proc") if name.isdigit()):
        try:
            children[_numbers(_proc(pid, "status"), "PPid")[0]].append(pid)
        except OSError:
            continue
    trees = [[keeper] for keeper in children[daemon]]
    for tree in trees:
        for pid in tree:
            tree.extend(children[pid])
    return trees


def _templates_and_sandboxes(daemon: int, tier: Tier) -> tuple[list[list[int]], list[list[int]]]:
    """The processes of each, the keeper first."""
    trees = keepers_trees(daemon)
    if tier == "kernel":
        return [], trees
    # A forked sandbox lies in its template's tree, a PID namespace deeper. Its keeper is childless.
    depth = len(_numbers(_proc(daemon, "status"), "NSpid")) + 2
    keepers = [tree for tree in trees if len(tree) == 1]
    templates = []
    forked = defaultdict(list)
    for tree in (tree for tree in trees if len(tree) > 1):
        nested = [pid for pid in tree if len(_numbers(_proc(pid, "status"), "NSpid")) >= depth]
        templates.append([pid for pid in tree if pid not in nested])
        for pid in nested:
            forked[os.readlink(f"/proc/{pid}/ns/pid")].append(pid)
    # Keepers are alike, so any may stand for a sandbox's own.
    return templates, [keeper + pids for keeper, pids in zip(keepers, forked.values())]


def _image_megabytes(daemon: int) -> list[float]:
    """Of each of gVisor's images, which the daemon holds as a descriptor of a tmpfs."""
    folders = [fd for fd in Path(f"/proc/{daemon}/fd").iterdir() if fd.is_dir()]
    return sorted(sum(f.stat().st_blocks * 512 for f in fd.glob("*.img")) / 1e6 for fd in folders)


def _has_loaded(pids: Sequence[int], script: Script) -> bool:
    maps = "".join(_proc(pid, "maps") for pid in pids)
    # A restored gVisor has the files open, and maps each only when it is used.
    maps += "".join(os.readlink(fd) for pid in pids for fd in Path(f"/proc/{pid}/fd").iterdir())
    packages = set(re.findall(r"/site-packages/(\w+)/", maps))
    return script.packages <= packages if script.packages else not packages


def _pool_rows(setting: Setting, tier: Tier, script: Script) -> list[list[str]]:
    with serve(setting, tier, script.policy) as daemon, connect(daemon.url) as client:
        client.warm_up(script, tier)
        gauges = client.pool_gauges()
        templates, sandboxes = _templates_and_sandboxes(daemon.pid, tier)
        images = _image_megabytes(daemon.pid)
        if (len(templates) + len(images), len(sandboxes)) != (
            gauges["templates"],
            gauges["waiting"],
        ):
            raise BenchError(f"found templates {templates} and sandboxes {sandboxes}, for {gauges}")
        kinds = {"Template": templates} if tier == "container" else {}
        # That of the script's own pool is the largest.
        rows = [[f"Image, {script.name}, {tier}", figure(size), "", "1"] for size in images[-1:]]
        for kind, everything in (kinds | {"Waiting sandbox": sandboxes}).items():
            found = [pids for pids in everything if _has_loaded(pids, script)]
            if not found:
                raise BenchError(f"{kind}: found none for {script.name} on the {tier} tier")
            charged = [size for pids in found if (size := _cgroup_megabytes(pids[-1]))]
            rows.append(
                [
                    f"{kind}, {script.name}, {tier}",
                    figure(percentile([_megabytes(pids, "Pss") for pids in found], 50)),
                    figure(percentile(charged, 50)) if charged else "no cgroup",
                    str(len(found)),
                ]
            )
        return rows


def _idle_rows(setting: Setting) -> list[list[str]]:
    tier = setting.tiers[0]
    runs = setting.samples(RUNS_BEFORE_IDLING)
    with serve(setting, tier, TRIVIAL.policy, "--pool-memory", "0") as daemon:

        def row(when: str) -> list[str]:
            resident, shared_out = (_megabytes([daemon.pid], key) for key in ("Rss", "Pss"))
            target = against_target(resident, IDLE_TARGET_MB, " MB")
            return [when, figure(resident), figure(shared_out), target]

        started = row("Just started")
        with connect(daemon.url) as client:
            for _ in range(runs):
                client.run(TRIVIAL, tier)
        return [started, row(f"After {runs} runs")]


def memory(setting: Setting) -> str:
    idle = markdown_table(
        ["Idle daemon, no pools", "Resident MB", "PSS MB", "Target"], _idle_rows(setting)
    )
    rows = [
        row
        for tier in setting.tiers
        for script in (TRIVIAL, PANDAS)
        for row in _pool_rows(setting, tier, script)
    ]
    return f"{idle}\n\n{markdown_table(['Each', 'PSS MB', 'Cgroup MB', 'Samples'], rows)}"
