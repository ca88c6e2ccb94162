"""Reaching a table, and running queries on it without ever showing a password."""

import re
import uuid
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import ibis
import pyarrow as pa

from psi_xl.errors import FileError, InputError, PsiXlError, did_you_mean


@dataclass
class Connection:
    """`name` is safe to show and to store."""

    name: str
    secrets: tuple[str, ...] = ()
    table: Any = None

    @property
    def engine(self) -> str:
        return str(ibis.get_backend(self.table).name)

    @contextmanager
    def errors(self) -> Iterator[None]:
        try:
            yield
        except PsiXlError:
            raise
        except Exception as error:  # Each driver has its own errors, with no common base.
            text = " ".join(str(error).split())
            for secret in self.secrets:
                text = text.replace(secret, "***")
            raise FileError(f"Cannot read {self.name}: {text[:400]}") from None

    def own_time_zone(self) -> str | None:
        """The zone that the user's own queries run in. None if this engine is not asked."""
        backend = ibis.get_backend(self.table)
        with self.errors():
            if self.engine == "pyspark":
                return str(backend.sql("SELECT current_timezone() AS zone").to_pyarrow()["zone"][0])
            if self.engine not in ("duckdb", "postgres"):
                return None
            ask = "SELECT current_setting('TimeZone')"
            zone = backend.con.execute(ask).fetchone()[0]
            if zone != "UTC":
                return str(zone)
            # Ibis sets UTC on connecting, so ask what a new session would have.
            if self.engine == "postgres":
                ask = "SELECT reset_val FROM pg_settings WHERE name = 'TimeZone'"
                return str(backend.con.execute(ask).fetchone()[0])
            import duckdb

            with duckdb.connect() as fresh:
                return str(fresh.execute(ask).fetchall()[0][0])

    def fetch(self, query: Any) -> dict[str, pa.Array]:
        with self.errors():
            found = query.to_pyarrow()
        return {name: found[name].combine_chunks() for name in found.column_names}


def connect(data: Any, table: str | None) -> Connection:
    """`data` is a URL or a DuckDB file with `table`, an Ibis table, or a Spark DataFrame."""
    if isinstance(data, ibis.Table):
        return Connection(f"table {getattr(data.op(), 'name', 'expression')}", table=data)
    if not isinstance(data, str | Path):
        return _of_spark(data)
    url = str(data) if "://" in str(data) else f"duckdb://{data}"
    scheme, _, rest = url.partition("://")
    is_file = scheme in ("duckdb", "sqlite")
    if is_file and not Path(rest).is_file():
        raise FileError(f"{rest}: there is no such file.")
    login, _, address = ("", "", Path(rest).name) if is_file else rest.rpartition("@")
    address, _, query = address.partition("?")
    if "?" in login and "=" in login.partition("?")[2]:
        # The last @ was inside a password in the query.
        address, _, query = rest.partition("?")
        login, _, address = address.rpartition("@")
    place = f"{scheme}://{address}"
    if not table:
        raise InputError(f"Name the table of {place} with --table.")
    connection = Connection(f"{place}, table {table}", _secrets(login, query))
    with connection.errors():
        backend = (
            ibis.duckdb.connect(rest, read_only=True) if scheme == "duckdb" else ibis.connect(url)
        )
        connection.table = _find(backend, table, place)
    return connection


def _secrets(login: str, query: str) -> tuple[str, ...]:
    """A driver may quote a password whole, decoded, or cut where it holds a / or an @."""
    whole = [login.partition(":")[2], *(pair.partition("=")[2] for pair in query.split("&"))]
    spellings = {spelling for secret in whole for spelling in (secret, unquote(secret))}
    pieces = {piece for secret in spellings for piece in re.split(r"[/@#?:]", secret)}
    return tuple(sorted(filter(None, spellings | pieces), key=len, reverse=True))


def _find(backend: Any, table: str, place: str) -> Any:
    schema, _, name = table.rpartition(".")
    known = backend.list_tables()
    if table in known:
        return backend.table(table)
    if schema:
        return backend.table(name, database=schema)
    raise InputError(f"{place} has no table {table!r}. {did_you_mean(table, known)}")


def _of_spark(frame: Any) -> Connection:
    connection = Connection("a Spark DataFrame")
    view, zone = f"psi_xl_{uuid.uuid4().hex}", "spark.sql.session.timeZone"
    with connection.errors():
        session = frame.sparkSession
        users_zone = session.conf.get(zone)
        backend = ibis.pyspark.connect(session)
        # Ibis switches the session to UTC, which would move rows between periods.
        session.conf.set(zone, users_zone)
        frame.createTempView(view)
        weakref.finalize(connection, _drop_view, session, view).atexit = False
        connection.table = backend.table(view)
    return connection


def _drop_view(session: Any, view: str) -> None:
    with suppress(Exception):  # The session may have stopped already.
        session.catalog.dropTempView(view)
