"""Every finding, and the summary."""

from collections import Counter

from . import census
from .judge import fate, judge_answers
from .judge_audit import judge_audit

FATES = ("as expected", "killed", "disk full", "dropped", "no answer", "wrong")


def _judge_holdings(evidence):
    start = evidence.censuses["started"]
    for when, counted in evidence.censuses.items():
        yield from (f"{when}: {leak}" for leak in census.leaks(counted, start))
    yield from census.growth(evidence.censuses["after the load"], evidence.censuses["warmed up"])


def _judge_daemon(evidence):
    for life in evidence.lives:
        if life.exit_status != (-9 if life.killed_at else 0):
            yield f"the daemon ended with {life.exit_status}"
    for line in evidence.stray_log_lines:
        yield f"the daemon wrote: {line}"


def _judge_the_soak(evidence):
    """A soak that met no fault, or no pool, shows nothing."""
    records = [each.answer["record"] for each in evidence.exchanges if each.answer]
    kinds = {record["pool"]["kind"] for record in records if record.get("pool")}
    fates = {fate(each) for each in evidence.exchanges}
    needs = {
        "forked sandbox": "forked" in kinds,
        "restored sandbox": "restored" in kinds,
        "call of a host function": any(record["calls"] for record in records),
        "use of the network": any(record["network"] for record in records),
        "killed template": any(kill.of == "template" for kill in evidence.kills),
        "killed keeper": any(kill.process == "keeper" for kill in evidence.kills),
        "run that was killed": "killed" in fates,
        "run in a killed daemon": "no answer" in fates,
        "refusal for a full disk": "disk full" in fates,
    }
    yield from (f"the soak met no {name}" for name, is_met in needs.items() if not is_met)


def findings(evidence):
    judges = (judge_answers, judge_audit, _judge_holdings, _judge_daemon, _judge_the_soak)
    return [finding for judge in judges for finding in judge(evidence)]


def _table(rows):
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows)]
    return "\n".join(
        "  ".join([f"{label:<{widths[0]}}", *map(str.rjust, map(str, cells), widths[1:])])
        for label, *cells in rows
    )


def summary(evidence):
    fates = Counter((each.request.kind, fate(each)) for each in evidence.exchanges)
    kinds = sorted({kind for kind, _ in fates})
    requests = [("Requests", *FATES), *((k, *(fates[k, f] for f in FATES)) for k in kinds)]
    holdings = [
        ("At rest", "waiting", "templates", "keepers", "cgroups", "mounts", "other fds", "threads"),
        *(
            (
                when,
                c.waiting,
                c.templates,
                c.keepers,
                len(c.cgroups),
                len(c.mounts),
                c.own_fds,
                c.threads,
            )
            for when, c in evidence.censuses.items()
        ),
    ]
    heaps = [
        f"{c.heap_bytes / 1e6:.1f} MB {when}" for when, c in evidence.censuses.items() if c.gauges
    ]
    records = [each.answer["record"] for each in evidence.exchanges if each.answer]
    placed = Counter(
        f"{record['isolation']} {record['pool']['kind'] if record.get('pool') else 'cold'}"
        for record in records
        if record["isolation"]
    )
    kills = Counter(
        f"{kill.of} keepers" if kill.process == "keeper" else f"{kill.of} processes"
        for kill in evidence.kills
    )
    kills["daemons"] = len(evidence.lives) - 1

    def listed(counts):
        return ", ".join(f"{count:,} {name}" for name, count in sorted(counts.items()))

    mechanisms = {record["limits_enforced_by"] for record in records} - {None}
    return (
        f"{_table(requests)}\n\n{_table(holdings)}\n\n"
        f"The daemon's heap: {', '.join(heaps)}.\n"
        f"Answers from: {listed(placed)}. Limits by: {', '.join(sorted(mechanisms))}.\n"
        f"Killed: {listed(kills)}. Full disks: {len(evidence.outages)}.\n"
        f"The witness saw {sum(evidence.starts.values()):,} scripts start. "
        f"The audit log has {len(evidence.audit_entries):,} entries."
    )
