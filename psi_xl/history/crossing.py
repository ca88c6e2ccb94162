"""Cross tables: how the bins of some variables go with those of all the others."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, pairwise

import numpy as np

from psi_xl.history.dataset import LEAST_COUNTED_ROWS, Dataset
from psi_xl.history.stored import BASELINE, Baseline, BaselineSeries, History, as_count
from psi_xl.kernel.bins import Bins, cross_count
from psi_xl.kernel.column import Floats
from psi_xl.sources.population import Group

# The levels of a variable are groups if it has this many, with enough rows in two of them.
_GROUP_LEVELS = range(2, 16)
GROUP_ROWS = 50
_MOST_GROUP_VARIABLES = 12
# Older periods are explained from their own counts once the tables would pass this size.
_MOST_CELLS = 25_000_000

# By period, then by leading variable.
Crosses = dict[str, dict[str, Floats]]


def spans_of(baseline: Baseline) -> dict[str, slice]:
    """Each variable's columns in a cross table."""
    ends = pairwise(accumulate((len(v.bins) for v in baseline.variables), initial=0))
    return {v.name: slice(*span) for v, span in zip(baseline.variables, ends, strict=True)}


def group_variables(history: History, series: BaselineSeries) -> list[str]:
    """The variables whose levels are groups, besides the named segments. Text comes first."""
    whole, found = series.baseline.sample.whole, []
    named = {history.segment_column(series, segment) for segment in series.segments}
    for variable in sorted(series.baseline.variables, key=lambda v: v.bins.kind != "text"):
        levels, counts = variable.bins.roles.count("level"), whole.tallies[variable.name].array
        large = np.count_nonzero(counts[:levels] / counts.sum() * whole.size.rows >= GROUP_ROWS)
        if levels in _GROUP_LEVELS and large > 1 and variable.name not in named:
            found.append(variable.name)
    return found[:_MOST_GROUP_VARIABLES]


def cross(dataset: Dataset, baseline: Baseline, leads: Mapping[str, Sequence[str]]) -> Crosses:
    """The tables of each key's `leads`, in one pass over the rows that were just counted."""
    bins, keys, room = {v.name: v.bins for v in baseline.variables}, _keys(dataset), _MOST_CELLS
    width = sum(map(len, bins.values()))
    wanted: dict[int, Sequence[str]] = {}
    for key in (
        key for key in (BASELINE, *reversed(list(leads))) if key in keys and leads.get(key)
    ):
        room -= 0 if keys.index(key) in wanted else width * sum(len(bins[n]) for n in leads[key])
        if room >= 0 or len(wanted) < 2:
            wanted[keys.index(key)] = leads[key]
    tables = dataset.population.cross(_slots(dataset), bins, wanted) if wanted else {}
    found: Crosses = {}
    for (slot, name), table in tables.items():
        found.setdefault(keys[slot], {})[name] = table
    return found


def count_in(dataset: Dataset, bins: Mapping[str, Bins]) -> dict[tuple[str, str], Floats]:
    """The counts of each key and variable in other bins than its own, in one pass."""
    keys = _keys(dataset)
    found: dict[str, Floats] = {}
    for name, batch in dataset.population.scan(_slots(dataset), {n: [b] for n, b in bins.items()}):
        index = bins[name].index(batch.column) if batch.index is None else batch.index
        counts = cross_count(batch.slots, index, (len(keys), len(bins[name])), batch.weights)
        found[name] = counts + found[name] if name in found else counts
    return {(key, name): found[name][n] for name in found for n, key in enumerate(keys)}


def _keys(dataset: Dataset) -> list[str]:
    return list(dataset.counted.keys) if dataset.counted else []


def _slots(dataset: Dataset) -> dict[Group, int]:
    """A slot for each key, whatever the segment."""
    plan = dataset.counted
    return {g: int(plan.key_of_slot[slot]) for g, slot in plan.slots.items()} if plan else {}


def freeze_crosses(baseline: Baseline, tables: Mapping[str, Floats]) -> None:
    """Keep the baseline's tables. A bin of very few rows is added to the largest, to hide them."""
    size = baseline.sample.whole.size
    for name, table in tables.items():
        counts = baseline.sample.whole.tallies[name].array
        is_small = counts / counts.sum() * size.rows < LEAST_COUNTED_ROWS
        if not is_small.all():
            kept = table * ~is_small[:, np.newaxis]
            kept[counts.argmax()] += table[is_small].sum(axis=0)
            baseline.crosses[name] = list(map(_as_counts, kept.tolist()))


def _as_counts(numbers: Iterable[float]) -> list[int | float]:
    return list(map(as_count, numbers))
