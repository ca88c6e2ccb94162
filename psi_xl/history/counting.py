"""Counting a population in frozen bins, by period and segment."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from psi_xl import limits
from psi_xl.baseline.variable import Variable
from psi_xl.errors import InputError
from psi_xl.history.embedding import Part, Values
from psi_xl.history.spelling import spelling_key
from psi_xl.history.stored import Counted, Period, Tally, as_count, total_size
from psi_xl.kernel.column import Floats, Integers, Levels, as_levels
from psi_xl.sources.population import Group, Piece, Population, Size

_NAMED_NEW_LEVELS = 3


@dataclass
class Plan:
    """Where each group's rows are counted. The baseline's periods share one key."""

    parts: list[Part]
    slots: dict[Group, int]
    sizes: list[Size]

    @classmethod
    def of(cls, sizes: Mapping[Group, Size], keys: Mapping[str, str]) -> "Plan":
        """`keys` gives the key of each period to count."""
        places: dict[Part, int] = {}
        slots = {
            group: places.setdefault((keys[group.period], group.segment), len(places))
            for group in sorted(sizes)
            if group.period in keys and sizes[group].weight
        }
        members: list[list[Size]] = [[] for _ in places]
        for group, slot in slots.items():
            members[slot].append(sizes[group])
        return cls(list(places), slots, list(map(total_size, members)))

    @property
    def keys(self) -> list[str]:
        return list(dict.fromkeys(key for key, _ in self.parts))

    def slots_of(self, key: str) -> list[int]:
        return [slot for slot, part in enumerate(self.parts) if part[0] == key]


class _Counter:
    """One variable's running counts in every slot."""

    def __init__(self, variable: Variable, plan: Plan, fine: Collection[str], kept: list[int]):
        self.bins, self.grid = variable.bins, variable.grid
        self.counts = np.zeros((len(plan.parts), len(self.bins)))
        self.rows = np.zeros(len(plan.parts))
        self.outside = np.zeros(len(plan.parts))
        self.new_levels: dict[int, Counter[str]] = defaultdict(Counter)
        self.fine: dict[str, Floats | float] = dict.fromkeys(fine if self.grid else (), 0.0)
        self.kept = np.isin(range(len(plan.parts)), kept) if kept else None
        self.values: list[tuple[Integers, Floats]] = []

    def add(self, piece: Piece, fine_rows: Mapping[str, Integers]) -> None:
        slots, column, weights = piece.slots, piece.column, piece.weights
        index = self.bins.index(column)
        found = np.bincount(slots * len(self.bins) + index, weights, self.counts.size)
        found = found.reshape(self.counts.shape)
        self.counts += found
        self.rows += (
            found.sum(axis=1) if weights is None else np.bincount(slots, piece.rows, len(self.rows))
        )
        if isinstance(column, Levels) or not self.bins.edges:
            self._add_new_levels(piece, np.flatnonzero(index == self.bins.roles.index("new")))
            return
        outside = self.bins.out_of_range(column)
        np.add.at(self.outside, slots[outside], 1 if weights is None else weights[outside])
        if self.grid:
            for key, rows in fine_rows.items():
                own_weights = None if weights is None else weights.take(rows)
                self.fine[key] += self.grid.fine.count(column.take(rows), own_weights)
        if self.kept is not None and found[self.kept].any():
            rows = np.flatnonzero(self.kept.take(slots) & (index <= len(self.bins.edges)))
            self.values.append((slots.take(rows).astype(np.int32), column.take(rows)))

    def sorted_values(self) -> Iterator[tuple[int, Floats]]:
        if self.values:
            slots, values = map(np.concatenate, zip(*self.values, strict=True))
            sizes = np.bincount(slots)
            by_slot = np.split(values.take(slots.argsort(kind="stable")), sizes.cumsum())
            self.values.clear()
            yield from ((slot, np.sort(by_slot[slot])) for slot in np.flatnonzero(sizes).tolist())

    def _add_new_levels(self, piece: Piece, rows: Integers) -> None:
        # A database gives stand-ins for numbers, and a blank baseline may hide an identifier.
        is_stand_in = piece.rows is not None and not isinstance(piece.column, Levels)
        if not len(rows) or is_stand_in or self.bins.is_blank:
            return
        levels, slots = as_levels(piece.column[rows]), piece.slots[rows]
        for slot in np.unique(slots).tolist():
            if len(self.new_levels[slot]) < limits.LEVELS.most:
                sizes = None if piece.rows is None else piece.rows[rows][slots == slot]
                self.new_levels[slot].update(levels[slots == slot].tally(sizes))

    def tally(self, slots: Sequence[int], key: str | None = None) -> Tally:
        levels: Counter[str] = Counter()
        for slot in self.new_levels.keys() & slots:
            levels.update(self.new_levels[slot])
        # What one row alone holds is that customer's, so it is counted but not named.
        known = set(map(spelling_key, self.bins.levels)) if levels else set()
        shown = (name for name in levels if levels[name] > 1 or spelling_key(name) in known)
        named = sorted(shown, key=lambda name: (-levels[name], name))
        return Tally(
            list(map(as_count, self.counts[list(slots)].sum(axis=0).tolist())),
            as_count(float(self.outside[list(slots)].sum())),
            [name[:40] for name in named[:_NAMED_NEW_LEVELS]],
            list(map(as_count, np.asarray(self.fine[key]).tolist())) if key in self.fine else [],
        )


def count(
    population: Population,
    plan: Plan,
    variables: Sequence[Variable],
    fine: Collection[str] = (),
    embedded: Collection[Part] = (),
) -> tuple[dict[str, Period], Values]:
    """The periods of `plan` by key, and the values of the `embedded` parts.

    The keys in `fine` are counted on each variable's grid too.
    """
    limits.COUNTS.check(len(plan.parts) * sum(len(variable.bins) for variable in variables))
    kept = [slot for slot, part in enumerate(plan.parts) if part in embedded]
    fine = [key for key in fine if key in plan.keys]
    counters = {variable.name: _Counter(variable, plan, fine, kept) for variable in variables}
    bins = {v.name: [v.bins, v.grid.fine] if v.grid else [v.bins] for v in variables}
    in_key = {key: np.array([part[0] == key for part in plan.parts]) for key in fine}
    slots, fine_rows = None, {}
    for name, piece in population.scan(plan.slots, bins):
        # The columns of one chunk share their slots.
        if piece.slots is not slots:
            slots = piece.slots
            fine_rows = {key: np.flatnonzero(found.take(slots)) for key, found in in_key.items()}
        counters[name].add(piece, fine_rows)

    def counted(slots: list[int], key: str | None = None) -> Counted:
        size = total_size([plan.sizes[slot] for slot in slots])
        tallies = {}
        for name, counter in counters.items():
            rows = counter.rows[slots].sum()
            if rows and rows != size.rows and population.has_rows:
                raise InputError(
                    f"{population.name}: column {name!r} has {rows:,.0f} of the {size.rows:,} "
                    f"rows of {key or 'the baseline'}. Some files lack it, or the data changed."
                )
            if counter.counts[slots].any():
                tallies[name] = counter.tally(slots, key)
        return Counted(size, tallies)

    periods = {key: Period(key, counted(plan.slots_of(key), key)) for key in plan.keys}
    for slot, (key, segment) in enumerate(plan.parts):
        if segment is not None:
            periods[key].segments[segment] = counted([slot])
    values: Values = {plan.parts[slot]: {} for slot in kept}
    for name, counter in counters.items():
        for slot, numbers in counter.sorted_values():
            values[plan.parts[slot]][name] = numbers
    return periods, values
