"""Variables: for each, the newest period's step table and a chart beside it."""

from dataclasses import dataclass

from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.cells import Formula, Ref, words_formula
from psi_xl.spreadsheet.sheet import Sheet
from psi_xl.workbook import formulas
from psi_xl.workbook.book import Book, tab
from psi_xl.workbook.sheets import workings
from psi_xl.workbook.step_table import StepTable, shares_chart, step_table

_CHART_ROWS = 11
# Charts make a workbook slow to open. Explore draws any variable.
_MOST_CHARTS = 30


@dataclass
class Details:
    """Where each variable's part starts, and its step table if it has one."""

    headings: dict[str, Ref]
    steps: dict[str, StepTable]


@tab("variables", 50, "analyst")
def write(book: Book, sheet: Sheet) -> Details:
    period, words = book.current.periods[-1], book.words
    book.title(sheet, period=period.label, baseline=book.current.baseline.sample.label)
    sheet.frozen = sheet.at(2)
    details = Details({}, {})
    charted = {book.score, *(result.variable for result in book.results.ranked()[:_MOST_CHARTS])}
    for variable in book.variables:
        name, block = variable.name, workings.write(book).of(variable.name)
        heading = details.headings[name] = sheet.heading(book.label(name))
        sheet.page_starts.append(heading.top)
        if name not in period.whole.tallies:
            reason = "withheld" if period.whole.withheld else "absent"
            sheet.line(words(f"variables.{reason}", period=period.label))
            continue
        figures = sheet.take()
        sheet.line(
            words("method.shared" if variable.bins.shared_bins > 1 else f"method.{variable.method}")
        )
        sizes = None
        if "effective" in block.rows:
            sizes = f"{block.newest('effective'):$}", f"{block.expected('effective'):$}"
        steps = details.steps[name] = step_table(sheet, words, len(variable.bins), sizes=sizes)
        table, psi = steps.bins, steps.total["term"]
        for place, row in enumerate(table):
            row.set(
                place=place + 1,
                bin=block.at("count", workings.BIN).row(place),
                expected_count=block.expected("count").row(place),
                actual_count=block.newest("count").row(place),
            )
        _figures(book, sheet, figures, block)
        badge = sheet.put(sheet.at(heading.top, psi.left), block.newest("status"), theme.WORD)
        formulas.colour_statuses(sheet, badge)
        largest = f"AND({table['term'].row(0):$c}=MAX({table['term']:$}),{psi:$}>0)"
        sheet.highlight(table.body, largest, theme.Highlight(theme.INK, bold=True))
        if name not in charted:
            continue
        bottom = max(psi.bottom, heading.top + _CHART_ROWS)
        beside = sheet.at(heading.top, table.body.right + 1, bottom - heading.top + 1)
        longest = max(map(len, book.sentences.bins(block.results)))
        sheet.widen(beside.left, 62 if longest < 30 else 84)
        sheet.charts.append(shares_chart(table, beside, book.label(name)))
        sheet.next_row = bottom + 1
    return details


def _figures(book: Book, sheet: Sheet, cell: Ref, block: workings.Block) -> None:
    blanks = {
        "psi": formulas.fixed(block.newest("psi"), 4),
        "status": block.newest("status"),
        "p_value": formulas.p_value_text(block.newest("p_value")),
        "freedom": block.newest("freedom"),
    }
    psi, test = (
        words_formula(book.words.template(f"variables.{k}"), **blanks) for k in ("figures", "test")
    )
    sheet.put(
        cell, Formula(f'{psi}&IF(ISNUMBER({block.newest("p_value")}),{test},"")'), theme.PLAIN
    )
