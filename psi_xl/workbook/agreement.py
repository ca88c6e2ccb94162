"""Whether the calculated workbook gives the Python figures."""

import math
from collections.abc import Iterator

from psi_xl.analysis.figures import FIGURES, TOLERANCE
from psi_xl.analysis.results import Results, VariableResults
from psi_xl.spreadsheet.cells import Ref, Value
from psi_xl.spreadsheet.engine import Calculated
from psi_xl.workbook.record import WARNING, Layout


def disagreements(
    results: Results, layout: Layout, calculated: Calculated
) -> Iterator[tuple[Ref, str]]:
    for cell in layout.figures:
        found, sheet = (
            results.by_key[cell.series, cell.segment, cell.variable],
            layout.sheets[cell.sheet],
        )
        tolerance = FIGURES[cell.key].tolerance if cell.key in FIGURES else TOLERANCE
        for period, right in zip(
            found.counts.labels, shown_values(found, cell.key, layout.statuses), strict=True
        ):
            if right is None or cell.period not in (None, period):
                continue
            column = cell.column or layout.period_columns[period]
            shown = calculated.value(sheet, cell.row, column)
            if shown != right and not _is_close(shown, right, tolerance):
                what = f"{cell.key} of {cell.variable} in {period}"
                yield (
                    Ref(sheet, cell.row, column),
                    f"{what} is {shown!r}, but the kernel gives {right!r}",
                )


def shown_values(found: VariableResults, key: str, statuses: dict[str, str]) -> list[Value]:
    """What a figure's cell shows in each period, or None where it has no value."""
    if key == "status":
        return [statuses[word] for word in found.values(key)]
    if key.startswith(WARNING):
        return [float(key.removeprefix(WARNING) in result.warnings) for result in found]
    numbers = found.figures[key]
    if FIGURES[key].scope == "newest":
        numbers = found.figures.where_compared(numbers)
    return [None if math.isnan(number) else number for number in numbers.tolist()]


def _is_close(shown: Value, right: Value, tolerance: float) -> bool:
    are_numbers = isinstance(shown, float) and isinstance(right, float)
    return are_numbers and math.isclose(shown, right, rel_tol=tolerance, abs_tol=tolerance)  # type: ignore[arg-type]
