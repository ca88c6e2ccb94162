"""A sheet's cells as XML.

openpyxl cannot store a formula's result, writes too many digits, and takes `=600-650` for a
formula. So it writes everything but the cells, and this goes in their place.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from html import escape
from itertools import groupby
from operator import itemgetter

import msgspec
import numpy as np

from psi_xl.kernel.column import Floats
from psi_xl.spreadsheet.cells import LETTERS, Formula, Ref
from psi_xl.spreadsheet.engine import Finished
from psi_xl.spreadsheet.sheet import Sheet
from psi_xl.spreadsheet.theme import Style

# A reader would take _x0041_ in a label for the letter A.
_LOOKS_ESCAPED = re.compile(r"_(?=x[0-9A-Fa-f]{4}_)")


@lru_cache(maxsize=4096)
def _text(text: str) -> str:
    return escape(_LOOKS_ESCAPED.sub("_x005F_", text), quote=False)


def sheet_data(
    sheet: Sheet,
    finished: Sequence[Finished],
    number_of: Callable[[Style], int],
    heights: Mapping[int, float],
) -> bytes:
    arrays = {(c.top, c.left): f'<f t="array" ref="{c.address()}">' for c in sheet.arrays}
    rows = {cells.top: _block(cells, numbers) for cells, numbers in sheet.blocks}
    last_style, styled = None, ""
    for row, cells in groupby(finished, itemgetter(0)):
        height = f' ht="{heights[row]}" customHeight="1"' if row in heights else ""
        xml, number = [f'<row r="{row}"{height}>'], str(row)
        for _, column, value, style, shown in cells:
            if style is not last_style:
                last_style, styled = style, f'" s="{number_of(style)}"'
            start = f'<c r="{LETTERS[column]}{number}{styled}'
            if type(value) is Formula:
                formula = value.replace("&", "&amp;").replace("<", "&lt;")
                tag = arrays.get((row, column), "<f>")
                if type(shown) is str:
                    xml.append(f'{start} t="str">{tag}{formula}</f><v>{_text(shown)}</v></c>')
                else:
                    xml.append(f"{start}>{tag}{formula}</f><v>{shown or 0:.15g}</v></c>")
            elif type(shown) is str:
                text = f'<is><t xml:space="preserve">{_text(shown)}</t></is>'
                xml.append(f'{start} t="inlineStr">{text}</c>')
            else:
                xml.append(f"{start}/>" if shown is None else f"{start}><v>{shown:.15g}</v></c>")
        rows[row] = "".join([*xml, "</row>"]).encode()
    return b"".join(rows[row] for row in sorted(rows))


def _block(cells: Ref, numbers: Floats) -> bytes:
    """One join makes the rows. A JSON encoder spells numbers ten times as fast as `format`."""
    row_numbers = np.array(list(map(str, range(cells.top, cells.bottom + 1))), object)
    value_starts = row_numbers + '"><v>'
    pieces = np.full((cells.height, 4 * cells.width + 2), "", object)
    pieces[:, 0], pieces[:, -1] = '<row r="' + row_numbers + '">', "</row>"
    for place, values in enumerate(numbers.T):
        if filled := values[~np.isnan(values)].tolist():
            column = pieces[: len(filled), 4 * place + 1 : 4 * place + 5]
            column[:, 0] = f'<c r="{LETTERS[cells.left + place]}'
            column[:, 1] = value_starts[: len(filled)]
            column[:, 2] = msgspec.json.encode(filled).decode()[1:-1].split(",")
            column[:, 3] = "</v></c>"
    return "".join(pieces.ravel().tolist()).encode()
