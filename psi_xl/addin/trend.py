"""PSI by period, from a column of values and a column of dates."""

from functools import cache
from typing import get_args

import numpy as np

from psi_xl import limits
from psi_xl.addin.declaration import Rows
from psi_xl.addin.headers import Data, samples
from psi_xl.addin.ranges import Block, Cells
from psi_xl.addin.tables import VERDICT_HEADERS, refuse_tree, verdict
from psi_xl.errors import InputError, did_you_mean
from psi_xl.kernel.bins import cross_count
from psi_xl.kernel.column import Column, Levels, as_levels
from psi_xl.kernel.compare import freeze
from psi_xl.kernel.fit import Rule
from psi_xl.kernel.stability import Steps
from psi_xl.sources.periods import (
    Grain,
    PeriodRange,
    check_alike,
    date_order,
    period_of,
    period_order,
)

NO_DATE = "(no date)"


def trend(
    values: Data, dates: Data, baseline: Block, rule: Rule, floor: float, every: str | None
) -> Rows:
    """One cell of `baseline` names periods of the data. A range holds the baseline's values."""
    refuse_tree(rule)
    span = _span(baseline, _grain(every or "month")) if baseline.is_one_cell else None
    periods = _periods(dates.column, _grain(every or (span.grain if span else "month")))
    column, shown = values.column, sorted(periods.tally(), key=period_order)
    if span:
        is_baseline = periods.look_up(list(map(span.holds, periods.names)), False, bool)
        if not is_baseline.any():
            raise InputError(f"dates holds no period of the baseline {span}.")
        expected = column[is_baseline]
        shown = [name for name in shown if span.use_of(name) == "compared"]
    else:
        expected = _own_baseline(baseline, values)
    if not shown:
        raise InputError("dates holds no period to compare with the baseline.")

    bins, expected_counts = freeze(expected, rule)
    places = bins.index(bins.conform(column))
    undated, *dated = cross_count(periods.codes + 1, places, (len(periods.names) + 1, len(bins)))
    by_name = dict(zip(periods.names, dated, strict=True))
    counted = [(name, by_name[name]) for name in shown]
    # A row with neither a date nor a value is only a gap in the sheet.
    undated[-1] = 0
    counted += [(NO_DATE, undated)] if undated.any() else []
    return [
        ["Period", "Rows", *VERDICT_HEADERS],
        *(
            [name, float(counts.sum()), *verdict(Steps(counts, expected_counts, floor))]
            for name, counts in counted
        ),
    ]


def _grain(word: str) -> Grain:
    grains: tuple[Grain, ...] = get_args(Grain)
    for grain in grains:
        if grain == word:
            return grain
    raise InputError(f"every {word!r} is unknown. {did_you_mean(word, grains)}")


def _span(baseline: Block, every: Grain) -> PeriodRange:
    """Text is taken as it stands. A date means the period that holds it."""
    value = baseline.only_value()
    if isinstance(value, str):
        return PeriodRange.parse(value)
    return PeriodRange.parse(_periods(baseline.columns[0].column("baseline"), every).names[0])


def _own_baseline(baseline: Block, values: Data) -> Column:
    """The values are read beside it, because a header over text shows only by comparison."""
    above = [] if values.header is None else [values.header]
    cells = Cells([*above, *values.cells.values], values.cells.is_numeric and not above)
    return samples(baseline, Block(values.name, [cells], len(cells), 1))[0].column


def _periods(dates: Column, every: Grain) -> Levels:
    # A time of day makes no other period.
    spelled = as_levels(dates if isinstance(dates, Levels) else np.floor(dates))
    order = cache(lambda: date_order(spelled.names, "dates"))
    periods = spelled.recode(period_of(text, every, order) for text in spelled.names)
    limits.PERIODS.check(len(periods.names), "dates")
    check_alike(periods.names, "dates")
    return periods
