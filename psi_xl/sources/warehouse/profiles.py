"""What the engine tells of a baseline's columns, without giving up its rows."""

import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import ibis
import numpy as np

from psi_xl import limits
from psi_xl.kernel.bins import special_ranges
from psi_xl.kernel.column import Floats, Levels, Mask, WordAmongNumbers, as_numbers
from psi_xl.kernel.fit import NumberProfile, Rule
from psi_xl.kernel.levels import TextProfile
from psi_xl.kernel.numerals import is_code
from psi_xl.kernel.sample import Sample
from psi_xl.sources.cells import read_levels
from psi_xl.sources.population import FINE_BINS, ColumnSpec, Profile, Unfit
from psi_xl.sources.warehouse import queries
from psi_xl.sources.warehouse.columns import Columns, by_variable, floats


@dataclass
class BaselineRows:
    """The baseline in a table. `period` and `segment` number each row's, or are NULL outside it."""

    table: Any
    period: Any
    periods: int
    segment: Any
    segments: Sequence[str]
    weight: float
    one_row: float


def _are_plain(texts: Sequence[str]) -> Mask:
    return np.array([bool(re.search(queries.PLAIN_NUMBER, text)) for text in texts])


class Profiler:
    def __init__(
        self, columns: Columns, baseline: BaselineRows, specs: Mapping[str, ColumnSpec]
    ) -> None:
        self._columns, self._baseline, self._specs = columns, baseline, specs
        self._rows = baseline.table.filter(baseline.period.notnull())

    def profiles(self) -> dict[str, Profile]:
        columns, specs = self._columns, self._specs
        dates = [name for name in specs if columns.column(name).type().is_temporal()]
        found: dict[str, Profile] = {n: Unfit("date") for n in dates if not specs[n].named}
        others = [name for name in specs if name not in found]
        found |= self._text_profiles(
            [n for n in others if specs[n].kind == "text" or not columns.is_number(n)]
        )
        return found | self._number_profiles([name for name in others if name not in found])

    def _text_profiles(self, names: Sequence[str]) -> dict[str, Profile]:
        """Text that holds plain numbers gets no profile here, and is then read as numbers."""
        if not names:
            return {}
        columns, baseline = self._columns, self._baseline
        texts = list(map(columns.text, names))
        counts = queries.stacked(self._rows, texts, columns.weight, slot=baseline.period)
        named = [place for place, name in enumerate(names) if self._specs[name].kind == "text"]
        found = columns.fetch("Reading", queries.levels(counts, named))
        profiles: dict[str, Profile] = {}
        for name, own in by_variable(found, names):
            spec, levels = self._specs[name], read_levels(own["value"], columns.reading.missing)
            rows, weights, spread = (floats(own[key]) for key in ("rows", "weight", "spread"))
            numbers = self._as_numbers(levels) if spec.kind != "text" else None
            if own["value"].null_count:
                if numbers is None or floats(own["words"])[0] >= len(levels):
                    where = f"{columns.where}, column {name!r}"
                    limits.LEVELS.check(math.inf if spec.named else 0, where)
                    profiles[name] = Unfit("identifier")
            elif numbers is None:
                tallies = levels.tally(rows), levels.tally(weights)
                profiles[name] = TextProfile(
                    *tallies, baseline.weight, levels.tally(spread), baseline.periods
                )
            elif (~np.isnan(numbers) & ~_are_plain(own["value"].to_pylist())).any():
                # The engine cannot read $1,200, so these few values are sorted here.
                sample, by_rows = (
                    spec.rule.sample(numbers, by * (weights > 0)) for by in (weights, rows)
                )
                sample = replace(sample, cumulative_rows=by_rows.cumulative)
                profiles[name] = NumberProfile(sample, int(by_rows.total), baseline.one_row)
        return profiles

    def _as_numbers(self, levels: Levels) -> Floats | None:
        with suppress(WordAmongNumbers):
            return (
                None
                if any(map(is_code, levels.names))
                else as_numbers(levels, self._columns.reading.decimal or ".")
            )
        return None

    def _number_profiles(self, names: Sequence[str]) -> dict[str, NumberProfile]:
        if not names:
            return {}
        whole = self._thinned(names, ibis.literal(0, "int32"), FINE_BINS[0])
        profiles = {
            name: whole.get((name, 0), NumberProfile(Sample(np.empty(0)), 0)) for name in names
        }
        if self._baseline.segments:
            for (name, part), found in self._thinned(names, self._baseline.segment, 1).items():
                profiles[name].segments[self._baseline.segments[part]] = found
        return profiles

    def _thinned(
        self, names: Sequence[str], part: Any, fine_bins: int
    ) -> dict[tuple[str, int], NumberProfile]:
        columns, one_row = self._columns, self._baseline.one_row
        rules = [self._specs[name].rule for name in names]
        values = [self._ordinary(name, rule) for name, rule in zip(names, rules, strict=True)]
        counts = queries.stacked(self._rows, values, columns.weight, part=part)
        query = queries.thinned(counts, [rule.bins for rule in rules], one_row, fine_bins)
        profiles = {}
        for name, cells in by_variable(columns.fetch("Reading", query), names):
            found = {key: floats(column) for key, column in cells.items()}
            for place in np.unique(found["part"]).tolist():
                own = {key: column[found["part"] == place] for key, column in found.items()}
                sample = Sample(own["value"], own["cumulative"], own["cumulative_rows"])
                rows, distinct = int(own["all_rows"][0]), int(own["distinct_values"][0])
                profiles[name, int(place)] = NumberProfile(sample, rows, one_row, distinct)
        return profiles

    def _ordinary(self, name: str, rule: Rule) -> Any:
        """A column as numbers, with NULL for its special values."""
        number = self._columns.number(name)
        for low, high in special_ranges(rule.special_numbers):
            is_special = number.between(queries.exact(low), queries.exact(high))
            number = is_special.ifelse(ibis.null("float64"), number)
        return number
