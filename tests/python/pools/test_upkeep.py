"""What the pools hold, and how they mend."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from support.daemon import NO_POOLS
from support.pools import (
    KIND_ON,
    forked_interpreters_of,
    keepers_of,
    output_of,
    run_warm,
    templates_of,
)
from support.program import descendants, is_alive, scripts_below, status_numbers, wait_until
from support.raw_http import SLEEP, read_answer, send
from support.sessions import await_end

from importgate import Gate


def has_only_its_pools(daemon):
    # A checkpoint has no process.
    held = daemon.metric("importgate_pool_waiting") + len(templates_of(daemon))
    return not daemon.metric("importgate_pool_tasks") and len(keepers_of(daemon)) == held


@pytest.mark.parametrize("policy", ["data-science", "agent"])
def test_the_policy_says_what_the_first_request_finds_ready(serve, policy):
    daemon = serve("--policy", policy)
    daemon.settle()
    pools = [daemon.run(code).json["record"]["pool"] for code in ("import pandas", "1")]
    assert [pool["preloaded"] for pool in pools] == [["numpy", "pandas"], []]
    assert daemon.metric('importgate_run_starts_total{kind="forked"}') == 2


def test_traffic_teaches_it_the_rest(serve):
    daemon = serve("--policy", "data-science")
    daemon.settle()
    code = "import matplotlib.pyplot as plt\nplt.plot([1, 2])"
    assert daemon.run(code).json["record"]["pool"]["preloaded"] == []
    result = run_warm(daemon, code, packages=["matplotlib"])
    assert [artifact["path"][-4:] for artifact in result["artifacts"]] == [".png"]


def test_javascript_is_started_ahead(daemon):
    result = run_warm(daemon, "console.log(6 * 7)", language="javascript")
    assert (result["record"]["pool"]["kind"], output_of(result)) == ("prestarted", "42\n")


def test_a_session_opens_from_a_pool_and_leaves_nothing(daemon, tier, gate_to):
    gate = gate_to(daemon.url)
    gate.session().close()
    daemon.settle()
    with gate.session() as session:
        session.run("x = 1")
        result = session.run("x + 1")
    assert (result.value, result.record.pool.kind) == ("2", KIND_ON[tier])
    wait_until(lambda: has_only_its_pools(daemon), "the session's sandbox is gone")


def test_a_closed_connection_ends_a_warm_sandbox(daemon):
    run_warm(daemon, "1")
    daemon.settle()
    cancelled = 'importgate_runs_total{status="cancelled"}'
    before = daemon.metric(cancelled)
    with send(daemon, SLEEP):
        wait_until(lambda: not has_only_its_pools(daemon), "it is taken")
    wait_until(lambda: daemon.metric(cancelled) > before, "it is cancelled")
    wait_until(lambda: has_only_its_pools(daemon), "its sandbox is gone")


def test_a_file_that_is_edited_in_place_renews_the_pools(serve, tier, packages):
    (packages / "lamp/parts").mkdir(parents=True)
    (packages / "lamp/__init__.py").write_text("from lamp.parts.bulb import WATTS")
    bulb = packages / "lamp/parts/bulb.py"
    bulb.write_text("WATTS = 40")
    daemon = serve("--python", packages.parents[2], "--policy", "none", "--min-isolation", tier)
    code = "import lamp; print(lamp.WATTS)"
    assert output_of(run_warm(daemon, code, packages=["lamp"])) == "40\n"
    for watts in 60, 75:
        daemon.settle()
        with bulb.open("r+") as file:
            file.write(f"WATTS = {watts}")
        assert output_of(daemon.run(code).json) == f"{watts}\n"
        assert output_of(run_warm(daemon, code, packages=["lamp"])) == f"{watts}\n"


def test_only_a_statement_at_the_top_level_is_preloaded(serve, packages):
    for name in "lamp", "unused":
        (packages / f"{name}.py").write_text("")
    daemon = serve("--python", packages.parents[2], "--policy", "none")
    code = 'def never():\n    """Says:\nimport this\n    """\n    import unused\nimport lamp'
    assert run_warm(daemon, code, packages=["lamp"])["record"]["pool"]["preloaded"] == ["lamp"]


def test_a_private_gate_has_pools_unless_told_not_to():
    with Gate(minimum_isolation="container") as gate:
        assert wait_until(lambda: gate.run("1").record.pool, "it is warm").kind == "forked"
    with Gate(minimum_isolation="container", pool_memory_bytes=0) as gate:
        assert [gate.run("1").record.pool for _ in range(3)] == [None] * 3


def test_without_pools_nothing_waits(serve):
    daemon = serve(*NO_POOLS)
    assert daemon.run("1").json["record"]["pool"] is None
    assert descendants(daemon.process.pid) == []


def test_the_pool_that_was_used_longest_ago_gives_way(serve):
    daemon = serve("--pool-memory", "32M")
    for megabytes in range(200, 208):
        run_warm(daemon, "1", memory_bytes=megabytes << 20)
        daemon.settle()
        assert 0 < daemon.metric("importgate_pool_memory_bytes") <= 32 << 20
    assert len(templates_of(daemon)) < 8
    assert daemon.run("1", memory_bytes=200 << 20).json["record"]["pool"] is None


def test_a_pool_that_cannot_fit_takes_nothing_from_the_others(serve):
    daemon = serve("--policy", "data-science", "--pool-memory", "40M", "--concurrency", 4)
    daemon.settle()

    def has_deepened():
        with ThreadPoolExecutor(4) as callers:
            list(callers.map(daemon.run, ["1"] * 16))
        daemon.settle()
        return daemon.metric("importgate_pool_waiting") > 1

    wait_until(has_deepened, "the plain pool has grown")
    assert daemon.metric("importgate_pool_templates") == 1


def test_what_does_not_fit_starts_cold_on_the_same_tier(serve, tier):
    daemon = serve("--pool-memory", "1M", "--min-isolation", tier)
    for _ in range(2):
        daemon.settle()
        record = daemon.run("1").json["record"]
        assert (record["pool"], record["isolation"]) == (None, tier)


@pytest.mark.parametrize("victims_of", [forked_interpreters_of, templates_of, keepers_of])
def test_no_request_suffers_for_what_died_while_it_waited(serve, victims_of):
    daemon = serve()
    daemon.settle()
    victims = victims_of(daemon)
    for pid in victims:
        # One victim may take another along.
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    await_end(victims)
    assert output_of(daemon.run("print(1)").json) == "1\n"
    assert run_warm(daemon, "1")["record"]["pool"]["kind"] == "forked"
    wait_until(lambda: has_only_its_pools(daemon), "the dead are cleared away")


def test_a_waiting_sandbox_whose_interpreter_dies_goes_before_it_is_wanted(serve):
    daemon = serve()
    daemon.settle()
    [victim, *_] = forked_interpreters_of(daemon)
    [supervisor] = status_numbers(victim, "PPid")
    os.kill(victim, signal.SIGKILL)
    await_end([victim, supervisor])
    wait_until(lambda: has_only_its_pools(daemon), "the dead are cleared away")


def test_a_session_gets_a_new_interpreter_for_one_that_died_while_it_waited(serve, gate_to):
    daemon = serve()
    gate = gate_to(daemon.url)
    gate.session().close()
    daemon.settle()
    victims = forked_interpreters_of(daemon)
    for pid in victims:
        os.kill(pid, signal.SIGKILL)
    await_end(victims)
    with gate.session() as session:
        result = session.run("6 * 7")
    assert (result.value, result.variables_lost, result.record.pool.kind) == ("42", False, "forked")


def test_a_fork_that_fails_half_way_harms_no_other_sandbox(serve, gate_to):
    daemon = serve()
    gate = gate_to(daemon.url)
    gate.session().close()
    daemon.settle()
    templates, earlier = templates_of(daemon), set(keepers_of(daemon))
    for pid in templates:
        os.kill(pid, signal.SIGSTOP)
    with gate.session() as session:
        session.run("kept = 42")
        # The pool orders another sandbox, whose cgroup goes before the template can join it.
        [keeper] = wait_until(lambda: set(keepers_of(daemon)) - earlier, "the pool refills")
        wait_until(lambda: not os.path.exists(f"/proc/{keeper}/fd/7"), "the order is placed")
        os.kill(keeper, signal.SIGKILL)
        wait_until(lambda: daemon.events("pool_not_filled"), "the daemon has cleared up")
        for pid in templates:
            os.kill(pid, signal.SIGCONT)
        run_warm(daemon, "1")
        assert session.run("kept").value == "42"


def test_a_run_whose_template_is_killed_is_lost_and_not_repeated(serve):
    daemon = serve("--policy", "none")
    daemon.settle()
    code = "import time\nopen('started', 'w')\ntime.sleep(200)"
    with send(daemon, code, timeout_seconds=250) as connection:
        [script] = wait_until(lambda: scripts_below(daemon.process.pid), "it has the script")
        wait_until(lambda: os.path.exists(f"/proc/{script}/cwd/started"), "the script runs")
        os.kill(templates_of(daemon)[0], signal.SIGKILL)
        result = read_answer(connection).json
    assert (result["ran"], result["status"]) == (True, "lost")
    assert not is_alive(script)


def test_a_killed_template_leaves_no_process_while_a_session_still_names_it(serve, gate_to):
    daemon = serve()
    gate = gate_to(daemon.url)
    gate.session().close()
    daemon.settle()
    with gate.session() as session:
        assert session.run("1").record.pool.kind == "forked"
        templates = templates_of(daemon)
        supervisors = [status_numbers(pid, "PPid")[0] for pid in templates]
        for pid in templates:
            os.kill(pid, signal.SIGKILL)
        await_end(supervisors)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_no_pool_outlives_its_daemon(serve, tier, number):
    daemon = serve("--min-isolation", tier)
    daemon.settle()
    processes = descendants(daemon.process.pid)
    daemon.process.send_signal(number)
    await_end(processes)
