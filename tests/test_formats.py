"""Each format, frame and engine gives the clean frame's figures. Other files are refused."""

import gzip
import io
import json
import os
import pickle
import sqlite3
import subprocess
import sys
import uuid
import zipfile
from contextlib import closing
from decimal import Decimal
from pathlib import Path

import duckdb
import ibis
import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
from data import ARGUMENTS, MONTHLY, figures, loans
from programs import lacking, need

import psi_xl
from psi_xl import InputError

FRAME = loans(months=4, rows=150)
ARROW = pa.Table.from_pandas(FRAME)
MONTHS = pd.to_datetime(FRAME["month"])
SAS_DAYS = (MONTHS - pd.Timestamp("1960-01-01")).dt.days
LINES = FRAME.to_json(orient="records", lines=True)


@pytest.fixture(scope="module")
def clean():
    return figures(psi_xl.report(FRAME, **MONTHLY))


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(data, **options):
    return figures(psi_xl.report(data, **(MONTHLY | options)))


def levels(data, variable):
    variables = psi_xl.report(data, **MONTHLY).history.current.baseline.variables
    return set({v.name: v.bins for v in variables}[variable].levels)


def writing(content):
    return lambda name: Path(name).write_bytes(content)


SAVERS = {
    "loans.dta": lambda name: (
        FRAME.assign(month=MONTHS)
        .astype({"home": "category", "rate": "float32"})
        .to_stata(name, convert_dates={"month": "tm"})
    ),
    "loans.sav": lambda name: pyreadstat.write_sav(FRAME.assign(month=MONTHS), name),
    "loans.zsav": lambda name: pyreadstat.write_sav(FRAME, name, compress=True),
    "loans.xpt": lambda name: pyreadstat.write_xport(FRAME, name),
    "v5.xpt": lambda name: pyreadstat.write_xport(FRAME, name, file_format_version=5),
    "loans.feather": lambda name: FRAME.assign(month=MONTHS.dt.to_period("M")).to_feather(name),
    "loans.arrow": lambda name: pl.from_arrow(ARROW).write_ipc(name),
    "loans.arrows": lambda name: pl.from_arrow(ARROW).write_ipc_stream(name),
    "shuffled.parquet": lambda name: FRAME.sample(frac=1, random_state=0).to_parquet(name),
    "part-0000": lambda name: FRAME.to_parquet(name),
    "loans.jsonl": writing(LINES.encode()),
    "loans.json": writing(LINES.encode("utf-8-sig")),
    "loans.ndjson.gz": writing(gzip.compress(LINES.encode())),
}


@pytest.mark.parametrize("name", SAVERS)
def test_formats(name, clean):
    SAVERS[name](name)
    assert read(name) == clean
    whole = Path(name).read_bytes()
    Path(name).write_bytes(whole[: len(whole) * 2 // 3 | 1])
    with pytest.raises(InputError, match=rf"{name}.* truncated"):
        read(name)


@pytest.mark.parametrize("name", ["loans.txt", "loans.dat", "loans", "loans.xls"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_text_under_any_name(name, encoding, clean):
    FRAME.to_csv(name, sep="\t", index=False, encoding=encoding)
    assert read(name) == clean


def test_a_workbook_under_another_name(clean):
    FRAME.to_excel("loans.xlsx", index=False)
    assert read(Path("loans.xlsx").rename("loans.csv")) == clean


@pytest.mark.parametrize("shown_as", ["MONYY7.", "YYMMN6.", "YYQ6.", "DATE9.", "DTMONYY7."])
def test_sas_dates(shown_as, clean):
    counts = SAS_DAYS * (86_400 if shown_as.startswith("DT") else 1)
    formats = {"month": shown_as}
    pyreadstat.write_xport(FRAME.assign(month=counts), "loans.xpt", variable_format=formats)
    assert read("loans.xpt") == clean


def test_a_sas_file_that_readstat_refuses(clean, monkeypatch):
    def refuse(*arguments, **options):
        raise pyreadstat.ReadstatError("Invalid file, or file has unsupported features")

    # pandas cuts the last names of a file that ReadStat wrote, so a spare one takes the cut.
    spare = {"a_long_name_that_may_be_cut": 1}
    FRAME.assign(**spare).to_stata("loans.dta", write_index=False)
    subprocess.run([need("readstat"), "loans.dta", "l.sas7bdat"], check=True, capture_output=True)
    monkeypatch.setattr(pyreadstat, "read_sas7bdat", refuse)
    assert read("l.sas7bdat", columns=list(FRAME.columns[1:])) == clean


def test_spss_months_and_labels(clean):
    frame = FRAME.assign(month=(SAS_DAYS + 137_775) * 86_400.0)
    labels = {"term": {36: "short", 60: "long"}, "score": {650: "the cut-off"}}
    pyreadstat.write_sav(
        frame, "loans.sav", variable_format={"month": "MOYR8"}, variable_value_labels=labels
    )
    assert read("loans.sav") == pytest.approx(clean)
    assert levels("loans.sav", "term") == {"short", "long"}


def test_a_statistical_file_of_several_batches(clean, monkeypatch):
    monkeypatch.setattr("psi_xl.sources.readers.common.statistical._ROWS", 200)
    for name in ("loans.dta", "loans.sav", "loans.xpt"):
        SAVERS[name](name)
        assert read(name) == clean


def test_json_lines_with_mixed_absent_and_inner_fields(clean):
    records = FRAME.to_dict("records")
    for number, record in enumerate(records):
        record["loan"] = {"term": record.pop("term")}
        if np.isnan(record["income"]) and number % 3 == 0:
            del record["income"]
        elif np.isnan(record["income"]) and number % 3 == 1:
            record["income"] = "N/A"
    Path("loans.jsonl").write_text("\n".join(map(json.dumps, records)))
    right = {(v.replace("term", "loan.term"), p, s): psi for (v, p, s), psi in clean.items()}
    assert read("loans.jsonl") == right


@pytest.mark.parametrize("kind", [pa.string_view(), pa.binary(), pa.binary_view()])
def test_parquet_text_of_other_types(kind, clean):
    kinds = [f.with_type(kind) if f.name in ("month", "home") else f for f in ARROW.schema]
    pq.write_table(ARROW.cast(pa.schema(kinds)), "loans.parquet")
    assert read("loans.parquet") == clean
    assert levels("loans.parquet", "home") == set(FRAME["home"])


def test_decimals_are_spelt_as_numbers():
    fees = pa.array([Decimal(0), Decimal("2.5")] * 300, pa.decimal128(38, 10))
    pq.write_table(ARROW.append_column("fee", fees), "loans.parquet")
    results = psi_xl.report("loans.parquet", segment="fee", **MONTHLY).results
    assert set(results["segment"].dropna()) == {"0", "2.5"}


FRAMES = {
    "polars": lambda: pl.from_arrow(ARROW),
    "lazy": lambda: pl.from_arrow(ARROW).lazy(),
    "categories": lambda: pl.from_arrow(ARROW).cast({"home": pl.Categorical}),
    "narwhals": lambda: nw.from_native(FRAME),
    "pyarrow": lambda: ARROW,
    "a stream": lambda: ARROW.to_reader(100),
    "DuckDB": lambda: duckdb.from_arrow(ARROW),
    "a list": lambda: [pl.from_arrow(ARROW[:200]), FRAME[200:]],
    "dates in the index": lambda: FRAME.drop(columns="month").set_index(MONTHS),
}


@pytest.mark.parametrize("kind", FRAMES)
def test_frames(kind, clean):
    assert read(FRAMES[kind]()) == clean


def test_a_polars_frame_as_the_baseline(clean):
    rows = pl.from_arrow(ARROW)
    assert read(rows[300:], baseline=rows[:300].lazy()) == clean


@pytest.mark.parametrize("data", [FRAME["score"], pl.Series([1]), np.zeros((2, 2)), 5, None])
def test_what_is_no_frame(data):
    with pytest.raises(InputError, match=type(data).__name__):
        read(data)


def word_document():
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("[Content_Types].xml", "<Types/>")
        archive.writestr("word/document.xml", "<document/>")
    return packed.getvalue()


def sqlite_database():
    with closing(sqlite3.connect(":memory:")) as database:
        FRAME.to_sql("loans", database)
        return database.serialize()


OTHERS = {
    "a.pdf": (b"%PDF-1.4\n1 0 obj\n<< /Type /Catalog >>\nendobj\n", "a PDF"),
    "pdf.csv": (b"%PDF-1.4\n1 0 obj\n<< /Type /Catalog >>\nendobj\n", "a PDF"),
    "a.docx": (word_document(), "a Word document"),
    "a.png": (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(40), "an image"),
    "a.pkl": (pickle.dumps(FRAME), "a Python pickle"),
    "pickle.csv": (pickle.dumps(FRAME), "a binary file"),
    "a.rds": (gzip.compress(b"X\n\0\0\0\3" + bytes(range(200))), "an R data file"),
    "a.db": (sqlite_database(), "a SQLite database"),
    "records.json": (FRAME.to_json(orient="records").encode(), "a JSON document"),
    "columns.json": (FRAME.to_json().encode(), "a JSON document"),
    "indented.txt": (FRAME.to_json(indent=2).encode("utf-16"), "a JSON document"),
    "a.xml": (FRAME.to_xml(parser="etree").encode(), "an XML document"),
    "page.xls": (FRAME.to_html().encode(), "an HTML page"),
}


@pytest.mark.parametrize("name", OTHERS)
def test_any_other_file_is_refused_as_what_it_is(name, run):
    content, kind = OTHERS[name]
    Path(name).write_bytes(content)
    assert f"{name} is {kind}" in run("report", name, *ARGUMENTS, "--json", "-", status=2).output


@pytest.mark.parametrize("first", ["BMI", "ID3", "MZ", "[id]", "<ID>", "{id}"])
def test_a_header_that_starts_like_another_kind_of_file(first, clean):
    FRAME.to_csv("loans.csv", index_label=first)
    assert read("loans.csv", exclude=first) == clean


SHANGHAI = MONTHS.dt.tz_localize("Asia/Shanghai")
SECONDS = pd.to_timedelta(FRAME.index, "s")
PERIODS = {
    "month": SHANGHAI,
    "as_text": (MONTHS + SECONDS).astype(str),
    "in_the_us": (MONTHS + SECONDS + pd.Timedelta(days=20)).dt.strftime("%m/%d/%Y %H:%M:%S"),
    "in_utc": SHANGHAI.dt.tz_convert("UTC").dt.strftime("%Y-%m-%dT%H:%M:%SZ"),
}
VARIABLES = list(FRAME.columns[1:])


@pytest.fixture(scope="module", params=["duckdb", "postgres"])
def database(request, tmp_path_factory):
    """A URL, and the name of a table in it with the period in several spellings."""
    url = f"duckdb://{tmp_path_factory.mktemp('zones') / 'bank.duckdb'}"
    if request.param == "postgres":
        url = os.environ.get("PSI_XL_TEST_POSTGRES") or lacking("needs PSI_XL_TEST_POSTGRES")
    backend, name = ibis.connect(url), f"t{uuid.uuid4().hex[:8]}"
    backend.create_table(name, pa.Table.from_pandas(FRAME.assign(**PERIODS)))
    backend.disconnect()
    yield url, name
    if request.param == "postgres":
        ibis.connect(url).drop_table(name)


@pytest.mark.parametrize("period", PERIODS)
def test_timestamps_in_a_database(period, database, clean):
    url, table = database
    found = read(url, table=table, period=period, columns=VARIABLES, time_zone="Asia/Shanghai")
    assert found == pytest.approx(clean)


def test_a_database_is_read_in_its_own_zone(database, clean):
    (url, table), zone = database, "Asia/Shanghai"
    if sys.platform == "win32" and url.startswith("duckdb"):
        # There DuckDB takes the system's zone, whatever TZ says.
        (zone,) = duckdb.sql("SELECT current_setting('TimeZone')").fetchone()
        clean = read(url, table=table, columns=VARIABLES, time_zone=zone)
    done = subprocess.run(
        [
            *(sys.executable, "-m", "psi_xl", "report", url, "--table", table, *ARGUMENTS),
            *("--columns", ",".join(VARIABLES), "--json", "-"),
        ],
        env=os.environ | {"TZ": "Asia/Shanghai", "PGTZ": "Asia/Shanghai"},
        capture_output=True,
        check=True,
    )
    report = json.loads(done.stdout)
    found = {(r["variable"], r["period"], r["segment"]): r["psi"] for r in report["results"]}
    assert found == pytest.approx(clean)
    assert f"The timestamps in month were read in the time zone {zone}." in report["notices"]


def test_the_zone_of_the_users_session_is_used_and_kept(clean):
    backend = ibis.duckdb.connect()
    table = backend.create_table("loans", pa.Table.from_pandas(FRAME.assign(month=SHANGHAI)))
    backend.raw_sql("SET TimeZone = 'Asia/Shanghai'")
    assert read(table) == pytest.approx(clean)
    assert read(table, time_zone="UTC") != pytest.approx(clean)
    assert backend.settings["TimeZone"] == "Asia/Shanghai"
