"""Periods that are no periods: a placeholder such as 1900-01-01, or a few mistyped years."""

import datetime as dt
import re
from collections.abc import Mapping

from psi_xl.kernel.stability import MIN_ROWS
from psi_xl.sources.periods import moment_of

# Systems put 1900, 1970 or 2099 where they have no date. Lending data lies between.
_REAL_YEARS = range(1971, 2050)
_OTHER_CENTURY = re.compile(r"(?!19|20)\d{4}[-/.]?\d\d[-/.]?\d\d\b")
_FAR = dt.timedelta(5 * 365)
_GAP = dt.timedelta(28)
_SMALL_SHARE = 0.05


def stray_periods(rows: Mapping[str, int], recorded: Mapping[str, int]) -> set[str]:
    """Of the periods in `rows`, those that are stray, going by them and the `recorded` ones."""
    sizes = {**recorded, **rows}
    moments = {label: moment for label in sizes if (moment := moment_of(label))}
    if not moments:
        return set()
    stray = {label for label in rows if _OTHER_CENTURY.match(label)}
    in_order = sorted(moments, key=lambda label: moments[label].day)
    stretches = [[in_order[0]]]
    for label in in_order[1:]:
        is_far = moments[label].day - moments[stretches[-1][-1]].last_day > _FAR
        stretches += [[]] if is_far else []
        stretches[-1].append(label)
    next_year = dt.date.today().year + 1
    real = [
        label
        for stretch in stretches
        if any(moments[label].day.year in _REAL_YEARS for label in stretch)
        # Rows from the future, long after the others, have a mistyped year.
        if stretch is stretches[0] or moments[stretch[0]].day.year <= next_year
        for label in stretch
    ] or in_order
    stray |= moments.keys() - set(real)

    # The size of the period that a typical row is in, however many tiny ones there are.
    usual = sum(sizes[label] ** 2 for label in real) / max(sum(sizes[label] for label in real), 1)
    least = min(MIN_ROWS, _SMALL_SHARE * usual)
    last = max(place for place, label in enumerate(real) if sizes[label] >= least)
    end = moments[real[last]].last_day
    for label in real[last + 1 :]:
        if moments[label].day - end > _GAP:
            stray.add(label)
        else:
            end = moments[label].last_day
    return stray - recorded.keys()
