"""Counting a population in frozen bins, by period and segment."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np

from psi_xl import limits
from psi_xl.baseline.variable import Variable
from psi_xl.errors import InputError
from psi_xl.history.counters import VariableCounter
from psi_xl.history.embedding import Values
from psi_xl.history.plan import Plan
from psi_xl.history.stored import Counted, Period
from psi_xl.kernel.column import Integers
from psi_xl.sources.chunks import WORKERS
from psi_xl.sources.population import ColumnBatch, Population

# Numbers that may wait to be sorted together, which keeps memory flat on any number of rows.
_MOST_WAITING = 8_000_000


@dataclass
class Counts:
    """`respelt` has, by variable, the levels that were also counted under another spelling."""

    periods: dict[str, Period]
    values: Values = field(default_factory=dict)
    respelt: dict[str, set[str]] = field(default_factory=dict)


def count(
    population: Population,
    plan: Plan,
    variables: Sequence[Variable],
    fine: Collection[str] = (),
    embedded: Collection[str] = (),
) -> Counts:
    """The periods of `plan` by key. Keys in `fine` are counted on each variable's grid too."""
    limits.COUNTS.check(len(plan.parts) * sum(len(variable.bins) for variable in variables))
    embedded = [key for key in plan.keys if key in embedded]
    counters = {
        variable.name: VariableCounter(
            variable, plan, fine, embedded, _MOST_WAITING // len(variables)
        )
        for variable in variables
    }
    bins = {
        v.name: [v.bins, *v.segment_bins.values(), *([v.grid.fine] if v.grid else [])]
        for v in variables
    }
    _add_batches(population.scan(plan.slots, bins), plan, counters)

    periods = {key: Period(key, Counted(plan.size(key), {})) for key in plan.keys}
    segments = [(slot, *part) for slot, part in enumerate(plan.parts) if part[1] is not None]
    for slot, key, segment in segments:
        periods[key].segments[segment or ""] = Counted(plan.sizes[slot], {})
    found = Counts(periods, {key: {} for key in embedded})
    for name, counter in counters.items():
        for key, period in periods.items():
            rows, size = counter.rows(plan.keys[key]), period.whole.size
            if rows and rows != size.rows and population.has_rows:
                raise InputError(
                    f"{population.name}: column {name!r} has {rows:,.0f} of the {size.rows:,} "
                    f"rows of {key or 'the baseline'}. Some files lack it, or the data changed."
                )
            if tally := counter.of_period(key, size):
                period.whole.tallies[name] = tally
        for slot, key, segment in segments:
            if tally := counter.of_segment(slot):
                periods[key].segments[segment or ""].tallies[name] = tally
        for key, numbers in counter.values().items():
            found.values[key][name] = numbers
        found.respelt[name] = counter.respelt
    return found


def _add_batches(
    batches: Iterable[tuple[str, ColumnBatch]], plan: Plan, counters: Mapping[str, VariableCounter]
) -> None:
    """Variables are counted side by side, and each one's batches in turn."""
    running: dict[str, Future[None]] = {}
    slots, rows_of = None, {}
    with ThreadPoolExecutor(WORKERS) as pool:
        for name, batch in batches:
            # The columns of one chunk share their slots.
            if batch.slots is not slots:
                slots, rows_of = batch.slots, _rows_by_key(plan, batch.slots)
            if name in running:
                running[name].result()
            running[name] = pool.submit(counters[name].add, batch, rows_of)
        for last in running.values():
            last.result()
        list(pool.map(VariableCounter.sort_waiting, counters.values()))


def _rows_by_key(plan: Plan, slots: Integers) -> dict[str, Integers]:
    places = plan.key_of_slot.take(slots)
    sizes = np.bincount(places, minlength=len(plan.keys))
    parts = np.split(places.argsort(kind="stable"), sizes.cumsum()[:-1])
    return {key: rows for key, rows in zip(plan.keys, parts, strict=True) if len(rows)}
