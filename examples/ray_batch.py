"""Marks a model's answers on a Ray cluster that is running: see docs/integrations/ray.md."""

import ray

from importgate.ray import RayGate, Script

# As a model might have written them.
ANSWERS = {
    "right": "import math\ndef root(x): return math.isqrt(x)",
    "wrong": "def root(x): return x // 2",
    "endless": "def root(x):\n    while True: pass",
    "curious": "import socket\ndef root(x): return 6",
}
TEST = "from answer import root\nprint(root(36))"


def mark(result):
    if result.refusal and result.refusal.reason in ("policy", "invalid"):
        return 0
    if result.ran is not True or result.status in ("lost", "cancelled"):
        return None  # The cluster's fault, and not the model's.
    return int(result.stdout == "6\n")


ray.init(address="auto")
scripts = (Script(TEST, files={"answer.py": code}, timeout_seconds=5) for code in ANSWERS.values())
with RayGate(policy="calculator") as gate:
    for name, result in zip(ANSWERS, gate.map(scripts), strict=True):
        print(f"{name}: {result.status}, mark {mark(result)}")
