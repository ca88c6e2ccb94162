"""A population whose rows are in files or frames."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from psi_xl import limits
from psi_xl.kernel.bins import Bins
from psi_xl.kernel.column import Column, Floats, Integers, Levels, WordAmongNumbers
from psi_xl.kernel.fit import row_weight
from psi_xl.sources.cells import holds_codes
from psi_xl.sources.chunks import Chunk, Chunks
from psi_xl.sources.grouping import check_groups
from psi_xl.sources.population import (
    Census,
    Group,
    NumberProfile,
    Outcomes,
    Piece,
    Profile,
    Reading,
    Size,
    TextProfile,
    Wanted,
    name_key,
)
from psi_xl.sources.table import Table


@dataclass
class _Part:
    """The baseline's rows in one chunk. Each has a place in `groups`."""

    columns: dict[str, Column]
    weights: Floats | None
    places: Integers
    groups: Sequence[Group | None]


@dataclass
class _Gathered:
    """One column of the baseline, as it comes in."""

    numbers: list[Floats] = field(default_factory=list)
    weights: list[Floats] = field(default_factory=list)
    level_rows: Counter[str] = field(default_factory=Counter)
    level_weights: Counter[str] = field(default_factory=Counter)
    by_period: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    is_text: bool = False

    def add(self, column: Column, part: _Part) -> None:
        if not isinstance(column, Levels):
            self.numbers.append(column)
            self.weights += [] if part.weights is None else [part.weights]
            return
        self.is_text = True
        if len(self.level_rows) > limits.LEVELS.most:
            return
        self.level_rows.update(column.tally())
        self.level_weights.update(column.tally(part.weights))
        width = len(column.names) + 1
        for pair in np.unique(part.places.astype(np.int64) * width + column.codes + 1).tolist():
            place, code = divmod(pair, width)
            if code and (group := part.groups[place]):
                self.by_period[group.period].add(column.names[code - 1])


class Rows:
    has_values = True
    has_rows = True

    def __init__(self, tables: Sequence[Table], reading: Reading) -> None:
        self.reading = reading
        self._chunks = Chunks(tables, reading)
        self.name = self._chunks.name
        names = {name_key(name): name for table in reversed(tables) for name in table.columns}
        keys = dict.fromkeys(key for table in tables for key in table.places)
        self.columns: Sequence[str] = [names[key] for key in keys]

    def census(self, in_baseline: Callable[[str], bool], wanted: Mapping[str, Wanted]) -> Census:
        census, gathered = self._gather(in_baseline, wanted)
        # A column whose first word came late was read as numbers until then, and 1.10 as 1.1.
        mixed = {
            name: Wanted(wanted[name].rule, "text")
            for name, column in gathered.items()
            if column.is_text and column.numbers
        }
        for name, again in (self._gather(in_baseline, mixed)[1] if mixed else {}).items():
            again.level_rows = gathered[name].level_rows | again.level_rows
            gathered[name] = again
        for name in list(gathered):
            census.profiles[name] = self._profile(gathered.pop(name), wanted[name])
        return census

    def _gather(
        self, in_baseline: Callable[[str], bool], wanted: Mapping[str, Wanted]
    ) -> tuple[Census, dict[str, _Gathered]]:
        gathered: dict[str, _Gathered] = defaultdict(_Gathered)
        text = {name for name, column in wanted.items() if column.kind == "text"}

        def read(chunk: Chunk, name: str) -> Column:
            if wanted[name].kind == "number":
                return chunk.numbers(name)
            try:
                if name not in text and not holds_codes(chunk.cells(name)):
                    return chunk.try_numbers(name)
            except WordAmongNumbers:
                pass
            text.add(name)
            return chunk.levels(name)

        def work(chunk: Chunk) -> tuple[dict[Group | None, Size], _Part]:
            places, groups = chunk.groups()
            chosen = np.array([bool(group and in_baseline(group.period)) for group in groups])
            rows = chosen[places]
            baseline = chunk.only(rows)
            names = [name for name in wanted if len(baseline) and chunk.has(name)]
            columns = {name: read(baseline, name) for name in names}
            part = _Part(columns, baseline.weights(), places[rows], groups)
            return _sizes(places, groups, chunk.weights()), part

        sizes: dict[Group | None, Size] = defaultdict(Size)
        for found, part in self._chunks.map(work, "Reading"):
            for group, size in found.items():
                sizes[group] += size
            check_groups([group for group in sizes if group], self.name)
            for name, column in part.columns.items():
                gathered[name].add(column, part)
        left_out = self._chunks.skipped + Counter(no_period=sizes.pop(None, Size()).rows)
        known = {group: size for group, size in sizes.items() if group}
        chunks = self._chunks
        census = Census(known, {}, chunks.inputs, left_out, chunks.period_place, {}, chunks.events)
        return census, gathered

    def _profile(self, column: _Gathered, wanted: Wanted) -> Profile:
        if column.is_text:
            return TextProfile(
                dict(column.level_rows),
                dict(column.level_weights),
                self._chunks.tables[0].decimal,
                Counter(chain.from_iterable(column.by_period.values())),
                len(column.by_period),
            )
        weights = np.concatenate(column.weights) if column.weights else None
        sample = wanted.rule.sample(np.concatenate(column.numbers), weights)
        distinct = int(np.count_nonzero(sample.values[1:] != sample.values[:-1])) + 1
        return NumberProfile(sample, len(sample.values), distinct, row_weight(weights))

    def scan(
        self, slots: Mapping[Group, int], bins: Mapping[str, Sequence[Bins]]
    ) -> Iterator[tuple[str, Piece]]:
        def work(chunk: Chunk) -> list[tuple[str, Piece]]:
            chunk, places = _slotted(chunk, slots)
            weights = chunk.weights()
            return [
                (name, Piece(places, _read_for(chunk, name, frozen[0]), weights))
                for name, frozen in bins.items()
                if chunk.has(name)
            ]

        for pieces in self._chunks.map(work, "Counting"):
            yield from pieces

    def outcomes(
        self, slots: Mapping[Group, int], score: str | None, target: str | None
    ) -> Iterator[Outcomes]:
        def work(chunk: Chunk) -> Outcomes:
            chunk, places = _slotted(chunk, slots)
            rows, weights = len(chunk), chunk.weights()
            return Outcomes(
                places,
                chunk.numbers(score) if score and chunk.has(score) else np.full(rows, np.nan),
                chunk.levels(target)
                if target and chunk.has(target)
                else Levels(np.full(rows, -1), []),
                np.ones(rows) if weights is None else weights,
                np.ones(rows),
            )

        return self._chunks.map(work, "Scoring")


def _sizes(
    places: Integers, groups: Sequence[Group | None], weights: Floats | None
) -> dict[Group | None, Size]:
    rows = np.bincount(places)
    weight = rows if weights is None else np.bincount(places, weights)
    square = rows if weights is None else np.bincount(places, weights**2)
    sizes: dict[Group | None, Size] = defaultdict(Size)
    for place in np.flatnonzero(rows).tolist():
        sizes[groups[place]] += Size(int(rows[place]), float(weight[place]), float(square[place]))
    return sizes


def _slotted(chunk: Chunk, slots: Mapping[Group, int]) -> tuple[Chunk, Integers]:
    """The rows that have a slot, and their slots."""
    places, groups = chunk.groups()
    found = np.array([slots.get(group, -1) if group else -1 for group in groups]).take(places)
    return chunk.only(found >= 0), found[found >= 0]


def _read_for(chunk: Chunk, name: str, bins: Bins) -> Column:
    if bins.kind == "text" or bins.is_blank:
        return bins.conform(chunk.levels(name), chunk.table.decimal)
    return chunk.numbers(name)
