"""What `update` carries from last month's workbook: history, values, settings and notes."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from psi_xl.analysis.review import Review
from psi_xl.errors import InputError, some_of
from psi_xl.history.embedding import Values
from psi_xl.history.stored import History
from psi_xl.kernel.numerals import number_text
from psi_xl.settings import Settings
from psi_xl.sources.population import Event
from psi_xl.spreadsheet.grid import without_cycle_collection
from psi_xl.workbook.stored import StoredBook
from psi_xl.workbook.stored_review import StoredReview

_NEEDED = ("workings", "values", "settings", "review")


@dataclass
class Carried:
    """`settings` are those in the Settings sheet now. `not_carried` names what stays behind."""

    history: History
    settings: Settings
    values: Values
    review: Review
    not_carried: list[Event]


@without_cycle_collection()
def load_workbook(path: Path) -> Carried:
    book = StoredBook(path)
    for key in _NEEDED:
        if key not in book.cells:
            raise InputError(
                f"{path.name}: the sheet {book.layout.sheets[key]} was deleted or renamed."
            )
    changes = chain(book.changed_values(), *map(book.changed_constants, ("workings", "settings")))
    if altered := list(islice(changes, 3)):
        raise InputError(
            f"{path.name} was altered, so its history cannot be trusted. "
            f"{'; '.join(map(str, altered))}. Undo that, or use an untouched copy."
        )
    review = StoredReview(book)
    behind = [("sheet", repr(name)) for name in book.added_sheets]
    if typed := [*review.stray, *book.typed_in_blanks(), *_typed_over(book)]:
        behind.append(("cells", some_of(typed, 10)))
    if book.has_comments():
        behind.append(("comments", ""))
    not_carried = [
        Event(f"{kind}_not_carried", {"names": names, "file": path.name}) for kind, names in behind
    ]
    return Carried(book.history, typed_settings(book), _values(book), review.typed(), not_carried)


def _typed_over(book: StoredBook) -> Iterator[str]:
    """Labels that someone reworded. The next workbook has psi-xl's own again."""
    for key in book.cells:
        if key not in _NEEDED:
            yield from (found.where for found in book.changed_constants(key))


def typed_settings(book: StoredBook) -> Settings:
    """The saved settings, with what the Settings sheet now holds."""
    saved = book.history.settings

    def typed(place: tuple[int, int], before: float | None) -> Any:
        value = book.value("settings", place)
        if not isinstance(value, int | float):
            return value
        # A setting of more than 15 digits was rounded when it was written.
        same = before is not None and number_text(before) == number_text(value)
        return before if same else int(value) if value % 1 == 0 else value

    changes = {key: typed(place, getattr(saved, key)) for key, place in book.layout.inputs.items()}
    changes["variables"] = {}
    for name, places in book.layout.thresholds.items():
        before = {"watch": saved.of(name).watch, "act": saved.of(name).act}
        now = {key: typed(place, before[key]) for key, place in zip(before, places, strict=True)}
        if now != before:
            changes["variables"][name] = now
    return saved.changed(changes, f"{book.path.name}, sheet {book.layout.sheets['settings']}")


def _values(book: StoredBook) -> Values:
    values: Values = {part: {} for part in book.layout.embedded}
    intervals = {v.name for v in book.history.track.baseline.variables if v.bins.edges}
    for cells in book.layout.values:
        if cells.variable in intervals:
            values[cells.period, cells.segment][cells.variable] = book.numbers(cells)[
                : cells.ordinary
            ]
    return values
