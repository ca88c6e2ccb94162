"""Why a PSI is what it is, in words, as formulas. The steps mirror `monitor.explanation`."""

from dataclasses import dataclass

from psi_xl.kernel.bins import Bins
from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.grid import Formula, Ref, Table, words_formula
from psi_xl.wording import Words
from psi_xl.workbook import formulas

# The caller fills the columns down to `last_interval`.
COLUMNS = {
    "psi": (theme.FIGURE, 9),
    "status": (theme.WORD, 13),
    "critical": (theme.FIGURE, 9),
    "floored": (theme.FIGURE, 11),
    "watch_from": (theme.NUMBER, 8),
    "act_from": (theme.NUMBER, 8),
    "expected_missing": (theme.SHARE, 10),
    "actual_missing": (theme.SHARE, 10),
    "outside_share": (theme.SHARE, 11),
    "new_levels": (theme.PROSE, 18),
    "missing_place": (theme.NUMBER, 9),
    "new_place": (theme.NUMBER, 9),
    "last_interval": (theme.NUMBER, 9),
    "top_place": (theme.NUMBER, 9),
    "top_bin": (theme.LABEL, 20),
    "top_expected": (theme.SHARE, 10),
    "top_actual": (theme.SHARE, 10),
    "move": (theme.PROSE, 44),
    "reason": (theme.PROSE, 44),
    "floor_flag": (theme.PROSE, 28),
    "noise_flag": (theme.PROSE, 28),
    "missing_warning": (theme.PROSE, 30),
    "outside_warning": (theme.PROSE, 30),
    "why": (theme.PROSE, 70),
}


@dataclass(frozen=True)
class BinCells:
    labels: Ref
    expected: Ref
    actual: Ref
    terms: Ref


def places_of(bins: Bins) -> dict[str, int]:
    """The places, from 1, of the bins that point to a cause. 0 means that there is none."""
    return {
        "missing_place": len(bins),
        "new_place": 0 if bins.edges else bins.roles.index("new") + 1,
        "last_interval": len(bins.edges) + 1 if bins.edges else 0,
    }


def explain(row: Table, bins: BinCells, words: Words) -> None:
    psi, word, top = row["psi"], row["status"], row["top_place"]
    expected, actual, outside = row["top_expected"], row["top_actual"], row["outside_share"]
    blanks = {
        "bin": row["top_bin"],
        "levels": row["new_levels"],
        "expected": _percent(expected),
        "actual": _percent(actual),
        "outside": _percent(outside),
        "was": _percent(row["expected_missing"]),
        "now": _percent(row["actual_missing"]),
    }

    def say(part: str) -> Formula:
        return words_formula(words.template(f"why.{part}"), **blanks)

    def if_breach(formula: str) -> str:
        return f'IF({formulas.is_breach(word)},{formula},"")'

    def warn(share: str, part: str) -> str:
        return f'IF(ROUND({share},12)>=Warning_share,{say(part)},"")'

    at_an_end = f"OR({top}=1,{top}={row['last_interval']})"
    gained = f"{actual}-{expected}>Tolerance,{actual}-{expected}<=2*{outside}+Tolerance"
    left_range = f"AND({row['last_interval']}>0,{at_an_end},{gained})"
    unfloored = formulas.verdict(f"{psi}-{row['floored']}", row["watch_from"], row["act_from"])
    parts = "&".join(str(row[key]) for key in ("move", "reason", "floor_flag", "noise_flag"))
    by_key = {
        "top_bin": f"INDEX({bins.labels},{top})",
        "top_expected": f"INDEX({bins.expected},{top})/SUM({bins.expected})",
        "top_actual": f"INDEX({bins.actual},{top})/SUM({bins.actual})",
        "move": f"IF({psi}=0,{say('still')},IF({actual}>{expected},{say('rose')},{say('fell')}))",
        "reason": if_breach(
            f"IF({top}={row['missing_place']},{say('missing')},"
            f"IF({top}={row['new_place']},{say('new')},"
            f"IF({left_range},{say('outside')},{say('shift')})))"
        ),
        "floor_flag": if_breach(f'IF({unfloored}={word},"",{say("floor")})'),
        "noise_flag": if_breach(f'IF({psi}<{row["critical"]},{say("noise")},"")'),
        "missing_warning": warn(
            f"ABS({row['actual_missing']}-{row['expected_missing']})", "warn_missing"
        ),
        "outside_warning": warn(str(outside), "warn_outside"),
        "why": f"{parts}&{say('end')}&{row['missing_warning']}&{row['outside_warning']}",
    }
    place = Formula(f'IF(ISNUMBER({psi}),{formulas.top_place(bins.terms)},"")')
    row.sheet.put_array(top, place, theme.NUMBER)
    row.set(**{key: Formula(f'IF(ISNUMBER({psi}),{found},"")') for key, found in by_key.items()})


def _percent(cell: Ref) -> str:
    return formulas.fixed(f"100*{cell}", 1) + '&"%"'
