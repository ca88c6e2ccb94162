"""Ranking: each variable's newest figures, its rank and its sentence. Summary picks from here."""

from collections.abc import Mapping

from psi_xl.history.stored import BASELINE
from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.grid import Formula, Ref, Table
from psi_xl.workbook import formulas
from psi_xl.workbook.book import Book
from psi_xl.workbook.sheets import finding
from psi_xl.workbook.sheets.settings import SettingsCells
from psi_xl.workbook.sheets.workings import BIN, NONE, Block, Workings

# Any PSI is under this, since the floor is at least 1e-15.
_HEADLINE_KEY = 1000


def write(
    book: Book, workings: Workings, settings: SettingsCells, details: Mapping[str, Ref]
) -> Table:
    sheet, dated = book.sheet("ranking"), book.history.dated
    columns = {
        "variable": (theme.LABEL, 22),
        "rank": (theme.NUMBER, 7),
        "sort_key": (theme.STEP, 10),
        "detail_row": (theme.NUMBER, 10),
        "change" if dated else "highest": (theme.CHANGE if dated else theme.FIGURE, 10),
        **({"streak": (theme.COUNT, 10)} if dated else {}),
        "p_value": (theme.CHANCE, 9),
        **finding.COLUMNS,
    }
    table = sheet.table(len(book.variables), columns, book.headers)
    sheet.frozen = table["rank"].row(0)
    keys = table["sort_key"]
    for row, variable in zip(table, book.variables, strict=True):
        block, psi, key = workings.of(variable.name), row["psi"], row["sort_key"]
        watch, act = settings.limits(variable.name)
        sort_key = Formula(f"IF(ISNUMBER({psi}),ROUND({psi},12),-1)")
        row.set(
            variable=book.label(variable.name),
            rank=formulas.rank(key, keys),
            sort_key=_HEADLINE_KEY if variable.name == book.score else sort_key,
            detail_row=details[variable.name].top,
            change=_change(block),
            highest=Formula(f"MAX({block.across('psi')})"),
            streak=block.newest("streak") if dated else None,
            watch_from=Formula(watch),
            act_from=Formula(act),
            expected_missing=block.expected("missing_share"),
            actual_missing=block.newest("missing_share"),
            new_levels=Formula(f'{block.newest("new_levels")}&""'),
            **{
                step: block.newest(step)
                for step in ("psi", "status", "critical", "p_value", "floored", "outside_share")
            },
            **finding.places_of(variable.bins),
        )
        cells = (block.expected("count"), block.newest("count"), block.newest("term"))
        finding.explain(row, finding.BinCells(block.at("count", BIN), *cells), book.words)
    return table


def _change(block: Block) -> Formula | str:
    before = list(block.columns)[-2]
    if before == BASELINE:
        return NONE
    now, then = block.newest("psi"), block.at("psi", before)
    return Formula(f'IF(COUNT({then},{now})=2,ROUND({now}-{then},3),"{NONE}")')
