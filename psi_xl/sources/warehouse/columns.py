"""A table's columns as expressions, and what the engine returns as arrays."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import ibis
import numpy as np
import pyarrow as pa

from psi_xl.errors import InputError
from psi_xl.kernel.column import Floats
from psi_xl.kernel.numerals import parse_number
from psi_xl.sources.cells import read_numbers, to_arrow
from psi_xl.sources.periods import TIME, ZONED_TIME, looks_like_date, time_separator
from psi_xl.sources.population import (
    Event,
    ReadOptions,
    find_column,
    match_column,
)
from psi_xl.sources.warehouse import queries
from psi_xl.sources.warehouse.connection import Connection

# The rows that are searched for a timestamp among text.
_SAMPLE_ROWS = 10_000
_ISO_DAY = len("2024-01-31")


def _engine_function(name: str, arguments: tuple[str, ...], result: str) -> Any:
    """A function of the engine's own, for which Ibis has no word."""

    def of_one(value: Any) -> None: ...

    def of_two(first: Any, second: Any) -> None: ...

    shape = of_one if len(arguments) == 1 else of_two
    return ibis.udf.scalar.builtin(shape, name=name, signature=(arguments, result))


_timezone = _engine_function("timezone", ("string", "timestamp('UTC')"), "timestamp")
_convert_timezone = _engine_function(
    "convert_timezone", ("string", "timestamp('UTC')"), "timestamp"
)
_typeof = _engine_function("typeof", ("timestamp",), "string")


class Columns:
    def __init__(self, connection: Connection, reading: ReadOptions) -> None:
        self._connection, self._table, self.reading = connection, connection.table, reading
        self.where = connection.name
        self.events: list[Event] = []
        self.names: Sequence[str] = list(self._table.columns)
        self._period = match_column(reading.period, self.names) if reading.period else None
        self.weight = self.number(reading.weight) if reading.weight else queries.exact(1.0)

    def column(self, name: str) -> Any:
        return self._table[find_column(name, self.names, self.where)]

    def is_number(self, name: str) -> bool:
        kind = self.column(name).type()
        return bool(kind.is_numeric() or kind.is_boolean())

    def text(self, name: str) -> Any:
        column = self.column(name)
        if find_column(name, self.names, self.where) == self._period:
            return self._days
        return (column.cast("date") if column.type().is_timestamp() else column).cast("string")

    @cached_property
    def _days(self) -> Any:
        """The period's column without its times of day, so that the engine groups by day."""
        column = self._table[self._period]
        kind = column.type()
        if kind.is_string():
            return self._days_in_text(column)
        if kind.is_timestamp() and (kind.timezone or self._is_zoned_in_spark(column)):
            zone = self.reading.time_zone or self._connection.own_time_zone()
            self._name_zone(zone or kind.timezone)
            column = self._on_the_clock(column, zone) if zone else column
        return (column.cast("date") if kind.is_timestamp() else column).cast("string")

    def _is_zoned_in_spark(self, column: Any) -> bool:
        """Ibis gives Spark's timestamp, which is an instant, the same type as its timestamp_ntz."""
        if self._connection.engine != "pyspark":
            return False
        found = self._connection.fetch(self._table.select(kind=_typeof(column)).limit(1))
        return "timestamp" in found["kind"].to_pylist()

    def _days_in_text(self, column: Any) -> Any:
        """One row shows the spelling. Text that is spelt otherwise is grouped as it stands."""
        top = self._table.select(text=column).limit(_SAMPLE_ROWS)
        found = self._connection.fetch(top.filter(top.text.like("%:%")).limit(1))
        example = "".join(found["text"].to_pylist())
        if not looks_like_date(example):
            return column
        # A regular expression takes several times as long, so it is the last resort.
        is_iso = re.match(rf"\d{{4}}-\d\d-\d\d{TIME}", example)
        if is_iso and all(len(mark) <= _ISO_DAY for mark in self.reading.missing):
            days = column.substr(0, _ISO_DAY)
        elif separator := time_separator(example):
            day = column.substr(0, column.find(separator))
            days = column.like(f"%_{separator}%:%").ifelse(day, column)
        else:
            days = column.re_replace(f"{TIME}.*", "")
        if not (offset := re.search(ZONED_TIME, example)):
            return days
        zone = self.reading.time_zone
        self._name_zone(zone or (f"UTC{offset[2]}" if offset[2][0] in "+-" else "UTC"))
        if not zone:
            return days
        moved = self._on_the_clock(column.cast("timestamp('UTC')"), zone)
        return column.re_search(ZONED_TIME).ifelse(moved.cast("date").cast("string"), days)

    def _on_the_clock(self, instants: Any, zone: str) -> Any:
        """Instants as the clocks of `zone` show them. The user's session is left as it is."""
        engine = self._connection.engine
        if engine in ("duckdb", "postgres"):
            return _timezone(zone, instants)
        if engine == "pyspark":
            return _convert_timezone(zone, instants)
        raise InputError(
            f"{self.where}: --time-zone does not work on {engine}. "
            "Give --period a column of local dates, from a view if need be."
        )

    def _name_zone(self, zone: str) -> None:
        self.events.append(Event("time_zone", {"name": self._period or "", "zone": zone}))

    def number(self, name: str) -> Any:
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
        absent = [queries.exact(n) for n in marks if n is not None and n == n]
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
