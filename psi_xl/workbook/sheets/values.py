"""Values: what FREQUENCY counts. Each column is sorted on its own, so no row is a customer."""

from dataclasses import dataclass

import numpy as np

from psi_xl.history.embedding import as_embedded
from psi_xl.history.stored import Tally
from psi_xl.kernel.bins import Bins
from psi_xl.kernel.column import Floats
from psi_xl.kernel.edges import typeable
from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.cells import Ref
from psi_xl.spreadsheet.sheet import Sheet
from psi_xl.workbook.book import Book, tab


@dataclass
class Embedded:
    """One variable in one period. `ordinary` cells come first, then special values and blanks."""

    cells: Ref
    ordinary: int
    numbers: Floats


@tab("values", 140, "validator", is_workings=True)
def write(book: Book, sheet: Sheet) -> dict[tuple[str, str], Embedded]:
    """Returns the cells of each period's key and variable."""
    words, is_exact = book.words, book.settings.values == "all"
    book.title(sheet, digits=words("values.exact" if is_exact else "values.rounded"))
    sheet.protected, sheet.gridlines = False, True
    if not book.values:
        sheet.line(words("values.weighted" if book.settings.weight else "values.none"), theme.PLAIN)
        return {}
    header = sheet.take(width=len(book.variables))
    labels = [book.label(variable.name) for variable in book.variables]
    sheet.fill(header, labels, theme.NUMBER.header._replace(fit=True))
    sheet.widths = dict.fromkeys(range(1, header.width + 1), 16)
    sheet.frozen = header.column(0).moved(down=1)
    embeddings = {}
    for key, sample in book.current.samples.items():
        if key not in book.values:
            continue
        sheet.line(key or words("word.baseline"), theme.HEADING)
        cells = sheet.take(sample.whole.size.rows, width=header.width)
        numbers = np.full((cells.height, cells.width), np.nan, order="F")
        for place, variable in enumerate(book.variables):
            tally, own = (
                sample.whole.tallies.get(variable.name),
                book.values[key].get(variable.name),
            )
            # Engines disagree on FREQUENCY with no numbers or no edges.
            if tally and len(variable.bins) > 2:
                ordinary, special = _column(variable.bins, tally, own, is_exact)
                if len(ordinary):
                    filled = np.concatenate([ordinary, special])
                    numbers[: len(filled), place] = filled
                    found = Embedded(cells.column(place), len(ordinary), numbers[:, place])
                    embeddings[key, variable.name] = found
        sheet.blocks.append((cells, numbers))
    return embeddings


def _column(
    bins: Bins, tally: Tally, values: Floats | None, is_exact: bool
) -> tuple[Floats, Floats]:
    counts = np.array(tally.counts[:-1], np.int64)
    if not bins.edges:
        return np.repeat(np.arange(1.0, len(bins)), counts), np.empty(0)
    special = np.repeat([typeable(value) for value in bins.special], counts[len(bins.edges) + 1 :])
    return np.empty(0) if values is None else as_embedded(values, bins, exact=is_exact), special
