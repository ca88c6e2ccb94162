"""Variables: for each, the newest period's step table and a chart beside it."""

from dataclasses import dataclass

from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.grid import Ref, words_formula
from psi_xl.workbook import formulas
from psi_xl.workbook.book import Book
from psi_xl.workbook.sheets.workings import BIN, Workings

_CHART_ROWS = 11


@dataclass
class Details:
    """Where each variable's part starts, and the PSI that its step table adds up to."""

    headings: dict[str, Ref]
    totals: dict[str, Ref]


def write(book: Book, workings: Workings) -> Details:
    period, words = book.track.periods[-1], book.words
    sheet = book.sheet("variables", period=period.label, baseline=book.track.baseline.sample.label)
    sheet.frozen = sheet.at(2)
    details = Details({}, {})
    for variable in book.variables:
        name, block = variable.name, workings.of(variable.name)
        heading = details.headings[name] = sheet.heading(book.label(name))
        sheet.page_starts.append(heading.top)
        if name not in period.whole.tallies:
            sheet.line(words("variables.absent", period=period.label))
            continue
        figures = words_formula(
            words.template("variables.figures"),
            psi=formulas.fixed(block.newest("psi"), 4),
            status=block.newest("status"),
            critical=formulas.fixed(block.newest("critical"), 4),
            floored=formulas.fixed(block.newest("floored"), 4),
        )
        sheet.line(figures, theme.PLAIN)
        sheet.line(words(f"method.{variable.method}"))
        table, total = formulas.step_table(sheet, words, len(variable.bins))
        for place, row in enumerate(table):
            row.set(
                place=place + 1,
                bin=block.at("count", BIN).row(place),
                expected_count=block.expected("count").row(place),
                actual_count=block.newest("count").row(place),
            )
        details.totals[name] = total["term"]
        badge = sheet.put(
            sheet.at(heading.top, total["term"].left), block.newest("status"), theme.WORD
        )
        formulas.colour_statuses(sheet, badge)
        largest = f"AND({table['term'].row(0):$c}=MAX({table['term']:$}),{total['term']:$}>0)"
        sheet.highlight(table.body, largest, theme.Highlight(theme.INK, bold=True))
        bottom = max(total.body.bottom, heading.top + _CHART_ROWS)
        beside = sheet.at(heading.top, table.body.right + 1, bottom - heading.top + 1)
        longest = max(map(len, book.explainer.bins(name)))
        sheet.widen(beside.left, 62 if longest < 30 else 84)
        sheet.charts.append(formulas.shares_chart(table, beside, book.label(name)))
        sheet.next_row = bottom + 1
    return details
