"""A population that its own engine counts."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import ibis
import numpy as np
import pyarrow as pa

from psi_xl.errors import InputError
from psi_xl.kernel.bins import Bins, cross_count
from psi_xl.kernel.column import HEAVIEST, Column, Integers, Mask, WordAmongNumbers
from psi_xl.sources.cells import read_levels
from psi_xl.sources.grouping import Grouper, check_groups, segment_names
from psi_xl.sources.population import (
    Card,
    Census,
    ColumnBatch,
    ColumnSpec,
    CrossTables,
    Group,
    Input,
    OutcomeColumns,
    Outcomes,
    ReadOptions,
    Size,
    match_column,
    stray_word,
)
from psi_xl.sources.renaming import original_names
from psi_xl.sources.warehouse import queries
from psi_xl.sources.warehouse.columns import Columns, by_variable, floats
from psi_xl.sources.warehouse.connection import Connection
from psi_xl.sources.warehouse.profiles import BaselineRows, Profiler

_MOST_RAW_GROUPS = 500_000


class Warehouse:
    has_values = False
    has_rows = True

    def __init__(self, connection: Connection, reading: ReadOptions) -> None:
        self._connection = connection
        # By column: the bins of each scan, and the bin of each text that it met.
        self._texts: dict[str, list[tuple[Bins, dict[str, int]]]] = defaultdict(list)
        if names := original_names(connection.table.columns, reading.rename):
            connection.table = connection.table.rename(lambda name: names.get(name, name))
        self.reading, self._table, self._engine = reading, connection.table, connection.engine
        self._columns = Columns(connection, reading)
        self.name, self.columns = connection.name, self._columns.names
        self._roles = {
            role: self._columns.text(name)
            for role in ("period", "segment")
            if (name := getattr(reading, role))
        }
        # What each group is spelt as in the table.
        self._spellings: dict[str, dict[str | None, set[str | None]]] = {
            role: defaultdict(set) for role in ("period", "segment")
        }

    def census(self, in_baseline: Callable[[str], bool], specs: Mapping[str, ColumnSpec]) -> Census:
        census, lightest = self._sizes()
        census.segments = segment_names(census.sizes, in_baseline, self.reading.known_segments)
        groups = [group for group in census.sizes if in_baseline(group.period)]
        if groups and specs:
            periods = sorted({group.period for group in groups})
            segments = list(dict.fromkeys(census.segments.values()))
            in_segment = {
                group: segments.index(census.segments[group.segment])
                for group in groups
                if group.segment is not None
            }
            baseline = BaselineRows(
                self._table,
                self._slot({group: periods.index(group.period) for group in groups}),
                len(periods),
                self._slot(in_segment) if segments else None,
                segments,
                weight=sum(census.sizes[group].weight for group in groups),
                one_row=min(1.0, *(lightest[group] for group in groups)),
            )
            census.profiles = Profiler(self._columns, baseline, specs).profiles()
        return census

    def _sizes(self) -> tuple[Census, dict[Group, float]]:
        reading = self.reading
        rows = self._table.select(weight=self._columns.weight, **self._roles)
        query = rows.aggregate(
            by=list(self._roles),
            rows=rows.count(),
            total=rows.weight.sum(),
            square=(rows.weight * rows.weight).sum(),
            lightest=(rows.weight > 0).ifelse(rows.weight, queries.exact(1.0)).min(),
            valid=(rows.weight >= 0).ifelse(1, 0).sum(),
        )
        found = self._columns.fetch("Reading", query.limit(_MOST_RAW_GROUPS))
        counts = floats(found["rows"])
        if not counts.sum():
            raise InputError(f"{self.name} has no rows.")
        if len(counts) == _MOST_RAW_GROUPS:
            raise InputError(f"{self.name}: too many different periods and segments to group by.")
        if (floats(found["valid"]) != counts).any() or (floats(found["total"]) > HEAVIEST).any():
            raise InputError(
                f"{self.name}, column {reading.weight!r}: weights must be from 0 to {HEAVIEST:g}."
            )
        levels = {role: read_levels(found[role], reading.missing) for role in self._roles}
        grouper = Grouper(
            reading, self.name, reading.table or "data", lambda: levels["period"].names
        )
        places, groups = grouper.groups(len(counts), levels.get("period"), levels.get("segment"))
        source = Input(self.name, self._engine, rows=int(counts.sum()))
        census = Census({}, {}, [source], Counter(), grouper.where if reading.period else "")
        census.events, census.days = self._columns.events, grouper.days
        lightest: dict[Group, float] = {}
        for place, row in zip(places.tolist(), pa.table(found).to_pylist(), strict=True):
            if (group := groups[place]) is None:
                census.left_out["no_period"] += row["rows"]
                continue
            census.sizes[group] = census.sizes.get(group, Size()) + Size(
                row["rows"], row["total"], row["square"]
            )
            lightest[group] = min(lightest.get(group, 1.0), row["lightest"])
            for role in self._roles:
                self._spellings[role][getattr(group, role)].add(row[role])
        check_groups(list(census.sizes), self.name)
        return census, lightest

    def _slot(self, slots: Mapping[Group, int]) -> Any:
        """Each row's slot, or NULL."""

        def holds(role: str, name: str | None) -> Any:
            if role not in self._roles:
                return ibis.literal(True)
            spellings, column = self._spellings[role][name], self._roles[role]
            found = column.isin(sorted(spelling for spelling in spellings if spelling is not None))
            return found | column.isnull() if None in spellings else found

        by_period: dict[str, list[tuple[Any, Any]]] = defaultdict(list)
        for group, slot in slots.items():
            by_period[group.period].append(
                (holds("segment", group.segment), ibis.literal(slot, "int32"))
            )
        return ibis.cases(
            *((holds("period", p), ibis.cases(*cases)) for p, cases in by_period.items())
        )

    def scan(
        self, slots: Mapping[Group, int], bins: Mapping[str, Sequence[Bins]]
    ) -> Iterator[tuple[str, ColumnBatch]]:
        present = [name for name in bins if match_column(name, self.columns)]
        numbers = [name for name in present if bins[name][0].kind != "text"]
        # Numbers kept as text go both ways: the plain ones as numbers, the rest as they are spelt.
        texts = [
            name for name in present if name not in numbers or not self._columns.is_number(name)
        ]
        # Each cut stands in for the values up to it.
        cuts = {
            name: sorted({cut for each in bins[name] for cut in each.boundaries()})
            for name in numbers
        }

        def cell(name: str) -> Any:
            found = queries.cell_of(self._columns.number(name), cuts[name])
            return (
                self._columns.is_plain(name).ifelse(found, ibis.null("int32"))
                if name in texts
                else found
            )

        def text(name: str) -> Any:
            found = self._columns.text(name).fill_null("")
            return (
                self._columns.is_plain(name).ifelse(ibis.null("string"), found)
                if name in numbers
                else found
            )

        weight, slot = self._columns.weight, self._slot(slots)
        if numbers:
            values = list(map(self._columns.number, numbers))
            counts = queries.stacked_cells(
                self._table, values, list(map(cell, numbers)), weight, slot
            )
            for name, own in by_variable(self._columns.fetch("Counting", counts), numbers):
                column = floats(own["value"])
                stand_ins = np.array([*cuts[name], np.inf, np.nan]).take(
                    floats(own["cell"]).astype(int)
                )
                yield (
                    name,
                    _batch(own, np.where(np.isnan(column), stand_ins, column), np.isnan(column)),
                )
        if texts:
            counts = queries.stacked(self._table, list(map(text, texts)), weight, slot=slot)
            counts = counts.filter(counts.slot.notnull(), counts.value.notnull())
            for name, own in by_variable(self._columns.fetch("Counting", counts), texts):
                levels = read_levels(own["value"], self.reading.missing)
                try:
                    conformed = bins[name][0].conform(levels, self.reading.decimal or ".")
                except WordAmongNumbers as error:
                    raise stray_word(f"{self.name}, column {name!r}", error) from None
                places = bins[name][0].index(conformed).tolist()
                spelt = dict(zip(own["value"].to_pylist(), places, strict=True))
                self._texts[name].append((bins[name][0], spelt))
                yield name, _batch(own, conformed)

    def _bin(self, name: str, bins: Bins) -> Any:
        """Each row's bin, as the kernel placed its text or the cut that stands in for it."""
        found = ibis.literal(len(bins) - 1, "int32")
        if not match_column(name, self.columns):
            return found
        if bins.kind != "text":
            cuts = sorted(set(bins.boundaries()))
            places = bins.index(np.array([*cuts, np.inf, np.nan])).tolist()
            found = queries.cell_of(self._columns.number(name), cuts, places)
        scans = (spelt for scanned, spelt in self._texts[name] if scanned is bins)
        texts = {text: place for spelt in scans for text, place in spelt.items()}
        return queries.looked_up(self._columns.text(name), texts, found)

    def cross(
        self,
        slots: Mapping[Group, int],
        bins: Mapping[str, Bins],
        leads: Mapping[int, Sequence[str]],
    ) -> CrossTables:
        names, starts = list(bins), np.cumsum([0, *map(len, bins.values())]).tolist()
        wanted = {group: slot for group, slot in slots.items() if leads.get(slot)}
        if not wanted:
            return {}
        query = queries.crossed(
            self._table,
            [self._bin(name, own) for name, own in bins.items()],
            {slot: list(map(names.index, own)) for slot, own in leads.items()},
            self._columns.weight,
            self._slot(wanted),
        )
        found = {
            key: floats(cells) for key, cells in self._columns.fetch("Comparing", query).items()
        }
        weights = found.pop("weight")
        cells = {key: numbers.astype(np.intp) for key, numbers in found.items()}
        columns, tables = np.take(starts, cells["variable"]) + cells["bin"], {}
        for slot, name in ((slot, name) for slot, own in leads.items() for name in own):
            rows = (cells["slot"] == slot) & (cells["lead"] == names.index(name))
            shape = len(bins[name]), starts[-1]
            tables[slot, name] = cross_count(
                cells["lead_bin"][rows], columns[rows], shape, weights[rows]
            )
        return tables

    def misscored(self, slots: Mapping[Group, int], card: Card) -> Counter[int]:
        if not all(match_column(name, self.columns) for name in (card.score, *card.points)):
            return Counter()
        places = {
            f"bin{n}": self._bin(name, bins)
            for n, (name, (bins, _)) in enumerate(card.points.items())
        }
        rows = self._table.select(
            slot=self._slot(slots), score=self._columns.number(card.score), **places
        )
        gap = rows.score - queries.exact(card.base)
        for place, (_, points) in zip(places, card.points.values(), strict=True):
            gap -= rows[place].cases(
                *((n, queries.exact(p)) for n, p in enumerate(points.tolist()) if p == p)
            )
        wrong = rows.filter(rows.slot.notnull(), gap.abs() > queries.exact(card.slack))
        found = self._columns.fetch("Scoring", wrong.group_by("slot").aggregate(rows=wrong.count()))
        return Counter(dict(zip(_slots(found).tolist(), found["rows"].to_pylist(), strict=True)))

    def by_segment(self, reading: ReadOptions) -> "Warehouse":
        # The columns have been renamed already.
        return Warehouse(self._connection, replace(reading, rename={}))

    def outcomes(self, slots: Mapping[Group, int], columns: OutcomeColumns) -> Iterator[Outcomes]:
        score, target, pd = (
            match_column(name or "", self.columns)
            for name in (columns.score, columns.target, columns.pd)
        )
        is_text = bool(score) and columns.bins.kind == "text"
        read = self._columns.text if is_text else self._columns.number
        rows = self._table.select(
            slot=self._slot(slots),
            score=read(score) if score else ibis.null("float64"),
            outcome=self._columns.text(target) if target else ibis.null("string"),
            pd=self._columns.number(pd) if pd else ibis.null("float64"),
            weight=self._columns.weight,
        )
        rows = rows.filter(rows.slot.notnull())
        query = rows.group_by(["slot", "score", "outcome"]).aggregate(
            rows=rows.count(),
            weight=rows.weight.sum(),
            pd=(rows.pd * rows.weight).sum(),
            pd_weight=rows.pd.notnull().ifelse(rows.weight, queries.exact(0.0)).sum(),
        )
        found = self._columns.fetch("Scoring", query)
        pd_weights, missing = floats(found["pd_weight"]), self.reading.missing
        yield Outcomes(
            _slots(found),
            read_levels(found["score"], missing) if is_text else floats(found["score"]),
            read_levels(found["outcome"], missing),
            floats(found["weight"]),
            floats(found["rows"]),
            floats(found["pd"]) / np.where(pd_weights > 0, pd_weights, np.nan),
            pd_weights,
        )


def _slots(found: Mapping[str, pa.Array]) -> Integers:
    return floats(found["slot"]).astype(np.int64)


def _batch(
    found: Mapping[str, pa.Array], column: Column, stand_ins: Mask | None = None
) -> ColumnBatch:
    weights, rows = floats(found["weight"]), floats(found["rows"])
    return ColumnBatch(_slots(found), column, weights, rows, stand_ins)
