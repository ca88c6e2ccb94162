"""The table that analysts build by hand: from counts to PSI and its test, a step in each column."""

from collections.abc import Callable
from dataclasses import dataclass

from psi_xl.analysis.figures import LIKELIHOOD_TERM, PEARSON_TERM
from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.cells import Formula, Ref
from psi_xl.spreadsheet.charts import Chart, Series
from psi_xl.spreadsheet.sheet import Sheet, Table
from psi_xl.wording import Words
from psi_xl.workbook import formulas

_COLUMNS = {
    "place": (theme.WORD._replace(fit=False), 5),
    "bin": (theme.LABEL, 22),
    "expected_count": (theme.COUNT, 11),
    "actual_count": (theme.COUNT, 11),
    "expected_share": (theme.SHARE, 11),
    "actual_share": (theme.SHARE, 11),
    "difference": (theme.SHARE_CHANGE, 12),
    "ratio": (theme.FIGURE, 9),
    "term": (theme.STEP, 14),
    "pearson": (theme.STATISTIC._replace(color=theme.MUTED), 11),
    "likelihood": (theme.STATISTIC._replace(color=theme.MUTED), 11),
}


@dataclass
class StepTable:
    """`cells` are the blanks that it gives to the formula of a figure."""

    bins: Table
    total: Table
    cells: dict[str, object]

    @property
    def p_value(self) -> str:
        """Empty text for shares, which have none."""
        has_sizes = "COUNT({n},{m})=2".format_map(self.cells)
        return f'IF({has_sizes},{formulas.figure("p_value", self.cells)},"")'


def step_table(
    sheet: Sheet,
    words: Words,
    bins: int,
    *,
    varies: bool = False,
    sizes: tuple[str, str] | None = None,
) -> StepTable:
    """The caller fills `place`, `bin`, `expected_count` and `actual_count`.

    If the number of bins `varies`, a row whose `place` is empty stays empty. `sizes` are the cells
    of the actual and the expected effective rows, if those are not the totals. Text there means
    that the size is not known.
    """
    # The total then stands on top, where empty rows do not part it from the bins.
    columns = {key: (s._replace(ruled=not varies), width) for key, (s, width) in _COLUMNS.items()}
    whole = sheet.table(bins + 1, columns, words.headers)
    table, total = whole.row(int(varies), bins), whole.row(0 if varies else -1).as_total()
    totals = f"{total['actual_count']:$r}", f"{total['expected_count']:$r}"
    n, m = sizes or totals
    for row in table:
        tested = {
            "a": formulas.scaled(row["actual_count"], totals[0], n),
            "e": formulas.scaled(row["expected_count"], totals[1], m),
        }
        steps = {
            "expected_share": formulas.share(row["expected_count"], totals[1]),
            "actual_share": formulas.share(row["actual_count"], totals[0]),
            "difference": f"{row['actual_share']}-{row['expected_share']}",
            "ratio": f"{row['actual_share']}/{row['expected_share']}",
            "term": f"{row['difference']}*LN({row['ratio']})",
        }
        for key, term in (("pearson", PEARSON_TERM), ("likelihood", LIKELIHOOD_TERM)):
            steps[key] = term.format(n=n, m=m, **tested)
            steps[key] = f'IF(COUNT({n},{m})=2,{steps[key]},"")' if sizes else steps[key]
        wrap = if_shown(row) if varies else Formula
        row.set(**{key: wrap(formula) for key, formula in steps.items()})
    total.set(bin=words("word.total"))
    for key in ("expected_count", "actual_count", "term", "pearson", "likelihood"):
        # An empty table must not read as a PSI of 0.
        added, may_be_empty = f"SUM({table[key]})", varies and not key.endswith("count")
        total[key] = Formula(f'IF(COUNT({table[key]})=0,"",{added})' if may_be_empty else added)
    expected, actual = table["expected_count"], table["actual_count"]
    cells: dict[str, object] = {
        "actual": actual,
        "expected": expected,
        "n": n,
        "m": m,
        "total": totals[0],
        "expected_total": totals[1],
        "share": table["actual_share"],
        "expected_share": table["expected_share"],
        "terms": table["term"],
        "places": table["place"],
        "psi": total["term"],
        **{key: total[key] for key in ("pearson", "likelihood")},
        "freedom": f"MAX(COUNT({table['place']})-COUNTIFS({expected},0,{actual},0)-1,1)",
    }
    return StepTable(table, total, cells)


def if_shown(row: Table) -> Callable[[str], Formula]:
    return lambda formula: Formula(f'IF({row["place"]:$c}="","",{formula})')


def shares_chart(table: Table, place: Ref, title: str) -> Chart:
    """Baseline against current, from a table with `bin` and both shares."""
    colors = {"expected_share": theme.BASELINE_BAR, "actual_share": theme.CURRENT_BAR}
    series = [Series(table.header(key), table[key], color) for key, color in colors.items()]
    return Chart("bars", place, title, table["bin"], series, "0%")
