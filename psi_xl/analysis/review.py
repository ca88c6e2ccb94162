"""The record of breaches, what people write about them, and their sign-offs."""

import datetime as dt
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from psi_xl.analysis.results import Results
from psi_xl.history.stored import Breach
from psi_xl.sources.periods import period_order

Typed = str | float | dt.date | None
KEY_FIELDS = ("period", "variable", "segment")
NOTE_FIELDS = ("cause", "action", "owner", "due", "state")
SIGN_OFF_FIELDS = ("preparer", "prepared_on", "reviewer", "reviewed_on", "comment")


@lru_cache(maxsize=4096)
def as_key(text: str) -> str:
    """A name as it comes back from a cell, which keeps no control characters."""
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


@dataclass(frozen=True)
class Note:
    """What was typed beside one breach. It belongs to its key, never to its row."""

    period: str
    variable: str
    segment: str
    typed: tuple[Typed, ...] = (None,) * len(NOTE_FIELDS)


@dataclass(frozen=True)
class SignOff:
    period: str
    typed: tuple[Typed, ...] = (None,) * len(SIGN_OFF_FIELDS)


@dataclass(frozen=True)
class Review:
    notes: Sequence[Note] = ()
    sign_offs: Sequence[SignOff] = ()

    def awaiting(self, period: str) -> "Review":
        """With a blank sign-off for `period` on top. Earlier ones stay as they are."""
        earlier = [found for found in self.sign_offs if found != SignOff(period)]
        return Review(self.notes, [SignOff(period), *earlier])

    def rows(
        self, breaches: Mapping[tuple[str, str, str], Breach]
    ) -> list[tuple[Note, Breach | None]]:
        """A row for each recorded breach and for each note, newest first."""
        noted = {(note.period, note.variable, note.segment) for note in self.notes}
        blank = [Note(*key) for key in breaches if key not in noted]
        rows = [(n, breaches.get((n.period, n.variable, n.segment))) for n in (*self.notes, *blank)]
        rows.sort(key=lambda row: (row[0].segment, -((row[1] and row[1].psi) or 0)))
        return sorted(rows, key=lambda row: period_order(row[0].period), reverse=True)


def recorded_breaches(results: Results, restated: bool = False) -> list[Breach]:
    """The history's record, with the breaches of the last run's periods. Nothing leaves it.

    A `restated` period's rows take its new figures, even if they are no breach any more.
    """
    history = results.history
    record = {(each.period, each.variable, each.segment): each for each in history.breaches}
    for result in results.in_force(set(history.data_runs[-1].periods)):
        key = result.period, result.variable, result.segment
        if restated if key in record else result.is_breach:
            record[key] = Breach(*key, result.status, result.psi)
    return list(record.values())
