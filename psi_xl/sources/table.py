"""One file, sheet or frame as batches of Arrow columns."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa

from psi_xl import limits
from psi_xl.errors import InputError
from psi_xl.kernel.numerals import DecimalMark
from psi_xl.sources.population import Event, name_key

BATCH_ROWS = 65_536


@dataclass
class SourceTable:
    """`label` names its period if no column does. A column that is not read is "" in `header`.

    `read` starts again from the top each time, and counts the rows that it skips by reason.
    `own_decimals` has, by place, the columns whose decimal mark need not be the table's.
    """

    name: str
    label: str
    form: str
    header: Sequence[str]
    read: Callable[[Counter[str]], Iterator[pa.RecordBatch]]
    path: Path | None = None
    decimal: DecimalMark = "."
    events: list[Event] = field(default_factory=list)
    own_decimals: Mapping[int, DecimalMark] = field(default_factory=dict)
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

    def decimal_of(self, column: str) -> DecimalMark:
        return self.own_decimals.get(self.places[name_key(column)], self.decimal)

    def where(self, column: str) -> str:
        return f"{self.name}, column {column!r}"


def unnamed(place: int, taken: Sequence[str]) -> str:
    """The name for a column with a blank header, as pandas gives it."""
    keys = set(map(name_key, taken))
    while name_key(f"Unnamed: {place}") in keys:
        place += 1
    return f"Unnamed: {place}"


def sha256(path: Path | None) -> str | None:
    if path is None:
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
