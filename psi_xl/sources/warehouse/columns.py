"""A table's columns as expressions, and what the engine returns as arrays."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import ibis
import numpy as np
import pyarrow as pa

from psi_xl.kernel.column import Floats
from psi_xl.kernel.numerals import parse_number
from psi_xl.sources.cells import read_numbers, to_arrow
from psi_xl.sources.population import (
    Event,
    Reading,
    find_column,
)
from psi_xl.sources.warehouse import queries
from psi_xl.sources.warehouse.connection import Connection


class Columns:
    def __init__(self, connection: Connection, reading: Reading) -> None:
        self._connection, self._table, self.reading = connection, connection.table, reading
        self.where = connection.name
        self.events: list[Event] = []
        self.names: Sequence[str] = list(self._table.columns)
        self.weight = self.number(reading.weight) if reading.weight else queries.exact(1.0)

    def column(self, name: str) -> Any:
        return self._table[find_column(name, self.names, self.where)]

    def is_number(self, name: str) -> bool:
        kind = self.column(name).type()
        return bool(kind.is_numeric() or kind.is_boolean())

    def text(self, name: str) -> Any:
        column = self.column(name)
        return (column.cast("date") if column.type().is_timestamp() else column).cast("string")

    def number(self, name: str, without: Sequence[float] = ()) -> Any:
        """A column as doubles. Text that is no plain number is NULL here."""
        column, kind = self.column(name), self.column(name).type()
        if kind.is_boolean():
            column = column.cast("int32")
        elif kind.is_decimal() or kind.is_float32():
            column = column.cast("string")
        elif not kind.is_numeric():
            text = self.text(name)
            column = text.re_search(queries.PLAIN_NUMBER).ifelse(text.strip(), ibis.null("string"))
        number = column.cast("float64")
        marks = (parse_number(word) for word in self.reading.missing)
        absent = [queries.exact(n) for n in (*marks, *without) if n is not None and n == n]
        number = (
            number.isnan().ifelse(ibis.null("float64"), number) if kind.is_floating() else number
        )
        return number.isin(absent).ifelse(ibis.null("float64"), number) if absent else number

    def fetch(self, stage: str, query: Any) -> dict[str, pa.Array]:
        self.reading.progress(stage, 0, None)
        return self._connection.fetch(query)

    def is_plain(self, name: str) -> Any:
        return self.text(name).re_search(queries.PLAIN_NUMBER).fill_null(False)


def floats(cells: pa.Array) -> Floats:
    return read_numbers(cells, ".")


def by_variable(
    found: Mapping[str, pa.Array], names: Sequence[str]
) -> Iterator[tuple[str, dict[str, pa.Array]]]:
    variables = floats(found["variable"])
    for place, name in enumerate(names):
        if len(rows := to_arrow(np.flatnonzero(variables == place))):
            yield name, {key: cells.take(rows) for key, cells in found.items()}
