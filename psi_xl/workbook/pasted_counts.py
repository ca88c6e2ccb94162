"""The paste-in workbook's workings: from whatever was pasted to counts in the frozen bins."""

from dataclasses import dataclass

import numpy as np

from psi_xl.baseline.variable import Variable
from psi_xl.kernel.bins import UNNAMED, Bins, spelling_key
from psi_xl.kernel.edges import LOWEST_EDGE, just_under, typeable
from psi_xl.kernel.numerals import MISSING_MARKS, is_code, parse_number
from psi_xl.settings import Settings
from psi_xl.sources.population import name_key
from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.cells import Formula, Ref
from psi_xl.spreadsheet.sheet import Sheet
from psi_xl.wording import Words
from psi_xl.workbook import formulas

MOST_ROWS = 100_000
# If no column is complete, a row counts if any of the first so many columns has a value.
_TELLING_COLUMNS = 60
_CELLS = "Data_cells"


@dataclass
class PastedCounts:
    """`counts` apply if `problem` is empty."""

    counts: Ref
    problem: Ref


class Pasted:
    """Writes the figures of the paste as a whole. `count` then adds those of each variable."""

    def __init__(self, sheet: Sheet, words: Words, settings: Settings, columns: int) -> None:
        self._sheet, self._words, self._settings = sheet, words, settings
        figures, marks = sheet.take(5), ["", *sorted({*MISSING_MARKS, *settings.missing})]
        self._marks = sheet.fill(
            sheet.take(column=2, width=len(marks)), [Formula('""'), *marks[1:]], theme.PLAIN
        )
        sheet.put(self._marks.column(0).moved(right=-1), words("pasted.marks"), theme.LABEL)
        self._headers = self._columns(columns)
        fullest = self._put(figures.row(0), "fullest", f"MAX({self._headers.moved(right=1)})")
        below = f"COUNTA({_CELLS})-COUNTA(INDEX({_CELLS},1,1):INDEX({_CELLS},{{}},{columns}))"
        # Gnumeric's sheets may have fewer rows.
        most = f"MIN({MOST_ROWS + 1},ROWS({_CELLS}))"
        last = f"IF({below.format(f'MAX({fullest},1)')}=0,MAX({fullest},2),{most})"
        self._last = f"{self._put(figures.row(1), 'last', last):$}"
        faults = {"empty": f"{fullest}<2", "too_long": f"{below.format(most)}>0"}
        self.problem = self._put(
            figures.row(2), "problem", formulas.first_problem(words, "pasted", faults)
        )
        filled = "+".join(
            f'({self._range(n)}<>"")' for n in range(1, min(columns, _TELLING_COLUMNS) + 1)
        )
        rows = f"IF({self._last}={fullest},{fullest}-1,SUMPRODUCT(--({filled}>0)))"
        self.rows = self._put(figures.row(3), "rows", f'IF({self.problem}<>"",0,{rows})')

    def _put(self, row: Ref, key: str, formula: str) -> Ref:
        self._sheet.put(row, self._words(f"pasted.{key}"), theme.LABEL)
        return self._sheet.put(row.moved(right=1), Formula(formula), theme.PLAIN)

    def _columns(self, count: int) -> Ref:
        """Each header as `name_key` spells it, between its number and its count of cells."""
        columns = {
            "place": (theme.NUMBER, 34),
            "header": (theme.LABEL, 16),
            "filled": (theme.COUNT, 14),
        }
        table = self._sheet.table(count, columns, self._words.headers)
        for place, row in enumerate(table, 1):
            top = f"INDEX({_CELLS},1,{row['place']})"
            header = f'LOWER(SUBSTITUTE(TRIM({top})," ","_"))'
            row.set(
                place=place,
                header=Formula(f'IFERROR({header},"")'),
                filled=Formula(f"COUNTA({top}:INDEX({_CELLS},ROWS({_CELLS}),{row['place']}))"),
            )
        return table["header"]

    def _range(self, column: object) -> str:
        return f"INDEX({_CELLS},2,{column}):INDEX({_CELLS},{self._last},{column})"

    def count(self, variable: Variable, label: str) -> PastedCounts:
        sheet, names = self._sheet, [variable.name]
        sheet.heading(label)
        while names[-1] in self._settings.rename and self._settings.rename[names[-1]] not in names:
            names.append(self._settings.rename[names[-1]])
        keys = sheet.fill(
            sheet.take(column=2, width=len(names)), list(map(name_key, names)), theme.PLAIN
        )
        sheet.put(keys.column(0).moved(right=-1), self._words.headers["header"], theme.LABEL)
        matches = "(" + "+".join(f"({self._headers:$}={key})" for key in keys.cells()) + ")"
        found = self._put(sheet.take(), "found", f"SUMPRODUCT(0+{matches})")
        column = self._put(
            sheet.take(), "column", f"SUMPRODUCT({matches}*{self._headers.moved(right=-1):$})"
        )
        rest, cells = sheet.take(2), self._range(f"{column:$}")
        is_there = f'AND({self.problem:$}="",{found:$}=1)'
        if variable.bins.kind == "text":
            counts, faults = self._levels(variable.bins, cells, is_there, rest.row(0))
        else:
            counts, faults = self._numbers(variable.bins, cells, is_there, rest.row(0))
        faults = {
            "absent": f"{found}=0",
            "twice": f"{found}>1",
            "errors": f"ISERROR(SUM({counts}))",
            **faults,
        }
        own = formulas.first_problem(self._words, "pasted", faults)
        return PastedCounts(
            counts,
            self._put(rest.row(1), "problem", f'IF({self.problem:$}="",{own},{self.problem:$})'),
        )

    def _numbers(
        self, bins: Bins, cells: str, is_there: str, aside: Ref
    ) -> tuple[Ref, dict[str, str]]:
        sheet, (edges, places) = self._sheet, _edges_and_bins(bins, self._settings)
        columns = {
            "edge": (theme.NUMBER.carried, 34),
            "place": (theme.NUMBER.carried, 16),
            "actual_frequency": (theme.COUNT, 14),
        }
        table = sheet.table(len(places), columns, self._words.headers)
        limits = sheet.fill(table["edge"].row(0, len(edges)), edges, theme.NUMBER.carried)
        sheet.fill(table["place"], places, theme.NUMBER.carried)
        frequency = table["actual_frequency"]
        sheet.put_array(
            frequency,
            Formula(f"IF({is_there},IF(COUNT({cells})>0,FREQUENCY({cells},{limits:$}),0),0)"),
            theme.COUNT,
        )
        added = [
            f"SUMPRODUCT(({table['place']:$}={place})*{frequency:$})"
            for place in range(1, len(bins) + 1)
        ]
        added[-1] += f"+{self.rows:$}-SUM({frequency:$})"
        counts = sheet.fill(self._bins(bins), list(map(Formula, added)), theme.COUNT)
        others = f"SUMPRODUCT(ISTEXT({cells})*(TRIM({cells})={self._marks:$}))"
        words = f"IF(COUNTA({cells})=COUNT({cells}),0,COUNTA({cells})-COUNT({cells})-{others})"
        texts = self._put(aside, "texts", "")
        sheet.put_array(texts, Formula(f"IF({is_there},IFERROR({words},1),0)"), theme.PLAIN)
        return counts, {"text": f"{texts}>0"}

    def _bins(self, bins: Bins) -> Ref:
        table = self._sheet.table(
            len(bins),
            {"bin": (theme.LABEL, 34), "actual_count": (theme.COUNT, 16)},
            self._words.headers,
        )
        self._sheet.fill(table["bin"], bins.labels(self._words.tables["bin"]), theme.LABEL)
        return table["actual_count"]

    def _levels(
        self, bins: Bins, cells: str, is_there: str, aside: Ref
    ) -> tuple[Ref, dict[str, str]]:
        """`=` ignores case, as the kernel does unless the baseline has both spellings."""
        sheet, groups = self._sheet, bins.members or [(level,) for level in bins.levels]
        levels = {
            level: place
            for place, group in enumerate(groups, 1)
            for level in group
            if level[0] != UNNAMED
        }
        levels |= dict.fromkeys(self._settings.missing, len(bins))
        columns = {
            "level": (theme.LABEL, 34),
            "place": (theme.NUMBER.carried, 16),
            "actual_count": (theme.COUNT, 14),
        }
        table = sheet.table(len(levels) + 1, columns, self._words.headers)
        first: dict[str, Ref] = {}
        formulas_of: dict[Ref, str] = {}
        for row, (level, place) in zip(table, [("", len(bins)), *levels.items()], strict=True):
            row.set(level=" ".join(level.split()) or Formula('""'), place=place)
            count, key = row["actual_count"], spelling_key(level)
            test = (
                f"EXACT(TRIM({cells}),{row['level']})"
                if key in first
                else f"(TRIM({cells})={row['level']})"
            )
            formulas_of[count] = f"SUMPRODUCT(--{test})"
            if first.setdefault(key, count) != count:
                formulas_of[first[key]] += f"-{count}"
        # Empty rows, and those beyond the data, are no missing values.
        formulas_of[first[""]] += f"-({self._last}-1-{self.rows:$})"
        for count, formula in formulas_of.items():
            sheet.put_array(count, Formula(f"IF({is_there},{formula},0)"), theme.COUNT)
        unmatched = self._put(aside, "unmatched", f"{self.rows:$}-SUM({table['actual_count']})")
        added: list[Formula | Ref] = [
            Formula(f"SUMPRODUCT(({table['place']:$}={n})*{table['actual_count']:$})")
            for n in range(1, len(bins) + 1)
        ]
        added[bins.roles.index("new")] = unmatched
        faults = {}
        if bins.shared_bins or any(level[0] == UNNAMED for level in bins.levels):
            faults["unnamed"] = f"{unmatched}>0"
        if any(map(is_code, levels)):
            faults["codes"] = f"AND({unmatched}>0,COUNT({cells})>0)"
        return sheet.fill(self._bins(bins), added, theme.COUNT), faults


def _edges_and_bins(bins: Bins, settings: Settings) -> tuple[list[float], list[int]]:
    """Edges of 15 digits between which all numbers share a bin, and each stretch's bin from 1."""
    marks = [n for word in settings.missing if (n := parse_number(word)) is not None and n == n]
    points = {*bins.boundaries(), *marks, *map(just_under, marks)} or {0.0}
    rounded = ((point, typeable(max(point, LOWEST_EDGE))) for point in points if np.isfinite(point))
    # An edge just under an exact value must not be rounded up onto it.
    edges = np.unique(
        [just_under(edge) if edge > point and bins.exact else edge for point, edge in rounded]
    )
    lower = np.append(edges[0] - abs(edges[0]) - 1, edges)
    inside = np.append(
        edges if bins.exact else lower[:-1] / 2 + edges / 2, edges[-1] + abs(edges[-1]) + 1
    )
    inside[:-1] = np.where(np.isin(edges, marks), np.nan, inside[:-1])
    places = bins.index(inside) + 1
    kept = np.flatnonzero(np.diff(places)) if len(set(places)) > 1 else np.array([0])
    return edges[kept].tolist(), [*places[kept].tolist(), int(places[-1])]
