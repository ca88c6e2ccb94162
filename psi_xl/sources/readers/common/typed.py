"""What the formats share whose columns come with names and types."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa

from psi_xl.errors import InputError, PsiXlError
from psi_xl.kernel.column import clean_text
from psi_xl.sources.cells import from_objects, without_wrapping
from psi_xl.sources.population import Event, ReadOptions
from psi_xl.sources.table import BATCH_ROWS, SourceTable, unnamed


@contextmanager
def reading_as(form: str, path: Path) -> Iterator[None]:
    """Put a library's failure in words. Its own message may quote a value, so it is left out."""
    try:
        yield
    except PsiXlError:
        raise
    except PermissionError:
        raise InputError(f"{path.name} is locked. Close the program that has it open.") from None
    except Exception as error:  # On a damaged file, these libraries raise errors of every kind.
        if isinstance(error, UnicodeError) or re.search("encoding|character set", str(error)):
            raise InputError(
                f"{path.name} holds text that is not in the encoding that was expected. "
                "Name its encoding with --encoding."
            ) from None
        raise InputError(
            f"{path.name} cannot be read as {form}. It may be of a kind that psi-xl does not "
            "know, or else truncated or damaged. If its own program opens it, export it as CSV."
        ) from None


def typed_table(
    source: Path | str,
    form: str,
    names: Iterable[object],
    batches: Callable[[], Iterable[pa.RecordBatch]],
    reading: ReadOptions,
) -> SourceTable:
    """`source` is a file, or a frame's label. `batches` starts from the top each time."""
    path = source if isinstance(source, Path) else None
    name = path.name if path else str(source)
    header = [clean_text(str(column)) for column in names]
    given = []
    for place, column in enumerate(header):
        # This is what Arrow calls a frame's index that has no name.
        index = re.fullmatch(r"__index_level_(\d+)__", column)
        if index or not column:
            header[place] = unnamed(int(index[1]) if index else place, header)
            given.append(header[place])
    if not header:
        raise InputError(f"{name} has no columns.")

    def read(skipped: Counter[str]) -> Iterator[pa.RecordBatch]:
        for batch in batches():
            for start in range(0, len(batch), BATCH_ROWS):
                part = batch[start : start + BATCH_ROWS]
                yield batch_of(map(_ordinary, part.schema, part.columns))

    events = [Event("unnamed_columns", {"file": name, "names": ", ".join(given)})] if given else []
    label = path.stem if path else name
    return SourceTable(name, label, form, header, read, path, reading.decimal or ".", events)


def _ordinary(field: pa.Field, cells: pa.Array) -> pa.Array:
    """pandas saves a Period as a count, with its unit beside it. Other types need no pandas."""
    if isinstance(field.type, pa.ExtensionType) and field.type.extension_name == "pandas.period":
        unit, cells = field.type.freq, cells.storage
    elif (field.metadata or {}).get(b"ARROW:extension:name") == b"pandas.period":
        unit = json.loads(field.metadata[b"ARROW:extension:metadata"])["freq"]
    else:
        return without_wrapping(cells)
    import pandas as pd

    counts = cells.dictionary_encode()
    periods = [pd.Period(ordinal=count, freq=unit) for count in counts.dictionary.to_pylist()]
    return from_objects(periods).take(counts.indices)


def batch_of(columns: Iterable[pa.Array]) -> pa.RecordBatch:
    """Columns are known by their places, so the batch's own names do not matter."""
    arrays = list(columns)
    return pa.record_batch(arrays, list(map(str, range(len(arrays)))))
