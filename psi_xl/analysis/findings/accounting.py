"""What the other variables would look like without one cause, and which moves that accounts for."""

from functools import cached_property

import numpy as np

from psi_xl.analysis.findings.groups import has_most_gone
from psi_xl.analysis.findings.moves import Move
from psi_xl.analysis.findings.pair import Pair, classes_of, known
from psi_xl.analysis.findings.period_view import PeriodView
from psi_xl.history.dataset import LEAST_COUNTED_ROWS
from psi_xl.kernel.column import Floats
from psi_xl.kernel.significance import CHANCE

# The parts of a move that a cause must take away: to count for something, to account for it if
# the rest is no breach, and to account for it whatever is left.
SOME, _MOST, _NEARLY_ALL = 0.15, 0.5, 0.8
# A few rows must not stand for a large part of the baseline.
_HEAVIEST = 25


class Without:
    """The period without the cause of `lead`: less its group's change, or at the baseline's mix."""

    def __init__(self, view: PeriodView, lead: Move) -> None:
        self.view, self.lead, self.spans = view, lead, view.common.spans
        self.table = view.cross(lead.name)
        # Then other people came, or stayed away, and the group may differ in any variable.
        self.is_of_group = bool(lead.where) and lead.kind in ("shift", "cut")
        groups = view.groups[0]
        self.row = groups.index(lead.where) if lead.where in groups else None

    @cached_property
    def sets(self) -> list[list[int]]:
        """The lead's bins, joined so that each set has enough rows to stand for its part."""
        pair, bins = self.view.pair(self.lead.name), self.view.common.variables[self.lead.name].bins
        sets = [[place] for place in range(len(bins)) if pair.actual[place] + pair.expected[place]]

        def rows(places: list[int]) -> float:
            return float(pair.actual[places].sum())

        while len(sets) > 1 and rows(small := min(sets, key=rows)) < LEAST_COUNTED_ROWS:
            sets.remove(small)
            if small[0] <= len(bins.edges) > 0:
                other = min(
                    sets, key=lambda s: (min(abs(s[0] - small[-1]), abs(s[-1] - small[0])), rows(s))
                )
            else:
                other = max(sets, key=rows)
            other[:] = sorted(other + small)
        return sets

    @cached_property
    def _ratios(self) -> Floats | None:
        """For each bin of every variable, what its count would be multiplied by."""
        name, pair = self.lead.name, self.view.pair(self.lead.name)
        if self.row is not None and self.is_of_group:
            return self._without_group(self.row)
        baseline = self.view.common.baseline_crosses.get(name)
        if self.lead.kind == "cut" and baseline is not None:
            # No weight brings back rows that are gone, but the baseline's can be taken out.
            kept = known(pair.shares[0] / pair.shares[1]) @ baseline
            return known(baseline.sum(axis=0) / kept, 1)
        if self.table is None or self.lead.own_bins:
            return None
        classes = classes_of(self.sets, len(pair.actual))
        now, usual = pair.merged(classes).shares
        weights = classes @ np.minimum(usual / now, _HEAVIEST)
        return known(weights @ self.table / self.table.sum(axis=0), 1)

    def _without_group(self, row: int) -> Floats:
        """The group as it was in the baseline, beside the rest as it is now."""
        actual, expected = (
            np.concatenate(side) for side in zip(*map(self.view.counts, self.spans), strict=True)
        )
        own, usual = (side[row] for side in self.view.groups[1:])
        rest, share = (actual - own).clip(0), self._totals(usual) / self._totals(expected)
        shares = rest / self._totals(rest) * (1 - share) + usual / self._totals(expected)
        return known(shares * self._totals(actual) / actual, 1)

    def _totals(self, counts: Floats) -> Floats:
        """For each bin, the total of its variable."""
        starts = [span.start for span in self.spans.values()]
        return np.repeat(np.add.reduceat(counts, starts), np.diff(starts, append=len(counts)))

    @property
    def _is_guess(self) -> bool:
        """Rows that were cut off can only be guessed at from those next to them."""
        is_kept = self.lead.name in self.view.common.baseline_crosses
        return self.lead.kind == "cut" and not (is_kept or self.is_of_group)

    def undo(self, name: str, pair: Pair) -> Pair | None:
        """These counts of a variable without the cause, if the data can tell."""
        if self._ratios is None:
            return None
        actual = pair.actual * self._ratios[self.spans[name]]
        return Pair(actual * pair.sizes[0] / actual.sum(), pair.expected, pair.floor)

    @cached_property
    def _reach(self) -> dict[str, float]:
        """For each variable, the most that the cause changes a bin's share. It spares tests."""
        if self._ratios is None:
            return {}
        shares = np.concatenate([self.view.pair(name).shares[0] for name in self.spans])
        changes = np.abs(known(shares) * (self._ratios - 1))
        most = np.maximum.reduceat(changes, [span.start for span in self.spans.values()])
        return dict(zip(self.spans, most.tolist(), strict=True))

    def goes_with(self, name: str, classes: Floats | None = None) -> bool:
        """Whether a variable and the lead are related in this period, beyond chance."""
        if self.table is None:
            return self.lead.kind == "cut"
        table = self.table[:, self.spans[name]] * self.view.scales(name)[0]
        table = classes_of(self.sets, len(table)).T @ table
        return _are_related(table) or (
            classes is not None and _are_related(table @ classes, errors=2)
        )

    def judge(self, move: Move) -> tuple[bool, Pair | None]:
        """Whether the cause accounts for a move, and what is left of it if it takes any away."""
        if move.name == self.lead.name:
            return False, None
        if self.is_of_group and (left := self._in_group(move)):
            return True, left
        whole = self.view.pair(move.name)
        is_far = self._reach.get(move.name, 0) >= SOME / 2 * np.abs(whole.gains).max()
        if not is_far or (move.where and move.where.column == self.lead.name):
            return False, None
        if move.where:
            return self._in_another_group(move), None
        before = move.left or move.pair
        if not (after := self.undo(move.name, before)):
            return False, None
        own, total = _part_taken(move, before, after), _part_taken(move, move.pair, after)
        if own < SOME or not (self.is_of_group or self.goes_with(move.name, move.classes)):
            return False, None
        if self._is_guess or total >= _NEARLY_ALL:
            return True, after
        left = after.merged(move.classes)
        stands = (
            self.view.is_breach(move.name, left) if move.kind == "shift" else left.p_value <= CHANCE
        )
        return bool(total >= _MOST and not stands), after

    def _in_group(self, move: Move) -> Pair | None:
        """What is left of a move without the lead's group, if that is little."""
        where, whole = self.lead.where, self.view.pair(move.name)
        if move.where == where:
            return self.undo(move.name, whole) or whole if move.kind == "shift" else None
        if where and move.name == where.column and move.kind == "shift" and not move.where:
            labels = self.view.common.variables[move.name].bins.labels()
            others = [place for place, label in enumerate(labels) if label != where.level]
            rest = whole.merged(np.eye(len(labels))[:, others])
            return None if self.view.is_breach(move.name, rest) else rest
        if self.row is None or move.own_bins:
            return None
        inside, rest = (pair[self.row] for pair in self.view.in_and_out(move.name))
        merged = [pair.merged(move.classes) for pair in (inside, rest, whole)]
        # A fault inside the group is its own cause. One that comes with the group's growth is not.
        has_moved = bool(merged[0].p_value <= CHANCE)
        is_plain = has_moved if move.where else move.kind == "shift" or not has_moved
        if move.where and move.kind != "shift":
            return None
        is_gone = has_most_gone(*merged) and not self.view.is_breach(move.name, merged[1])
        return rest if is_plain and is_gone else None

    def _in_another_group(self, move: Move) -> bool:
        """A group may show what the cause does to everyone, only somewhat more."""
        whole = self.view.pair(move.name)
        if move.own_bins or self._is_guess:
            return (
                self.lead.where is None
                and self.goes_with(move.name, move.classes)
                and move.distance <= self.lead.distance
            )
        after = self.undo(move.name, whole)
        if not after or move.distance > 1.5 * self.lead.distance:
            return False
        change = (whole.shares[0] - after.shares[0]) @ move.classes
        own = move.pair.gains @ move.classes
        is_alike = change @ own >= _MOST * np.linalg.norm(change) * np.linalg.norm(own)
        is_large = np.linalg.norm(change) >= np.linalg.norm(own) / 4
        return bool(
            is_alike and is_large and (self.lead.where or self.goes_with(move.name, move.classes))
        )


def _are_related(table: Floats, errors: float = 4) -> bool:
    """Whether χ² lies so many standard errors above its mean."""
    due = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    freedom = (len(table) - 1) * (np.count_nonzero(table.sum(axis=0)) - 1)
    statistic = np.nansum((table - due) ** 2 / due)
    return bool(statistic > freedom + errors * np.sqrt(2 * freedom) + 4)


def _part_taken(move: Move, before: Pair, after: Pair) -> float:
    """How much of the move's way lies between two versions of its counts."""
    first = move.pair.merged(move.classes)
    way = known(first.gains / (first.shares[0] + first.shares[1]))
    taken = before.merged(move.classes).shares[0] - after.merged(move.classes).shares[0]
    # Chance gave a part of the move, which no cause can take away.
    noise = (len(way) - 1) * (1 / first.sizes[0] + 1 / first.sizes[1]) / 2
    length = way @ first.gains
    return float(known(way @ taken / max(length - noise, length / 2)))
