"""Ranking: the steps behind the Summary's order, sentences and chart."""

from dataclasses import dataclass
from typing import get_args

from psi_xl.analysis.figures import CAUSES, places_of
from psi_xl.analysis.quality import Kind
from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.cells import Formula, words_formula
from psi_xl.spreadsheet.sheet import Sheet, Table
from psi_xl.workbook import explaining, formulas
from psi_xl.workbook.book import Book, tab
from psi_xl.workbook.formulas import NONE
from psi_xl.workbook.record import FigureCell
from psi_xl.workbook.sheets import quality, settings, trend, variables, workings
from psi_xl.workbook.summary_chart import ChartAt, write_chart_data

# Any PSI is under this, since the floor is at least 1e-15.
_HEADLINE_KEY = 1000


@dataclass
class Ranking:
    """`order` gives each rank's place in `variables`."""

    variables: Table
    order: Table
    chart: ChartAt


@tab("ranking", 200, "nobody", is_workings=True)
def write(book: Book, sheet: Sheet) -> Ranking:
    book.title(sheet)
    over_time = {"change": (theme.CHANGE, 10), "periods_in_breach": (theme.COUNT, 10)}
    columns = {
        "variable": (theme.LABEL, 22),
        "rank": (theme.NUMBER, 9),
        "sort_key": (theme.STEP, 10),
        **({"importance": (theme.SHARE.carried, 11)} if book.results.importance else {}),
        "detail_row": (theme.NUMBER, 10),
        "watch_from": (theme.NUMBER, 9),
        "act_from": (theme.NUMBER, 9),
        **(over_time if book.history.dated else {"highest": (theme.FIGURE, 10)}),
        **explaining.COLUMNS,
        "why": (theme.PROSE, 70),
    }
    table = sheet.table(len(book.variables), columns, book.headers)
    sheet.frozen = table["rank"].row(0)
    for row, variable in zip(table, book.variables, strict=True):
        _figures(book, row, variable.name)
        row["rank"] = formulas.rank(row["sort_key"], table["sort_key"])
        _sentence(book, row, variable.name)
    sheet.heading(book.words("ranking.ranks"))
    columns = {"variable": (theme.LABEL, 22), "rank": (theme.NUMBER, 9), "place": (theme.NUMBER, 9)}
    order = sheet.table(len(book.variables), columns, book.headers)
    for rank, row in enumerate(order, 1):
        row.set(
            variable=table["variable"].pick(row["place"]),
            rank=rank,
            place=table["rank"].find(row["rank"]),
        )
    chart = write_chart_data(book, sheet, table, trend.write(book).psi, order)
    return Ranking(table, order, chart)


def _figures(book: Book, row: Table, name: str) -> None:
    block, psi = workings.write(book).of(name), row["psi"]
    watch, act = settings.write(book).limits(name)
    weight = f"{psi}*{row['importance']}" if book.results.importance else psi
    absent = f"IF({row['status']}=Status_no_data,{_HEADLINE_KEY - 1},-1)"
    sort_key = Formula(f"IF(ISNUMBER({psi}),ROUND({weight},14),{absent})")
    copied = ("psi", "status", "p_value", "outside_share", "periods_in_breach")
    row.set(
        variable=book.label(name),
        sort_key=_HEADLINE_KEY if name == book.score else sort_key,
        importance=book.results.weight(name, 1),
        detail_row=variables.write(book).headings[name].top,
        watch_from=Formula(watch),
        act_from=Formula(act),
        change=_change(block),
        highest=Formula(f"MAX({block.across('psi')})"),
        new_levels=Formula(f'{block.newest("new_levels")}&""'),
        **{step: block.newest(step) for step in copied if step in block.rows},
        **places_of(block.results.counts),
    )


def _sentence(book: Book, row: Table, name: str) -> None:
    block, period = workings.write(book).of(name), book.current.labels[-1]
    if not (steps := variables.write(book).steps.get(name)):
        row.set(critical_value=NONE, why=Formula('""'))
        return
    cells = {"labels": steps.bins["bin"], "watch": row["watch_from"], "act": row["act_from"]}
    explaining.explain(row, steps.cells | cells | {"freedom": block.newest("freedom")}, book.words)
    book.figure_cells += [
        FigureCell("ranking", row[key].top, row[key].left, *block.results.key, key, period)
        for key in explaining.NEWEST
    ]
    has_moved = f"OR({row['status']}=Status_watch,{row['status']}=Status_act)"
    parts = [f'IF({has_moved},{row["move"]}&{row["reason"]},"")']
    for kind in get_args(Kind):
        if listed := quality.write(book).get((block.results.key, period, kind)):
            said = words_formula(book.words.template("why.warning"), sentence=listed["sentence"])
            is_news = f"{listed['warning']}=1"
            if kind in CAUSES:
                is_news = f"AND({is_news},{row['cause']}<>{CAUSES.index(kind)})"
            parts.append(f'IF({is_news},{said},"")')
    row["why"] = Formula(f"TRIM({'&'.join(parts)})")


def _change(block: workings.Block) -> Formula | str:
    *earlier, _ = block.results.counts.labels
    if not earlier:
        return NONE
    now, then = block.newest("psi"), block.at("psi", earlier[-1])
    return Formula(f'IF(COUNT({then},{now})=2,ROUND({now}-{then},3),"{NONE}")')
