"""Values: what FREQUENCY counts. Each column is sorted on its own, so no row is a customer."""

from dataclasses import dataclass

import numpy as np

from psi_xl.history.embedding import Part, Values
from psi_xl.history.stored import Tally
from psi_xl.kernel.bins import Bins
from psi_xl.kernel.column import Floats
from psi_xl.kernel.edges import LOWEST_EDGE, typeable
from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.grid import Ref
from psi_xl.workbook.book import Book

# The greatest number that can be typed in a cell stands in for infinity.
_HUGE = -9 * LOWEST_EDGE


@dataclass
class Embedded:
    """One variable in one part. `ordinary` cells come first, then special values and blanks."""

    cells: Ref
    ordinary: int
    numbers: Floats


Embeddings = dict[tuple[Part, str], Embedded]


def write(book: Book, values: Values) -> Embeddings:
    sheet, words = book.sheet("values"), book.words
    sheet.protected, sheet.gridlines = False, True
    variables = [variable for variable in book.variables if variable.name != book.segment]
    if not (values and variables):
        sheet.line(words("values.weighted" if book.settings.weight else "values.none"), theme.PLAIN)
        return {}
    header = sheet.take(width=len(variables))
    labels = [book.label(variable.name) for variable in variables]
    sheet.fill(header, labels, theme.NUMBER.header._replace(fit=True))
    sheet.widths = dict.fromkeys(range(1, header.width + 1), 16)
    sheet.frozen = header.column(0).moved(down=1)
    sheet.printed = sheet.at(1, 1, header.top + 25, max(8, min(header.width, 12)))
    embeddings: Embeddings = {}
    samples = book.track.samples
    for key, sample in samples.items():
        for segment in (None, *book.track.segments):
            if (key, segment) not in values:
                continue
            counted = sample.part(segment)
            heading = [key or words("word.baseline")]
            heading += [] if segment is None else [book.explainer.segment(segment)]
            sheet.line(" · ".join(heading), theme.HEADING)
            cells = sheet.take(counted.size.rows, width=header.width)
            numbers = np.full((cells.height, cells.width), np.nan, order="F")
            for place, variable in enumerate(variables):
                tally = counted.tallies.get(variable.name)
                # Engines disagree on FREQUENCY with no numbers or no edges.
                if tally and len(variable.bins) > 2:
                    own = values[key, segment].get(variable.name, np.empty(0))
                    ordinary, special = _column(variable.bins, tally, own)
                    if len(ordinary):
                        filled = np.concatenate([ordinary, special])
                        numbers[: len(filled), place] = filled
                        found = Embedded(cells.column(place), len(ordinary), numbers[:, place])
                        embeddings[(key, segment), variable.name] = found
            sheet.blocks.append((cells, numbers))
    return embeddings


def _column(bins: Bins, tally: Tally, values: Floats) -> tuple[Floats, Floats]:
    counts = np.array(tally.counts[:-1], np.int64)
    if not bins.edges:
        return np.repeat(np.arange(1.0, len(bins)), counts), np.empty(0)
    special = np.repeat([typeable(value) for value in bins.special], counts[len(bins.edges) + 1 :])
    return _in_15_digits(values.clip(-_HUGE, _HUGE), bins), special


def _in_15_digits(values: Floats, bins: Bins) -> Floats:
    """Values that keep their bins when a spreadsheet program saves them in 15 digits."""
    if (values.clip(-1e9, 1e9).round(6) == values).all():
        return values + 0.0
    distinct, which = np.unique(values, return_inverse=True)
    rounded = np.array([f"{value:.15g}" for value in distinct.tolist()], np.float64) + 0.0
    for place in np.flatnonzero(np.isin(rounded, bins.edges) & (distinct > rounded)):
        rounded[place] = typeable(float(distinct[place]), keep=float(distinct[place]))
    return rounded[which]
