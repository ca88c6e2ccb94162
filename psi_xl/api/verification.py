"""The validator's re-performance, in Python."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from psi_xl.errors import some_of
from psi_xl.files import StrPath
from psi_xl.history.recount import recount
from psi_xl.history.setting_changes import events_of
from psi_xl.sources.population import Progress, no_progress
from psi_xl.wording import words_for
from psi_xl.workbook.audit import audit
from psi_xl.workbook.loading import typed_settings
from psi_xl.workbook.record import AlteredRecord
from psi_xl.workbook.stored import Difference, StoredBook


@dataclass(frozen=True)
class Verification:
    """True if nothing differs. `notes` say what was counted again, and what settings changed."""

    findings: list[Difference]
    notes: list[str]

    def __bool__(self) -> bool:
        return not self.findings


def verify(
    path: StrPath, data: Any = None, *, progress: Progress = no_progress, **options: Any
) -> Verification:
    """Recalculate a workbook and compare it with the kernel, and with `data` if that is given.

    `options` say how to read `data`, where that differs from the saved settings.

        assert verify("2012-01.xlsx", "january.csv")
    """
    try:
        book = StoredBook(Path(path))
    except AlteredRecord as error:
        return Verification([Difference(Path(path).name, str(error))], [])
    findings, history = audit(book), book.history
    events = [] if findings else events_of(history.settings, typed_settings(book))
    notes = [words_for("en")(f"event.{event.kind}", **event.blanks) for event in events]
    if data is not None:
        history.settings = history.settings.changed(options)
        found = recount(history, data, progress)
        findings += [Difference(*difference) for difference in dict.fromkeys(found.differences)]
        notes.append(f"Counted again from the data: {some_of(dict.fromkeys(found.samples))}.")
        if others := [label for label in history.periods if label not in found.samples]:
            notes.append(f"Not in the data, so not counted again: {some_of(others)}.")
    return Verification(findings, notes)
