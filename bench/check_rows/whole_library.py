"""`importgate check` of the standard library, beside ruff and bandit."""

from __future__ import annotations

from check_rows import linters
from check_rows.library import IMPORTED, NOT_IMPORTED, library_in
from figures import Comparison, against_target, comparison_table, figure, interleave, markdown_table
from run_rows.setting import Setting

MOST_MEGABYTES = 200


def cold(setting: Setting) -> str:
    library = library_in(setting.folder)
    commands = {
        "Cold `check`, with bans": linters.importgate(
            setting.program, library, IMPORTED, cache=False
        ),
        "Cold `check`, `standard`": linters.importgate_by_default(
            setting.program, library, cache=False
        ),
    }
    ruff = linters.ruff(library, IMPORTED, cache=False)
    samplers = [each.seconds for each in (*commands.values(), ruff)]
    *ours, ruffs = interleave(samplers, setting.samples(20))
    times = comparison_table(
        Comparison(work, seconds, "ruff, no cache", ruffs, target)
        # Only the bans are the job that ruff does.
        for work, seconds, target in zip(commands, ours, (2, None))
    )

    def peak(work: str, linter: linters.Linter, most: int | None) -> list[str]:
        megabytes = max(linter.peak_bytes() for _ in range(setting.samples(3))) / 1e6
        return [work, figure(megabytes), against_target(megabytes, most, " MB")]

    peaks = [peak(work, linter, MOST_MEGABYTES) for work, linter in commands.items()]
    peaks.append(peak("ruff, no cache", ruff, None))
    return (
        f"{library.files} files, {figure(library.size / 1e6)} MB, "
        f"{len(library.imports_of(IMPORTED))} banned imports.\n\n{times}\n\n"
        + markdown_table(["Work", "Peak resident MB", "Target"], peaks)
    )


def repeat(setting: Setting) -> str:
    """ruff's cache holds only the files that passed, so it is fastest when all do."""
    library = library_in(setting.folder)
    commands = [
        linters.importgate(setting.program, library, NOT_IMPORTED, cache=True),
        linters.ruff(library, NOT_IMPORTED, cache=True),
        linters.importgate(setting.program, library, IMPORTED, cache=True),
        linters.importgate_by_default(setting.program, library, cache=True),
        linters.ruff(library, IMPORTED, cache=True),
    ]
    samplers = [each.seconds for each in commands]
    passing, ruffs_passing, bans, standard, ruffs = interleave(samplers, setting.samples(200))
    return comparison_table(
        [
            Comparison("Repeat `check`, all pass", passing, "ruff, all pass", ruffs_passing, 1),
            Comparison("Repeat `check`, with bans", bans, "ruff, with bans", ruffs, 1),
            Comparison("Repeat `check`, `standard`", standard, "ruff, with bans", ruffs),
        ]
    )


def beside_bandit(setting: Setting) -> str:
    library = library_in(setting.folder)
    ours = linters.importgate(setting.program, library, IMPORTED, cache=False)
    samplers = [ours.seconds, linters.bandit(library).seconds]
    seconds, baseline = interleave(samplers, setting.samples(2), warm_up=0)
    return comparison_table([Comparison("Cold `check`, with bans", seconds, "bandit", baseline)])
