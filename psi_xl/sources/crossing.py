"""Cross tables of rows that are at hand."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np

from psi_xl.kernel.bins import Bins
from psi_xl.kernel.column import Floats, Integers
from psi_xl.kernel.crossing import cross_tables
from psi_xl.sources.chunks import WORKERS
from psi_xl.sources.population import CrossTables

# Rows are crossed this many cells at a time: enough to fill the tables, and flat in memory.
_CELLS = 10_000_000


class BinnedRows(NamedTuple):
    """`bins` has a row of bin numbers for each column."""

    slots: Integers
    bins: Integers
    weights: Floats | None


def cross_rows(
    parts: Iterable[BinnedRows], bins: Mapping[str, Bins], leads: Mapping[int, Sequence[str]]
) -> CrossTables:
    names, sizes = list(bins), list(map(len, bins.values()))

    def of_slot(rows: BinnedRows, slot: int) -> CrossTables:
        own, places = np.flatnonzero(rows.slots == slot), list(map(names.index, leads[slot]))
        weights = None if rows.weights is None else rows.weights.take(own)
        found = cross_tables(rows.bins.take(own, axis=1), sizes, places, weights)
        return {(slot, names[place]): table for place, table in found.items()}

    tables: CrossTables = {}
    with ThreadPoolExecutor(WORKERS) as pool:
        for rows in _joined(parts):
            present = [s for s in np.flatnonzero(np.bincount(rows.slots)).tolist() if leads.get(s)]
            for found in pool.map(partial(of_slot, rows), present):
                tables |= {key: tables.get(key, 0) + table for key, table in found.items()}
    return tables


def _joined(parts: Iterable[BinnedRows]) -> Iterator[BinnedRows]:
    waiting: list[BinnedRows] = []
    for part in parts:
        waiting.append(part)
        if sum(each.bins.size for each in waiting) > _CELLS:
            yield _join(waiting)
            waiting = []
    if waiting:
        yield _join(waiting)


def _join(parts: Sequence[BinnedRows]) -> BinnedRows:
    slots, indexes, weights = zip(*parts, strict=True)
    joined = None if weights[0] is None else np.concatenate(weights)
    return BinnedRows(np.concatenate(slots), np.concatenate(indexes, axis=1), joined)
