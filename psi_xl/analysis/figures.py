"""Each figure of a result, declared once: its Python, its formula, its format and its JSON key.

The workbook writes the formula, and is refused unless that gives what the Python gives.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from psi_xl.analysis.period_counts import PeriodCounts
from psi_xl.kernel import significance
from psi_xl.kernel.column import Floats, Mask
from psi_xl.kernel.stability import Status, Steps, status_places

# Figures closer than this are the same figure, in the kernel and in the workbook.
TOLERANCE = 1e-9
STATUSES = (*get_args(Status), "no data", "new segment")
CAUSES = (None, "missing", "new", "outside", "shift")
_STABLE, _WATCH, _ACT, _INCONCLUSIVE = map(
    STATUSES.index, ("stable", "watch", "act", "inconclusive")
)

# One bin's part of each test. `a` and `e` are its counts, scaled to the effective rows `n` and `m`.
PEARSON_TERM = "IF({a}+{e}>0,{n}*{m}*({a}/{n}-{e}/{m})^2/({a}+{e}),0)"
LIKELIHOOD_TERM = (
    "2*(IF({a}>0,{a}*LN({a}/{n}*({n}+{m})/({a}+{e})),0)"
    "+IF({e}>0,{e}*LN({e}/{m}*({n}+{m})/({a}+{e})),0))"
)
IS_BREACH = "OR({status}=Status_watch,{status}=Status_act)"
_SHARE = "IF({actual}/{total}>Share_floor,{actual}/{total},Share_floor)"
_SHARE_BEFORE = _SHARE.replace("{actual}", "{actual_before}").replace("{total}", "{total_before}")

# Where a figure has its cells. In Workings: for `every` result; for the `whole` population; or for
# its `last` period. A `stored` one is a formula there too, and a number for every other result.
# The `newest` ones are worked out beside a step table, in Ranking and Lookups.
Scope = Literal["every", "whole", "last", "stored", "newest"]
Compute = Callable[["Figures"], Floats]


@dataclass(frozen=True)
class Figure:
    """`compute` gives a number for each period, or NaN. With `choices`, it is a place in them.

    The blanks of `formula` are other figures and the cells named in `workbook.formulas`.
    The wording has its name under `[figure]`.
    """

    key: str
    compute: Compute
    formula: str
    format: str
    scope: Scope
    choices: tuple[object, ...] = ()
    in_json: bool = True
    is_array: bool = False
    tolerance: float = TOLERANCE


class Figures:
    """The figures of some counts by key, each computed when it is first asked for."""

    def __init__(self, counts: PeriodCounts, *, dated: bool) -> None:
        self.counts, self.dated = counts, dated
        self._known: dict[str, Floats] = {}

    def __getitem__(self, key: str) -> Floats:
        if key not in self._known:
            with np.errstate(all="ignore"):
                self._known[key] = np.asarray(FIGURES[key].compute(self), np.float64)
        return self._known[key]

    def where_compared(self, numbers: Floats) -> Floats:
        return np.where(self.counts.is_compared, numbers, np.nan)

    @property
    def is_breach(self) -> Mask:
        return np.asarray((self["status"] == _WATCH) | (self["status"] == _ACT))

    def at_top(self, by_bin: Floats) -> Floats:
        """Each period's entry for the bin that adds most."""
        places = np.nan_to_num(self["top_place"], nan=1).astype(int) - 1
        rows = np.broadcast_to(by_bin, self.counts.actual.shape)
        return self.where_compared(rows[np.arange(len(places)), places])


def _status(found: Figures) -> Floats:
    counts, settings = found.counts, found.counts.settings
    is_small = np.fmin(counts.rows, counts.expected_rows) < settings.min_rows
    is_chance = found["p_value"] > settings.chance
    judged = status_places(found["psi"], is_small, is_chance, counts.watch, counts.act)
    for place in np.flatnonzero(~counts.is_compared):
        judged[place] = STATUSES.index(counts.unjudged[place])
    return judged.astype(float)


def _periods_in_breach(found: Figures) -> Floats:
    so_far = (found.is_breach & found.dated).cumsum()
    return np.asarray(so_far - np.maximum.accumulate(so_far * ~found.is_breach))


def _psi_against_previous(found: Figures) -> Floats:
    actual, floor = found.counts.actual, found.counts.settings.floor
    psi = Steps(actual[1:], actual[:-1], floor).terms.sum(axis=1)
    return np.append(np.nan, psi) if found.dated else np.full(len(actual), np.nan)


def _points_shift(found: Figures) -> Floats:
    counts = found.counts
    if counts.points is None or counts.bins is not counts.variable.bins:
        return np.full(len(counts.labels), np.nan)
    unscored = ((counts.actual + counts.expected > 0) & np.isnan(counts.points)).any(axis=1)
    return np.where(unscored, np.nan, counts.steps.points_shift(np.nan_to_num(counts.points)))


def _critical_value(found: Figures) -> Floats:
    counts = found.counts
    scale = 1 / counts.effective + np.divide(1, counts.expected_effective)
    freedom = np.nan_to_num(found["freedom"], nan=1).astype(int).tolist()
    above = [significance.chi_square_above(counts.settings.alpha, degrees) for degrees in freedom]
    return found.where_compared(scale * above)


def _top_place(found: Figures) -> Floats:
    terms = found.counts.steps.terms
    is_top = terms >= terms.max(axis=1, keepdims=True) - TOLERANCE
    return found.where_compared(terms.shape[1] - is_top[:, ::-1].argmax(axis=1))


def places_of(counts: PeriodCounts) -> dict[str, int]:
    """The places, from 1, of the bins that point to a cause. 0 means that there is none."""
    bins = counts.bins
    return {
        "missing_place": len(bins),
        "new_place": 0 if bins.edges else bins.roles.index("new") + 1,
        "last_interval": len(bins.edges) + 1 if bins.edges else 0,
    }


def _cause(found: Figures) -> Floats:
    top, places = found["top_place"], places_of(found.counts)
    gain = found["top_bin_actual"] - found["top_bin_expected"]
    at_an_end = (places["last_interval"] > 0) & ((top == 1) | (top == places["last_interval"]))
    left_range = at_an_end & (gain > TOLERANCE) & (gain <= 2 * found["outside_share"] + TOLERANCE)
    cases = [
        ~found.is_breach,
        top == places["missing_place"],
        top == places["new_place"],
        left_range,
    ]
    return np.select(cases, range(len(cases)), len(cases))


def _owed_to_floor(found: Figures) -> Floats:
    threshold = np.where(found["status"] == _ACT, found.counts.act, found.counts.watch)
    return np.asarray(found.is_breach & (found["psi"] - found["floored_psi"] < threshold))


def _within_noise(found: Figures) -> Floats:
    is_under_critical = found.is_breach & (found["psi"] < found["critical_value"])
    return np.asarray((found["status"] == _INCONCLUSIVE) | is_under_critical)


_DECLARED = (
    Figure(
        "psi",
        lambda found: found.counts.steps.terms.sum(axis=1),
        f"SUM(({_SHARE}-{{expected_share}})*LN({_SHARE}/{{expected_share}}))",
        "0.0000",
        "every",
        is_array=True,
    ),
    Figure(
        "pearson",
        lambda found: significance.pearson(*found.counts.tested),
        f"SUM({PEARSON_TERM})",
        "#,##0.00",
        "last",
        in_json=False,
        is_array=True,
    ),
    Figure(
        "likelihood",
        lambda found: significance.likelihood_ratio(*found.counts.tested),
        f"SUM({LIKELIHOOD_TERM})",
        "#,##0.00",
        "last",
        in_json=False,
        is_array=True,
        tolerance=1e-6,
    ),
    Figure(
        "freedom",
        lambda f: f.where_compared(
            significance.degrees_of_freedom(f.counts.actual, f.counts.expected)
        ),
        "MAX(SUMPRODUCT(--({actual}+{expected}>0))-1,1)",
        "0",
        "last",
        in_json=False,
    ),
    Figure(
        "p_value",
        lambda found: significance.p_value_of_counts(*found.counts.tested),
        "CHIDIST(MAX(MIN({pearson},{likelihood}),0),{freedom})",
        '[<0.0001]"<0.0001";0.0000',
        "stored",
        tolerance=1e-6,
    ),
    Figure(
        "status",
        _status,
        "IF(MIN({rows},{expected_rows},Minimum_rows)<Minimum_rows,Status_too_few,"
        "IF({psi}<{watch},Status_stable,IF(N({p_value})>Chance,Status_inconclusive,"
        "IF({psi}<{act},Status_watch,Status_act))))",
        "General",
        "every",
        choices=STATUSES,
    ),
    Figure(
        "periods_in_breach",
        _periods_in_breach,
        f"IF({IS_BREACH},N({{periods_in_breach_before}})+1,0)",
        "0",
        "whole",
    ),
    Figure(
        "psi_against_previous",
        _psi_against_previous,
        f"SUM(({_SHARE}-{_SHARE_BEFORE})*LN({_SHARE}/{_SHARE_BEFORE}))",
        "0.0000",
        "whole",
        is_array=True,
    ),
    Figure(
        "missing_share",
        lambda found: found.counts.actual[:, -1] / found.counts.total,
        "{missing}/{total}",
        "0.00%",
        "last",
    ),
    Figure(
        "outside_share",
        lambda found: found.counts.outside / found.counts.total,
        "{outside}/{total}",
        "0.00%",
        "last",
    ),
    Figure(
        "points_shift",
        _points_shift,
        "SUMPRODUCT({actual}/{total}-{expected}/{expected_total},{points})",
        "+0.00;-0.00;0.00",
        "whole",
    ),
    Figure(
        "critical_value",
        _critical_value,
        'IF(COUNT({n},{m})=2,(1/{n}+1/{m})*CHIINV(Significance,{freedom}),"–")',
        "0.000",
        "newest",
        # Engines find the chi-square quantile by iteration.
        tolerance=1e-7,
    ),
    Figure(
        "floored_psi",
        lambda found: found.counts.steps.floored_psi,
        "SUMPRODUCT(--(({share}<=Share_floor)+({expected_share}<=Share_floor)>0),{terms})",
        "0.000",
        "newest",
        in_json=False,
    ),
    Figure(
        "top_place",
        _top_place,
        # Engines settle a tie alike only in this way: on the last.
        'MAX(IF({terms}<>"",IF({terms}>=MAX({terms})-Tolerance,{places})))',
        "0",
        "newest",
        in_json=False,
        is_array=True,
    ),
    Figure(
        "top_bin_expected",
        lambda found: found.at_top(found.counts.expected) / found.counts.expected_total,
        "INDEX({expected},{top_place})/{expected_total}",
        "0.00%",
        "newest",
    ),
    Figure(
        "top_bin_actual",
        lambda found: found.at_top(found.counts.actual) / found.counts.total,
        "INDEX({actual},{top_place})/{total}",
        "0.00%",
        "newest",
    ),
    Figure(
        "cause",
        _cause,
        f"IF(NOT({IS_BREACH}),0,"
        "IF({top_place}={missing_place},1,IF({top_place}={new_place},2,"
        "IF(AND({last_interval}>0,OR({top_place}=1,{top_place}={last_interval}),"
        "{top_bin_actual}-{top_bin_expected}>Tolerance,"
        "{top_bin_actual}-{top_bin_expected}<=2*{outside_share}+Tolerance),3,4))))",
        "0",
        "newest",
        choices=CAUSES,
    ),
    Figure(
        "owed_to_floor",
        _owed_to_floor,
        f"IF(AND({IS_BREACH},"
        "{psi}-{floored_psi}<IF({status}=Status_act,{act},{watch})),1,0)",
        "0",
        "newest",
        choices=(False, True),
    ),
    Figure(
        "within_noise",
        _within_noise,
        f"IF(OR({{status}}=Status_inconclusive,AND({IS_BREACH},{{psi}}<N({{critical_value}}))),1,0)",
        "0",
        "newest",
        choices=(False, True),
    ),
)
FIGURES = {figure.key: figure for figure in _DECLARED}
