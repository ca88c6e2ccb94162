"""A story as a `Cause`: the figures that its sentences and its evidence need."""

import numpy as np

from psi_xl.analysis.findings.causes import Story
from psi_xl.analysis.findings.moves import Move
from psi_xl.analysis.findings.pair import Pair, classes_of
from psi_xl.analysis.findings.period_view import PeriodView
from psi_xl.history.finding import Cause, GroupCounts, Kind, Level, MixCounts
from psi_xl.history.stored import as_count
from psi_xl.kernel.bins import Bins
from psi_xl.kernel.column import Floats

# The bins that a sentence names hold at least this part of all that was gained.
_MOST_OF_GAIN = 0.7
_NAMED_LEVELS = 3


def cause_of(story: Story) -> Cause:
    """Without its evidence, which only a finding's last period needs."""
    lead, view = story.lead, story.without.view
    also = {
        move.name: None if left is None else round(float(left.psi), 12) for move, left in story.also
    }
    is_mix = lead.kind == "shift" and also and not lead.where
    kind: Kind = "mix" if is_mix else lead.kind
    return Cause(
        kind,
        _level(view, [lead, *(move for move, _ in story.also)]),
        view.labels[-1],
        view.common.place,
        lead.name,
        lead.detail,
        psi=None if lead.detail == "gone" else float(lead.pair.psi),
        value=lead.value,
        also=also,
        in_part=[move.name for move, _ in story.also if move.partly_by],
        where=lead.where,
        pooled=view.labels if len(view.labels) > 1 else [],
    )


def _level(view: PeriodView, moves: list[Move]) -> Level:
    def is_grave(move: Move) -> bool:
        if move.kind == "unit" or move.detail == "gone":
            return True
        is_large = move.pair.psi >= view.common.of(move.name).counts.act
        return bool(is_large and move.pair.p_value <= view.settings.chance)

    return "act" if any(map(is_grave, moves)) else "watch"


def add_evidence(cause: Cause, story: Story) -> None:
    lead, view = story.lead, story.without.view
    if lead.detail == "gone":
        return
    bins = bins_of(view, lead)
    cause.places = lead.gone or (
        _gainers(lead.pair, bins, lead.places) if lead.kind == "shift" else lead.places
    )
    now, usual = (float(shares[cause.places].sum()) for shares in lead.pair.shares)
    cause.usual, cause.now = lead.shares or (usual, now)
    if lead.kind in ("new", "renamed"):
        cause.new_levels = view.result(lead.name).new_levels
    if lead.kind == "shift":
        cause.directions = _directions(story)
    if lead.where:
        cause.in_group = _group_counts(view, lead)
    elif story.without.table is not None and not cause.pooled:
        cause.mix = _mix_counts(story)
    if (score := view.common.score) and view.result(score).psi is not None:
        pair = view.pair(score)
        is_own = score == lead.name and not lead.where
        if (
            after := Pair(pair.expected, pair.expected, pair.floor)
            if is_own
            else story.without.undo(score, pair)
        ):
            is_related = is_own or lead.where or story.without.goes_with(score)
            cause.score_shift = (
                (pair.shares[0] - after.shares[0]).round(6).tolist() if is_related else []
            )


def bins_of(view: PeriodView, move: Move) -> Bins:
    segment = move.where.segment if move.where and move.own_bins else None
    return view.common.variables[move.name].bins_in(segment)


def _gainers(pair: Pair, bins: Bins, among: list[int]) -> list[int]:
    """The range or the few levels that gained most. A range from one end is easiest to say."""
    gains = np.zeros(len(bins))
    gains[among] = pair.merged(np.eye(len(bins))[:, among]).gains
    ordered = len(bins.values) or (len(bins.edges) + 1 if bins.edges else 0)
    if ordered > 1 and gains[:ordered].max() >= gains.max():
        sums = np.append(0, gains[:ordered].cumsum())
        ranges = np.triu(sums - sums[:, np.newaxis])
        ranges[0, -1] = 0
        from_an_end = np.zeros_like(ranges)
        from_an_end[0], from_an_end[:, -1] = ranges[0], ranges[:, -1]
        best = from_an_end if from_an_end.max() >= _MOST_OF_GAIN * ranges.max() else ranges
        return list(range(*np.unravel_index(best.argmax(), best.shape)))
    order = np.argsort(-gains, kind="stable")[:_NAMED_LEVELS]
    enough = np.searchsorted(gains[order].clip(0).cumsum(), _MOST_OF_GAIN * gains.clip(0).sum())
    return sorted(order[: enough + 1].tolist())


def _directions(story: Story) -> dict[str, int]:
    """Of the lead, and in a group of the next number that moved there."""
    lead, view, found = story.lead, story.without.view, {}
    beside = [
        m
        for m, _ in story.also
        if lead.where and m.where == lead.where and m.name != view.common.score
    ]
    for move in (lead, *beside):
        bins = bins_of(view, move)
        ordered = len(bins.values) or (len(bins.edges) + 1 if bins.edges else 0)
        below = move.pair.merged(np.eye(len(bins))[:, :ordered]).gains.cumsum()
        if ordered and abs(below.sum()) >= _MOST_OF_GAIN * np.abs(below).sum():
            found[move.name] = -1 if below.sum() > 0 else 1
        if len(found) == 2 or lead.name not in found:
            break
    return found


def _numbers(counts: Floats) -> list[float]:
    return [as_count(float(f"{number:.13g}")) for number in counts.tolist()]


def _group_counts(view: PeriodView, lead: Move) -> GroupCounts:
    (n, m), whole = view.scales(lead.name), view.pair(lead.name)
    return GroupCounts(
        _numbers(lead.pair.actual / n),
        _numbers(lead.pair.expected / m),
        float(lead.pair.sizes[0] / whole.sizes[0]),
        float(lead.pair.sizes[1] / whole.sizes[1]),
        lead.rest_is_unchanged,
        lead.own_bins,
    )


def _mix_counts(story: Story) -> MixCounts | None:
    """The counts behind the largest move that it accounts for."""
    without = story.without
    names = [move.name for move, left in story.also if left and move.kind == "shift"]
    if not names or without.table is None or story.lead.kind == "cut":
        return None
    table = without.table[:, without.spans[names[0]]]
    rows = classes_of(without.sets, len(table)).T @ table
    return MixCounts(names[0], without.sets, list(map(_numbers, rows)))
