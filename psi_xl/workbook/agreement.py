"""Whether the calculated workbook gives the kernel's figures."""

import math
from collections.abc import Iterator

from psi_xl.analysis.results import TOLERANCE, Figures
from psi_xl.spreadsheet.engine import Calculated
from psi_xl.spreadsheet.grid import Ref, Value
from psi_xl.workbook.record import Layout

# The field of a result, and the step of Workings that must equal it.
STEPS = {
    "psi": "psi",
    "status": "status",
    "critical_value": "critical",
    "p_value": "p_value",
    "psi_against_previous": "previous",
    "periods_in_breach": "streak",
    "missing_share": "missing_share",
    "outside_share": "outside_share",
    "points_shift": "shift",
}
# Engines find the chi-square quantile by iteration, to fewer digits than the rest.
_TOLERANCES = {"critical_value": 1e-7, "p_value": 1e-7}


def disagreements(
    figures: Figures, layout: Layout, calculated: Calculated
) -> Iterator[tuple[Ref, str]]:
    sheet = layout.sheets["workings"]
    for series in layout.series:
        for result in figures.series[series.track, series.segment, series.variable]:
            column = layout.period_columns[result.period]
            for field, row in series.rows.items():
                right = getattr(result, field)
                right = layout.statuses[right] if field == "status" else right
                found = calculated.value(sheet, row, column)
                if right is not None and not _agree(
                    found, right, _TOLERANCES.get(field, TOLERANCE)
                ):
                    what = f"{field} of {result.variable} in {result.period}"
                    yield (
                        Ref(sheet, row, column),
                        f"{what} is {found!r}, but the kernel gives {right!r}",
                    )


def _agree(found: Value, right: str | float, tolerance: float) -> bool:
    if isinstance(found, float) and not isinstance(right, str):
        return math.isclose(found, right, rel_tol=tolerance, abs_tol=tolerance)
    return found == right
