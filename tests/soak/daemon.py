"""The daemon under load, through all its lives."""

import json
import subprocess
import threading
import time

from support.program import PATIENCE, wait_until

from . import scripts
from .connection import Connection
from .evidence import Life

CONCURRENCY = 8
# The arguments are cgroups' files, `--`, and the command.
JOIN_AND_RUN = 'while [ "$1" != -- ]; do echo $$ >"$1" || exit; shift; done; shift; exec "$@"'


class Daemon:
    def __init__(self, command, folder, homes, clients, lives):
        settings = {
            "--listen": "127.0.0.1:0",
            "--min-isolation": "container",
            "--timeout": scripts.TIMEOUT_SECONDS,
            "--max-output": scripts.MAX_OUTPUT,
            "--processes": scripts.MAX_PROCESSES,
            "--concurrency": CONCURRENCY,
            # Room for all, with what they have dropped, so that no refusal for capacity is right.
            "--queue": 4 * clients,
            "--queue-wait": 150,
            "--max-sessions": 2 * clients + 32,
        }
        self._command = [*command, *(str(word) for pair in settings.items() for word in pair)]
        self._folder = folder
        self._lives = lives
        self._is_up = threading.Event()
        self._process = None
        self.homes = homes

    def start(self):
        # Under cgroup v2 the first daemon moves itself to a leaf, and only there can the next join.
        places = [home / "gate" if (home / "gate").exists() else home for home in self.homes]
        joining = [place / "cgroup.procs" for place in places]
        log = self._folder / f"daemon-{len(self._lives) + 1}.log"
        with log.open("wb") as sink:
            self._process = subprocess.Popen(
                ["sh", "-c", JOIN_AND_RUN, "sh", *joining, "--", *self._command], stderr=sink
            )

        def ready():
            assert self._process.poll() is None, f"the daemon did not start: {log.read_text()}"
            return [line for line in log.read_text().split("\n")[:-1] if '"ready"' in line]

        url = json.loads(wait_until(ready, "the daemon is ready")[0])["urls"][0]
        self._lives.append(Life(self._process.pid, int(url.rpartition(":")[2])))
        self._is_up.set()

    @property
    def life(self):
        """Waits while it is being restarted."""
        assert self._is_up.wait(PATIENCE), "the daemon did not come back"
        life = self._lives[-1]
        status = self._process.poll()
        assert status is None or life.killed_at, f"the daemon ended by itself, with {status}"
        return life

    def kill(self):
        life = self.life
        self._is_up.clear()
        life.killed_at = time.time()
        self._process.kill()
        life.exit_status = self._process.wait()

    def stop(self):
        life = self.life
        self._process.terminate()
        life.exit_status = self._process.wait(PATIENCE)

    def abandon(self):
        if self._process:
            self._process.kill()
            self._process.wait()

    def _get(self, path):
        with Connection(self.life.port) as connection:
            connection.send("GET", path)
            return connection.receive()[1].decode()

    def health(self):
        return json.loads(self._get("/healthz"))["status"]

    def finds_its_log_failing(self):
        # The log's last page has room for a few more entries. A refusal takes some of it.
        self._get("/no-such-route")
        return self.health() == "audit_log_failing"

    def gauges(self):
        lines = [line for line in self._get("/metrics").splitlines() if not line.startswith("#")]
        pairs = (line.removeprefix("importgate_").rsplit(" ", 1) for line in lines)
        return {name: float(value) for name, value in pairs}

    def stray_log_lines(self):
        logs = (log.read_text(errors="replace") for log in self._folder.glob("daemon-*.log"))
        return [line for log in logs for line in log.splitlines() if not line.startswith("{")]
