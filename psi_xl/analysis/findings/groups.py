"""Where a move sits: the group without which most of it is gone."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from psi_xl.analysis.findings.moves import Move, moves_in
from psi_xl.analysis.findings.pair import Pair, known
from psi_xl.analysis.findings.period_view import PeriodView
from psi_xl.history.crossing import GROUP_ROWS
from psi_xl.history.dataset import LEAST_COUNTED_ROWS
from psi_xl.history.finding import Where
from psi_xl.kernel.column import Floats, Mask
from psi_xl.kernel.significance import CHANCE
from psi_xl.kernel.stability import WATCH

# The group must have moved this many standard errors further than the rest.
_APART = 3.2
# A group that has nearly all the rows is no answer to where.
_MOST_SHARE = 0.75
# All the groups of a period together may raise a false alarm as often as this many results do.
_AS_MANY_AS = 5
# Two numbers of rows match if the smaller is this part of the larger.
_MATCH = 0.7


def has_most_gone(inside: Pair, rest: Pair, whole: Pair) -> Mask:
    """A small group hardly shows in the whole, so the rest may be measured by the group too."""
    little = np.minimum(inside.distance / 10, WATCH / 2)
    return np.asarray(rest.distance <= np.maximum(whole.distance / 3, little))


def suspects(view: PeriodView, among: Collection[str]) -> set[str]:
    """The variables that may have moved in one group. All are tried at once, for speed."""
    groups, actual, expected = view.groups
    by_size, found = defaultdict(list), set()
    for name in among if groups else ():
        by_size[len(view.common.variables[name].bins)].append(name)
    for size, names in by_size.items():
        starts = np.array([view.common.spans[name].start for name in names])
        columns, scales = (
            starts[:, np.newaxis] + np.arange(size),
            np.array(list(map(view.scales, names))),
        )
        inside = Pair(
            actual[:, columns] * scales[:, :1],
            expected[:, columns] * scales[:, 1:],
            view.settings.floor,
        )
        wholes = list(map(view.pair, names))
        whole = Pair(
            np.array([p.actual for p in wholes]),
            np.array([p.expected for p in wholes]),
            inside.floor,
        )
        rest = Pair(
            (whole.actual - inside.actual).clip(0),
            (whole.expected - inside.expected).clip(0),
            inside.floor,
        )
        has_moved = inside.surprise > _APART * np.sqrt(2 * size)
        is_suspect = has_moved & has_most_gone(inside, rest, whole)
        found |= {name for name, flags in zip(names, is_suspect.T, strict=True) if flags.any()}
    return found


def _lead_over_rest(inside: Pair, rest: Pair) -> Floats:
    """In standard errors, how much further each group moved its own way than the rest did."""
    n, m = (size[:, np.newaxis] for size in inside.sizes)
    pooled = (inside.actual + inside.expected) / (n + m)
    way = np.where(pooled > 0, inside.gains / pooled, 0)
    noise = 1 / n[:, 0] + 1 / m[:, 0]
    own = (way * inside.gains).sum(-1) - ((pooled > 0).sum(-1) - 1) * noise
    rest_noise = 1 / rest.sizes[0] + 1 / rest.sizes[1]
    variance = (way**2 * pooled).sum(-1) * noise
    others = (rest.shares[0] + rest.shares[1]) / 2
    variance += ((way**2 * others).sum(-1) - (way * others).sum(-1) ** 2) * rest_noise
    return known((own - (way * rest.gains).sum(-1)) / np.sqrt(variance))


def _qualifies(view: PeriodView, move: Move, inside: Pair, rest: Pair) -> Mask:
    is_large = (np.minimum(*inside.sizes) >= GROUP_ROWS) & (
        np.minimum(*rest.sizes) >= LEAST_COUNTED_ROWS
    )
    inside, rest, whole = (p.merged(move.classes) for p in (inside, rest, view.pair(move.name)))
    is_large &= inside.sizes[1] <= _MOST_SHARE * whole.sizes[1]
    # Prices may rise in every grade, and cancel out in the rest as a whole.
    columns, beyond = np.array([where.column for where in view.groups[0]]), inside.surprise.clip(0)
    in_others = (columns == columns[:, np.newaxis]) @ beyond - beyond
    is_alone = in_others <= beyond / 2 + 4 * np.sqrt(inside.actual.shape[-1])
    return np.asarray(
        is_large
        & is_alone
        & has_most_gone(inside, rest, whole)
        & (_lead_over_rest(inside, rest) >= _APART)
    )


def located(view: PeriodView, move: Move) -> Move:
    """A move of the whole population, placed in its group if it has one."""
    # What is gone from the whole population is gone everywhere, whoever had most of it.
    if not view.groups[0] or move.kind in ("cut", "renamed"):
        return move
    inside, rest = view.in_and_out(move.name)
    qualifies = _qualifies(view, move, inside, rest)
    if move.shares and move.kind != "unit":
        # Only bins are counted by group, so the group's gain in them must match the fault's rows.
        rows = (move.shares[1] - move.shares[0]) * move.pair.sizes[0]
        room = 1 - inside.shares[1][:, move.places].sum(-1)
        gained = inside.gains[:, move.places].sum(-1) * inside.sizes[0] / room
        qualifies &= (gained >= _MATCH * rows) & (_MATCH * gained <= rows)
    if not qualifies.any():
        return move
    row = int(np.where(qualifies, inside.merged(move.classes).surprise, -np.inf).argmax())
    # Only in its group does a level vanish, or a range stand empty.
    closer = {"shift": ("cut", "stuck", "renamed"), "new": ("renamed",)}.get(move.kind, ())
    found = (m for m in moves_in(view, move.name, inside[row], []) if m.kind in closer)
    return _placed(view, next(found, replace(move, pair=inside[row])), row, rest)


def _placed(view: PeriodView, move: Move, row: int, rest: Pair) -> Move:
    is_unchanged = bool(rest[row].merged(move.classes).p_value > CHANCE)
    return replace(move, where=view.groups[0][row], rest_is_unchanged=is_unchanged)


def chance_in(
    view: PeriodView, name: str, where: Where, followed: Collection[tuple[str, Where]]
) -> float:
    """The p-value that a move needs if one group alone shows it. There are many to choose from."""
    chance, groups = view.settings.chance, view.groups[0]
    if where.segment is not None:
        result = view.result(name, where.segment)
        was_breach = result.place and result.of.values("status")[result.place - 1] in (
            "watch",
            "act",
        )
        if chance == 1 or was_breach:
            return chance
        groups = view.common.segments
    chance = min(chance, CHANCE) if where.segment is None else chance
    tests = 1 if (name, where) in followed else len(groups) * len(view.common.variables)
    return chance * min(1, _AS_MANY_AS / tests)


def moves_in_one_group(
    view: PeriodView, name: str, followed: Collection[tuple[str, Where]]
) -> list[Move]:
    """The moves of a variable that is stable in the whole population."""
    inside, rest = view.in_and_out(name)
    for row in np.argsort(-inside.surprise)[:3].tolist():
        where = view.groups[0][row]
        if min(inside[row].sizes) < view.settings.min_rows or where.segment is not None:
            continue
        moves = moves_in(view, name, inside[row], [], chance_in(view, name, where, followed))
        if kept := [move for move in moves if _qualifies(view, move, inside, rest)[row]]:
            return [_placed(view, move, row, rest) for move in kept]
    return []


def moves_in_segments(
    view: PeriodView, name: str, followed: Collection[tuple[str, Where]]
) -> list[Move]:
    """For each named segment that needs a look, its moves. The user asked to hear of these."""
    found = []
    for row, where in enumerate(view.common.segments):
        if (
            where.column == name
            or view.places[-1] not in view.common.of(name, where.segment).flagged
        ):
            continue
        result = view.result(name, where.segment)
        if not (result.faults or (result.p_value or 0) <= chance_in(view, name, where, followed)):
            continue
        counts, chance = result.of.counts, chance_in(view, name, where, followed)
        if counts.bins is not counts.variable.bins:
            pair = view.pair(name, (counts.actual[result.place], counts.expected))
            is_missing = any(
                f.kind == "missing" and (f.p_value or 0) <= chance for f in result.faults
            )
            if result.is_breach and (result.p_value or 0) <= chance and not is_missing:
                found.append(
                    Move(
                        name,
                        "shift",
                        pair,
                        list(range(len(counts.bins))),
                        where=where,
                        own_bins=True,
                    )
                )
            elif is_missing:
                found.append(
                    Move(name, "missing", pair, [len(counts.bins) - 1], where=where, own_bins=True)
                )
            continue
        inside, rest = view.in_and_out(name)
        ranges = [
            Move(name, "new", inside[row], [0, len(counts.bins.edges)], "range", (f.usual, f.now))
            for f in result.faults
            if f.kind == "outside" and counts.bins.edges and (f.p_value or 0) <= chance
        ]
        found += [
            _placed(view, m, row, rest) for m in moves_in(view, name, inside[row], ranges, chance)
        ]
    return found
