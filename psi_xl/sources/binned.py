"""A population known only by counts that someone has already binned."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from psi_xl.errors import InputError
from psi_xl.kernel.bins import ENGLISH_ROLES, Bins
from psi_xl.kernel.column import Levels, as_column, as_levels, as_weights
from psi_xl.kernel.given_counts import adds_up_to_whole, are_shares, ends_in_total, is_total_of
from psi_xl.sources.chunks import Chunk, Chunks
from psi_xl.sources.grouping import check_groups, segment_names
from psi_xl.sources.layout import is_total
from psi_xl.sources.population import (
    Card,
    Census,
    ColumnBatch,
    ColumnSpec,
    CrossTables,
    Group,
    OutcomeColumns,
    Outcomes,
    ReadOptions,
    Size,
)
from psi_xl.sources.renaming import original_names
from psi_xl.sources.table import SourceTable

_Line = tuple[Group | None, str, str, float]


class BinnedCounts:
    """Reads the columns variable, bin and count, beside the period and any segment."""

    has_values = False
    has_rows = False

    def __init__(self, tables: Sequence[SourceTable], reading: ReadOptions) -> None:
        self.reading = reading
        self._chunks = Chunks(tables, reading)
        self.name = self._chunks.name
        self._counts: dict[str, dict[tuple[Group, str], float]] = defaultdict(dict)
        self._lines: Counter[Group | None] = Counter()
        for lines in self._chunks.map(_lines, "Reading"):
            for group, variable, label, count in lines:
                self._lines[group] += 1
                if group is None:
                    continue
                counts = self._counts[variable]
                counts[group, label] = counts.get((group, label), 0) + count
            check_groups([group for group in self._lines if group], self.name)
        names = original_names(list(self._counts), reading.rename)
        self._counts = {names.get(name, name): counts for name, counts in self._counts.items()}
        self.columns: Sequence[str] = list(self._counts)
        self._totals = sum(map(self._drop_totals, self.columns))

    def _by_group(self, variable: str) -> dict[Group, dict[str, float]]:
        by_group: dict[Group, dict[str, float]] = defaultdict(dict)
        for (group, label), count in self._counts[variable].items():
            by_group[group][label] = count
        return by_group

    def _groups_of_shares(self, variable: str) -> list[Group]:
        """Whole percentages may add up to 99 or 101, but then every group's are near 100."""
        lines = {g: np.array(list(bins.values())) for g, bins in self._by_group(variable).items()}
        all_near = all(adds_up_to_whole(line) and line.sum() > 1 for line in lines.values())
        return [group for group, line in lines.items() if all_near or are_shares(line)]

    def _drop_totals(self, variable: str) -> int:
        """A total would halve the PSI. A bin may be called Total too, so the sum decides."""
        counts, by_group = self._counts[variable], self._by_group(variable)
        dropped = 0
        for label in filter(_may_be_total, {label for _, label in counts}):
            groups = [group for group, bins in by_group.items() if label in bins]
            if all(_adds_the_others(by_group[group], label) for group in groups):
                for group in groups:
                    del counts[group, label], by_group[group][label]
                self._lines.subtract(groups)
                dropped += len(groups)
        lines = [np.array(list(bins.values())) for bins in by_group.values() if bins]
        last = {next(reversed(bins)) for bins in by_group.values() if bins}
        if len(lines) > 1 and len(last) == 1 and all(map(ends_in_total, lines)):
            raise InputError(
                f"{self.name}: in {variable!r}, the bin {last.pop()!r} is the total of the others. "
                "Leave it out, since it would halve the PSI. If it is a bin, put it first."
            )
        return dropped

    def census(self, in_baseline: Callable[[str], bool], specs: Mapping[str, ColumnSpec]) -> Census:
        left_out = self._chunks.skipped + Counter(
            no_period=self._lines[None], footnote=self._totals
        )
        census = Census({}, {}, self._chunks.inputs, left_out, self._chunks.period_place)
        census.events = self._chunks.events
        totals: dict[Group, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        for variable, counts in self._counts.items():
            for (group, _), count in counts.items():
                totals[group][variable] += count
            census.shares.update((group, variable) for group in self._groups_of_shares(variable))
            labels = [label for group, label in counts if in_baseline(group.period)]
            if labels and variable in specs:
                levels = tuple(filter(None, dict.fromkeys(labels)))
                census.profiles[variable] = Bins("text", levels=levels)
        for group, by_variable in totals.items():
            most = max(by_variable.values())
            census.sizes[group] = Size(round(most), most, most)
            census.lines[group] = self._lines[group]
        # Shares are not rows, so no segment of them is rare.
        named = {g.segment: None for g, _ in census.shares if g.segment is not None}
        known = [*self.reading.known_segments, *sorted(named)]
        census.segments = segment_names(census.sizes, in_baseline, known)
        return census

    def scan(
        self, slots: Mapping[Group, int], bins: Mapping[str, Sequence[Bins]]
    ) -> Iterator[tuple[str, ColumnBatch]]:
        for variable in bins:
            lines = self._counts.get(variable, {})
            kept = [
                (slots[group], label, n) for (group, label), n in lines.items() if group in slots
            ]
            if kept:
                places, labels, counts = zip(*kept, strict=True)
                column = as_levels(as_column(labels, variable))
                yield (
                    variable,
                    ColumnBatch(np.array(places), column, np.array(counts), np.array(counts)),
                )

    def cross(
        self,
        slots: Mapping[Group, int],
        bins: Mapping[str, Bins],
        leads: Mapping[int, Sequence[str]],
    ) -> CrossTables:
        return {}

    def misscored(self, slots: Mapping[Group, int], card: Card) -> Counter[int]:
        return Counter()

    def by_segment(self, reading: ReadOptions) -> "BinnedCounts":
        return BinnedCounts(self._chunks.tables, reading)

    def outcomes(self, slots: Mapping[Group, int], columns: OutcomeColumns) -> Iterator[Outcomes]:
        if columns.target or columns.pd:
            raise InputError("target and pd need rows, which binned counts do not have.")
        return iter(())


def _adds_the_others(counts: Mapping[str, float], label: str) -> bool:
    """The label says that it is a total, so the sum need only be near."""
    others = np.array([count for name, count in counts.items() if name != label])
    return is_total_of(counts[label], others, may_be_rounded=True)


def _may_be_total(label: str) -> bool:
    return is_total(label) or label.casefold() in ("all", "overall", "总体", "全部", "整体")


def _lines(chunk: Chunk) -> list[_Line]:
    places, groups = chunk.groups()
    variables, labels = chunk.levels("variable"), chunk.levels("bin")
    labels = labels.recode(labels.names, missing={ENGLISH_ROLES["missing"]})
    if (variables.codes < 0).any():
        raise InputError(f"{chunk.table.where('variable')}, has an empty cell.")
    counts = as_weights(chunk.numbers("count"), len(chunk), f"{chunk.table.where('count')},")
    return list(
        zip(
            [groups[place] for place in places],
            _names(variables),
            _names(labels),
            np.asarray(counts).tolist(),
            strict=True,
        )
    )


def _names(levels: Levels) -> list[str]:
    return list(levels.look_up(levels.names, "", object))
