"""One sample's figures on Performance. Each formula must give what `Measured` gives."""

from psi_xl.analysis.performance import INTERVAL, Measured
from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.cells import Formula, Value
from psi_xl.spreadsheet.sheet import Table
from psi_xl.workbook.book import Book
from psi_xl.workbook.formulas import NONE
from psi_xl.workbook.sheets.outcomes import BandCells

_MEASURED, _COUNT = (theme.FIGURE.carried, 9), (theme.COUNT.carried, 11)
_FIGURE, _RATE, _STATUS = (theme.FIGURE, 9), (theme.SHARE, 11), (theme.WORD, 14)
OUTCOMES = {"known_rows": _COUNT, "known": _COUNT, "bad": _COUNT, "bad_rate": _RATE}
DISCRIMINATION = {
    "ks": _MEASURED,
    "auc": _MEASURED,
    "gini": _FIGURE,
    "gini_error": _MEASURED,
    "gini_low": _FIGURE,
    "gini_high": _FIGURE,
    "gini_fall": (theme.SHARE._replace(format="0%"), 9),
    "gini_p_value": (theme.CHANCE.carried, 10),
    "discrimination": _STATUS,
}
CALIBRATION = {
    "expected_rate": _RATE,
    "ratio": (theme.STATISTIC, 11),
    "ratio_p_value": (theme.CHANCE.carried, 10),
    "calibration": _STATUS,
}


def _put(book: Book, row: Table, key: str, formula: str, right: Value) -> None:
    row[key] = Formula(formula)
    book.expected[row[key]] = right


def _status(size: str, p_value: object, rows: str, name: str) -> str:
    return (
        f"IF(MIN({rows})<Minimum_rows,Status_too_few,IF({size}<{name}_watch,Status_stable,"
        f"IF({p_value}>Chance,Status_inconclusive,IF({size}<{name}_act,Status_watch,Status_act))))"
    )


def put_outcomes(book: Book, row: Table, sample: Measured, cells: BandCells | None) -> None:
    found = sample.performance
    row.set(known_rows=found.known_rows)
    if found.known:
        row.set(known=found.known, bad=found.bad)
        known = row["known" if "known" in row.styles else "known_rows"]
        if cells:
            row.sheet.put(row["bad"], Formula(f"SUM({cells.bad})"), theme.COUNT)
        _put(book, row, "bad_rate", f"{row['bad']}/{known}", sample.bad_rate)


def put_discrimination(book: Book, row: Table, sample: Measured, baseline: Table) -> None:
    """`baseline` is the baseline's row. Both have `known_rows`."""
    if sample.auc is None:
        return
    row.set(ks=sample.performance.ks, auc=sample.auc, gini_error=sample.gini_error)
    _put(book, row, "gini", f"2*{row['auc']}-1", sample.gini)
    reach = f"Interval_reach*{row['gini_error']}"
    for key, sign in (("gini_low", -1), ("gini_high", 1)):
        right = (sample.gini or 0) + sign * INTERVAL * sample.gini_error
        _put(book, row, key, f"{row['gini']}{'+' if sign > 0 else '-'}{reach}", right)
    if status := sample.discrimination:
        row.set(gini_p_value=sample.gini_p_value)
        _put(book, row, "gini_fall", f"1-{row['gini']}/{baseline['gini']:$}", sample.gini_fall)
        rows = f"{row['known_rows']},{baseline['known_rows']:$}"
        formula = _status(str(row["gini_fall"]), row["gini_p_value"], rows, "Gini")
        _put(book, row, "discrimination", formula, book.words(f"status.{status}"))


def put_calibration(
    book: Book, row: Table, sample: Measured, baseline: Table, cells: BandCells | None
) -> None:
    if not (cells and sample.ratio is not None and sample.expected_bad):
        return
    expected = f"SUMPRODUCT({cells.known},{cells.rate})/SUM({cells.known})"
    _put(book, row, "expected_rate", expected, sample.expected_bad / sample.performance.known)
    _put(book, row, "ratio", f"{row['bad_rate']}/{row['expected_rate']}", sample.ratio)
    if status := sample.calibration:
        row.set(ratio_p_value=sample.ratio_p_value)
        size = f"MAX({row['ratio']},1/MAX({row['ratio']},Tolerance))"
        rows = f"{row['known_rows']}" + ("" if sample.uses_pd else f",{baseline['known_rows']:$}")
        formula = _status(size, row["ratio_p_value"], rows, "Ratio")
        _put(book, row, "calibration", formula, book.words(f"status.{status}"))


def put_outlook(book: Book, row: Table, sample: Measured, cells: BandCells | None) -> None:
    row.set(mean_score=sample.performance.mean_score)
    if cells and sample.expected_bad_rate is not None and "expected_bad_rate" in row.styles:
        expected = f"SUMPRODUCT({cells.weight},{cells.rate})/SUM({cells.weight})"
        _put(book, row, "expected_bad_rate", expected, sample.expected_bad_rate)
    if cells and cells.cutoffs and cells.passes and "pass_rate" in row.styles:
        place = f"MATCH(Cut_off,{cells.cutoffs:$},0)"
        is_listed = f"ISNUMBER({place})" if cells.cutoffs.height > 1 else f"Cut_off={cells.cutoffs}"
        rate = NONE if sample.pass_rate is None else sample.pass_rate
        _put(
            book, row, "pass_rate", f'IF({is_listed},{cells.passes.pick(place, "")},"{NONE}")', rate
        )
