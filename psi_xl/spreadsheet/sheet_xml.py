"""A sheet's cells as XML.

openpyxl cannot store a formula's result, writes too many digits, and takes `=600-650` for a
formula. So it writes everything but the cells, and this goes in their place.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from html import escape
from itertools import count
from operator import itemgetter

import msgspec
import numpy as np

from psi_xl.kernel.column import Floats
from psi_xl.spreadsheet.cells import LETTERS, Formula, Ref
from psi_xl.spreadsheet.engine import Finished
from psi_xl.spreadsheet.sheet import Sheet
from psi_xl.spreadsheet.strip import Strip
from psi_xl.spreadsheet.theme import Style

_ROWS_AT_A_TIME = 2_000
# A reader would take _x0041_ in a label for the letter A.
_LOOKS_ESCAPED = re.compile(r"_(?=x[0-9A-Fa-f]{4}_)")


@lru_cache(maxsize=4096)
def _text(text: str) -> str:
    return escape(_LOOKS_ESCAPED.sub("_x005F_", text), quote=False)


def sheet_rows(
    sheet: Sheet,
    finished: Sequence[Finished],
    numbers: Mapping[Style, int],
    heights: Mapping[int, float],
) -> Iterator[bytes]:
    """The rows in order, some thousands of cells at a time. `numbers` has each style's number."""
    pieces: dict[int, list[tuple[int, str]]] = defaultdict(list)
    for row, column, xml in _single_cells(sheet, finished, numbers):
        pieces[row].append((column, xml))
    strips: dict[int, list[tuple[int, Strip]]] = defaultdict(list)
    shared = count()
    for strip in sorted(sheet.strips, key=itemgetter(0, 1)):
        is_shared = strip.formula and not strip.is_array
        strips[strip.row].append((next(shared) if is_shared else 0, strip))
    blocks, waiting = {cells.top: (cells, values) for cells, values in sheet.blocks}, []
    # Where people type freely, a row must grow with a long note.
    fixed = ' customHeight="1"' * sheet.protected
    for row in sorted({*pieces, *strips, *blocks}):
        if row in blocks:
            waiting.append(_block(*blocks[row]))
        else:
            own = [(s.left, _strip(s, index, numbers[s.style])) for index, s in strips[row]]
            height = f' ht="{heights[row]}"{fixed}' if row in heights else ""
            cells = "".join([xml for _, xml in sorted(pieces[row] + own)])
            waiting.append(f'<row r="{row}"{height}>{cells}</row>')
        if row in blocks or len(waiting) == _ROWS_AT_A_TIME:
            yield "".join(waiting).encode()
            waiting = []
    yield "".join(waiting).encode()


def _formula(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;")


def _single_cells(
    sheet: Sheet, finished: Sequence[Finished], numbers: Mapping[Style, int]
) -> Iterator[tuple[int, int, str]]:
    arrays = {(c.top, c.left): f'<f t="array" ref="{c.address()}">' for c in sheet.arrays}
    last_style, styled = None, ""
    for row, column, value, style, shown in finished:
        if style is not last_style:
            last_style, styled = style, f'" s="{numbers[style]}"'
        start = f'<c r="{LETTERS[column]}{row}{styled}'
        if type(value) is Formula:
            formula = f"{arrays.get((row, column), '<f>')}{_formula(value)}</f>"
            if type(shown) is str:
                yield row, column, f'{start} t="str">{formula}<v>{_text(shown)}</v></c>'
            else:
                yield row, column, f"{start}>{formula}<v>{shown or 0:.15g}</v></c>"
        elif type(shown) is str:
            text = f'<is><t xml:space="preserve">{_text(shown)}</t></is>'
            yield row, column, f'{start} t="inlineStr">{text}</c>'
        else:
            yield row, column, f"{start}/>" if shown is None else f"{start}><v>{shown:.15g}</v></c>"


@lru_cache(maxsize=256)
def _numbers_template(left: int, right: int, style: int) -> str:
    letters = LETTERS[left : right + 1]
    return "".join(f'<c r="{column}{{row}}" s="{style}"><v>%.15g</v></c>' for column in letters)


def _strip(strip: Strip, index: int, style: int) -> str:
    row, letters = str(strip.row), LETTERS[strip.left : strip.right + 1]
    if not strip.formula:
        template = _numbers_template(strip.left, strip.right, style).replace("{row}", row)
        return template % tuple(strip.shown)
    escaped = strip._replace(formula=_formula(strip.formula))
    if strip.is_array:
        texts = zip(letters, escaped.formulas(), strict=True)
        formulas = [f'<f t="array" ref="{column}{row}">{text}</f>' for column, text in texts]
    else:
        # A spreadsheet program parses a shared formula only once.
        shared, cells = f'<f t="shared" si="{index}"', f"{letters[0]}{row}:{letters[-1]}{row}"
        formulas = [f"{shared}/>"] * len(letters)
        formulas[0] = f'{shared} ref="{cells}">{escaped.formula_in(strip.left)}</f>'
    styled = f'{row}" s="{style}"'
    return "".join(
        [
            f'<c r="{column}{styled} t="str">{formula}<v>{_text(shown)}</v></c>'
            if type(shown) is str
            else f'<c r="{column}{styled}>{formula}<v>{shown:.15g}</v></c>'
            for column, formula, shown in zip(letters, formulas, strip.shown, strict=True)
        ]
    )


def _block(cells: Ref, numbers: Floats) -> str:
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
    return "".join(pieces.ravel().tolist())
