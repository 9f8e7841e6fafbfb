"""On random policies, `diff`, `show` and `explain` must agree with `check`."""

import copy
import os
import random

from support.policies import (
    NAMES,
    PROBES,
    WILDCARDS,
    answer,
    random_policy,
    refusals,
    write_layers,
    write_probes,
)
from support.program import importgate

ROUNDS = int(os.environ.get("IMPORTGATE_TEST_ROUNDS", "48"))


def edited(rng, layers, wildcards):
    layers = copy.deepcopy(layers)
    entries = rng.choice(layers + layers[-1]["overrides"])[rng.choice(["allow", "deny"])]
    roll = rng.random()
    if roll < 0.1:
        layers[-1]["overrides"].reverse()
    elif roll < 0.6 and entries:
        moved = entries.pop(rng.randrange(len(entries)))
        if rng.random() < 0.4:
            rng.choice(layers)[rng.choice(["allow", "deny"])].append(moved)
    else:
        entries.append(rng.choice(NAMES + (WILDCARDS if wildcards else [])))
    return layers


def test_diff_says_looser_whenever_check_allows_more(tmp_path):
    write_probes(tmp_path)
    statuses = []
    for seed in range(ROUNDS):
        rng = random.Random(seed)
        layers = random_policy(rng, wildcards=seed % 3 > 0)
        a = write_layers(tmp_path, "a", layers)
        b = write_layers(tmp_path, "b", edited(rng, layers, wildcards=seed % 3 > 0))
        refused = {a: refusals(tmp_path, a).keys(), b: refusals(tmp_path, b).keys()}
        for old, new in ((a, b), (b, a)):
            status, result = answer("diff", old, new, cwd=tmp_path)
            statuses.append(status)
            if gained := refused[old] - refused[new]:
                assert (status, result["verdict"]) == (1, "looser"), (seed, old, gained)
        assert answer("diff", a, a, cwd=tmp_path)[1]["changes"] == [], seed
    assert min(statuses.count(0), statuses.count(1)) > ROUNDS / 4


def test_what_show_prints_gives_the_same_verdicts(tmp_path):
    write_probes(tmp_path)
    exact = 0
    for seed in range(ROUNDS):
        rng = random.Random(seed)
        policy = write_layers(tmp_path, "a", random_policy(rng, wildcards=seed % 3 > 0))
        flags = rng.choice([[], ["--allow", "os, acme.db"], ["--deny", "acme,posix"]])
        form = rng.choice(["toml", "json"])
        shown = importgate("policy", "show", policy, "--format", form, *flags, cwd=tmp_path)
        (tmp_path / f"flat.{form}").write_text(shown.stdout)
        before, after = refusals(tmp_path, policy, *flags), refusals(tmp_path, f"flat.{form}")
        if shown.returncode != 0:
            assert (shown.returncode, "no layers" in shown.stderr) == (1, True), seed
            continue
        exact += 1
        assert before.keys() == after.keys(), seed
        for key, advice in before.items():
            assert ('not "' in advice) == ('not "' in after[key]), (seed, key)
    assert exact > ROUNDS * 0.75


def test_explain_gives_the_verdict_of_check(tmp_path):
    write_probes(tmp_path)
    for seed in range(ROUNDS // 3):
        rng = random.Random(seed)
        policy = write_layers(tmp_path, "a", random_policy(rng))
        refused = refusals(tmp_path, policy)
        path = rng.choice(["probes.py", "db/probes.py", "db/tests/probes.py"])
        for name in rng.sample(PROBES, 5):
            status, result = answer("explain", name, policy, "--path", path, cwd=tmp_path)
            assert status == ((path, name) in refused), (seed, name)
            if result["entries"]:
                allows = result["entries"][0]["list"] == "allow"
                assert allows == (result["verdict"] == "allowed"), (seed, name)
