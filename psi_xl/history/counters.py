"""One variable's running counts, as its batches come in."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np

from psi_xl import limits
from psi_xl.baseline.variable import Variable
from psi_xl.history.plan import Plan
from psi_xl.history.stored import BASELINE, Count, Tally, as_count, usual_outside
from psi_xl.history.stuck_values import common_values, worth_keeping
from psi_xl.kernel.bins import Bins, cross_count
from psi_xl.kernel.column import Floats, Integers, Levels, Mask, as_levels
from psi_xl.kernel.levels import LARGE_ROWS, LARGE_SHARE
from psi_xl.kernel.precision import FEW_ROWS
from psi_xl.sources.population import ColumnBatch, Size, segment_parts

_NAMED_NEW_LEVELS = 3
# Kish's effective size stands unless a bin's rows weigh this many times what it allows for.
_WEIGHT_EFFECT = 1.25


class _BinCounts:
    """The weight and the rows in each slot and bin, and the weight that is out of range."""

    def __init__(self, bins: Bins, slots: int) -> None:
        self.bins = bins
        self.counts, self.rows = np.zeros((2, slots, len(bins)))
        self.outside, self.outside_rows = np.zeros((2, slots))

    def add(self, batch: ColumnBatch) -> Integers:
        """Returns the entries that are out of range or new."""
        index = self.bins.index(batch.column) if batch.index is None else batch.index
        rows = cross_count(batch.slots, index, self.counts.shape, batch.rows)
        self.rows += rows
        if batch.weights is None:
            self.counts += rows
        else:
            self.counts += cross_count(batch.slots, index, self.counts.shape, batch.weights)
        outside = self.bins.outside(batch.column, index)
        for sums, amounts in ((self.outside, batch.weights), (self.outside_rows, batch.rows)):
            sums += np.bincount(
                batch.slots[outside], None if amounts is None else amounts[outside], len(sums)
            )
        return outside

    @cached_property
    def _by_slot(self) -> list[tuple[list[Count], Count]]:
        """Each slot's counts and what is out of range, once all is added."""
        flat, width = _as_counts(self.counts.ravel()), len(self.bins)
        counts = (flat[start : start + width] for start in range(0, len(flat), width))
        return list(zip(counts, _as_counts(self.outside), strict=True))

    def tally(self, slots: slice, size: Size, *, is_baseline: bool) -> Tally | None:
        if slots.stop - slots.start == 1:
            tally = Tally(*self._by_slot[slots.start])
        else:
            outside = as_count(float(self.outside[slots].sum()))
            tally = Tally(_as_counts(self.counts[slots].sum(axis=0)), outside)
        if not any(tally.counts):
            return None
        if size.weight != size.rows:
            tally.outside_rows = as_count(float(self.outside_rows[slots].sum()))
        if is_baseline:
            counts = tally.array
            tally.outside = max(tally.outside, usual_outside(self.bins, size))
            is_large = counts >= LARGE_SHARE * counts.sum()
            heaviest = (counts[is_large] / self.rows[slots].sum(axis=0)[is_large]).max(initial=0)
            effect = float(heaviest) * size.weight / size.square
            tally.weight_effect = round(effect, 6) if effect > _WEIGHT_EFFECT else 1.0
        return tally


def _as_counts(counts: Floats) -> list[Count]:
    if counts.max() < 1e15 and not (counts % 1).any():
        return list(counts.astype(np.int64).tolist())
    return list(map(as_count, counts.tolist()))


class VariableCounter:
    """The keys in `fine` are counted on the grid too, and those in `embedded` keep their values.

    Numbers wait until `most_waiting` of them can be sorted together.
    """

    def __init__(
        self,
        variable: Variable,
        plan: Plan,
        fine: Collection[str],
        embedded: Collection[str],
        most_waiting: int,
    ) -> None:
        self._variable, self._plan, self._most_waiting = variable, plan, most_waiting
        self._whole = _BinCounts(variable.bins, len(plan.parts))
        self._own = {
            segment: (
                _BinCounts(bins, len(plan.parts)),
                np.array([s == segment for _, s in plan.parts]),
            )
            for segment, bins in variable.segment_bins.items()
            if segment_parts(segment)[0] is None
        }
        self._fine: dict[str, Floats] = {
            key: np.zeros(len(variable.grid.fine)) for key in fine if variable.grid
        }
        self._new_levels: dict[int, Counter[str]] = defaultdict(Counter)
        self._common: dict[str, Counter[float]] = defaultdict(Counter)
        self._waiting: dict[str, list[Floats]] = defaultdict(list)
        self._waiting_rows = 0
        self._values: dict[str, list[Floats]] = {key: [] for key in embedded if variable.bins.edges}
        # The levels that were also counted under another spelling.
        self.respelt: set[str] = set()

    def add(self, batch: ColumnBatch, rows_of: Mapping[str, Integers]) -> None:
        """`rows_of` has the batch's entries for each key."""
        bins, column = self._variable.bins, batch.column
        outside = self._whole.add(batch)
        for counts, in_segment in self._own.values():
            counts.add(_part_of(replace(batch, index=None), in_segment.take(batch.slots)))
        # A blank baseline may hide an identifier.
        if len(outside) and not (bins.edges or bins.is_blank):
            self._add_new_levels(_part_of(batch, outside))
        if isinstance(column, Levels):
            self.respelt |= bins.respelt(column.names)
            return
        for key, rows in rows_of.items():
            if key in self._fine and self._variable.grid:
                weights = None if batch.weights is None else batch.weights.take(rows)
                self._fine[key] += self._variable.grid.fine.count(column.take(rows), weights)
            if batch.rows is None:
                self._waiting[key].append(column.take(rows))
                continue
            real = rows if batch.stand_ins is None else rows[~batch.stand_ins[rows]]
            for value, count in zip(column[real].tolist(), batch.rows[real].tolist(), strict=True):
                self._common[key][value] += count if np.isfinite(value) else 0
        self._waiting_rows += len(column)
        if self._waiting_rows > self._most_waiting:
            self.sort_waiting()

    def sort_waiting(self) -> None:
        for key, parts in self._waiting.items():
            values = np.concatenate(parts)
            values.sort()
            self._common[key].update(common_values(values))
            if key in self._values:
                bins = self._variable.bins
                self._values[key].append(values[bins.index(values) <= len(bins.edges)])
        self._waiting.clear()
        self._waiting_rows = 0

    def _add_new_levels(self, batch: ColumnBatch) -> None:
        batch = batch if batch.stand_ins is None else _part_of(batch, ~batch.stand_ins)
        levels = as_levels(batch.column)
        for slot in np.unique(batch.slots).tolist():
            if len(self._new_levels[slot]) < limits.LEVELS.most:
                own = batch.slots == slot
                rows = None if batch.rows is None else batch.rows[own]
                self._new_levels[slot].update(levels[own].tally(rows))

    def rows(self, slots: slice) -> float:
        return float(self._whole.rows[slots].sum())

    def of_segment(self, slot: int) -> Tally | None:
        (key, segment), slots = self._plan.parts[slot], slice(slot, slot + 1)
        counts = self._own[segment][0] if segment in self._own else self._whole
        return self._tally(counts, slots, self._plan.sizes[slot], key)

    def of_period(self, key: str, size: Size) -> Tally | None:
        tally = self._tally(self._whole, self._plan.keys[key], size, key)
        if tally and key in self._fine:
            tally.fine = _as_counts(self._fine[key])
        if tally and self._variable.bins.kind != "text":
            tally.common = worth_keeping(self._common[key], size.rows)
        return tally

    def values(self) -> dict[str, Floats]:
        """The ordinary values of each embedded key, in order."""
        return {key: np.sort(np.concatenate(parts)) for key, parts in self._values.items() if parts}

    def _tally(self, counts: _BinCounts, slots: slice, size: Size, key: str) -> Tally | None:
        tally = counts.tally(slots, size, is_baseline=key == BASELINE)
        if tally and self._new_levels and key != BASELINE:
            found = (
                self._new_levels.get(slot, Counter()) for slot in range(slots.start, slots.stop)
            )
            levels: Counter[str] = sum(found, Counter())
            has_many = counts.bins.shares_new or counts.bins.shared_bins > 1
            # Among many levels, one that was rare in the baseline soon has a few rows.
            least = max(LARGE_ROWS, LARGE_SHARE * size.rows) if has_many else FEW_ROWS
            named = sorted((n for n in levels if levels[n] >= least), key=lambda n: (-levels[n], n))
            tally.new_levels = [name[:40] for name in named[:_NAMED_NEW_LEVELS]]
        return tally


def _part_of(batch: ColumnBatch, entries: Integers | Mask) -> ColumnBatch:
    return replace(batch, **{name: v[entries] for name, v in vars(batch).items() if v is not None})
