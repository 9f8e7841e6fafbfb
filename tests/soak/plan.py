"""The order of requests and faults, which the seed alone decides."""

import itertools
import random
from dataclasses import dataclass

from . import scripts

# Of a thousand steps, how many are of each kind on the container tier, and on the kernel tier.
MIX = {
    scripts.plain: (440, 60),
    scripts.calls: (38, 5),
    scripts.unanswered: (8, 1),
    scripts.fetches: (38, 4),
    scripts.exits: (50, 3),
    scripts.files: (58, 6),
    scripts.numpy: (48, 3),
    scripts.pandas: (77, 4),
    scripts.timeout: (12, 2),
    scripts.memory_hog: (8, 1),
    scripts.fork_loop: (8, 1),
    scripts.flood: (15, 2),
    scripts.refused: (45, 5),
    scripts.dropped: (25, 3),
    scripts.victim: (6, 1),
    scripts.session: (16, 2),
    scripts.abandoned_session: (4, 1),
}
# Runs for each fault. A phase has at least one of each of its faults.
FAULTS = {"sandbox": 80, "keeper": 160, "template": 800, "disk": 4000}
DAEMON_FAULTS = {"daemon": 600, "daemon on a full disk": 4000}


@dataclass
class Fault:
    kind: str
    seed: int


class Planner:
    """A step is a fault, or the requests that one client sends in turn."""

    def __init__(self, seed):
        self._rng = random.Random(seed)
        self._numbers = itertools.count(1)

    def step(self, kind, tier):
        if kind is scripts.session:
            return kind(self._numbers, tier, self._rng)
        return [kind(next(self._numbers), tier, self._rng)]

    def one_of_each(self):
        return [self.step(kind, tier) for kind in MIX for tier in ("container", "kernel")]

    def phase(self, runs, faults):
        kinds = list(itertools.product(MIX, ("container", "kernel")))
        weights = list(itertools.chain(*MIX.values()))
        steps = []
        while runs > 0:
            steps.append(self.step(*self._rng.choices(kinds, weights)[0]))
            runs -= sum("code" in request.fields for request in steps[-1])
        count = len(steps)
        for kind, interval in faults.items():
            for _ in range(max(count // interval, 1)):
                # Not at either end, where there is little load to meet it.
                place = self._rng.randint(count // 10, count * 3 // 4)
                steps.insert(place, Fault(kind, self._rng.getrandbits(32)))
        return steps
