"""Counts of one variable's bins against all the others'."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from psi_xl.kernel.column import Floats, Integers


def cross_tables(
    index: Integers, sizes: Sequence[int], leads: Sequence[int], weights: Floats | None
) -> dict[int, Floats]:
    """For each of `leads`, a row for each of its bins and a column for each bin of every variable.

    `index` has a row of bin numbers for each variable, and `sizes` gives their numbers of bins.

    >>> cross_tables(np.array([[0, 0, 1], [1, 0, 1]]), [2, 2], [0], None)[0].tolist()
    [[2.0, 0.0, 1.0, 1.0], [0.0, 1.0, 0.0, 1.0]]
    """
    width, tables = sum(sizes), {}
    columns = index + np.cumsum([0, *sizes[:-1]])[:, np.newaxis]
    amounts = None if weights is None else np.tile(weights, len(sizes))
    cells = np.empty_like(columns)
    for together in _batches(leads, sizes, index.size // (2 * width)):
        shape = [sizes[lead] for lead in together]
        np.add(columns, width * np.ravel_multi_index(tuple(index[together]), shape), out=cells)
        counts = np.bincount(cells.ravel(), amounts, math.prod(shape) * width)
        for axis, lead in enumerate(together):
            apart = counts.reshape(math.prod(shape[:axis]), shape[axis], -1, width)
            tables[lead] = apart.sum(axis=(0, 2)).astype(np.float64)
    return tables


def _batches(leads: Sequence[int], sizes: Sequence[int], most: int) -> Iterator[list[int]]:
    """Leads with up to `most` combinations of bins cost one pass over the rows between them."""
    batch: list[int] = []
    for lead in leads:
        if batch and math.prod(sizes[each] for each in (*batch, lead)) > most:
            yield batch
            batch = []
        batch.append(lead)
    if batch:
        yield batch
