"""What kind of move one variable made. Faults in the data come first; what is left is a shift."""

import re
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from psi_xl.analysis.findings.pair import Pair, classes_of
from psi_xl.analysis.findings.period_view import PeriodView
from psi_xl.analysis.quality import ShareMove
from psi_xl.history.finding import Kind, Where
from psi_xl.history.stuck_values import MANY_TIMES, NEARLY_ALL
from psi_xl.kernel.bins import Bins
from psi_xl.kernel.column import Floats
from psi_xl.kernel.numerals import number_text
from psi_xl.kernel.significance import CHANCE

# A range or a level is empty if it has under this part of its rows; overrides leave a few.
_LEFT_OVER = 0.04
# It must have held this share, and be short of this many rows.
_LEAST_CUT, _LEAST_CUT_ROWS = 0.01, 15
_LEAST_TAIL = 0.025
# Next to an empty tail, this share of the baseline must keep this part of its rows.
_BESIDE, _AS_FULL = 0.05, 0.6
# A fault at the end of a range tells the whole story if it leaves under this part of the move.
_LITTLE = 0.12
_SENTINEL = re.compile(r"0|-1|-?9+[789](\.9+)?")


@dataclass
class Move:
    """A fault concerns the bins at `places`. A shift concerns all that no fault took.

    `pair` has the variable's counts where it moved: in the whole population, or in `where`.
    """

    name: str
    kind: Kind
    pair: Pair
    places: list[int]
    detail: str = ""
    # A share that the bins do not show: as it was, and as it is.
    shares: tuple[float, float] | None = None
    value: float | None = None
    # The bins that were emptied.
    gone: list[int] = field(default_factory=list)
    where: Where | None = None
    rest_is_unchanged: bool = False
    own_bins: bool = False
    # What is left of `pair` once earlier causes are allowed for, and their places in the list.
    left: Pair | None = None
    partly_by: list[int] = field(default_factory=list)

    @cached_property
    def classes(self) -> Floats:
        bins = self.pair.actual.shape[-1]
        if self.kind == "shift":
            return np.eye(bins)[:, self.places]
        return classes_of([self.places, _others(self.places, bins)], bins)

    @property
    def distance(self) -> float:
        """Of all the bins for a cut, which two classes would understate."""
        pair = self.left or self.pair
        is_whole = self.kind == "cut" or len(self.places) == len(pair.actual)
        return float((pair if is_whole else pair.merged(self.classes)).distance)


def _others(places: list[int], bins: int) -> list[int]:
    return [place for place in range(bins) if place not in places]


def _without(pair: Pair, places: list[int]) -> Pair:
    kept = _others(places, len(pair.actual))
    return Pair(pair.actual[kept], pair.expected[kept], pair.floor) if places else pair


def moves_in(
    view: PeriodView, name: str, pair: Pair, faults: list[Move], chance: float | None = None
) -> list[Move]:
    """The moves in these counts. `faults` are those that took more than counts by bin to see."""
    if any(fault.kind == "unit" for fault in faults):
        return [fault for fault in faults if fault.kind == "unit"]
    bins, level = view.common.variables[name].bins, chance or view.settings.chance
    found = [*_missing(view, name, pair, level), *faults]
    found += _levels(view, name, pair, level) if not bins.edges and not faults else []
    if not any(move.kind in ("cut", "renamed", "stuck") for move in found):
        cuts = _cut(name, pair, bins, [place for move in found for place in move.places])
        # The counts by percentile have the last word on an empty end.
        is_judged = pair is view.pair(name) and _percentiles(view, name) is not None
        found += [m for m in cuts if not (is_judged and set(m.gone) & set(ends_of(bins)))]
    at_ends = [m for m in found if m.kind in ("cut", "new") and bins.kind != "text"]
    others = [move for move in found if not any(move is each for each in at_ends)]
    taken = [place for move in others for place in (*move.places, *move.gone)]
    rest = _without(pair, taken)
    is_breach = view.is_breach(name, rest, chance)
    # A number that shifts far leaves its range at one end, and empties it at the other.
    if len(at_ends) == 1:
        left = _without(pair, taken + at_ends[0].places)
        is_all = left.p_value > CHANCE or left.distance < _LITTLE * rest.distance
        is_all &= not (
            at_ends[0].gone and bins.edges and _leans_away(pair, at_ends[0].places, bins)
        )
        if is_all or (not is_breach and at_ends[0].kind == "new"):
            return found
    if is_breach:
        return [*others, Move(name, "shift", pair, _others(taken, len(bins)))]
    return [*others, *(move for move in at_ends if move.kind == "new")]


def _leans_away(pair: Pair, places: list[int], bins: Bins) -> bool:
    """Whether the other intervals have moved away from an empty end too, as in a shift."""
    kept = _others(places, len(bins.edges) + 1)
    if len(kept) < 2 or (0 in kept) == (len(bins.edges) in kept):
        return False
    left, ranks = (
        pair.merged(np.eye(len(bins))[:, kept]),
        np.arange(len(kept)) * (-1 if 0 in kept else 1),
    )
    variance = left.shares[1] @ ranks**2 - (left.shares[1] @ ranks) ** 2
    error = np.sqrt(variance * (1 / left.sizes[0] + 1 / left.sizes[1]))
    return bool(left.gains @ ranks > max(2.3 * error, 0.1 * np.sqrt(variance)))


def _is_fault(view: PeriodView, pair: Pair, places: list[int], kind: str, chance: float) -> bool:
    """Whether the share of these bins moved as far as a warning asks for."""
    now, usual = (float(shares[places].sum()) for shares in pair.shares)
    if not ShareMove("missing" if kind == "missing" else "outside", usual, now, 0).is_warning(
        view.settings
    ):
        return False
    bins = len(pair.actual)
    return bool(pair.merged(classes_of([places, _others(places, bins)], bins)).p_value <= chance)


def _missing(view: PeriodView, name: str, pair: Pair, chance: float) -> list[Move]:
    last = [len(pair.actual) - 1]
    return (
        [Move(name, "missing", pair, last)]
        if _is_fault(view, pair, last, "missing", chance)
        else []
    )


def _emptied(pair: Pair, bins: Bins, taken: list[int]) -> list[int]:
    """The bins that are as good as empty, though the other bins lead to expect rows in them."""
    if not (pair.actual <= _LEFT_OVER * pair.shares[1] * pair.sizes[0]).any():
        return []
    rest = _without(pair, taken)
    due = pair.expected * rest.sizes[0] / (rest.sizes[1] or 1)
    return [
        place
        for place, role in enumerate(bins.roles)
        if role in ("interval", "level") and place not in taken
        if pair.shares[1][place] >= _LEAST_CUT / 2 and pair.actual[place] <= _LEFT_OVER * due[place]
        if due[place] >= _LEAST_CUT_ROWS / 3
    ]


def _levels(view: PeriodView, name: str, pair: Pair, chance: float) -> list[Move]:
    """A level that took all the rows, new levels, or new ones in the place of old."""
    bins, (now, usual) = view.common.variables[name].bins, pair.shares
    top, new = int(pair.gains.argmax()), bins.roles.index("new")
    # Within a group, a level may well come to have most of the rows.
    least = NEARLY_ALL if pair is view.pair(name) else 1 - _LEFT_OVER / 2
    has_all = now[top] >= least and 1 - now[top] <= (1 - usual[top]) / MANY_TIMES
    if bins.roles[top] == "level" and has_all and _is_fault(view, pair, [top], "stuck", chance):
        return [Move(name, "stuck", pair, [top], "level")]
    # Among many levels, new ones are dealt into the shared bins.
    new = top if bins.shares_new and bins.roles[top] == "other" else new
    if pair is view.pair(name):
        if "outside" not in view.result(name).warnings:
            return []
    elif bins.shares_new or not _is_fault(view, pair, [new], "new", chance):
        return []
    gone = _emptied(pair, bins, [])
    if gone and 0.5 < pair.gains[new] / usual[gone].sum() < 2:
        return [
            Move(
                name,
                "renamed",
                pair,
                [new],
                shares=(float(usual[gone].sum()), float(now[new])),
                gone=gone,
            )
        ]
    return [Move(name, "new", pair, [new], "levels")]


def _cut(name: str, pair: Pair, bins: Bins, taken: list[int]) -> list[Move]:
    gone = _emptied(pair, bins, taken)
    share = float(pair.shares[1][gone].sum())
    if share < _LEAST_CUT or share * min(pair.sizes) < _LEAST_CUT_ROWS:
        return []
    # The range ends somewhere inside the next bin.
    beside = {p + step for p in gone for step in (-1, 1)} & set(range(len(bins.edges) + 1))
    thinned = [p for p in beside if bins.edges and pair.gains[p] < 0]
    return [Move(name, "cut", pair, sorted({*gone, *thinned}), gone=gone)]


def faults_of_values(view: PeriodView, name: str, unit: tuple[float, float] | None) -> list[Move]:
    """The whole population's faults that show in the values, and not in their counts by bin."""
    result, pair, bins = view.result(name), view.pair(name), view.common.variables[name].bins
    warned = {fault.kind: fault for fault in result.faults}
    gained = [place for place in ends_of(bins) if pair.gains[place] > 0]
    units = (
        [Move(name, "unit", pair, [int(pair.gains[:-1].argmax())], "", (0, unit[1]), unit[0])]
        if unit
        else []
    )
    if (stuck := warned.get("stuck")) and stuck.value is not None:
        place = int(bins.index(np.array([stuck.value]))[0])
        is_main = stuck.now - stuck.usual >= pair.gains[:-1].clip(0).sum() / 2
        is_own = is_main and (bins.edges or _SENTINEL.fullmatch(number_text(stuck.value)))
        if (is_own if units else is_main or not result.is_breach) and not _is_new_value(
            bins, stuck.value
        ):
            return [
                Move(name, "stuck", pair, [place], "value", (stuck.usual, stuck.now), stuck.value)
            ]
    if units:
        return units
    if (outside := warned.get("outside")) and bins.edges:
        places = [p for p in gained if pair.gains[p] >= outside.now / 4] or gained or ends_of(bins)
        return [Move(name, "new", pair, places, "range", (outside.usual, outside.now))]
    return _empty_tail(view, name)


def ends_of(bins: Bins) -> list[int]:
    return [0, len(bins.edges)] if bins.edges else []


def _is_new_value(bins: Bins, value: float) -> bool:
    """A term of 84 months beside 36 and 60 is a new level. A term of 999 is a sentinel."""
    if bins.kind != "value" or bins.roles[int(bins.index(np.array([value]))[0])] != "new":
        return False
    return not _SENTINEL.fullmatch(number_text(value))


def _percentiles(view: PeriodView, name: str) -> tuple[Floats, Floats] | None:
    """Both samples' numbers on the variable's grid, which the newest period is counted on."""
    result, variable = view.result(name), view.common.variables[name]
    now, usual = result.of.counts.tallies[result.place], result.of.counts.baseline_tally
    if not (variable.grid and variable.bins.edges and now and now.fine and usual and usual.fine):
        return None
    cells = len(variable.grid.fine.edges) + 1
    return np.array(now.fine[:cells], float), np.array(usual.fine[:cells], float)


def _empty_tail(view: PeriodView, name: str) -> list[Move]:
    """A cut-off leaves a tail empty, and the percentiles next to it as full as they were."""
    variable, counts = view.common.variables[name], _percentiles(view, name)
    if not (counts and variable.grid and counts[0].any()):
        return []
    rows = min(view.pair(name).sizes) * counts[0].sum() / view.counts(name)[0].sum()
    for detail, step in (("under", 1), ("over", -1)):
        edges, (now, usual) = (
            variable.grid.fine.edges[::step],
            (c[::step].cumsum() / c.sum() for c in counts),
        )
        is_empty = (
            (now <= _LEFT_OVER * usual)
            & (usual >= _LEAST_TAIL)
            & (usual * rows >= 2 * _LEAST_CUT_ROWS)
        )
        # The longest tail to which its last percentile adds next to nothing.
        is_bare = np.diff(now, prepend=0) <= np.diff(usual, prepend=0) / 4
        if not (is_empty & is_bare)[:-2].any():
            continue
        last = int(np.flatnonzero((is_empty & is_bare)[:-2])[-1])
        beside = [last + 1, min(int(usual.searchsorted(usual[last + 1] + _BESIDE)), len(usual) - 1)]
        due = np.diff(usual[beside])[0] / (1 - usual[last])
        if np.diff(now[beside])[0] < _AS_FULL * due:
            continue
        inner = int(
            np.searchsorted(variable.bins.edges, edges[last + 1], "left" if step > 0 else "right")
        )
        places = range(inner + 1) if step > 0 else range(inner, len(variable.bins.edges) + 1)
        shares = float(usual[last]), float(now[last])
        return [Move(name, "cut", view.pair(name), list(places), detail, shares, edges[last])]
    return []
