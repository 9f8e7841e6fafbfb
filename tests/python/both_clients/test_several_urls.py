import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.daemon import NO_POOLS
from support.program import PATIENCE, wait_until
from support.proxy import altering, faithful


@pytest.fixture
def spare(proxy_to, daemon):
    return proxy_to(daemon)


@pytest.fixture
def both(gate_to, proxy, spare):
    return gate_to([proxy.url, spare.url])


def test_runs_take_turns(both, proxy, spare):
    assert [both.run("").ran for _ in range(4)] == [True] * 4
    assert (proxy.runs, spare.runs) == (2, 2)


def test_a_busy_daemon_is_passed_over(both, proxy, spare):
    release = threading.Event()
    proxy.faults["/v1/runs"] = lambda exchange: (release.wait(PATIENCE), faithful(exchange))
    with ThreadPoolExecutor(1) as pool:
        held = pool.submit(both.run, "")
        wait_until(lambda: len(proxy.received) == 2, "the first run is held")
        assert [both.run("").ran for _ in range(3)] == [True] * 3
        release.set()
        assert held.result().ran is True
    assert (proxy.runs, spare.runs) == (1, 3)


def test_a_dead_daemon_is_passed_over_but_not_given_up(both, proxy, spare, clock):
    # A failed daemon is avoided for some seconds, which must not pass during the test.
    clock.freeze()
    proxy.faults["/v1/describe"] = lambda exchange: exchange.hang_up()
    assert [both.run("").ran for _ in range(3)] == [True] * 3
    assert (len(proxy.received), spare.runs) == (1, 3)
    proxy.faults.clear()
    spare.close()
    assert both.run("").ran is True
    assert proxy.runs == 1


def test_a_shortfall_moves_on(gate_to, dead_url, proxy, spare):
    proxy.faults["/v1/describe"] = altering(lambda answer: answer.update(tiers=[]))
    assert gate_to([dead_url, proxy.url, spare.url]).run("").ran is True
    assert (proxy.runs, spare.runs) == (0, 1)
    assert gate_to([dead_url, proxy.url]).run("").refusal.reason == "isolation"


def test_a_policy_refusal_is_final(both, spare):
    assert both.run("import socket").refusal.reason == "policy"
    assert spare.connections == []


def test_only_a_verified_capacity_refusal_moves_on(serve, gate_to, proxy, spare):
    proxy.daemon = full = serve("--concurrency", "1", "--queue", "0", "--policy", "none", *NO_POOLS)
    holder = gate_to(full.url)
    with ThreadPoolExecutor(1) as pool:
        try:
            pool.submit(holder.run, "import time; time.sleep(280)", timeout_seconds=290)
            wait_until(lambda: full.metric("importgate_requests_active") == 1, "it is full")
            assert gate_to(proxy.url).run("").refusal.reason == "capacity"
            assert gate_to([proxy.url, spare.url]).run("").ran is True
            proxy.faults["/v1/runs"] = altering(lambda answer: answer.update(stderr="x"))
            assert gate_to([proxy.url, spare.url]).run("").ran == "unknown"
        finally:
            holder.close()
    assert (proxy.runs, spare.runs) == (3, 1)
