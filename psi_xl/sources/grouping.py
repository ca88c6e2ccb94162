"""Which period and segment each row belongs to."""

import datetime as dt
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np

from psi_xl import limits
from psi_xl.kernel.bins import spelling_key
from psi_xl.kernel.column import Integers, Levels
from psi_xl.kernel.levels import main_spellings
from psi_xl.kernel.precision import FEW_ROWS
from psi_xl.sources.periods import DateOrder, date_order, period_in_name, period_of, read_moment
from psi_xl.sources.population import RARE_SEGMENTS, Group, ReadOptions, Size, segments_of


class Grouper:
    """Groups the rows of one table. `all_dates` is called only if 01/02/2011 needs settling.

    `days` gathers the days that the rows are dated on.
    """

    def __init__(
        self, reading: ReadOptions, name: str, label: str, all_dates: Callable[[], Iterable[str]]
    ) -> None:
        self._reading = reading
        self._name = name
        self._label = label
        self._all_dates = all_dates
        self._periods: dict[str, str] = {}
        self.days: set[dt.date] = set()
        self.where = f"{name}, column {reading.period!r}" if reading.period else name

    @cached_property
    def _order(self) -> DateOrder:
        return self._reading.date_order or date_order(self._all_dates(), self.where)

    @cached_property
    def only_period(self) -> str:
        fixed = self._reading.fixed_period
        return period_in_name(self._label, self._reading.every) if fixed is None else fixed

    def _period(self, text: str) -> str:
        if text not in self._periods:
            moment = read_moment(text, lambda: self._order)
            if moment and moment.grain == "day":
                self.days.add(moment.day)
            self._periods[text] = period_of(text, self._reading.every, lambda: self._order)
        return self._periods[text]

    def groups(
        self, rows: int, dates: Levels | None, segments: Levels | None
    ) -> tuple[Integers, list[Group | None]]:
        """Each row's place in a list of groups. None is the group of rows with no period."""
        if dates is None:
            periods = Levels(np.zeros(rows, np.int32), [self.only_period])
        else:
            periods = dates.recode(map(self._period, dates.names))
        limits.PERIODS.check(len(periods.names), self.where)
        names: list[str | None] = [None]
        places = periods.codes + 1
        if segments is not None:
            where = f"{self._name}, column {self._reading.segment!r}"
            limits.SEGMENTS.check(len(segments.names), where)
            names = ["", *segments.names]
            places = places * len(names) + segments.codes + 1
        found = [Group(period, segment) for period in periods.names for segment in names]
        return places, [*[None] * len(names), *found]


def check_groups(groups: Sequence[Group], where: str) -> None:
    """Refuse too many periods or segments as soon as they show."""
    limits.PERIODS.check(len({group.period for group in groups}), where)
    limits.SEGMENTS.check(len({group.segment for group in groups}), where)
    longest = max((len(name or "") for group in groups for name in group), default=0)
    limits.NAME_LENGTH.check(longest, f"{where}, periods and segments")


def segment_names(
    sizes: Mapping[Group, Size], in_baseline: Callable[[str], bool], known: Sequence[str]
) -> dict[str, str]:
    """The segment that each spelling counts as. The `known` segments come from earlier data."""
    rows: Counter[str] = Counter()
    baseline: Counter[str] = Counter()
    for (period, segment), size in sizes.items():
        if segment is not None:
            rows[segment] += size.rows
            baseline[segment] += size.rows * in_baseline(period)
    names = {name: name for name in segments_of(None, known)}
    for spellings in (+baseline, rows):
        by_key = {spelling_key(name): name for name in reversed(names.values())}
        for name, main in main_spellings(spellings).items():
            names.setdefault(name, by_key.get(spelling_key(name), main))
    merged: Counter[str] = Counter()
    for name, count in rows.items():
        merged[names[name]] += count
    rare = {name for name, count in merged.items() if count < FEW_ROWS} - {"", *known}
    return {name: RARE_SEGMENTS if names[name] in rare else names[name] for name in rows}
