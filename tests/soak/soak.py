"""The soak from start to end. It gathers evidence, and leaves the judging to verdict.py."""

import contextlib
import os
import subprocess
import time
from dataclasses import replace

from support.audit import KeyPair, entries_of
from support.program import PATIENCE, wait_until

from . import census, processes, scripts, stage
from .clients import Client, perform
from .daemon import Daemon
from .evidence import Evidence
from .faults import Faults
from .origin import SECRET, start_origin, write_policy
from .plan import DAEMON_FAULTS, FAULTS, Planner
from .witness import Witness

DISK_BYTES_PER_RUN = 4096


class Soak:
    def __init__(self, program, folder, stack, *, runs, clients, seed):
        self.evidence = Evidence()
        self._program, self._runs = program, runs
        self._planner = Planner(seed)
        self._began = time.monotonic()
        self._key = KeyPair(folder)
        size = (runs + 1000) * DISK_BYTES_PER_RUN
        self._disk = stack.enter_context(stage.small_disk(folder / "disk", size))
        self._log = self._disk / "audit.jsonl"
        venv = stage.make_venv(folder / "venv")
        self._witness = Witness(venv)
        origin = stack.enter_context(contextlib.closing(start_origin()))
        os.environ |= {"SOAK_SECRET": SECRET, "XDG_CACHE_HOME": str(folder / "cache")}
        policy = write_policy(folder / "policy.json", origin)
        command = [program, "serve", "--python", venv, "--policy", policy]
        command += ["--audit-log", self._log, "--audit-key", self._key.private]
        homes = stack.enter_context(stage.cgroup_homes())
        self._daemon = Daemon(command, folder, homes, clients, self.evidence.lives)
        stack.callback(self._clear_up)
        faults = Faults(self._daemon, self._disk, self.evidence)
        self._clients = [
            Client(self._daemon, faults, self._witness, self.evidence) for _ in range(clients)
        ]

    def run(self):
        self._daemon.start()
        start = self._count("started")
        self._prove_the_census(start)
        self._prove_the_witness()
        self._perform([self._planner.step(scripts.bystander, "container")])
        self._perform(self._planner.one_of_each())
        # A killed daemon takes its leaks with it, so the last one lives through most of the load.
        self._perform(self._planner.phase(self._runs // 4, FAULTS | DAEMON_FAULTS))
        self._perform(self._planner.phase(self._runs // 4, FAULTS))
        self._count("warmed up", start)
        self._perform(self._planner.phase(self._runs - self._runs // 4 * 2, FAULTS))
        self._count("after the load", start)
        self._daemon.stop()
        self._count("stopped", start, is_running=False)
        self._gather()

    def _perform(self, steps):
        def report_progress():
            seconds = time.monotonic() - self._began
            print(f"{seconds:4.0f} s: {len(self.evidence.exchanges):,} requests", flush=True)

        perform(steps, self._clients, report_progress)

    def _count(self, when, start=None, **options):
        self.evidence.censuses[when] = census.take_at_rest(self._daemon, start, **options)
        return self.evidence.censuses[when]

    def _prove_the_census(self, start):
        """It must object to an open session and its connection, a mount and a stray process."""
        client = self._clients[0]
        [opening, *_, closing] = self._planner.step(scripts.session, "container")
        opened = client.exchange(opening, "POST", "/v1/sessions").answer
        assert opened and "session" in opened, f"cannot open a session: {opened}"
        wait_until(lambda: not self._daemon.gauges().get("pool_tasks"), "the pools have settled")
        with (
            stage.small_disk(self._disk / "mount", 4096),
            subprocess.Popen(["sleep", "60"]) as stray,
        ):
            found = {leak.split(":")[0] for leak in census.leaks(census.take(self._daemon), start)}
            stray.kill()
        client.exchange(closing, "DELETE", f"/v1/sessions/{opened['session']['id']}")
        client.hang_up()
        wanted = {"processes", "orphans", "mounts", "fds", "threads"}
        if opened["record"]["limits_enforced_by"] != "watchdog":
            wanted.add("cgroups")
        assert wanted <= found, f"the census is blind to {wanted - found}"

    def _prove_the_witness(self):
        """A script that is sent twice must count twice, on each tier."""
        client = self._clients[0]
        for tier in ("container", "kernel"):
            [first], [second] = (self._planner.step(scripts.plain, tier) for _ in range(2))
            answers = [
                client.exchange(request, "POST", "/v1/runs").answer
                for request in (first, replace(first, number=second.number))
            ]
            starts = self._witness.starts()[first.number]
            assert starts == 2, f"the witness saw {starts} of 2 starts: {answers}"
            self._witness.reassign(first.number, second.number)
        client.hang_up()

    def _gather(self):
        verify = [self._program, "verify", self._log, "--public-key", self._key.public]
        done = subprocess.run(verify, capture_output=True, text=True, timeout=10 * PATIENCE)
        if done.returncode != 0:
            self.evidence.audit_fault = f"{done.returncode}: {done.stdout}{done.stderr}"
        self.evidence.audit_entries = entries_of(self._log)
        self.evidence.starts = self._witness.starts()
        self.evidence.stray_log_lines = self._daemon.stray_log_lines()

    def _clear_up(self):
        """Leaves nothing behind, even if the soak was interrupted or the daemon leaked."""
        self._daemon.abandon()

        def is_clear():
            left = processes.orphans(None)
            for process in left:
                process.kill()
            return not left

        with contextlib.suppress(AssertionError):
            wait_until(is_clear, "every process has ended")
