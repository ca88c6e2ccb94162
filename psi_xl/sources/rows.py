"""A population whose rows are in files or frames."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import chain

import numpy as np

from psi_xl import limits
from psi_xl.kernel.bins import Bins
from psi_xl.kernel.column import Column, Floats, Integers, Levels, WordAmongNumbers
from psi_xl.kernel.fit import Rule, profile_of_numbers
from psi_xl.kernel.levels import TextProfile
from psi_xl.sources.cells import holds_codes
from psi_xl.sources.chunks import Chunk, Chunks
from psi_xl.sources.crossing import BinnedRows, cross_rows
from psi_xl.sources.grouping import check_groups, segment_names
from psi_xl.sources.population import (
    Card,
    Census,
    ColumnBatch,
    ColumnSpec,
    CrossTables,
    Group,
    OutcomeColumns,
    Outcomes,
    Profile,
    ReadOptions,
    Size,
    name_key,
)
from psi_xl.sources.renaming import original_names
from psi_xl.sources.table import SourceTable


@dataclass(eq=False)
class _BaselineRows:
    """The baseline's rows in one chunk. Each has a place in `groups`."""

    weights: Floats | None
    places: Integers
    groups: Sequence[Group | None]


@dataclass
class _Gathered:
    """One column of the baseline, as it comes in."""

    parts: list[_BaselineRows] = field(default_factory=list)
    numbers: list[Floats] = field(default_factory=list)
    level_rows: Counter[str] = field(default_factory=Counter)
    level_weights: Counter[str] = field(default_factory=Counter)
    by_period: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    is_text: bool = False

    def add(self, column: Column, part: _BaselineRows) -> None:
        self.parts.append(part)
        if not isinstance(column, Levels):
            self.numbers.append(column)
            return
        self.is_text = True
        if len(self.level_rows) > limits.LEVELS.most:
            return
        rows = column.tally()
        self.level_rows.update(rows)
        self.level_weights.update(rows if part.weights is None else column.tally(part.weights))
        width = len(column.names) + 1
        for pair in np.unique(part.places.astype(np.int64) * width + column.codes + 1).tolist():
            place, code = divmod(pair, width)
            if code and (group := part.groups[place]):
                self.by_period[group.period].add(column.names[code - 1])

    def profile(self, rule: Rule, segments: Mapping[str, Integers]) -> Profile:
        """`segments` has the rows of each segment."""
        weighted = [part.weights for part in self.parts if part.weights is not None]
        weights = np.concatenate(weighted) if weighted else None
        if self.is_text:
            rows = sum(len(part.places) for part in self.parts)
            total = rows if weights is None else float(weights.sum())
            spread = Counter(chain.from_iterable(self.by_period.values()))
            periods = len(self.by_period)
            return TextProfile(self.level_rows, self.level_weights, total, spread, periods)
        numbers = np.concatenate(self.numbers)
        whole = profile_of_numbers(numbers, rule, weights)
        for segment, own in segments.items():
            own_weights = None if weights is None else weights.take(own)
            whole.segments[segment] = profile_of_numbers(numbers.take(own), rule, own_weights)
        return whole


def _segment_rows(parts: Sequence[_BaselineRows], names: Mapping[str, str]) -> dict[str, Integers]:
    segments = list(dict.fromkeys(names.values()))
    places = {spelling: segments.index(name) for spelling, name in names.items()}
    codes = np.concatenate(
        [
            np.take(
                [places.get(group.segment or "", -1) if group else -1 for group in part.groups],
                part.places,
            )
            for part in parts
        ]
    )
    return {segment: np.flatnonzero(codes == code) for code, segment in enumerate(segments)}


class Rows:
    has_values = True
    has_rows = True

    def __init__(self, tables: Sequence[SourceTable], reading: ReadOptions) -> None:
        self.reading = reading
        self._tables, tables = tables, [_renamed(table, reading) for table in tables]
        self._chunks = Chunks(tables, reading)
        self.name = self._chunks.name
        names = {name_key(name): name for table in reversed(tables) for name in table.columns}
        keys = dict.fromkeys(key for table in tables for key in table.places)
        self.columns: Sequence[str] = [names[key] for key in keys]

    def census(self, in_baseline: Callable[[str], bool], specs: Mapping[str, ColumnSpec]) -> Census:
        census, gathered = self._gather(in_baseline, specs)
        # A column whose first word came late was read as numbers until then, and 1.10 as 1.1.
        mixed = {
            name: ColumnSpec(specs[name].rule, "text")
            for name, column in gathered.items()
            if column.is_text and column.numbers
        }
        for name, again in (self._gather(in_baseline, mixed)[1] if mixed else {}).items():
            again.level_rows = gathered[name].level_rows | again.level_rows
            gathered[name] = again
        census.segments = segment_names(census.sizes, in_baseline, self.reading.known_segments)
        segment_rows = cache(partial(_segment_rows, names=census.segments))
        for name in list(gathered):
            column = gathered.pop(name)
            segments = segment_rows(tuple(column.parts)) if census.segments else {}
            census.profiles[name] = column.profile(specs[name].rule, segments)
        return census

    def _gather(
        self, in_baseline: Callable[[str], bool], specs: Mapping[str, ColumnSpec]
    ) -> tuple[Census, dict[str, _Gathered]]:
        gathered: dict[str, _Gathered] = defaultdict(_Gathered)
        text = {name for name, column in specs.items() if column.kind == "text"}

        def read(chunk: Chunk, name: str) -> Column:
            if specs[name].kind == "number":
                return chunk.numbers(name)
            try:
                if name not in text and not holds_codes(chunk.cells(name)):
                    return chunk.try_numbers(name)
            except WordAmongNumbers:
                pass
            text.add(name)
            return chunk.levels(name)

        def work(chunk: Chunk) -> tuple[dict[Group | None, Size], _BaselineRows, dict[str, Column]]:
            places, groups = chunk.groups()
            census.days.update(chunk.grouper.days.copy())
            if chunk.table.path and not (self.reading.period and chunk.has(self.reading.period)):
                census.named_periods[chunk.grouper.only_period] = chunk.table.name
            chosen = np.array([bool(group and in_baseline(group.period)) for group in groups])
            rows = chosen[places]
            baseline = chunk.only(rows)
            names = [name for name in specs if len(baseline) and chunk.has(name)]
            part = _BaselineRows(baseline.weights(), places[rows], groups)
            columns = {name: read(baseline, name) for name in names}
            return _sizes(places, groups, chunk.weights()), part, columns

        chunks = self._chunks
        census = Census(inputs=chunks.inputs, period_place=chunks.period_place)
        sizes: dict[Group | None, Size] = defaultdict(Size)
        for found, part, columns in chunks.map(work, "Reading"):
            for group, size in found.items():
                sizes[group] += size
            check_groups([group for group in sizes if group], self.name)
            for name, column in columns.items():
                gathered[name].add(column, part)
        census.left_out = chunks.skipped + Counter(no_period=sizes.pop(None, Size()).rows)
        census.sizes = {group: size for group, size in sizes.items() if group}
        census.decimal, census.events = chunks.tables[0].decimal, chunks.events
        return census, gathered

    def scan(
        self, slots: Mapping[Group, int], bins: Mapping[str, Sequence[Bins]]
    ) -> Iterator[tuple[str, ColumnBatch]]:
        def work(chunk: Chunk) -> list[tuple[str, ColumnBatch]]:
            chunk, places = _slotted(chunk, slots)
            weights = chunk.weights()
            batches = []
            for name in filter(chunk.has, bins):
                column = chunk.conformed(name, bins[name][0])
                index = chunk.index(name, bins[name][0], column)
                batches.append((name, ColumnBatch(places, column, weights, index=index)))
            return batches

        for pieces in self._chunks.map(work, "Counting"):
            yield from pieces

    def cross(
        self,
        slots: Mapping[Group, int],
        bins: Mapping[str, Bins],
        leads: Mapping[int, Sequence[str]],
    ) -> CrossTables:
        def work(chunk: Chunk) -> BinnedRows:
            chunk, places = _slotted(chunk, slots)
            index = np.empty((len(bins), len(chunk)), np.int16)
            for place, (name, own) in enumerate(bins.items()):
                index[place] = chunk.index(name, own) if chunk.has(name) else len(own) - 1
            return BinnedRows(places, index, chunk.weights())

        return cross_rows(self._chunks.map(work, "Comparing"), bins, leads)

    def misscored(self, slots: Mapping[Group, int], card: Card) -> Counter[int]:
        def work(chunk: Chunk) -> Counter[int]:
            chunk, places = _slotted(chunk, slots)
            if not all(map(chunk.has, (card.score, *card.points))):
                return Counter()
            gaps = chunk.numbers(card.score) - card.base
            for name, (bins, points) in card.points.items():
                gaps -= points.take(chunk.index(name, bins))
            return Counter(dict(enumerate(np.bincount(places[np.abs(gaps) > card.slack]).tolist())))

        return sum(self._chunks.map(work, "Scoring"), Counter())

    def by_segment(self, reading: ReadOptions) -> "Rows":
        return Rows(self._tables, reading)

    def outcomes(self, slots: Mapping[Group, int], columns: OutcomeColumns) -> Iterator[Outcomes]:
        def work(chunk: Chunk) -> Outcomes:
            chunk, places = _slotted(chunk, slots)
            score, target, pd = (
                name if name and chunk.has(name) else None
                for name in (columns.score, columns.target, columns.pd)
            )
            ones, weights, blank = np.ones(len(chunk)), chunk.weights(), np.full(len(chunk), np.nan)
            weights, pds = ones if weights is None else weights, chunk.numbers(pd) if pd else blank
            return Outcomes(
                places,
                chunk.conformed(score, columns.bins) if score else blank,
                chunk.levels(target) if target else Levels(np.full(len(chunk), -1), []),
                weights,
                ones,
                pds,
                weights * ~np.isnan(pds),
            )

        return self._chunks.map(work, "Scoring")


def _renamed(table: SourceTable, reading: ReadOptions) -> SourceTable:
    names = original_names(table.columns, reading.rename)
    return (
        replace(table, header=[names.get(name, name) for name in table.header]) if names else table
    )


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
