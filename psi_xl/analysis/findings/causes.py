"""One period's causes: the largest move leads, and takes with it the moves that it accounts for."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from psi_xl.analysis.findings import groups
from psi_xl.analysis.findings.accounting import Without
from psi_xl.analysis.findings.moves import Move, faults_of_values, moves_in
from psi_xl.analysis.findings.pair import Pair
from psi_xl.analysis.findings.period_view import PeriodView
from psi_xl.analysis.findings.units import Factors
from psi_xl.history.finding import Finding, Where
from psi_xl.history.stuck_values import NEARLY_ALL
from psi_xl.kernel.significance import CHANCE

_UNJUDGED = ("no data", "too few rows")


@dataclass
class Story:
    """A leading move, and those that it accounts for, each with what is left of it."""

    without: Without
    also: list[tuple[Move, Pair | None]] = field(default_factory=list)

    @property
    def lead(self) -> Move:
        return self.without.lead


def moves_of(
    view: PeriodView,
    names: Collection[str],
    factors: Factors,
    standing: Sequence[Finding],
) -> list[Move]:
    """The moves of these variables that need a look, each placed in its group if it has one."""
    followed = {(f.cause.variable or "", f.cause.where) for f in standing if f.cause.where}
    suspects, found = groups.suspects(view, names), []
    for name in names:
        result = view.result(name)
        if result.status == "no data":
            nothing = view.pair(name)
            found.append(Move(name, "missing", nothing, [len(nothing.actual) - 1], "gone"))
        elif result.psi is not None and (
            name in suspects or result.place in view.common.flagged[name]
        ):
            found += _moves_of_variable(view, name, factors, name in suspects, followed)
    return found


def _moves_of_variable(
    view: PeriodView,
    name: str,
    factors: Factors,
    is_suspect: bool,
    followed: Collection[tuple[str, Where]],
) -> list[Move]:
    result, pair = view.result(name), view.pair(name)
    faults = faults_of_values(view, name, factors.get((view.labels[-1], name)))
    moves = moves_in(view, name, pair, faults)
    if result.status in _UNJUDGED:
        return [move for move in moves if move.kind != "shift"]
    if result.is_breach and not moves:
        moves = [Move(name, "shift", pair, list(range(len(pair.actual))))]
    moves = [groups.located(view, m) if is_suspect or m.kind != "shift" else m for m in moves]
    has_own_bins = bool(view.common.variables[name].segment_bins)
    if moves and not has_own_bins:
        return moves
    named = groups.moves_in_segments(view, name, followed)
    if moves:
        # The common bins cannot show that a segment with bins of its own is the one that moved.
        is_one = len({move.where for move in named}) == 1 and named[0].own_bins
        kinds, own_kinds = ({move.kind for move in each} for each in (moves, named))
        is_alike = kinds == own_kinds or kinds | own_kinds <= {"shift", "cut"}
        return named if is_one and is_alike else moves
    others = groups.moves_in_one_group(view, name, followed) if is_suspect else []
    best = max([*named, *others], key=lambda move: float(move.pair.surprise), default=None)
    if not (best and best.where):
        return []
    # Levels of one column share no rows, so those that moved other ways are causes of their own.
    return [
        move for move in (*named, *others) if move.where == best.where or _is_opposite(move, best)
    ]


def _is_opposite(move: Move, best: Move) -> bool:
    is_sibling = bool(move.where and best.where and move.where.column == best.where.column)
    return is_sibling and (
        move.own_bins or best.own_bins or bool(move.pair.gains @ best.pair.gains < 0)
    )


def pooled_moves(view: PeriodView, names: Collection[str]) -> list[Move]:
    """The shifts of these variables in several periods together."""
    pairs = {name: view.pair(name) for name in names}
    return [
        groups.located(view, Move(name, "shift", pair, list(range(len(pair.actual)))))
        for name, pair in pairs.items()
        if min(pair.sizes) >= view.settings.min_rows and view.is_breach(name, pair)
    ]


def stories_of(view: PeriodView, moves: Sequence[Move], standing: Sequence[Finding]) -> list[Story]:
    stories: list[Story] = []
    waiting = sorted(_without_mirrors(moves), key=_priority)
    while waiting:
        story = Story(_simplest_lead(view, waiting))
        others, waiting, has_changed = [m for m in waiting if m is not story.lead], [], False
        for move in others:
            is_taken, left = _accounts_for(story, move, standing)
            if is_taken:
                for earlier in (story, *(stories[place] for place in move.partly_by)):
                    earlier.also.append((move, left))
                continue
            if left:
                move.left, move.partly_by, has_changed = left, [*move.partly_by, len(stories)], True
            waiting.append(move)
        stories.append(story)
        waiting = sorted(waiting, key=_priority) if has_changed else waiting
    return stories


def _without_mirrors(moves: Sequence[Move]) -> list[Move]:
    """Fewer cars in the south is also less south among cars. The larger group tells it best."""
    located = {(move.name, move.where.column): move for move in moves if move.where}

    def is_mirror(move: Move) -> bool:
        other = move.where and located.get((move.where.column, move.name))
        return bool(other and _telling(other) > _telling(move))

    return [move for move in moves if not is_mirror(move)]


def _telling(move: Move) -> tuple[bool, float, str]:
    return move.kind in ("renamed", "new", "missing"), float(move.pair.sizes[1]), move.name


def _priority(move: Move) -> tuple[bool, float]:
    """No other variable's mix can bring about these faults."""
    is_plain_fault = move.kind in ("unit", "stuck", "renamed") or move.detail == "gone"
    return not is_plain_fault, -move.distance


def _simplest_lead(view: PeriodView, waiting: Sequence[Move]) -> Without:
    """The first move, unless one with fewer bins is as large and tells all of it, as grades do."""
    first = waiting[0]
    for move in waiting[1:4]:
        is_simpler = len(move.pair.actual) < len(first.pair.actual) and move.kind == first.kind
        if (
            is_simpler
            and not (move.where or first.where)
            and move.distance >= 0.75 * first.distance
        ):
            without = Without(view, move)
            is_taken, left = without.judge(first)
            if is_taken and left and (left.p_value > CHANCE or move.kind == "cut"):
                return without
    return Without(view, first)


def _accounts_for(
    story: Story, move: Move, standing: Sequence[Finding]
) -> tuple[bool, Pair | None]:
    lead, view = story.lead, story.without.view
    if lead.kind == move.kind and _is_same_fault(story.without, move):
        return not _started_apart(lead, move, standing), None
    if not _priority(move)[0]:
        return False, None
    if move.name == view.common.score != lead.name and _has_no_sound_rows(lead):
        has_own = any(finding.cause.variable == move.name for finding in standing)
        return not has_own and move.kind == "shift", None
    # No mix of the baseline's rows gives a value that none of them had.
    if move.shares and move.name != view.common.score and not lead.shares:
        return False, None
    if lead.detail == "gone" or (
        lead.where and lead.where == move.where and _started_apart(lead, move, standing)
    ):
        return False, None
    return story.without.judge(move)


def _has_no_sound_rows(fault: Move) -> bool:
    """Then nothing shows what the score would be without it, and it is the likely cause."""
    if fault.kind not in ("unit", "stuck", "missing", "renamed"):
        return False
    return (
        fault.detail == "gone"
        or fault.kind == "unit"
        or fault.pair.shares[0][fault.places].sum() >= NEARLY_ALL
    )


def _is_same_fault(without: Without, move: Move) -> bool:
    """One broken feed takes several columns with it, in the same rows."""
    lead = without.lead
    if lead.kind == "unit":
        is_alike = np.isclose(abs(np.log(lead.value or 1)), abs(np.log(move.value or 1)))
        return bool(is_alike) and lead.where == move.where
    if lead.kind not in ("missing", "stuck") or lead.own_bins or move.own_bins:
        return False
    if _has_no_sound_rows(lead) and _has_no_sound_rows(move):
        return lead.where == move.where
    if without.table is None or "gone" in (lead.detail, move.detail):
        return False
    table = without.table[:, without.spans[move.name]]
    both, own = table[np.ix_(lead.places, move.places)].sum(), table[lead.places].sum()
    beyond_chance = (both - own * table[:, move.places].sum() / table.sum()) / table.sum()
    rises = [without.view.pair(m.name).gains[m.places].sum() for m in (lead, move)]
    return bool(min(rises) > 0 and beyond_chance >= max(rises) * (1 - own / table.sum()) / 2)


def _started_apart(lead: Move, move: Move, standing: Sequence[Finding]) -> bool:
    """Whether one of two moves in one place was there before, and the other came at a stroke."""
    held = [
        next(
            (f for f in standing if m.name in f.cause.variables and f.cause.where == m.where), None
        )
        for m in (lead, move)
    ]
    if held[0] and held[1]:
        return held[0].since != held[1].since
    if not (finding := held[0] or held[1]):
        return False
    old, new = (lead, move) if held[0] else (move, lead)
    has_grown = old.pair.psi > 1.5 * (finding.cause.psi or np.inf)
    return lead.kind != "shift" or bool(
        new.distance >= max(old.distance / 2, 0.25) and not has_grown
    )
