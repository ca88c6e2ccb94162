"""Tables as chunks of typed columns, read as often as needed and worked on in parallel."""

import os
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

import numpy as np
import pyarrow as pa

from psi_xl import limits
from psi_xl.errors import InputError, some_of
from psi_xl.kernel.bins import Bins
from psi_xl.kernel.column import (
    Column,
    Floats,
    Integers,
    Levels,
    Mask,
    WordAmongNumbers,
    as_weights,
)
from psi_xl.sources.cells import read_levels, read_numbers, to_arrow
from psi_xl.sources.grouping import Grouper
from psi_xl.sources.periods import moment_of, period_in_name, refuse_counts
from psi_xl.sources.population import (
    Event,
    Group,
    Input,
    ReadOptions,
    find_column,
    name_key,
    stray_word,
)
from psi_xl.sources.readers.common.text import is_packed, unpacked_sha256
from psi_xl.sources.readers.common.timestamps import read_days
from psi_xl.sources.table import SourceTable, sha256

T = TypeVar("T")
# Data up to this size is parsed once and kept. More is read again, so that memory stays flat.
_KEPT_BYTES = 250_000_000
WORKERS = min(4, os.cpu_count() or 1)


@dataclass(frozen=True)
class Chunk:
    table: SourceTable
    batch: pa.RecordBatch
    reading: ReadOptions
    grouper: Grouper
    # The period's column without its times of day, if the table has that column.
    days: Levels | None
    # Each row's bin, by column. It is kept for the passes that follow.
    indexes: dict[str, tuple[Bins, Integers]] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.batch)

    def has(self, column: str) -> bool:
        return name_key(column) in self.table.places

    def only(self, rows: Mask) -> "Chunk":
        if rows.all():
            return self
        batch = self.batch.take(to_arrow(np.flatnonzero(rows)))
        return replace(self, batch=batch, days=None if self.days is None else self.days[rows])

    def cells(self, column: str) -> pa.Array:
        if not self.has(column):
            find_column(column, self.table.columns, self.table.name)
        return self.batch.column(self.table.places[name_key(column)])

    def levels(self, column: str) -> Levels:
        return read_levels(self.cells(column), self.reading.missing)

    def try_numbers(self, column: str) -> Floats:
        return read_numbers(self.cells(column), self.table.decimal_of(column), self.reading.missing)

    def numbers(self, column: str) -> Floats:
        try:
            return self.try_numbers(column)
        except WordAmongNumbers as error:
            raise stray_word(self.table.where(column), error) from None

    def conformed(self, column: str, bins: Bins) -> Column:
        if bins.kind == "text" or bins.is_blank:
            return bins.conform(self.levels(column), self.table.decimal)
        return self.numbers(column)

    def index(self, column: str, bins: Bins, values: Column | None = None) -> Integers:
        """Each row's bin. `values` spares reading the column again."""
        if column not in self.indexes or self.indexes[column][0] is not bins:
            values = self.conformed(column, bins) if values is None else values
            self.indexes[column] = bins, bins.index(values)
        return self.indexes[column][1]

    def weights(self) -> Floats | None:
        name = self.reading.weight
        if name is None:
            return None
        return as_weights(self.numbers(name), len(self), f"{self.table.where(name)}: weights")

    def groups(self) -> tuple[Integers, list[Group | None]]:
        segment = self.reading.segment
        return self.grouper.groups(len(self), self.days, self.levels(segment) if segment else None)


class Chunks:
    """The rows of some tables. After one pass, `inputs` and `skipped` account for them all."""

    def __init__(self, tables: Sequence[SourceTable], reading: ReadOptions) -> None:
        self.tables = tables
        self.name = tables[0].name + (f" and {len(tables) - 1} more" if len(tables) > 1 else "")
        self.period_place = f"{self.name}, column {reading.period!r}" if reading.period else ""
        self.inputs: list[Input] = []
        self._zones: set[str] = set()
        self._unread: dict[str, set[int]] = defaultdict(set)
        self.skipped: Counter[str] = Counter()
        self._reading = reading
        self._kept: list[Chunk] | None = None
        self._groupers = [
            Grouper(reading, table.name, table.label, partial(self._all_dates, table))
            for table in tables
        ]
        for table in tables:
            # In an update, a file that is named for its period needs no column to say so.
            is_named = reading.period_may_be_in_name and moment_of(
                period_in_name(table.label, reading.every)
            )
            if reading.period and not is_named:
                find_column(reading.period, table.columns, table.name)

    @property
    def events(self) -> list[Event]:
        """What the readers point out. It is complete after one pass."""
        events = [event for table in self.tables for event in table.events]
        for name, places in self._unread.items():
            names = ", ".join(f"#{place + 1}" for place in sorted(places))
            events.append(Event("columns_not_read", {"file": name, "names": names}))
        if self._zones:
            zones = ", ".join(sorted(self._zones))
            events.append(Event("time_zone", {"name": self._reading.period or "", "zone": zones}))
        return _once_for_all_files(events)

    def _days(self, table: SourceTable, batch: pa.RecordBatch) -> Levels | None:
        reading = self._reading
        if not reading.period or name_key(reading.period) not in table.places:
            return None
        cells, where = (
            batch.column(table.places[name_key(reading.period)]),
            table.where(reading.period),
        )
        days, zones = read_days(cells, reading.time_zone, reading.missing, where)
        self._zones |= zones
        # Otherwise some years of SAS's day numbers would be refused as too many periods.
        if len(days.names) > limits.PERIODS.most:
            refuse_counts(days.names, where)
        return days

    def _all_dates(self, table: SourceTable) -> set[str]:
        found = (self._days(table, batch) for batch in table.read(Counter()))
        return {name for days in found if days for name in days.names}

    def _note_unread(self, table: SourceTable, batch: pa.RecordBatch) -> None:
        """A column with no header is not read if it starts out empty, but it may not stay so."""
        for place, cells in enumerate(batch.columns):
            if (
                not table.header[place]
                and cells.null_count < len(cells)
                and read_levels(cells).names
            ):
                self._unread[table.name].add(place)

    def map(self, work: Callable[[Chunk], T], stage: str) -> Iterator[T]:
        """`work` on each chunk, in order. Arrow and numpy let the threads run side by side."""
        total, done = sum(found.rows for found in self.inputs) or None, 0
        with ThreadPoolExecutor(WORKERS) as pool:
            pending: deque[Future[T]] = deque()
            for chunk in self._read(pool) if self._kept is None else self._kept:
                pending.append(pool.submit(work, chunk))
                done += len(chunk)
                self._reading.progress(stage, done, total)
                if len(pending) > WORKERS:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()

    def _refuse_copy(self, place: int) -> None:
        """A file that was downloaded twice would double its periods' rows."""
        table, own = self.tables[place], self.inputs[place]
        has_dates = self._reading.period and name_key(self._reading.period) in table.places
        for other, read, grouper in zip(self.tables, self.inputs, self._groupers, strict=False):
            if other.path == table.path or not (table.path and other.path):
                continue
            is_copy = read.sha256 == own.sha256 or (
                read.rows == own.rows
                and (is_packed(table.path) or is_packed(other.path))
                and unpacked_sha256(table.path) == unpacked_sha256(other.path)
            )
            if is_copy and (has_dates or grouper.only_period == self._groupers[place].only_period):
                raise InputError(f"{table.name} is a copy of {other.name}. Leave one out.")

    def _read(self, pool: ThreadPoolExecutor) -> Iterator[Chunk]:
        first_pass = not self.inputs
        kept: list[Chunk] = []
        size = 0 if first_pass else _KEPT_BYTES
        for place, (table, grouper) in enumerate(zip(self.tables, self._groupers, strict=True)):
            digest = pool.submit(sha256, table.path) if first_pass else None
            skipped: Counter[str] = Counter()
            rows = 0
            for batch in filter(len, table.read(skipped)):
                if first_pass:
                    self._note_unread(table, batch)
                chunk = Chunk(table, batch, self._reading, grouper, self._days(table, batch))
                rows, size = rows + len(batch), size + batch.get_total_buffer_size()
                kept.append(chunk)
                if size > _KEPT_BYTES:
                    kept.clear()
                yield chunk
            if not rows:
                raise InputError(f"{table.name} has a header but no rows.")
            if digest:
                read = rows + skipped.total()
                self.inputs.append(Input(table.name, table.form, digest.result(), read))
                self._refuse_copy(place)
                self.skipped += skipped
            elif rows + skipped.total() != self.inputs[place].rows:
                raise InputError(f"{table.name} changed while it was being read. Try again.")
        self._kept = kept or None


def _once_for_all_files(events: Sequence[Event]) -> list[Event]:
    """One notice for the files of which the same is said, as it is of 36 months in GBK."""
    alike: dict[tuple[str, ...], list[Event]] = defaultdict(list)
    for event in events:
        alike[event.kind, *(text for key, text in event.blanks.items() if key != "file")].append(
            event
        )
    merged = []
    for first, *others in alike.values():
        files = some_of((event.blanks.get("file", "") for event in (first, *others)), 4)
        merged.append(Event(first.kind, first.blanks | {"file": files}) if others else first)
    return merged
