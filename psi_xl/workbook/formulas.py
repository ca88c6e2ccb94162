"""Pieces of formulas that several sheets use."""

from collections.abc import Mapping

from psi_xl.analysis.figures import FIGURES
from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.cells import Formula, Ref, words_formula
from psi_xl.spreadsheet.sheet import Sheet
from psi_xl.spreadsheet.theme import Style
from psi_xl.wording import Words

FLOOR = "Share_floor"
NONE = "–"


def figure(key: str, cells: Mapping[str, object]) -> Formula:
    """A figure's formula. Besides other figures, `cells` names what it needs of these:

    - by bin: `actual`, `expected`, `share`, `expected_share`, `terms`, `places` and `points`;
    - `total`, `expected_total`, `rows`, `expected_rows`, and the effective rows `n` and `m`;
    - `a` and `e`: the counts, scaled to `n` and `m`;
    - the counts `missing` and `outside`, and the thresholds `watch` and `act`;
    - any name with `_before`: its cells in the period before.
    """
    return Formula(FIGURES[key].formula.format_map(cells))


def style_of(key: str) -> Style:
    return Style(FIGURES[key].format, "right", fit=bool(FIGURES[key].choices))


def scaled(counts: object, total: object, effective: object) -> str:
    return f"{counts}" if f"{effective}" == f"{total}" else f"({counts}*{effective}/{total})"


def share(count: object, total: object) -> Formula:
    return Formula(f"MAX({count}/{total},{FLOOR})")


def term(actual: object, expected: object) -> Formula:
    return Formula(f"({actual}-{expected})*LN({actual}/{expected})")


def how_many(words: Ref, *names: str) -> Formula:
    """The cells that hold any of the statuses with these names."""
    return Formula(f"SUMPRODUCT(0+{'+'.join(f'({words}={name})' for name in names)})")


def psi_or_status(psi: Ref, word: Ref) -> Formula:
    """A PSI that says nothing must not be coloured by the thresholds, so its status stands in."""
    return Formula(
        f"IF(OR({word}=Status_stable,{word}=Status_watch,{word}=Status_act),{psi},{word})"
    )


def fixed(number: object, places: int) -> str:
    """A number as text. Engines round a half alike only in ROUND, and TEXT depends on locale."""
    return f"FIXED(ROUND({number},{places}),{places})"


def fixed_or_text(cell: object, places: int) -> str:
    return f"IF(ISNUMBER({cell}),{fixed(cell, places)},{cell})"


def percent(share: object) -> str:
    return fixed(f"100*{share}", 1) + '&"%"'


def p_value_text(cell: object) -> str:
    return f'IF(N({cell})<0.0001,"< "&{fixed(0.0001, 4)},{fixed(f"N({cell})", 4)})'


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
