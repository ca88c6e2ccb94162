"""Tables counted by their own engine give the figures of the same data in a file."""

import importlib.util
import json
import os
import socket
import uuid
from urllib.parse import urlsplit

import ibis
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from books import Cells, all_text
from data import ARGUMENTS, MONTHLY, awkward, figures, loans
from programs import lacking, need

import psi_xl
from psi_xl.sources.warehouse.connection import Connection

ODD = 'it\'s "odd"; DROP TABLE x -- 100%'
FRAME = awkward().rename(columns={"=1+1": ODD})
FRAME["channel"] = FRAME["channel"].replace({"Web": "o'brien \\ %s", "post": None})
FRAME["weight"] = np.random.default_rng(2).choice([0, 0.25, 1, 3], len(FRAME))
FRAME["as_text"] = FRAME["income"].map(str, "ignore").fillna("NA")
FRAME["customer"] = [f"C{number}" for number in range(900_000, 900_000 + len(FRAME))]
FRAME["account"] = np.arange(len(FRAME)) + 7_000_000
FRAME["day"] = FRAME["month"].astype("datetime64[s]").dt.date
OPTIONS = {
    "plain": {"special": -999},
    "all": {
        "segment": "channel",
        "score": "score",
        "target": "bad",
        "weight": "weight",
        "period": "day",
    },
    "width": {"method": "width", "min_share": 0.05, "columns": ["income", "mostly_zero", "many"]},
}


def postgres_url():
    return os.environ.get("PSI_XL_TEST_POSTGRES") or lacking("needs a URL in PSI_XL_TEST_POSTGRES")


@pytest.fixture(scope="module", params=["duckdb", "postgres", "spark"])
def source(request, tmp_path_factory):
    """The data and the options that reach FRAME in each engine."""
    folder, rows = tmp_path_factory.mktemp("warehouse"), pa.Table.from_pandas(FRAME)
    if request.param == "spark":
        if not importlib.util.find_spec("pyspark"):
            lacking("needs pyspark")
        need("java")
        from pyspark.sql import SparkSession

        pq.write_table(rows, folder / "loans.parquet")
        settings = {
            "spark.sql.shuffle.partitions": 2,
            "spark.ui.enabled": "false",
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.sql.warehouse.dir": str(folder),
        }
        session = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
        yield session.read.parquet(str(folder / "loans.parquet")), {}
        session.stop()
        return
    url = f"duckdb://{folder / 'bank.duckdb'}" if request.param == "duckdb" else postgres_url()
    backend, plain = ibis.connect(url), f"t{uuid.uuid4().hex[:8]}"
    backend.create_table(plain, rows.rename_columns({ODD: "odd"}))
    name = f"{plain}. My 'loans'"
    backend.raw_sql(f'ALTER TABLE {plain} RENAME odd TO "{ODD.replace(chr(34), chr(34) * 2)}"')
    backend.raw_sql(f'ALTER TABLE {plain} RENAME TO "{name}"')
    backend.disconnect()
    yield url, {"table": name}


@pytest.mark.parametrize("case", OPTIONS)
def test_figures_equal_those_from_a_file(source, case):
    data, table = source
    options = MONTHLY | OPTIONS[case]
    counted, read = psi_xl.report(data, **table, **options), psi_xl.report(FRAME, **options)
    assert counted.history.current.baseline.variables == read.history.current.baseline.variables
    assert figures(counted) == pytest.approx(figures(read), abs=1e-9)
    assert counted.results["outside_share"].tolist() == pytest.approx(
        read.results["outside_share"].tolist(), nan_ok=True
    )
    assert counted.to_dict()["performance"] == [
        pytest.approx(p) for p in read.to_dict()["performance"]
    ]
    assert [f["text"] for f in counted.findings] == [f["text"] for f in read.findings]
    assert counted.history.left_out.keys() == read.history.left_out.keys()


def test_update_and_verify(source, tmp_path):
    data, table = source
    options = MONTHLY | {"columns": ["rate", "home"]}
    april = psi_xl.report(data, periods="2024-03:2024-04", **table, **options).save(
        tmp_path / "a.xlsx"
    )
    may = psi_xl.update(april, data, periods="2024-05")
    assert figures(may) == pytest.approx(figures(psi_xl.report(FRAME, **options)), abs=1e-9)
    cells = Cells(may.save(tmp_path / "may.xlsx"))
    assert "Counted in place by" in cells.text("About")
    assert cells.beside("About", "Counted by FREQUENCY from values") == "none"
    assert psi_xl.verify(tmp_path / "may.xlsx", data).findings == []


def test_passes_and_what_comes_back_do_not_grow(monkeypatch):
    fetched, fetch = [], Connection.fetch

    def watched(self, query):
        assert ibis.to_sql(query).count('"loans"') == 1
        fetched.append(fetch(self, query))
        return fetched[-1]

    monkeypatch.setattr(Connection, "fetch", watched)
    frame = loans(rows=20_000)
    frame["customer"] = [f"C{number}" for number in range(len(frame))]
    table = ibis.duckdb.connect().create_table("loans", pa.Table.from_pandas(frame))
    passes = []
    for options in ({"columns": ["income", "home"]}, {}):
        fetched.clear()
        report = psi_xl.report(table, **MONTHLY, **options)
        passes.append(len(fetched))
    assert passes == [7, 7]
    assert max(len(next(iter(found.values()))) for found in fetched) < 3000
    assert "C1" not in str([found["value"].to_pylist() for found in fetched[2:-1]])
    assert figures(report) == pytest.approx(figures(psi_xl.report(frame, **MONTHLY)), abs=1e-9)


@pytest.fixture
def in_postgres():
    url, name = postgres_url(), f"t{uuid.uuid4().hex[:8]}"
    backend = ibis.connect(url)
    backend.create_table(name, pa.Table.from_pandas(loans()))
    yield url, name, backend
    backend.drop_table(name)
    backend.disconnect()


def test_the_password_reaches_nothing(in_postgres, run):
    url, name, _ = in_postgres
    result = run("report", url, "--table", name, *ARGUMENTS, "-o", "a.xlsx", "--json", "-")
    assert json.loads(result.stdout)["inputs"][0]["name"].endswith(f", table {name}")
    failures = [
        run("report", url, "--table", "absent", *ARGUMENTS, status=2),
        run("report", url, *ARGUMENTS, status=2),
        run("report", url, url, *ARGUMENTS, status=2),
        run("verify", url, status=2),
    ]
    shown = all_text("a.xlsx") + "".join(each.output for each in (result, *failures))
    assert urlsplit(url).password not in shown


def test_a_lost_connection_gives_an_error_and_no_file(in_postgres, run, monkeypatch, tmp_path):
    url, name, backend = in_postgres
    fetch = Connection.fetch

    def cut_off(self, query):
        found = fetch(self, query)
        session = ibis.get_backend(self.table).con.info.backend_pid
        backend.raw_sql(f"SELECT pg_terminate_backend({session}, 5000)")
        return found

    monkeypatch.setattr(Connection, "fetch", cut_off)
    result = run("report", url, "--table", name, *ARGUMENTS, "-o", "a.xlsx", status=2)
    assert "Cannot read postgresql://" in result.stderr
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "url", ["postgresql://me:s3cr%40t@{}/db", "postgresql://{}/db?password=s3cr@t"]
)
def test_a_server_that_does_not_answer(url, run):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        place = f"127.0.0.1:{closed.getsockname()[1]}"
        result = run("report", url.format(place), "--table", "t", *ARGUMENTS, status=2)
    assert f"Cannot read postgresql://{place}/db, table t" in result.stderr
    assert "s3cr" not in result.stderr
