"""Quality: faults in the data, then the missing and the out-of-range share of every period."""

from psi_xl.analysis.quality import WARNING_FORMULA, ShareMove
from psi_xl.analysis.results import Result
from psi_xl.analysis.sentences import stuck_value
from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.cells import THIS_COLUMN, Formula, words_formula
from psi_xl.spreadsheet.sheet import Sheet, Table
from psi_xl.workbook import formulas
from psi_xl.workbook.book import Book, tab
from psi_xl.workbook.record import WARNING, FigureCell
from psi_xl.workbook.sheets import workings

_SHARE = theme.SHARE._replace(format="0.0%")
_MARKED = theme.WATCH._replace(format='"! "0.0%')
_COLUMNS = {
    "variable": (theme.LABEL, 24),
    "period": (theme.LABEL, 11),
    "segment": (theme.LABEL, 11),
    "usual": (_SHARE, 11),
    "now": (_SHARE, 11),
    "p_value": (theme.CHANCE.carried, 11),
    "warning": (theme.Style('"!";;', "center"), 11),
    "sentence": (theme.PLAIN, 11),
}
_ROOM_FOR_SENTENCES = 6


# The row of each warning, by result key, period and kind.
Warnings = dict[tuple[object, ...], Table]


@tab("quality", 70, "analyst")
def write(book: Book, sheet: Sheet) -> Warnings:
    book.title(sheet)
    sheet.frozen = sheet.at(2, 2)
    warnings = _warnings(book, sheet)
    for kind in ("missing", "outside"):
        step = f"{kind}_share"
        sheet.page_starts.append(sheet.heading(book.words(f"quality.{step}")).top)
        columns = {"variable": (theme.LABEL, 24), "baseline": (_SHARE, 11)}
        found = book.period_table(sheet, len(book.variables), columns, book.all_periods)
        for place, (row, variable) in enumerate(zip(found.table, book.variables, strict=True)):
            block = workings.write(book).of(variable.name)
            cells, share = found.periods.row(place), _share(block, kind, THIS_COLUMN)
            row.set(
                variable=book.label(variable.name), baseline=_share(block, kind, workings.EXPECTED)
            )
            block.show(sheet, cells, share, block.results.values(step), _SHARE)
            for cell, period in zip(cells.cells(), book.all_periods, strict=True):
                if listed := warnings.get((block.results.key, period, kind)):
                    sheet.highlight(cell, f"{listed['warning']:$}=1", _MARKED)
    return warnings


def _listed(book: Book) -> list[tuple[Result, ShareMove]]:
    """The warnings, and the newest moves that other settings could make warnings of.

    A segment's is left out if the whole population has the same one.
    """
    listed, in_whole, newest = [], set(), book.current.labels[-1]
    for (series, segment, name), results in book.results.by_key.items():
        for place, moves in results.moves.items() if series == book.results.current else ():
            result = Result(results, place)
            for move in moves:
                same, is_warning = (name, place, move.kind), move.is_warning(book.settings)
                if segment is None and is_warning:
                    in_whole.add(same)
                if (
                    (is_warning or result.period == newest)
                    if segment is None
                    else (is_warning and same not in in_whole)
                ):
                    listed.append((result, move))

    def weight(found: tuple[Result, ShareMove]) -> tuple[int, bool, float]:
        result, move = found
        return result.place, move.is_warning(book.settings), abs(move.now - move.usual)

    return sorted(listed, key=weight, reverse=True)


def _warnings(book: Book, sheet: Sheet) -> Warnings:
    listed = _listed(book)
    warnings: Warnings = {}
    sheet.page_starts.append(sheet.heading(book.words("quality.moves")).top)
    if not listed:
        sheet.line(book.words("quality.no_moves"))
        return warnings
    table = sheet.table(len(listed), _COLUMNS, book.headers)
    sheet.put(table.header("sentence"), None, theme.PLAIN)
    for column in range(table.body.right, table.body.right + _ROOM_FOR_SENTENCES):
        sheet.widen(column, 11)
    for row, (result, move) in zip(table, listed, strict=True):
        row.set(
            variable=book.label(result.variable),
            period=result.period,
            segment=book.sentences.segment(result.segment),
            p_value=formulas.NONE if move.p_value is None else move.p_value,
        )
        _shares(book, row, result, move)
        usual, now = row["usual"], row["now"]
        moved = f"ABS({now}-{usual})" if move.kind == "missing" else f"{now}-{usual}"
        row["warning"] = Formula(
            WARNING_FORMULA.format(p_value=row["p_value"], move=moved, usual=usual, now=now)
        )
        shown = {key: formulas.percent(row[key]) for key in ("usual", "now")}
        value = words_formula(stuck_value(move))
        row["sentence"] = words_formula(
            book.words.template(f"warning.{move.kind}"), value=value, **shown
        )
        warnings[result.of.key, result.period, move.kind] = row
        cell, key = row["warning"], WARNING + move.kind
        book.figure_cells.append(
            FigureCell("quality", cell.top, cell.left, *result.of.key, key, result.period)
        )
    sheet.highlight(table["warning"], f"{table['warning'].row(0)}=1", theme.WATCH)
    return warnings


def _shares(book: Book, row: Table, result: Result, move: ShareMove) -> None:
    block = workings.write(book).blocks[result.of.key]
    for key, column, share in (
        ("usual", workings.EXPECTED, move.usual),
        ("now", block.columns[result.period], move.now),
    ):
        if move.kind == "stuck":
            row.sheet.put(row[key], share, _SHARE.carried)
        else:
            row[key] = _share(block, move.kind, column)


def _share(block: workings.Block, kind: str, column: int) -> Formula:
    cells = {step: block.at(step, column) for step in ("total", "outside")}
    return formulas.figure(f"{kind}_share", cells | {"missing": block.at("count", column).row(-1)})
