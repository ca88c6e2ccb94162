"""What `update` takes from last month's workbook: history, values, settings and notes."""

from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import msgspec
import numpy as np

from psi_xl.analysis.review import Review
from psi_xl.errors import InputError, some_of
from psi_xl.history.embedding import Values
from psi_xl.history.setting_changes import events_of
from psi_xl.history.stored import FORMAT, History
from psi_xl.kernel.numerals import number_text
from psi_xl.settings import Settings
from psi_xl.sources.population import Event
from psi_xl.spreadsheet.sheet import without_cycle_collection
from psi_xl.workbook.record import TYPED_IN, Place
from psi_xl.workbook.stored import StoredBook
from psi_xl.workbook.stored_review import StoredReview
from psi_xl.workbook.upgrading import fill_in_values, upgrade_format_1

_NEEDED = ("workings", "values", "settings", *TYPED_IN)


@dataclass
class Loaded:
    """`history` has the settings as they were edited. `events` log that, and what stays behind."""

    history: History
    values: Values
    review: Review
    events: list[Event]


@without_cycle_collection()
def load_workbook(path: Path) -> Loaded:
    book = StoredBook(path)
    for key in _NEEDED:
        if key in book.layout.sheets and key not in book.cells:
            raise InputError(
                f"{path.name}: the sheet {book.layout.sheets[key]} was deleted or renamed."
            )
    changes = chain(book.changed_values(), *map(book.changed_constants, ("workings", "settings")))
    if altered := list(islice(changes, 3)):
        raise InputError(
            f"{path.name} was altered, so its history cannot be trusted. "
            f"{'; '.join(map(str, altered))}. Undo that, or use an untouched copy."
        )
    loaded = read_history(book)
    loaded.values = _values(book)
    if book.format < FORMAT:
        loaded.events[:0] = fill_in_values(loaded.history, loaded.values)
    loaded.events += _left_behind(book, StoredReview(book))
    return loaded


def read_history(book: StoredBook) -> Loaded:
    """The history and what people typed, without the values and whatever else was changed."""
    history = msgspec.structs.replace(book.history, settings=typed_settings(book))
    if book.format < FORMAT:
        upgrade_format_1(history)
    edits = events_of(book.history.settings, history.settings)
    if edits and not history.judged_by and book.format == FORMAT:
        history.judged_by = book.history.settings
    review = StoredReview(book).typed()
    review.record_acceptances(history.findings)
    return Loaded(history, {}, review, edits)


def _left_behind(book: StoredBook, review: StoredReview) -> list[Event]:
    # The next workbook has psi-xl's own labels again.
    reworded = (
        f.where for key in book.cells if key not in _NEEDED for f in book.changed_constants(key)
    )
    typed = [*review.stray, *book.typed_in_blanks(), *reworded, *book.uncalculated()]
    behind = [
        *(("sheet", repr(name)) for name in book.added_sheets),
        *([("cells", some_of(typed, 10))] if typed else []),
        *([("links", some_of(links, 10))] if (links := book.links()) else []),
        *((kind, "") for kind in book.added_objects()),
    ]
    return [
        Event(f"{kind}_not_carried", {"names": names, "file": book.path.name})
        for kind, names in behind
    ]


def typed_settings(book: StoredBook) -> Settings:
    """The saved settings, with what the Settings sheet now holds."""
    saved, uncalculated = book.history.settings, book.uncalculated()

    def typed(place: Place, before: float | None) -> object:
        value = book.value("settings", place)
        if book.where("settings", place) in uncalculated:
            return before
        if not isinstance(value, int | float):
            return value
        # A setting of more than 15 digits was rounded when it was written.
        same = before is not None and number_text(before) == number_text(value)
        return before if same else int(value) if value % 1 == 0 else value

    where = f"{book.path.name}, sheet {book.layout.sheets['settings']}"
    changes = {key: typed(place, getattr(saved, key)) for key, place in book.layout.inputs.items()}
    for key in (key for key, value in changes.items() if value is None):
        raise InputError(f"{where}: {key} is empty. Type a number in it.")
    variables = {}
    for name, places in book.layout.thresholds.items():
        before = {"watch": saved.of(name).watch, "act": saved.of(name).act}
        now = {key: typed(place, before[key]) for key, place in zip(before, places, strict=True)}
        if now != before:
            variables[name] = now
    return saved.changed({**changes, "variables": variables}, where)


def _values(book: StoredBook) -> Values:
    intervals = {v.name for v in book.history.current.baseline.variables if v.bins.edges}
    values: Values = {key: {} for key in book.layout.embedded}
    for cells in book.layout.values:
        if cells.variable in intervals:
            # Format 1 had a column for each segment.
            earlier = values[cells.period].get(cells.variable, np.empty(0))
            joined = np.append(earlier, book.numbers(cells)[: cells.ordinary])
            values[cells.period][cells.variable] = np.sort(joined)
    return values
