"""The calculator's workings: edges and counts that follow whatever is pasted.

Where the method needs more than these formulas can do, they name the problem and give no PSI.
"""

from collections.abc import Sequence

from psi_xl.kernel.precision import SLACK, WHOLE_SLACK
from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.cells import Formula, Ref, words_formula
from psi_xl.spreadsheet.sheet import Sheet, Table
from psi_xl.wording import Words
from psi_xl.workbook import formulas

MOST_BINS = 20
_SIDES = {"expected": "Expected_values", "actual": "Actual_values"}
_BASELINE = _SIDES["expected"]
# Unused edges ascend from here, since engines disagree on repeated edges.
_BEYOND = "1E+300"


def _power_of_ten(number: str) -> str:
    return f"10^INT(LOG10({number}))"


class LiveBins:
    """`table` has each bin's label and counts. The first `shown` apply, if no `problem` does."""

    def __init__(self, sheet: Sheet, words: Words, methods: Sequence[str]) -> None:
        self._sheet, self._words = sheet, words
        columns = {"step": (theme.LABEL, 34), **{f"{s}_values": (theme.NUMBER, 16) for s in _SIDES}}
        sizes = sheet.table(3, columns, words.headers)
        self._numbers, self._texts, self._rows = sizes
        for row, key in zip(sizes, ("numbers", "texts", "rows"), strict=True):
            row["step"] = words(f"live.{key}")
        for side, values in _SIDES.items():
            key, header = f"{side}_values", f"IF(ISNUMBER(INDEX({values},1)),0,1)"
            self._numbers[key] = Formula(f"COUNT({values})")
            self._texts[key] = Formula(
                f"COUNTA({values})-{self._numbers[key]}-IF(ISTEXT(INDEX({values},1)),1,0)"
            )
            self._rows[key] = Formula(
                f"IF({self._numbers[key]}=0,0,MATCH(9.9E+307,{values},1)-{header})"
            )
        sheet.take()
        self._size = f"{self._numbers['expected_values']:$}"
        texts = self._texts["expected_values"].to(self._texts["actual_values"])
        numbers = self._numbers["expected_values"].to(self._numbers["actual_values"])
        choices = ",".join(f"IF(Method={words_formula(m)},{n},0)" for n, m in enumerate(methods, 1))
        self._method = self._figure("method", f"MAX({choices})")
        self._bins = self._figure("bins", f"IF({self._method}=3,COUNT(Own_edges)+1,N(Bin_count))")
        input_faults = {
            "text": f"SUM({texts})>0",
            "paste": f"MIN({numbers})=0",
            "choose": f"{self._method}=0",
            "edges": f"AND({self._method}=3,OR({self._bins}<2,COUNTA(Own_edges)>COUNT(Own_edges)))",
            "count": f"OR({self._bins}<2,{self._bins}>{MOST_BINS},{self._bins}<>INT({self._bins}))",
        }
        self._bad_input = self._figure(
            "input", formulas.first_problem(words, "problem", input_faults)
        )
        later = sheet.take(2)
        self._tolerance = self._slack_bounds()
        edges = self._edges()
        lower = edges["edge"].row(0, MOST_BINS - 2)
        slack = edges["slack"].row(0, MOST_BINS - 2)
        low, high = (f"SMALL({_BASELINE},INT({at}*{self._size})+1)" for at in (0.31, 0.69))
        is_heavy = f"AND({self._method}=1,{high}-{low}<=ABS({low})*1E-06+{self._tolerance[0]})"
        repeats = f"SUMPRODUCT(--({lower}+{slack}>={lower.moved(down=1)}))"
        distinct = f"COUNT({edges['distinct']})"
        method_faults = {
            "few": f"AND({self._method}=1,{distinct}<={self._bins},{self._size}>=2*{distinct})",
            "constant": f"AND({self._method}=2,{distinct}=1)",
            "order": f"AND({self._method}=3,SUMPRODUCT(--({lower}>={lower.moved(down=1)}))>0)",
            "ties": f"AND({self._method}<3,{repeats}>0)",
            "heavy": is_heavy,
        }
        of_method = formulas.first_problem(words, "problem", method_faults)
        found = f'IF({self._bad_input}="",{of_method},{self._bad_input})'
        self.problem = self._put(later.row(0), "problem", found)
        self.shown = self._put(later.row(1), "shown", f'IF({self.problem}="",{self._bins}+1,0)')
        self.table = self._counts(*(edges[key].row(0, MOST_BINS - 1) for key in ("edge", "limit")))

    def _put(self, row: Ref, key: str, formula: str) -> Ref:
        self._sheet.put(row, self._words(f"live.{key}"), theme.LABEL)
        return self._sheet.put(row.moved(right=1), Formula(formula), theme.PLAIN)

    def _figure(self, key: str, formula: str) -> str:
        return f"{self._put(self._sheet.take(), key, formula):$}"

    def _slack_bounds(self) -> tuple[str, str]:
        """`kernel.precision.Tolerance.of` as formulas."""
        extremes = f"MAX(ABS(MIN({_BASELINE})),ABS(MAX({_BASELINE})))"
        size = self._figure("size", f"IFERROR(IF({extremes}=0,1,{extremes}),1)")
        spread = self._figure("spread", f"IFERROR(MAX({_BASELINE})/2-MIN({_BASELINE})/2,0)")
        most = f"IF({spread}>{size}*1E-13,MIN({_power_of_ten(f'{spread}/50')},1),1)"
        least = f"MIN({_power_of_ten(size)}*1E-13,1E-09)"
        return self._figure("least", least), self._figure("most", most)

    def _slack(self, edge: Ref) -> str:
        """`kernel.precision.Tolerance.at` as a formula."""
        (least, most), fraction = self._tolerance, f"ABS({edge}-ROUND({edge},0))"
        usual = f"IF({edge}=0,0,{SLACK}*1E-06*{_power_of_ten(f'ABS({edge})')})"
        return (
            f"MAX(MIN({usual},IF({fraction}<={least},{WHOLE_SLACK},{fraction}/2),{most}),{least})"
        )

    def _edges(self) -> Table:
        self._sheet.heading(self._words("live.edges"))
        keys: tuple[str, ...] = (
            "place",
            "rank_below",
            "lower",
            "upper",
            "fraction",
            "edge",
            "slack",
            "limit",
        )
        keys += ("distinct", "up_to")
        table = self._sheet.table(
            MOST_BINS + 1, dict.fromkeys(keys, (theme.NUMBER, 16)), self._words.headers
        )
        size, bins, method = self._size, self._bins, self._method
        counted = "0"
        for number, row in enumerate(table, 1):
            step, lower, upper, fraction = (
                row[key] for key in ("place", "lower", "upper", "fraction")
            )
            rank, used = row["rank_below"], f'AND({self._bad_input}="",{step}<{bins})'
            # The position is worked out in whole numbers, and the edge rounded to 15 digits.
            digits = f"14-INT(LOG10(MAX(ABS({lower}),ABS({upper}))))"
            rounded = f"ROUND({lower}+({upper}-{lower})*{fraction},{digits})"
            between = f"IF(OR({lower}={upper},{fraction}=0),{lower},{rounded})"
            # A gap among own edges breaks their order, and so shows as a problem.
            own = f"IF(ISNUMBER(INDEX(Own_edges,{step})),INDEX(Own_edges,{step}),1E+305)"
            edge = row["edge"]
            fitted = {
                "rank_below": f"INT({step}*({size}-1)/{bins})+1",
                "lower": f"IF({method}=1,SMALL({_BASELINE},{rank}),MIN({_BASELINE}))",
                "upper": f"IF({method}=1,SMALL({_BASELINE},MIN({rank}+1,{size})),MAX({_BASELINE}))",
                "fraction": f"IF({method}=1,MOD({step}*({size}-1),{bins}),{step})/{bins}",
            }
            row.set(
                place=number,
                slack=Formula(f"IF({used},{self._slack(edge)},0)"),
                limit=Formula(
                    f"{edge}+IF({used},MIN({row['slack']},({edge.moved(down=1)}-{edge})/2),0)"
                ),
                edge=Formula(f"IF({used},IF({method}=3,{own},{between}),{step}*{_BEYOND})"),
                distinct=Formula(
                    f'IF(AND({self._bad_input}="",{counted}<{size}),SMALL({_BASELINE},{counted}+1),"")'
                ),
                up_to=Formula(
                    f'IF({row["distinct"]}="",{size},{size}+1-RANK({row["distinct"]},{_BASELINE},0))'
                ),
                **{key: Formula(f'IF({used},{formula},"")') for key, formula in fitted.items()},
            )
            counted = f"{row['up_to']}"
        return table

    def _counts(self, edges: Ref, limits: Ref) -> Table:
        sheet, words, bins = self._sheet, self._words, self._bins
        sheet.heading(words("live.counts"))
        columns = {
            "bin": (theme.LABEL, 34),
            **{f"{side}_frequency": (theme.COUNT, 16) for side in _SIDES},
            **{f"{side}_count": (theme.COUNT, 16) for side in _SIDES},
        }
        table = sheet.table(MOST_BINS + 1, columns, words.headers)
        for side, values in _SIDES.items():
            formula = Formula(f'IF({self.problem:$}="",FREQUENCY({values},{limits:$}),0)')
            sheet.put_array(table[f"{side}_frequency"].row(0, MOST_BINS), formula, theme.COUNT)
        for place, row in enumerate(table, 1):
            below, above = (
                edges.row(0).moved(down=max(place - 2, 0)),
                edges.row(0).moved(down=place - 1),
            )
            inner = (
                f'"≤ "&{above}'
                if place == 1
                else f'IF({place}={bins},"> "&{below},"("&{below}&", "&{above}&"]")'
            )
            label = f"IF({place}>{bins},{words_formula(words('bin.missing'))},{inner})"
            row.set(bin=Formula(f'IF({place}>{self.shown:$},"",{label})'))
            for side in _SIDES:
                blanks = f"{self._rows[f'{side}_values']:$}-{self._numbers[f'{side}_values']:$}"
                row[f"{side}_count"] = Formula(
                    f"IF({place}>{bins},{blanks},{row[f'{side}_frequency']})"
                )
        return table
