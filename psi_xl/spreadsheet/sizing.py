"""Column widths and row heights that show each cell whole."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any
from unicodedata import east_asian_width

from psi_xl.spreadsheet.engine import Finished
from psi_xl.spreadsheet.sheet import Sheet

ROW_HEIGHT = 16.0
USUAL_WIDTH = 11.0
_WIDEST_LABEL = 44
# Any column of counts has room for a count under this.
_NARROW = 100_000
_HIGHEST_ROW = 409


@lru_cache(maxsize=8192)
def text_width(text: str) -> float:
    """In digits of the workbook's font, for 10-point text. Chinese is twice as wide."""
    return sum(
        2.0 if east_asian_width(letter) in "WF" else 1.15 if letter.isupper() else 0.93
        for letter in text
    )


def label_width(text: str) -> float:
    return min(text_width(text) + 3, _WIDEST_LABEL)


def fit(sheet: Sheet, cells: Sequence[Finished]) -> tuple[dict[int, float], dict[int, float]]:
    """The widths by column, and the heights of the rows that need more than the usual."""
    widths = dict(sheet.widths)
    wrapped = []
    heights = {row: _height(10, lines) for row, lines in sheet.lines.items()}
    for row, column, _, style, shown in cells:
        if isinstance(shown, str):
            if style.wrap:
                wrapped.append((row, column, shown))
            if style.size > 10:
                heights[row] = max(heights.get(row, 0), style.size + 10)
        elif shown is None or not style.fit or (style.format != "General" and shown < _NARROW):
            continue
        else:
            shown = f"{shown:.11g}" if style.format == "General" else f"{shown:,.0f}"
        if style.fit:
            widths[column] = max(widths.get(column, USUAL_WIDTH), label_width(shown))
    for strip in (strip for strip in sheet.strips if strip.style.fit):
        shown_here: set[Any] = set(strip.shown)
        texts = [text for text in shown_here if type(text) is str] or [f"{max(shown_here):,.0f}"]
        if (width := max(map(label_width, texts))) > USUAL_WIDTH:
            widths |= {column: max(widths.get(column, 0), width) for column in strip.columns}
    for row, column, text in wrapped:
        lines = _lines(text, widths.get(column, USUAL_WIDTH) - 1.5)
        if lines > 1:
            heights[row] = max(heights.get(row, 0), _height(10, lines))
    return widths, heights


def _height(size: float, lines: int) -> float:
    return min(lines * (size + 4) + 4, _HIGHEST_ROW)


@lru_cache(maxsize=8192)
def _lines(text: str, room: float) -> int:
    lines = 0
    for paragraph in text.split("\n"):
        lines, used = lines + 1, 0.0
        for word in paragraph.split(" "):
            width = text_width(word)
            if used and used + width > room and (word.isascii() or width < room / 4):
                lines, used = lines + 1, 0.0
            extra = max(0, math.ceil((used + width) / room) - 1)
            lines, used = lines + extra, used + width - extra * room + 0.5
    return lines
