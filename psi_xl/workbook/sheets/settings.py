"""Settings: the named cells that every figure, word and colour depends on."""

from collections.abc import Sequence
from dataclasses import dataclass

from psi_xl.settings import MOST_MIN_ROWS, Settings
from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.cells import Formula, Ref
from psi_xl.spreadsheet.sheet import Sheet, Table
from psi_xl.wording import Words
from psi_xl.workbook.book import Book, tab

# For each setting: its name in formulas, and the least and the greatest that may be typed.
INPUTS = {
    "watch": ("Watch_from", 1e-9, 100),
    "act": ("Act_from", 1e-9, 100),
    "floor": ("Share_floor", 1e-15, 0.01),
    "min_rows": ("Minimum_rows", 1, MOST_MIN_ROWS),
    "chance": ("Chance", 1e-15, 1),
    "alpha": ("Significance", 1e-9, 0.999),
    "warn": ("Warning_share", 1e-9, 0.999),
    "gini_watch": ("Gini_watch", 1e-9, 100),
    "gini_act": ("Gini_act", 1e-9, 100),
    "ratio_watch": ("Ratio_watch", 1.000001, 100),
    "ratio_act": ("Ratio_act", 1.000001, 100),
}
STATUSES = {
    "stable": "Status_stable",
    "watch": "Status_watch",
    "act": "Status_act",
    "inconclusive": "Status_inconclusive",
    "too few rows": "Status_too_few",
    "no data": "Status_no_data",
    "new segment": "Status_new_segment",
}
# The statuses that two samples at hand can have.
JUDGED = list(STATUSES)[:5]


@dataclass
class SettingsCells:
    inputs: dict[str, Ref]
    thresholds: Table
    by_variable: dict[str, Table]
    edits: Ref

    def limits(self, variable: str) -> tuple[str, str]:
        """The watch and act thresholds in force. A variable of an earlier baseline has its own."""
        row = self.by_variable[variable]
        return f"{row['watch_from']:$}", f"{row['act_from']:$}"


@tab("settings", 110, "validator")
def write(book: Book, sheet: Sheet) -> SettingsCells:
    words = book.words
    book.title(sheet)
    has_target = any(book.history.settings_of(s).target for s in book.history.baseline_series)
    keys = [key for key in INPUTS if has_target or not key.startswith(("gini", "ratio"))]
    inputs = write_inputs(sheet, words, book.settings, keys)
    write_statuses(sheet, words, list(STATUSES))

    names = list(
        dict.fromkeys(
            v.name for t in book.history.baseline_series[::-1] for v in t.baseline.variables
        )
    )
    sheet.heading(words("settings.by_variable"), words("settings.by_variable_note"))
    columns = {
        "variable": (theme.LABEL, 26),
        "own_watch": (theme.NUMBER.input, 14),
        "own_act": (theme.NUMBER.input, 14),
        "watch_from": (theme.NUMBER, 14),
        "act_from": (theme.NUMBER, 14),
        "judged_watch": (theme.NUMBER.carried, 14),
        "judged_act": (theme.NUMBER.carried, 14),
    }
    table = sheet.table(len(names), columns, book.headers)
    judged = book.history.judged_by or book.settings
    for row, name in zip(table, names, strict=True):
        own = book.settings.of(name)
        row.set(
            variable=book.label(name),
            own_watch=own.watch,
            own_act=own.act,
            judged_watch=judged.thresholds(name)[0],
            judged_act=judged.thresholds(name)[1],
            watch_from=Formula(f"IF(ISNUMBER({row['own_watch']}),{row['own_watch']},Watch_from)"),
            act_from=Formula(f"IF(ISNUMBER({row['own_act']}),{row['own_act']},Act_from)"),
        )
    _allow(sheet, table["own_watch"].to(table["own_act"]), "watch", words)
    sheet.widen(table.body.right + 1, 28)
    now, then = (
        table[f"{a}watch{b}"].to(table[f"{a}act{b}"]) for a, b in (("", "_from"), ("judged_", ""))
    )
    sheet.heading(words("settings.judged"))
    others = [key for key in keys if key not in ("watch", "act", "alpha")]
    record = sheet.table(
        len(others) + 1,
        {"setting": (theme.LABEL, 26), "value": (theme.NUMBER.carried, 14)},
        book.headers,
    )
    changes = [f"SUMPRODUCT(--({now}<>{then}))"]
    for row, key in zip(record, others, strict=False):
        row.set(setting=words(f"input.{key}"), value=getattr(judged, key))
        changes.append(f"({row['value']}<>{inputs[key]})")
    sheet.put(record["setting"].row(-1), words("settings.edits"), theme.LABEL.total)
    edits = sheet.put(record["value"].row(-1), Formula("+".join(changes)), theme.NUMBER.total)
    return SettingsCells(inputs, table, dict(zip(names, table, strict=True)), edits)


def write_inputs(
    sheet: Sheet, words: Words, settings: Settings, keys: Sequence[str]
) -> dict[str, Ref]:
    columns = {"setting": (theme.LABEL, 26), "value": (theme.NUMBER.input, 14)}
    table = sheet.table(len(keys), columns, words.headers)
    for row, key in zip(table, keys, strict=True):
        row.set(setting=words(f"input.{key}"), value=getattr(settings, key))
        sheet.put(row["value"].moved(right=1), "  " + words(f"meaning.{key}"), theme.NOTE)
        sheet.define(INPUTS[key][0], row["value"])
        _allow(sheet, row["value"], key, words)
    return {key: row["value"] for key, row in zip(keys, table, strict=True)}


def write_statuses(sheet: Sheet, words: Words, keys: Sequence[str]) -> None:
    sheet.heading(words("settings.statuses"))
    columns = {"status": (theme.LABEL, 26), "to_do": (theme.PLAIN, 14)}
    table = sheet.table(len(keys), columns, words.headers)
    for row, key in zip(table, keys, strict=True):
        row.set(status=words(f"status.{key}"), to_do=words(f"to_do.{key}"))
        sheet.define(STATUSES[key], row["status"])
    sheet.define("Status_words", table["status"])
    sheet.define("Status_actions", table["to_do"])


def _allow(sheet: Sheet, cells: Ref, key: str, words: Words) -> None:
    _, least, greatest = INPUTS[key]
    rule = {
        "type": "whole" if key == "min_rows" else "decimal",
        "formula1": f"{least:.15f}".rstrip("0").rstrip("."),
        "formula2": f"{greatest:.15g}",
        "error": words("settings.out_of_range", greatest=f"{greatest:,.15g}"),
    }
    sheet.validations.append((cells, rule))
