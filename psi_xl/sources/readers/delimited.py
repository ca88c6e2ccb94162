"""CSV, TSV and other delimited text, plain or compressed."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from psi_xl.errors import InputError
from psi_xl.sources.cells import to_numpy
from psi_xl.sources.layout import is_footnote, tidy
from psi_xl.sources.population import ReadOptions, match_column
from psi_xl.sources.readers.common.decimals import decimal_marks
from psi_xl.sources.readers.common.header import HEAD_ROWS, Body, Row, find_header, name_columns
from psi_xl.sources.readers.common.text import (
    check_last_character,
    encoding_of,
    is_packed,
    open_bytes,
    open_text,
    unpacked_name,
    wrong_encoding,
)
from psi_xl.sources.table import SourceTable

_BLOCK_BYTES = 1 << 22
_LONGEST_LINE = 1 << 22
_HEAD_CHARACTERS = 1 << 18
_FEWEST_HEAD_LINES = 20
# Longer than any name may be. The rest of a cell says nothing about the layout.
_CELL_CHARACTERS = 300
_DELIMITERS = "\t;,|"
# No address or remark has this many lines with just as many delimiters as a row.
_MANY_LINES = 10


@dataclass(frozen=True)
class _Layout:
    """`skip` counts the lines above the data, and `notes` those that are titles or remarks."""

    encoding: str
    delimiter: str
    header: Sequence[str]
    skip: int
    notes: int
    body: Body


def open_tables(path: Path, reading: ReadOptions) -> list[SourceTable]:
    encoding, events = encoding_of(path, reading.encoding)
    lines, is_whole = _first_lines(path, encoding)
    if encoding.startswith("utf-8") and not is_packed(path):
        check_last_character(path)
    # The csv module's own limit is 128 kB, for the whole process.
    csv.field_size_limit(max(csv.field_size_limit(), sum(map(len, lines))))
    delimiter = _delimiter(lines)
    parser = csv.reader(lines, delimiter=delimiter)
    head, ends = [], [0]
    for row in parser:
        head.append([cell[:_CELL_CHARACTERS] for cell in row])
        ends.append(parser.line_num)
    found = find_header(head, path.name, reading)
    # The last row may go on past the lines that were read.
    rows = head[found.start :] if is_whole else head[found.start : -1]
    aligned = _aligned(found.cells, rows or head[-1:], reading)
    rows = [row for row in rows if len(row) == len(aligned)]
    header, named = name_columns(aligned, rows, path.name, reading)
    decimal, own_decimals = (
        (reading.decimal, {})
        if reading.decimal
        else decimal_marks(rows, header, "." if delimiter == "," else None, path.name)
    )
    layout = _Layout(encoding, delimiter, header, ends[found.start], found.notes, Body(rows))
    table = SourceTable(
        name=path.name,
        label=unpacked_name(path).stem,
        form=f"CSV, {encoding}",
        header=header,
        read=partial(_read, path, layout),
        path=path,
        decimal=decimal,
        own_decimals=own_decimals,
        events=events + named,
    )
    return [table]


def _first_lines(path: Path, encoding: str) -> tuple[list[str], bool]:
    """The lines by which the layout is judged, and whether they are the whole file."""
    lines: list[str] = []
    size = 0
    with open_text(path, encoding) as text:
        while line := text.readline(_LONGEST_LINE):
            if len(line) == _LONGEST_LINE:
                raise InputError(f"{path.name}, line {len(lines) + 1}, is over 4 MB long.")
            lines.append(line)
            size += len(line)
            if len(lines) >= (_FEWEST_HEAD_LINES if size > _HEAD_CHARACTERS else HEAD_ROWS):
                return lines, False
    return lines, True


def _delimiter(lines: list[str]) -> str:
    """The one that splits most lines alike. Spaces are taken only as R's write.table uses them."""
    if lines and re.fullmatch(r'"[^"]*"( "[^"]*")+\s*', lines[0]):
        return " "
    best = max(_DELIMITERS, key=partial(_regularity, lines))
    if _regularity(lines, best)[0]:
        return best
    # Without quotes, two words may well be one value, as "36 months" is.
    rows, width = _regularity(lines[1:], " ")
    is_regular = width > 2 and rows == sum(bool(line.strip()) for line in lines[1:101])
    return " " if is_regular and len(lines[0].split()) in (width - 1, width) else best


def _regularity(lines: list[str], delimiter: str) -> tuple[int, int]:
    """How many lines split into the same number of fields, and into how many."""
    widths = Counter(len(row) for row in csv.reader(lines[:100], delimiter=delimiter) if row)
    width, rows = widths.most_common(1)[0] if widths else (0, 0)
    return (rows, width) if width > 1 else (0, 0)


def _aligned(header: list[str], rows: Sequence[Row], reading: ReadOptions) -> list[str]:
    """The header with a cell for each field of the rows.

    Some exports end each row, or only the header, with one more delimiter. R starts each row
    with a name that has no header.
    """
    widths = Counter(len(row) for row in rows if row)
    width = widths.most_common(1)[0][0] if widths else len(header)
    if any(header[width:]):
        return header
    usual = [row for row in rows if len(row) == width]
    if width == len(header) + 1 and _start_with_row_names(usual, header, reading):
        return ["", *header]
    if header and any(any(row[len(header) :]) for row in usual):
        # A delimiter inside a value, such as 1,200 with no quotes, would shift every column.
        return header
    return (header + [""] * width)[:width]


def _start_with_row_names(rows: Sequence[Row], header: list[str], reading: ReadOptions) -> bool:
    if not any(row[-1] for row in rows) or len({row[0] for row in rows}) < len(rows):
        return False
    period = match_column(reading.period or "", header)
    return not period or Body(rows).kinds[header.index(period)] != "date"


def _read(path: Path, layout: _Layout, skipped: Counter[str]) -> Iterator[pa.RecordBatch]:
    skipped["footnote"] += layout.notes
    try:
        yield from tidy(_parse(path, layout, skipped), skipped)
    except UnicodeError as error:
        raise wrong_encoding(path, layout.encoding, error) from None
    except pa.ArrowInvalid as error:
        # Arrow's message may quote a row, so it is not passed on.
        if "UTF8" in str(error):
            raise wrong_encoding(path, layout.encoding, error) from None
        if "straddl" in str(error):
            raise InputError(
                f"{path.name} has a quote that is never closed, or a row of several megabytes."
            ) from None
        if "Empty CSV" in str(error) or "Could not skip" in str(error):
            return
        raise InputError(f"{path.name} is truncated or damaged.") from None


def _parse(path: Path, layout: _Layout, skipped: Counter[str]) -> Iterator[pa.RecordBatch]:
    width = len(layout.header)
    faults: list[str] = []
    ragged_lines: list[int] = []

    def on_ragged_row(row: pyarrow.csv.InvalidRow) -> str:
        ragged_lines.append(row.number)
        first_line, *more = row.text[: width * _CELL_CHARACTERS].splitlines() or [""]
        cells = next(
            csv.reader([first_line[: _CELL_CHARACTERS * 100]], delimiter=layout.delimiter), []
        )
        # Older Windows tools end a file with Ctrl-Z.
        if not more and not any(cell.strip().strip("\x1a") for cell in cells):
            skipped["empty"] += 1
        elif not any(layout.delimiter in line for line in more) and is_footnote(cells, width):
            skipped["footnote"] += 1
        elif not faults:
            cause = (
                "A quote there is never closed, or is closed on a later line."
                if more
                else "The file is truncated or damaged."
                if row.actual_columns < width
                else f"A value that holds {layout.delimiter!r} needs quotes around it."
            )
            faults.append(
                f"{path.name}, line {row.number}, has {row.actual_columns} fields where the "
                f"header has {width}. {cause}"
            )
        return "skip"

    # Every column is read as text: only the baseline may decide what is a number.
    names = [str(place) for place in range(width)]
    has_quotes = _may_hold_quotes(path)
    with open_bytes(path) as stream:
        batches = pyarrow.csv.open_csv(
            stream,
            pyarrow.csv.ReadOptions(
                use_threads=False,
                # Each column of a batch has a fixed cost, so a wide table needs large ones.
                block_size=_BLOCK_BYTES * min(1 + width // 50, 8),
                skip_rows=layout.skip,
                column_names=names,
                encoding=layout.encoding.removesuffix("-sig"),
            ),
            pyarrow.csv.ParseOptions(
                delimiter=layout.delimiter,
                newlines_in_values=has_quotes,
                ignore_empty_lines=False,
                invalid_row_handler=on_ragged_row,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
        lines_before = layout.skip
        for batch in batches:
            if faults:
                break
            if has_quotes and (stray := _stray_quote(batch, layout)):
                row, place = stray
                line = lines_before + row + 1
                for ragged in ragged_lines:
                    line += ragged <= line
                raise InputError(
                    f"{path.name}, line {line}, column {layout.header[place] or place + 1!r}: a "
                    "quote is never closed on its line, and swallows the rows after it. Remove it."
                )
            lines_before += len(batch)
            yield batch
    if faults:
        raise InputError(faults[0])


def _may_hold_quotes(path: Path) -> bool:
    """Below the first line. With none, the parser need not look for line breaks in values."""
    if is_packed(path):
        return True
    with path.open("rb") as file:
        ends_lines_in_cr = b"\r" in file.readline(_LONGEST_LINE).rstrip()
        return ends_lines_in_cr or any(b'"' in b for b in iter(partial(file.read, 1 << 18), b""))


def _stray_quote(batch: pa.RecordBatch, layout: _Layout) -> tuple[int, int] | None:
    """The row and the column of a cell that has swallowed other rows. No parser objects to it."""
    for place, cells in enumerate(batch.columns):
        buffer = cells.buffers()[2]
        text = b"" if buffer is None else buffer.to_pybytes()
        if b"\n" not in text and b"\r" not in text:
            continue
        # A swallowed line break brings the delimiters of a whole row with it.
        delimiters = to_numpy(pc.count_substring(cells, layout.delimiter), np.int32, -1)
        for row in np.flatnonzero(delimiters >= batch.num_columns - 1).tolist():
            if _holds_rows(cells[row].as_py(), place, layout):
                return row, place
    return None


def _holds_rows(cell: str, place: int, layout: _Layout) -> bool:
    """Whether a cell's lines are rows of the table, and not those of an address or a remark."""
    width = len(layout.header)
    lines = [line.split(layout.delimiter) for line in cell.splitlines()[:100] if line]
    if len(lines) < 2:
        return False
    if sum(len(line) == width for line in lines) >= max(_MANY_LINES, len(lines) / 2):
        return True
    # The first line starts in the cell's own column, and the last may end there.
    lines[0] = [""] * place + lines[0]
    shaped = [line for line in lines if len(line) == width]
    shaped += [lines[-1]] if len(lines[-1]) == place + 1 < width else []
    others = ([*line[:place], "", *line[place + 1 :]] if width > 1 else line for line in shaped)
    verdicts = [layout.body.compare(line) for line in others]
    fits, misfits = sum(fit for fit, _ in verdicts), sum(misfit for _, misfit in verdicts)
    return len(shaped) > len(lines) / 2 and fits > 2 * misfits
