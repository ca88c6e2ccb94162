"""Every result of a history: one for each variable, period and segment."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from psi_xl.analysis.figures import FIGURES, Figures
from psi_xl.analysis.period_counts import PeriodCounts
from psi_xl.analysis.quality import ShareMove, share_moves
from psi_xl.baseline.points import importance_of
from psi_xl.baseline.variable import Variable
from psi_xl.history.stored import History

BREACHES = ("watch", "act")
# A variable that vanished is as bad as one that is all missing.
_UNJUDGED = {"no data": "act", "too few rows": "watch"}
# A series' place in the history, a segment and a variable.
Key = tuple[int, str | None, str]


class VariableResults:
    """One variable in the whole population or one segment, against one baseline."""

    def __init__(self, history: History, key: Key, variable: Variable, *, dated: bool) -> None:
        self.key, self.series = key, history.baseline_series[key[0]]
        self.counts = PeriodCounts(history, self.series, key[1], variable)
        self.figures = Figures(self.counts, dated=dated)
        self._values: dict[str, list[Any]] = {}

    def __iter__(self) -> Iterator["Result"]:
        return (Result(self, place) for place in range(len(self.counts.labels)))

    def at(self, period: str) -> "Result":
        return Result(self, self.counts.labels.index(period))

    def values(self, key: str) -> list[Any]:
        """A figure in each period, as the JSON has it."""
        if key not in self._values:
            figure, numbers = FIGURES[key], self.figures[key]
            found = [None if number != number else number for number in numbers.tolist()]
            if figure.choices or figure.format == "0":
                found = [None if number is None else int(number) for number in found]
            self._values[key] = [figure.choices[n or 0] for n in found] if figure.choices else found
        return self._values[key]

    @cached_property
    def flagged(self) -> set[int]:
        """The places of the periods with a breach or a warning."""
        warned = (place for place in self.moves if Result(self, place).faults)
        return {*np.flatnonzero(self.figures.is_breach).tolist(), *warned}

    @cached_property
    def moves(self) -> dict[int, list[ShareMove]]:
        found = defaultdict(list)
        with np.errstate(all="ignore"):
            for place, move in share_moves(self.counts):
                found[place].append(move)
        return dict(found)


@dataclass(frozen=True, repr=False)
class Result:
    """One variable in one period. Each key of `FIGURES` is an attribute too."""

    of: VariableResults
    place: int

    def __getattr__(self, key: str) -> Any:
        if key not in FIGURES:
            raise AttributeError(key)
        return self.of.values(key)[self.place]

    def __repr__(self) -> str:
        where = "" if self.segment is None else f", segment {self.segment!r}"
        return f"<Result of {self.variable} in {self.period}{where}: {self.status}, PSI {self.psi}>"

    @property
    def variable(self) -> str:
        return self.of.key[2]

    @property
    def segment(self) -> str | None:
        return self.of.key[1]

    @property
    def period(self) -> str:
        return self.of.counts.labels[self.place]

    @property
    def baseline(self) -> str:
        return self.of.series.baseline.sample.label

    @property
    def rows(self) -> int | None:
        """None for shares, which tell no size."""
        rows = self.of.counts.rows[self.place]
        return None if rows != rows else int(rows)

    @property
    def new_levels(self) -> list[str]:
        tally = self.of.counts.tallies[self.place]
        return tally.new_levels if tally else []

    @property
    def faults(self) -> list[ShareMove]:
        moves = self.of.moves.get(self.place, ())
        return [move for move in moves if move.is_warning(self.of.counts.settings)]

    @property
    def warnings(self) -> list[str]:
        return [fault.kind for fault in self.faults]

    @property
    def is_breach(self) -> bool:
        return self.status in BREACHES

    @property
    def level(self) -> str | None:
        """`watch` or `act`, if this needs a look."""
        if self.is_breach:
            return str(self.status)
        unjudged = _UNJUDGED.get(self.status) if self.segment is None else None
        return unjudged or ("watch" if self.faults else None)


class Results:
    def __init__(self, history: History) -> None:
        self.history, self.current = history, len(history.baseline_series) - 1
        self.by_key: dict[Key, VariableResults] = {}
        dated = history.dated
        for place, series in enumerate(history.baseline_series):
            for segment in (None, *series.segments):
                # The column that a segment is a level of is followed for the whole only.
                own = segment is not None and history.segment_column(series, segment)
                for variable in series.baseline.variables:
                    if variable.name != own:
                        key = place, segment, variable.name
                        self.by_key[key] = VariableResults(history, key, variable, dated=dated)
        self._in_force = {
            label: place
            for place, series in enumerate(history.baseline_series)
            for label in series.labels
        }

    def in_force(self, periods: set[str] | None = None) -> list[Result]:
        """Each period, or each of `periods`, against the baseline that was in force for it."""
        return [
            Result(found, place)
            for key, found in self.by_key.items()
            for place, label in enumerate(found.counts.labels)
            if self._in_force[label] == key[0] and (periods is None or label in periods)
        ]

    def superseded(self) -> list[Result]:
        """Periods against an earlier baseline that ran beside its successor."""
        earlier = (found for key, found in self.by_key.items() if key[0] != self.current)
        return [r for found in earlier for r in found if self._in_force[r.period] != found.key[0]]

    @cached_property
    def importance(self) -> dict[str, float]:
        """Each model input's share of all importance. It is empty if none was given."""
        return importance_of(self.history.current.baseline.variables, self.history.settings)

    @cached_property
    def least_importance(self) -> float:
        """What a column that is no input of the model counts for."""
        return min(filter(None, self.importance.values()), default=0) / 2

    def weight(self, variable: str, psi: float | None) -> float:
        """How much a move matters: its PSI, times its importance if that is known."""
        if psi is None or not self.importance:
            return -1 if psi is None else psi
        is_score = variable == self.history.score_of(self.history.current)
        return psi * (1 if is_score else self.importance.get(variable) or self.least_importance)

    def ranked(self) -> list[Result]:
        """The whole population's newest results: what is absent, then the weightiest."""
        newest = self.history.current.labels[-1]
        found = [f.at(newest) for key, f in self.by_key.items() if key[:2] == (self.current, None)]
        return sorted(
            found, key=lambda r: (r.status != "no data", -round(self.weight(r.variable, r.psi), 15))
        )
