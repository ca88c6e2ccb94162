"""One file, sheet or frame as batches of Arrow columns."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa

from psi_xl import limits
from psi_xl.errors import InputError
from psi_xl.kernel.numerals import DecimalMark
from psi_xl.sources.population import Event, name_key

BATCH_ROWS = 65_536


@dataclass
class Table:
    """`label` names its period if no column does. An unnamed column is "" in `header`.

    `read` starts again from the top each time, and counts the rows that it skips by reason.
    """

    name: str
    label: str
    form: str
    header: Sequence[str]
    read: Callable[[Counter[str]], Iterator[pa.RecordBatch]]
    path: Path | None = None
    decimal: DecimalMark = "."
    events: list[Event] = field(default_factory=list)
    places: dict[str, int] = field(init=False)

    def __post_init__(self) -> None:
        limits.COLUMNS.check(len(self.header), self.name)
        self.places = {}
        for place, column in enumerate(self.header):
            limits.NAME_LENGTH.check(len(column), f"{self.name}, column {place + 1}")
            first = self.places.setdefault(name_key(column), place) if column else place
            if first != place:
                raise InputError(
                    f"{self.name}: the header {column!r} is repeated, in columns {first + 1} "
                    f"and {place + 1}. Give each column its own name."
                )

    @property
    def columns(self) -> list[str]:
        return [column for column in self.header if column]

    def where(self, column: str) -> str:
        return f"{self.name}, column {column!r}"


def sha256(path: Path | None) -> str | None:
    if path is None:
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
