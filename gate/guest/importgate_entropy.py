"""Keeps the sandboxes of one template from sharing a seed or a secret.

A template watches what its packages draw as they load. What can be drawn again is, in each sandbox.
Anything else keeps the packages out of templates, and their sandboxes are started whole.
"""

from __future__ import annotations

import ctypes
import gc
import os
import sys
from _frozen_importlib_external import SourceFileLoader

from importgate_warm import module_namespaces

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# What native code draws cannot be seen. These keep nothing random but the seeds of hash tables.
KNOWN_NATIVE_PACKAGES = {
    *("PIL", "contourpy", "fontTools", "kiwisolver", "matplotlib"),
    *("bottleneck", "numexpr", "numpy", "pandas", "pyarrow", "scipy", "sklearn", "statsmodels"),
    *("charset_normalizer", "lxml", "lz4", "markupsafe", "psutil", "pydantic_core", "yaml"),
}
# Only other packages are watched by an audit hook, which cannot be removed and slows a script.
KNOWN_PACKAGES = {*KNOWN_NATIVE_PACKAGES, "joblib", "seaborn", "sympy", "threadpoolctl"}
# Each may draw as it loads, and so may the modules below it.
HARMLESS_DRAWERS = (
    # `renew` draws again what these keep: a key, and generators.
    *("multiprocessing.process.", "numpy.random."),
    *("scipy.", "sklearn.", "statsmodels."),
    # A semaphore's name, the numbers of links on a terminal, and the order of deductions.
    *("joblib.", "rich.style.", "sympy."),
)


def replace_everywhere(old: object, new: object) -> None:
    """A module may have taken the function under any name."""
    for names in module_namespaces():
        names.update({name: new for name, value in names.items() if value is old})


def unknown_native_package() -> str | None:
    for names in module_namespaces():
        path = str(names.get("__file__"))
        package = path.partition("-packages/")[2].partition("/")[0]
        # What mypyc compiled is Python, and draws as Python does.
        is_known = package in KNOWN_NATIVE_PACKAGES or "__mypyc." in package
        if package and path.endswith(".so") and not is_known:
            return package
    return None


def numpy_state() -> object:
    """None until `numpy.random` has been loaded."""
    if get_state := getattr(sys.modules.get("numpy.random"), "get_state", None):
        state = get_state(legacy=False)["state"]
        return state["pos"], state["key"].tobytes()
    return None


def numpy_generators_seeded_by(draws: list[bytes]) -> list[Any]:
    if not (numpy_random := sys.modules.get("numpy.random")):
        return []
    seeds = [int.from_bytes(draw, "big") for draw in draws]
    found = [each for each in gc.get_objects() if issubclass(type(each), numpy_random.BitGenerator)]
    return [each for each in found if getattr(each._seed_seq, "entropy", None) in seeds]


def seeder_of(generator: Any) -> Callable[[], None]:
    """For a NumPy bit generator."""
    key = generator.state["state"].get("key")
    if key is not None:
        # NumPy's own seeding of a Mersenne Twister writes to many pages, which a fork must copy.
        words = (ctypes.c_char * key.nbytes).from_address(generator.ctypes.state_address)
        if words.raw == key.tobytes():
            return lambda: setattr(words, "raw", os.urandom(len(words)))
    return lambda: setattr(generator, "state", type(generator)().state)


class WatchedSource:
    """Stands in for a built-in that gives random bytes. Unlike a function, it is never bound."""

    def __init__(self, source: Callable[..., bytes], entropy: Entropy) -> None:
        self.source, self.entropy = source, entropy
        replace_everywhere(source, self)

    def __call__(self, *arguments: Any, **options: Any) -> bytes:
        drawn = self.source(*arguments, **options)
        if self.entropy.loading:
            self.entropy.drawers.append(self.entropy.loading[-1])
            self.entropy.draws.append(drawn)
        return drawn


class Entropy:
    def __init__(self) -> None:
        # Each generator that was seeded by chance, with its state when it was last looked at.
        self.generators: dict[Any, object] = {}
        self.numpy_seeders: list[Callable[[], None]] = []
        self.numpy_state: object = None
        # The modules that are being loaded, the innermost last. Empty once all are loaded.
        self.loading = [""]
        self.drawers: list[str] = []
        self.draws: list[bytes] = []
        self.native_loaders: list[str] = []

    def note_draws(self) -> None:
        states = {generator: generator.getstate() for generator in self.generators}
        # The names of temporary files are no secret, and none of those files is kept.
        names = getattr(getattr(sys.modules.get("tempfile"), "_name_sequence", None), "_rng", None)
        has_drawn = any(states[g] != old for g, old in self.generators.items() if g is not names)
        old_numpy_state, self.numpy_state = self.numpy_state, numpy_state()
        if has_drawn or old_numpy_state not in (None, self.numpy_state):
            self.drawers.append(self.loading[-1])
        self.generators = states

    def audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if not self.loading or event not in ("open", "ctypes.dlopen"):
            return
        path, module = str(arguments[0]), self.loading[-1]
        is_unknown = module.partition(".")[0] not in KNOWN_PACKAGES
        if "/dev/urandom" in path or "/dev/random" in path:
            self.drawers.append(module)
        elif event == "ctypes.dlopen" and arguments[0] and is_unknown:
            self.native_loaders.append(module)

    def watch(self, load: Callable[[], None], packages: set[str]) -> str | None:
        """Says what `load` leaves to chance that `renew` cannot undo, if anything."""
        import random

        seed, exec_module = random.Random.seed, SourceFileLoader.exec_module
        names = [name for name in ("urandom", "getrandom") if hasattr(os, name)]
        sources = [WatchedSource(getattr(os, name), self) for name in names]
        if not packages <= KNOWN_PACKAGES:
            sys.addaudithook(self.audit)

        def watched_seed(generator: Any, a: Any = None, version: int = 2) -> None:
            self.note_draws()
            seed(generator, a, version)
            self.generators.pop(generator, None)
            if a is None:
                self.generators[generator] = generator.getstate()
            else:
                # It may be the time.
                self.drawers.append(self.loading[-1])

        def watched_exec_module(loader: Any, module: Any) -> None:
            self.note_draws()
            self.loading.append(module.__name__)
            try:
                exec_module(loader, module)
                if module.__name__ == "ssl":
                    sources.append(WatchedSource(module.RAND_bytes, self))
            finally:
                self.note_draws()
                self.loading.pop()

        self.generators[vars(random)["_inst"]] = random.getstate()
        random.Random.seed = watched_seed  # type: ignore[assignment, method-assign]
        SourceFileLoader.exec_module = watched_exec_module  # type: ignore[assignment, method-assign]
        load()
        del SourceFileLoader.exec_module
        random.Random.seed = seed  # type: ignore[method-assign]
        self.loading.clear()
        for watched in sources:
            replace_everywhere(watched, watched.source)
        self.numpy_seeders = list(map(seeder_of, numpy_generators_seeded_by(self.draws)))

        if drawers := [d for d in self.drawers if not f"{d}.".startswith(HARMLESS_DRAWERS)]:
            return f"{drawers[0]} draws random numbers, or sets a seed, as it is loaded"
        if package := next(iter(self.native_loaders), None) or unknown_native_package():
            return f"{package} has native code, which may keep a seed or a secret"
        return None

    def renew(self, *, was_forked: bool = True) -> None:
        """Call it in each new sandbox. After a fork, `random` has seen to its own generator."""
        own = getattr(sys.modules.get("random"), "_inst", None)
        for generator in self.generators:
            if generator is not own:
                generator.seed()
        if own and not was_forked:
            own.seed()
        for seed in self.numpy_seeders:
            seed()
        if process := sys.modules.get("multiprocessing.process"):
            process.current_process().authkey = os.urandom(32)
        # OpenSSL notices a copy by its process id, which a restore repeats.
        if ssl := sys.modules.get("_ssl"):
            ssl.RAND_add(os.urandom(32), 32)
