"""Which groups of rows a workbook holds the values of, for FREQUENCY to count."""

from collections.abc import Mapping

from psi_xl import limits
from psi_xl.history.stored import BASELINE
from psi_xl.kernel.column import Floats
from psi_xl.settings import Settings
from psi_xl.sources.periods import period_order

# A period's label, or BASELINE, and a segment.
Part = tuple[str, str | None]
# Each interval variable's values in order, without the missing and special ones. These and the
# codes of the other variables follow from the counts.
Values = dict[Part, dict[str, Floats]]

AUTO_CELLS = 1_000_000


def choose_embedded(rows: Mapping[Part, int], variables: int, settings: Settings) -> set[Part]:
    """The baseline, then the newest periods that fit. A small group would expose its members."""
    if settings.values == "none" or settings.weight:
        return set()
    eligible = {part: count for part, count in rows.items() if count >= settings.min_rows}
    if settings.values == "all":
        limits.EMBEDDED_ROWS.check(sum(eligible.values()))
        limits.EMBEDDED_CELLS.check(sum(eligible.values()) * variables)
        return set(eligible)
    chosen: set[Part] = set()
    room = AUTO_CELLS
    periods = sorted({key for key, _ in eligible} - {BASELINE}, key=period_order, reverse=True)
    for key in (BASELINE, *periods):
        parts = [part for part in eligible if part[0] == key]
        cells = sum(eligible[part] for part in parts) * variables
        if cells <= room:
            chosen.update(parts)
            room -= cells
        elif key != BASELINE:
            break
    return chosen
