"""The method as native formulas: shares, terms, status, and the step table built from them."""

from collections.abc import Callable, Mapping

from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.charts import Chart, Series
from psi_xl.spreadsheet.grid import Formula, Ref, Sheet, Table, words_formula
from psi_xl.wording import Words

FLOOR = "Share_floor"


def share(count: object, total: object, floor: str = FLOOR) -> Formula:
    return Formula(f"MAX({count}/{total},{floor})")


def term(actual: object, expected: object) -> Formula:
    return Formula(f"({actual}-{expected})*LN({actual}/{expected})")


def verdict(psi: object, watch: object, act: object) -> Formula:
    return Formula(f"IF({psi}>={act},Status_act,IF({psi}>={watch},Status_watch,Status_stable))")


def status(psi: object, rows: str, watch: object, act: object) -> Formula:
    """`rows` lists the sizes of both samples."""
    return Formula(f"IF(MIN({rows})<Minimum_rows,Status_too_few,{verdict(psi, watch, act)})")


def is_breach(word: object) -> str:
    return f"OR({word}=Status_watch,{word}=Status_act)"


def floored(actual: object, expected: object, terms: object) -> Formula:
    """The part of PSI from bins where either share is the floor."""
    return Formula(f"SUMPRODUCT(--(({actual}<={FLOOR})+({expected}<={FLOOR})>0),{terms})")


def how_many(words: Ref, word: str) -> Formula:
    return Formula(f"SUMPRODUCT(--({words}={word}))")


def how_many_breaches(words: Ref) -> Formula:
    return Formula(f"SUMPRODUCT(({words}=Status_act)+({words}=Status_watch))")


def top_place(terms: Ref) -> Formula:
    """An array formula for the largest term's place. Engines settle a tie alike: on the last."""
    is_top = f'IF({terms}<>"",IF({terms}>=MAX({terms})-Tolerance,ROW({terms})))'
    return Formula(f"MAX({is_top})-ROW({terms.row(0)})+1")


def critical_value(scale: object, freedom: object) -> Formula:
    return Formula(f"{scale}*CHIINV(Significance,{freedom})")


def fixed(number: object, places: int) -> str:
    """A number as text. Engines round a half alike only in ROUND, and TEXT depends on locale."""
    return f"FIXED(ROUND({number},{places}),{places})"


def rank(key: Ref, keys: Ref) -> Formula:
    """From the greatest down, with ties in their order."""
    above = f"{keys.row(0):$}:{key.address()}"
    return Formula(f"SUMPRODUCT(--({keys:$}>{key}))+SUMPRODUCT(--({above}={key}))")


def first_problem(words: Words, table: str, faults: Mapping[str, str]) -> Formula:
    """The words for the first of `faults` whose condition holds, or else empty text."""
    formula = '""'
    for key, condition in reversed(list(faults.items())):
        formula = f"IF({condition},{words_formula(words(f'{table}.{key}'))},{formula})"
    return Formula(formula)


def colour_statuses(sheet: Sheet, cells: Ref, word: str | None = None) -> None:
    """Colour `cells` by the status in `word`, which is each cell's own unless given."""
    word = word or f"{cells.row(0).column(0)}"
    sheet.highlight(cells, f"{word}=Status_act", theme.ACT)
    sheet.highlight(cells, f"{word}=Status_watch", theme.WATCH)
    sheet.highlight(cells, f"{word}=Status_stable", theme.GOOD)
    sheet.highlight(cells, f'{word}<>""', theme.UNKNOWN)


def step_table(
    sheet: Sheet, words: Words, bins: int, *, varies: bool = False, floor: str = FLOOR
) -> tuple[Table, Table]:
    """The table that analysts build by hand, and its total row.

    The caller fills `place`, `bin`, `expected_count` and `actual_count`. If the number of bins
    `varies`, a row whose `place` is empty stays empty.
    """
    columns = {
        "place": (theme.WORD._replace(fit=False), 5),
        "bin": (theme.LABEL, 22),
        "expected_count": (theme.COUNT, 11),
        "actual_count": (theme.COUNT, 11),
        "expected_total": (theme.COUNT, 11),
        "actual_total": (theme.COUNT, 11),
        "expected_share": (theme.SHARE, 11),
        "actual_share": (theme.SHARE, 11),
        "difference": (theme.SHARE_CHANGE, 12),
        "ratio": (theme.FIGURE, 9),
        "term": (theme.STEP, 14),
    }
    if varies:
        # The total stands on top, where empty rows do not part it from the bins.
        columns = {key: (style._replace(ruled=False), w) for key, (style, w) in columns.items()}
    whole = sheet.table(bins + 1, columns, words.tables["column"])
    table = whole.row(int(varies), bins)
    total = whole.row(0 if varies else -1).as_total()
    for row in table:
        formulas = {
            "expected_total": f"{total['expected_count']:$r}",
            "actual_total": f"{total['actual_count']:$r}",
            "expected_share": share(row["expected_count"], row["expected_total"], floor),
            "actual_share": share(row["actual_count"], row["actual_total"], floor),
            "difference": f"{row['actual_share']}-{row['expected_share']}",
            "ratio": f"{row['actual_share']}/{row['expected_share']}",
            "term": f"{row['difference']}*LN({row['ratio']})",
        }
        wrap = if_shown(row) if varies else Formula
        row.set(**{key: wrap(formula) for key, formula in formulas.items()})
    sums = ("expected_count", "actual_count", "term")
    total.set(bin=words("word.total"), **{key: Formula(f"SUM({table[key]})") for key in sums})
    if varies:
        # An empty table must not read as a PSI of 0.
        total["term"] = Formula(f'IF(COUNT({table["place"]})=0,"",SUM({table["term"]}))')
    return table, total


def if_shown(row: Table) -> Callable[[str], Formula]:
    return lambda formula: Formula(f'IF({row["place"]:$c}="","",{formula})')


def shares_chart(table: Table, place: Ref, title: str) -> Chart:
    """Baseline against current, from a table with `bin` and both shares."""
    colors = {"expected_share": theme.BASELINE_BAR, "actual_share": theme.CURRENT_BAR}
    series = [Series(table.header(key), table[key], color) for key, color in colors.items()]
    return Chart("bars", place, title, table["bin"], series, "0%")
