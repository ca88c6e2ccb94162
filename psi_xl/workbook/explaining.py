"""The figures that are worked out beside a step table, and the sentence that they make."""

from collections.abc import Mapping

from psi_xl.analysis.figures import CAUSES, FIGURES
from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.cells import Formula, words_formula
from psi_xl.spreadsheet.sheet import Table
from psi_xl.wording import Words
from psi_xl.workbook import formulas

NEWEST = [key for key, figure in FIGURES.items() if figure.scope == "newest"]
# The caller fills these.
_GIVEN = {
    "psi": (theme.FIGURE, 9),
    "status": (theme.WORD, 13),
    "p_value": (theme.CHANCE, 10),
    "outside_share": (theme.SHARE, 11),
    "new_levels": (theme.PROSE, 18),
    **dict.fromkeys(("missing_place", "new_place", "last_interval"), (theme.NUMBER, 10)),
}
COLUMNS = {
    **_GIVEN,
    **{key: (formulas.style_of(key), 11) for key in NEWEST},
    "top_bin": (theme.LABEL, 20),
    "move": (theme.PROSE, 44),
    "reason": (theme.PROSE, 44),
}


def explain(row: Table, cells: Mapping[str, object], words: Words) -> None:
    """`cells` are those of a step table, with its `labels` and the thresholds."""
    blanks = {**cells, **{key: row[key] for key in COLUMNS}}

    def if_judged(formula: str, otherwise: str = "") -> Formula:
        return Formula(f'IF(ISNUMBER({row["psi"]}),{formula},"{otherwise}")')

    for key in NEWEST:
        formula = if_judged(formulas.figure(key, blanks), formulas.NONE)
        put = row.sheet.put_array if FIGURES[key].is_array else row.sheet.put
        put(row[key], formula, row.styles[key])
    expected, actual = row["top_bin_expected"], row["top_bin_actual"]
    levels = words_formula(words.template("why.levels"), names=row["new_levels"])
    shown = {
        "bin": row["top_bin"],
        "levels": Formula(f'IF({row["new_levels"]}="","",{levels})'),
        "expected": formulas.percent(expected),
        "actual": formulas.percent(actual),
        "outside": formulas.percent(row["outside_share"]),
    }

    def say(part: str) -> Formula:
        return words_formula(words.template(f"why.{part}"), **shown)

    causes = ",".join(say(cause) if cause else '""' for cause in CAUSES)
    flags = {"owed_to_floor": "floor", "within_noise": "noise"}
    caveats = "&".join(f'IF({row[key]}=1,{say(part)},"")' for key, part in flags.items())
    moved = f"IF({actual}>{expected},{say('rose')},{say('fell')})"
    row.set(
        top_bin=if_judged(f"INDEX({cells['labels']},{row['top_place']})"),
        move=if_judged(f"IF({row['psi']}=0,{say('still')},{moved})"),
        reason=if_judged(f"CHOOSE({row['cause']}+1,{causes})&{caveats}&{say('end')}"),
    )
