"""Leaving out the empty rows, totals and notes that people put in and under a table."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa

from psi_xl.sources.cells import as_mask, cell_text, to_arrow
from psi_xl.sources.periods import looks_like_date

_FOOT_ROWS = 10
_TOTAL = re.compile(r"((grand |sub)?totals?|sum|合\s*计|总\s*计|小计|汇总)\s*[:：]?", re.IGNORECASE)
_NOTE = re.compile(
    r"(notes?|sources?|注|备注|说明|数据来源|制表人?)\s*[:：]|(generated|exported|printed)\b"
    r"|[#*] |\(?\d+ rows?\b",
    re.IGNORECASE,
)


def is_total(text: str) -> bool:
    return bool(_TOTAL.fullmatch(text))


def is_footnote(cells: Sequence[str], width: int) -> bool:
    """Whether a line is a total or a remark instead of a row of the table."""
    filled = [cell.strip() for cell in cells if cell.strip()]
    if not filled or is_total(filled[0]):
        return bool(filled)
    if len(filled) > max(1, width / 2) or looks_like_date(filled[0]):
        return False
    is_sentence = len(filled[0].split()) > 2 or (len(filled[0]) > 5 and not filled[0].isascii())
    return bool(_NOTE.match(filled[0])) or (width > 2 and len(filled) == 1 and is_sentence)


def tidy(batches: Iterable[pa.RecordBatch], skipped: Counter[str]) -> Iterator[pa.RecordBatch]:
    """The batches without their empty rows, and without totals or notes at the foot."""
    held: list[pa.RecordBatch] = []
    for batch in batches:
        held.append(_without_empty_rows(batch, skipped))
        while sum(map(len, held[1:])) > 2 * _FOOT_ROWS:
            yield held.pop(0)
    if held:
        yield _without_foot(pa.concat_batches(held), skipped)


def _without_empty_rows(batch: pa.RecordBatch, skipped: Counter[str]) -> pa.RecordBatch:
    # In a table of one column, an empty row is a missing value.
    if batch.num_columns == 1 or not all(column.null_count for column in batch.columns):
        return batch
    filled = np.flatnonzero(np.any([as_mask(cells.is_valid()) for cells in batch.columns], axis=0))
    skipped["empty"] += len(batch) - len(filled)
    return batch.take(to_arrow(filled))


def _without_foot(batch: pa.RecordBatch, skipped: Counter[str]) -> pa.RecordBatch:
    rows = len(batch)
    while rows:
        cells = [cell_text(column[rows - 1].as_py()) or "" for column in batch.columns]
        if not any(cells):
            skipped["empty"] += 1
        elif is_footnote(cells, len(cells)) and not _is_a_level(batch[:rows], cells):
            skipped["footnote"] += 1
        else:
            break
        rows -= 1
    return batch[:rows]


def _is_a_level(batch: pa.RecordBatch, last_row: Sequence[str]) -> bool:
    """Whether the last row's first text stands above it too, and so is data after all."""
    place = next(place for place, cell in enumerate(last_row) if cell)
    return last_row[place] in batch.column(place)[:-1].to_pylist()
