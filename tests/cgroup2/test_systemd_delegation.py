"""A gate makes cgroups only where systemd has delegated, and a memory kill never ends its unit."""

import json
import sys
from pathlib import Path

import pytest
from support.program import PROGRAM
from support.systemd import in_unit

UNITS = [
    "root-service",
    "root-scope",
    "tester-service",
    "user-manager-service",
    "user-manager-scope",
]
OWN_CGROUP = "/sys/fs/cgroup$(cut -d: -f3 /proc/self/cgroup)"
HOG = "import time; held = b'x' * (400 << 20); time.sleep(20)"
# Exits with 0 only if systemd has not stopped the unit. The shell shares the gate's cgroup.
RUN_HOG = f"""
cgroup() {{ cut -d: -f3 /proc/self/cgroup; }}
cgroup
echo "{HOG}" | env -i PATH=/usr/bin {PROGRAM} run - --python {sys.executable} \\
  --policy none --min-isolation container --memory 64M --format json | tr -d '\\n'
echo
sleep 1
cgroup
"""


@pytest.fixture
def run_hog():
    """Gives the mechanism, and how the shell's cgroup changed."""
    script = Path("/run/hog.sh")

    def run(unit, *, delegate, first="", wrapper=()):
        script.write_text(first + RUN_HOG)
        before, answer, after = in_unit(
            unit, *wrapper, "sh", script, delegate=delegate
        ).splitlines()
        result = json.loads(answer)
        assert result["status"] == "out_of_memory", result
        return result["record"]["limits_enforced_by"], str(Path(after).relative_to(before))

    return run


IN_A_CGROUP = "cgroup-v2", "importgate.host"
LEFT_ALONE = "watchdog", "."


@pytest.mark.parametrize("unit", UNITS)
def test_a_delegated_unit_is_used(run_hog, unit):
    assert run_hog(unit, delegate=True) == IN_A_CGROUP


@pytest.mark.parametrize("unit", UNITS)
def test_a_unit_without_delegation_is_left_alone(run_hog, unit):
    assert run_hog(unit, delegate=False) == LEFT_ALONE


def move_to_subgroup(name, *, with_controllers):
    return f"""
        set -e
        cd {OWN_CGROUP}
        mkdir {name}
        echo 0 >{name}/cgroup.procs
        echo {"+memory +pids" if with_controllers else "-memory"} >cgroup.subtree_control
        cd /
    """


@pytest.mark.parametrize("name", ["gate", "importgate.host"])
def test_no_name_makes_a_cgroup_ours(run_hog, name):
    first = move_to_subgroup(name, with_controllers=True)
    assert run_hog("root-service", delegate=False, first=first) == LEFT_ALONE


@pytest.mark.parametrize(
    ("with_controllers", "expected"), [(True, IN_A_CGROUP), (False, LEFT_ALONE)]
)
def test_a_subgroup_of_a_delegated_unit_needs_the_controllers(run_hog, with_controllers, expected):
    # Without them, this is what DelegateSubgroup= makes.
    first = move_to_subgroup("gate", with_controllers=with_controllers)
    assert run_hog("tester-service", delegate=True, first=first) == expected


@pytest.mark.parametrize(("delegate", "expected"), [(True, IN_A_CGROUP), (False, LEFT_ALONE)])
def test_in_a_cgroup_namespace(run_hog, delegate, expected):
    first = "umount /sys/fs/cgroup && mount -t cgroup2 none /sys/fs/cgroup || exit"
    wrapper = "unshare", "--cgroup", "--mount"
    assert run_hog("root-service", delegate=delegate, first=first, wrapper=wrapper) == expected


def test_a_cgroup_outside_any_unit_is_used(run_hog):
    first = "mkdir /sys/fs/cgroup/by-hand && echo 0 >/sys/fs/cgroup/by-hand/cgroup.procs || exit"
    assert run_hog("root-service", delegate=False, first=first) == IN_A_CGROUP


def test_a_service_that_an_older_systemd_left_unmarked_is_used(run_hog):
    unmark = 'import os, sys; os.removexattr(sys.argv[1], "user.delegate")'
    first = f"{sys.executable} -Sc '{unmark}' {OWN_CGROUP} || exit"
    assert run_hog("tester-service", delegate=True, first=first) == IN_A_CGROUP


TWO_GATES = f"""
from importgate import Gate

def run_hog(gate):
    result = gate.run({HOG!r}, memory_bytes=64 << 20)
    print(result.status, result.record.limits_enforced_by)

options = {{"policy": "none", "minimum_isolation": "container"}}
with Gate(**options) as first:
    run_hog(first)
    with Gate(**options) as second:
        run_hog(second)
    run_hog(first)
"""


@pytest.mark.parametrize(
    ("unit", "delegate", "mechanism"),
    [
        ("root-service", True, "cgroup-v2"),
        ("user-manager-scope", True, "cgroup-v2"),
        ("root-service", False, "watchdog"),
    ],
)
def test_two_gates_of_one_python_process(unit, delegate, mechanism):
    command = "--setenv=PYTHONPATH", sys.executable, "-uXfaulthandler", "-c", TWO_GATES
    assert in_unit(unit, *command, delegate=delegate) == f"out_of_memory {mechanism}\n" * 3
