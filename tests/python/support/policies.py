"""Random policies, and the verdicts that `check` gives under them."""

import json

from support.program import importgate

NAMES = [
    *["os", "os.path", "os.path.join", "os.system", "posix", "posix.system", "posixpath.join"],
    *["socket", "_socket", "json", "acme", "acme.db", "acme.db.raw", "acme_x", "zed", "zed.db"],
]
WILDCARDS = [
    *["*", "@stdlib", r"re:acme\w*", r"re:a.*", r"re:.*\.db", r"re:os\.(sep|system)"],
    *[r"re:acme\.\w+", r"re:_?socket", r"re:posix\..*", r"re:[a-z]+_[qz]{2}"],
]
# With names that no policy spells out, and that `diff` does not guess.
PROBES = [
    *NAMES,
    *["os.sep", "os.getcwd", "nt.system", "ntpath", "posix.sep", "acme.web", "acme_qz", "abc"],
    *["apple", "apple.db", "other", "other.db", "other.x.db", "json.db", "b_zq", "acme.db.x"],
]
FOLDERS = ["", "db/", "db/tests/", "web/tests/"]
GLOBS = ["db/**", "tests", "db/tests", "*.py"]


def random_lists(rng, wildcards):
    pool = NAMES + (WILDCARDS if wildcards else [])
    return {key: rng.sample(pool, rng.randint(0, 3)) for key in ("allow", "deny")}


def random_policy(rng, wildcards=True):
    """The layers of a policy, the base first."""
    layers = [random_lists(rng, wildcards) for _ in range(rng.randint(1, 3))]
    layers[-1]["mode"] = rng.choice(["allowlist", "denylist"])
    layers[0]["reasons"] = {name: f'not "{name}"\n' for name in rng.sample(NAMES, 2)}
    layers[-1]["overrides"] = [
        {"paths": [rng.choice(GLOBS)], **random_lists(rng, wildcards)}
        for _ in range(rng.choice([0, 0, 1, 2]))
    ]
    return layers


def write_layers(folder, name, layers):
    for i, layer in enumerate(layers):
        path = folder / (f"{name}.json" if i == len(layers) - 1 else f"{name}{i}.json")
        path.write_text(json.dumps({**layer, **({"extends": f"{name}{i - 1}.json"} if i else {})}))
    return path.name


def import_of(name):
    parent, _, last = name.rpartition(".")
    return f"from {parent} import {last}" if parent else f"import {name}"


def write_probes(folder):
    for inner in FOLDERS:
        (folder / inner).mkdir(parents=True, exist_ok=True)
        (folder / inner / "probes.py").write_text("".join(f"{import_of(n)}\n" for n in PROBES))


def refusals(folder, policy, *flags):
    """Maps each path and name that `check` refuses to its advice."""
    done = importgate("check", "--policy", policy, "--format", "json", *flags, cwd=folder)
    files = json.loads(done.stdout)["files"]
    assert len(files) == len(FOLDERS), done.stderr
    advice = {}
    for file in files:
        for finding in file["findings"]:
            if finding["decision"] == "refused":
                key = file["path"], PROBES[finding["line"] - 1]
                advice[key] = advice.get(key, "") + finding.get("help", "")
    return advice


def answer(*arguments, **options):
    """The exit status and JSON of a `policy` command."""
    done = importgate("policy", *arguments, "--format", "json", **options)
    assert done.stdout, done.stderr
    return done.returncode, json.loads(done.stdout)
