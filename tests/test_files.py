"""Files as analysts really have them: the clean file's result, or a message that says why not."""

import bz2
import datetime as dt
import gzip
import lzma
import re
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlwt
from books import Cells
from data import MONTHLY, figures, loans
from programs import need

import psi_xl
from psi_xl import InputError, limits
from psi_xl.sources.periods import PeriodRange

FRAME = loans(months=4, rows=150).assign(
    balance=lambda f: (f["income"] - 30_000).round(2),
    code=lambda f: np.where(f["bad"], "01", "1"),
)
CSV = FRAME.to_csv(index=False, lineterminator="\n")
HEADER, BODY = CSV.split("\n", 1)
MONTHS = pd.to_datetime(FRAME["month"])


@pytest.fixture(scope="module")
def clean():
    return figures(psi_xl.report(FRAME, **MONTHLY))


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(content, name="loans.csv", **options):
    with open(name, "wb") as file:  # noqa: PTH123
        file.write(content.encode() if isinstance(content, str) else content)
    return psi_xl.report(name, **(MONTHLY | options))


def spelt(column, spell, **saving):
    return FRAME.assign(**{column: FRAME[column].map(spell, "ignore")}).to_csv(
        index=False, **saving
    )


def dated(spell, day=1):
    return FRAME.assign(month=(MONTHS + pd.Timedelta(days=day - 1)).map(spell)).to_csv(index=False)


SAME = {
    "plain": CSV,
    "CRLF": CSV.replace("\n", "\r\n"),
    "CR": CSV.replace("\n", "\r"),
    "mark": CSV.encode("utf-8-sig"),
    "UTF-16": FRAME.to_csv(index=False, sep="\t").encode("utf-16"),
    "tabs": FRAME.to_csv(index=False, sep="\t"),
    "decimal commas": FRAME.to_csv(index=False, sep=";", decimal=","),
    "quoted": FRAME.to_csv(index=False, quoting=1),
    "index": FRAME.to_csv(),
    "title": "Loan book, monthly extract\nGenerated:,2024-05-01\n\n" + CSV,
    "padded title": "Loan book" + "," * 9 + "\n" + "," * 9 + "\n" + CSV,
    "empty rows": CSV.replace("\n2024-03", "\n\n,,,,,,,,,\n2024-03", 1) + "  \n\n",
    "empty columns": FRAME.assign(nothing=None).to_csv(index=False).replace("\n", ",\n"),
    "rows end in a comma": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "totals": CSV + "Total,1,2,3,4,,,5,6,\n",
    "Chinese totals": CSV + "合计,1,2,3,4,,,5,6,\n",
    "notes": CSV + "\nSource: warehouse, May 2024\nAll figures are provisional,,,,,,,,,\n",
    "spaces": CSV.replace(",", " , "),
    "percent": spelt("rate", lambda rate: f"{rate * 100:.2f}%"),
    "thousands": spelt("income", lambda income: f"{income:,.2f}"),
    "currency": spelt("income", lambda income: f"${income:,.2f}"),
    "brackets": spelt("balance", lambda b: f"({-b:,.2f})" if b < 0 else f"{b:,.2f}"),
    "36.0": spelt("term", float),
    **{mark: FRAME.to_csv(index=False, na_rep=mark) for mark in ("NA", "N/A", "NULL", "#N/A", ".")},
    **{
        form: dated(lambda day, form=form: day.strftime(form), 13)
        for form in ("%Y-%m-%d", "%b-%Y", "%b-%y", "%Y%m", "%Y%m%d", "%d/%m/%Y", "%m/%d/%Y")
    },
    "2024/1/1": dated(lambda day: f"{day.year}/{day.month}/1"),
    "01.02.2024": dated(lambda day: f"{day:%d.%m.%Y}"),
    "Chinese months": dated(lambda day: f"{day.year}年{day.month}月"),
    "SAS dates": dated(lambda day: f"{day:%d%b%Y}".upper()),
    "timestamps": dated(lambda day: f"{day:%Y-%m-%d} 23:59:59.5+08:00", 28),
    "US timestamps": dated(lambda day: f"{day.month}/{day.day}/{day.year} 9:05 PM", 13),
    "SAS timestamps": dated(lambda day: f"{day:%d%b%Y}:23:59:59".upper()),
    "packed timestamps": dated(lambda day: f"{day:%Y%m%d}235959", 28),
    "serial timestamps": dated(lambda day: (day - pd.Timestamp("1899-12-30")).days + 0.99, 28),
    "R, with spaces": FRAME.to_csv(sep=" ", quoting=2, index_label=False),
    "R, with no quotes": FRAME.to_csv(sep=" ", na_rep="NA", index_label=False),
    "R, with tabs": FRAME.to_csv(sep="\t", index_label=False),
    "R, with decimal commas": FRAME.to_csv(sep=";", decimal=",", index_label=False),
    "dates under a blank header": CSV.removeprefix("month"),
    "201112 under a blank header": dated(lambda day: f"{day:%Y%m}").removeprefix("month"),
    "padded with NULs": CSV.replace("OWN", "OWN" + "\0" * 20),
    "Ctrl-Z": CSV + "\x1a",
    "groups above": ",Applicant,,,Loan,,,,,\n" + CSV,
    "a group over each": "key,app,app,app,loan,app,app,loan,loan,loan\n" + CSV,
    "merged header": "month,Applicant,,,,,,,Loan,\n" + CSV.removeprefix("month"),
    "units below": HEADER + "\n,points,%,USD,months,,,,USD,\n" + BODY,
    "labels below": HEADER + "\n月份,评分,利率,收入,期限,住房,渠道,坏,余额,代码\n" + BODY,
    "serial numbers": dated(lambda day: (day - pd.Timestamp("1899-12-30")).days),
}


@pytest.mark.parametrize("form", SAME)
def test_the_same_result_as_the_clean_file(form, clean):
    assert figures(read(SAME[form])) == clean


@pytest.mark.parametrize(
    ("encoding", "level"),
    [
        ("gbk", "自有住房"),
        ("gbk", "男"),
        ("gbk", "抵押"),
        ("gbk", "iOS端"),
        ("cp1252", "Propriétaire"),
        ("cp1252", "España"),
        ("cp1252", "crème à vue"),
        ("utf-8", "自有"),
        ("utf-16", "自有"),
    ],
)
def test_encodings(encoding, level, clean):
    report = read(CSV.replace("OWN", level).encode(encoding))
    assert figures(report) == pytest.approx(clean)
    cells = Cells(report.save("book.xlsx"))
    assert cells.find("Variables", level)
    assert encoding.replace("gbk", "gb18030") in cells.beside("About", "loans.csv")


def test_an_accent_far_down_the_file_still_sets_the_encoding():
    text = CSV + BODY * 12 + BODY.replace("OWN", "Propriétaire")
    assert (
        "Propriétaire"
        in read(text.encode("cp1252")).history.current.baseline.variables[4].bins.levels
    )


def test_the_encoding_can_be_named():
    report = read(CSV.replace("OWN", "Аренда").encode("cp1251"), encoding="cp1251")
    assert "Аренда" in report.history.current.baseline.variables[4].bins.levels


@pytest.mark.parametrize(("suffix", "packer"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed(suffix, packer, clean):
    packed = packer.compress(CSV.encode())
    assert figures(read(packed, f"loans.csv.{suffix}")) == clean
    with pytest.raises(InputError, match="truncated"):
        read(packed[:-200], f"loans.csv.{suffix}")


def save_xls(frame, name):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Data")
    for top, row in enumerate([list(frame.columns), *frame.to_numpy().tolist()]):
        for left, value in enumerate(row):
            sheet.write(top, left, None if value != value else value)
    book.save(name)


def save_sas(frame, name):
    frame.to_stata("loans.dta", write_index=False)
    subprocess.run([need("readstat"), "loans.dta", name], check=True, capture_output=True)


def save_zip(frame, name):
    with zipfile.ZipFile(name, "w") as archive:
        archive.writestr("loans.csv", frame.to_csv(index=False))


SAVERS = {
    "xlsx": lambda frame, name: frame.assign(month=MONTHS).to_excel(
        name, index=False, startrow=2, startcol=1, na_rep="#N/A"
    ),
    "xlsm": lambda frame, name: frame.to_excel(name, index=False),
    "ods": lambda frame, name: frame.to_excel(name, index=False),
    "xls": save_xls,
    "parquet": lambda frame, name: (
        frame.assign(month=MONTHS).astype({"rate": "float32", "home": "category"}).to_parquet(name)
    ),
    "sas7bdat": save_sas,
    "zip": save_zip,
}


@pytest.mark.parametrize("suffix", SAVERS)
def test_other_formats(suffix, clean, tmp_path):
    SAVERS[suffix](FRAME, f"loans.{suffix}")
    assert figures(psi_xl.report(f"loans.{suffix}", **MONTHLY)) == clean
    whole = (tmp_path / f"loans.{suffix}").read_bytes()
    with pytest.raises(InputError, match=rf"loans\.{suffix}.* (truncated|damaged)"):
        read(whole[: len(whole) * 2 // 3], f"loans.{suffix}")


@pytest.mark.parametrize(
    "month",
    [
        MONTHS,
        MONTHS.dt.to_period("M"),
        MONTHS.dt.date,
        MONTHS.dt.tz_localize("Asia/Shanghai"),
        MONTHS.dt.strftime("%Y%m").astype(int),
    ],
)
def test_frames_with_any_kind_of_date(month, clean):
    frame = FRAME.convert_dtypes().assign(month=month).set_index("month")
    assert figures(psi_xl.report(frame, **MONTHLY)) == clean


def test_periods_from_the_names_of_files_and_sheets(clean):
    with pd.ExcelWriter("months.xlsx") as book:
        pd.DataFrame({"Read me": ["One sheet a month"]}).to_excel(book, index=False)
        for month, rows in FRAME.groupby("month"):
            rows = rows.drop(columns="month")
            rows.to_excel(book, sheet_name=f"{pd.Timestamp(month):%b %Y}", index=False)
            if month == "2024-04":
                rows = rows[rows.columns[::-1]].rename(columns=str.upper)
            rows.to_csv(f"loans_v2_{month}.csv", index=False)
    for data in ("loans_*.csv", "months.xlsx"):
        assert figures(psi_xl.report(data, baseline=MONTHLY["baseline"])) == clean
    with pytest.raises(InputError, match=r"no sheet 'Mar 2042'. Did you mean 'Mar 2024'"):
        psi_xl.report("months.xlsx", sheets="Mar 2042", baseline="2024-01")


def test_sheets_that_are_not_periods_must_be_chosen():
    with pd.ExcelWriter("two.xlsx") as book:
        FRAME[:300].to_excel(book, sheet_name="train", index=False)
        FRAME[300:].to_excel(book, sheet_name="test", index=False)
    with pytest.raises(InputError, match="several sheets: train, test"):
        psi_xl.report("two.xlsx", baseline="train")
    assert set(
        psi_xl.report("two.xlsx", sheets=["train", "test"], baseline="train").results["period"]
    ) == {"test"}


@pytest.mark.parametrize(
    ("baseline", "every", "periods"),
    [
        ("2024Q1", None, ["2024-Q2"]),
        ("2024-01-01:2024-03-31", None, ["2024-04"]),
        ("2024-W01:2024-W08", None, ["2024-W09", "2024-W14"]),
        ("2024-01:2024-02", "day", ["2024-03-01", "2024-04-01"]),
    ],
)
def test_other_lengths_of_period(baseline, every, periods):
    report = psi_xl.report(
        FRAME.assign(month=MONTHS), period="month", baseline=baseline, every=every
    )
    assert report.history.current.labels == periods


def test_binned_counts_give_the_figures_of_their_rows(clean):
    long = FRAME.melt("month", ["home", "term"], "variable", "bin")
    counts = long.groupby(["month", "variable", "bin"]).size().rename("count").reset_index()
    report = read(counts.to_csv(index=False), binned=True)
    assert figures(report) == pytest.approx(
        {k: v for k, v in clean.items() if k[0] in ("home", "term")}
    )
    later = counts[counts["month"] == "2024-04"].assign(month="2024-05")[1:]
    path = psi_xl.update(report.save("counts.xlsx"), later).save("later.xlsx")
    assert psi_xl.verify(path)
    assert Cells(path).beside("Summary", "Checks") == "pass"


def test_row_order_and_chunking_change_nothing(monkeypatch):
    frame = FRAME.assign(
        version=np.where(FRAME.index == 299, "beta", FRAME["term"].map({36: "1.10", 60: "1.1"}))
    )
    options = {"segment": "channel", "score": "score", "target": "bad", "values": "none"}
    whole = read(frame.to_csv(index=False), **options).to_dict()
    monkeypatch.setattr("psi_xl.sources.readers.delimited._BLOCK_BYTES", 2048)
    monkeypatch.setattr("psi_xl.sources.chunks._KEPT_BYTES", 0)
    for rows in (frame, frame.sample(frac=1, random_state=1)):
        found = read(rows.to_csv(index=False), **options).to_dict()
        assert (found["results"], found["performance"]) == (whole["results"], whole["performance"])


def test_levels_that_look_like_something_else():
    variables = {v.name: v.bins for v in read(CSV).history.current.baseline.variables}
    assert set(variables["home"].levels) == {"NONE", "None", "OWN", "RENT"}
    assert variables["code"].levels == ("01", "1")


def test_levels_that_differ_only_in_spelling_are_pointed_out():
    notices = read(CSV + "2024-04,600,0.1,1,36,Rent.,web,0,1,1\n" * 5).notices
    assert (
        "In home, these levels differ only in spelling, and are counted apart: 'RENT', 'Rent.'."
        in notices
    )


def test_an_error_cell_is_not_taken_for_a_blank():
    FRAME.to_excel("loans.xlsx", index=False, na_rep="#DIV/0!")
    with pytest.raises(InputError, match="column 'income', holds the text '#DIV/0!'"):
        psi_xl.report("loans.xlsx", **MONTHLY)


def test_blank_lines_of_a_single_column_are_missing_values(tmp_path):
    (tmp_path / "before.csv").write_text("x\n" + "1\n2\n" * 50)
    report = read("x\n" + "1\n\n\n2\n" * 50 + "\n", period=None, baseline="before.csv")
    assert report.results["missing_share"].tolist() == [0.5]


def test_about_accounts_for_every_row():
    text = (
        CSV.replace("\n2024-03", "\n", 2).replace("\n2024-04", "\n2023-12", 5)
        + ",,,,,,,,,\nTotal\n"
    )
    cells = Cells(read(text).save("book.xlsx"))
    right = {
        "Rows in the baseline": 300,
        "Rows compared": 293,
        "Rows left out: before the baseline": 5,
        "Rows left out: no period": 2,
        "Rows left out: empty": 1,
        "Rows left out: totals and notes": 1,
        "Rows read": 602,
    }
    assert {key: cells.beside("About", key) for key in right} == right


def with_word(row):
    frame = FRAME.astype({"income": object})
    frame.loc[row, "income"] = "unknown"
    return frame.to_csv(index=False)


def test_a_stray_word_can_be_named_as_missing():
    frame = FRAME.copy()
    frame.loc[3, "income"] = np.nan
    assert figures(read(with_word(3), missing="unknown")) == figures(
        psi_xl.report(frame, **MONTHLY)
    )


REFUSED = {
    "day or month": (
        dated(lambda d: f"{d:%d/%m/%Y}"),
        {},
        r"column 'month': day and month .* '01/02/2024'",
    ),
    "word in the baseline": (with_word(3), {}, "column 'income', holds the text 'unknown'"),
    "word later": (with_word(599), {}, "column 'income', holds the text 'unknown'"),
    "absent column": (CSV, {"columns": ["incme"]}, "no column 'incme'. Did you mean 'income'"),
    "absent period": (CSV, {"period": "mnth"}, "no column 'mnth'. Did you mean 'month'"),
    "repeated header": (CSV.replace("rate", "Score", 1), {}, "header 'Score' is repeated"),
    "header again": (CSV + CSV, {}, "column '.*'"),
    "no header": (BODY, {}, "has no header row"),
    "no such baseline": (CSV, {"baseline": "2023"}, "are: 2024-01, 2024-02, 2024-03, 2024-04"),
    "nothing after": (CSV, {"baseline": "2024"}, "no period to compare"),
    "bad date": (
        CSV.replace("2024-04", "2024-13", 1),
        {},
        "column 'month': '2024-13' is not a date",
    ),
    "empty": ("", {}, "is empty"),
    "header only": (HEADER + "\n", {}, "has a header but no rows"),
    "truncated": (CSV[:-20], {}, "line 601, .* truncated"),
    "open quote": (CSV.replace(",1\n", ',"1\n', 1), {}, "line 2, column 'code': a quote is never"),
    "1.200": ("month;x\n2024-01;1.200\n2024-03;950\n", {}, "'1.200' could be a decimal"),
    "negative weight": (CSV, {"weight": "balance"}, "column 'balance': weights must be"),
}


@pytest.mark.parametrize("form", REFUSED)
def test_a_message_that_names_the_file_and_the_cause(form):
    content, options, message = REFUSED[form]
    with pytest.raises(InputError, match=message) as error:
        read(content, **options)
    assert "loans.csv" in str(error.value)


def test_the_order_of_day_and_month_can_be_named(clean):
    assert figures(read(REFUSED["day or month"][0], date_order="day-first")) == clean


def test_a_password_protected_workbook():
    from msoffcrypto.format.ooxml import OOXMLFile

    FRAME.to_excel("open.xlsx")
    with open("open.xlsx", "rb") as plain, open("locked.xlsx", "wb") as locked:  # noqa: PTH123
        OOXMLFile(plain).encrypt("secret", locked)
    with pytest.raises(InputError, match=r"locked\.xlsx is password-protected"):
        psi_xl.report("locked.xlsx", **MONTHLY)


def test_limits(monkeypatch):
    days = [dt.date(2020, 1, 1) + dt.timedelta(day) for day in range(1200)]
    cases = {
        "periods": (pd.DataFrame({"month": days, "x": 1}), {"every": "day"}),
        "segments": (FRAME, {"segment": "income"}),
        "variables": (pd.DataFrame({"month": FRAME["month"], **dict.fromkeys(range(1001), 1)}), {}),
        "characters": (FRAME.assign(home="x" * 300), {}),
    }
    for what, (frame, options) in cases.items():
        with pytest.raises(InputError, match=f"too many {what}.*; the limit is"):
            psi_xl.report(frame, **MONTHLY, **options)
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "far"
    book.save("far.xlsx")
    with pytest.raises(InputError, match="too many cells"):
        psi_xl.report("far.xlsx", **MONTHLY)
    monkeypatch.setattr(limits, "UNPACKED_BYTES", limits.Limit(1000, "bytes", ""))
    with pytest.raises(InputError, match="too many bytes"):
        psi_xl.report("far.xlsx", **MONTHLY)
    tall = pd.DataFrame({"x": np.zeros(600_000)})
    with pytest.raises(InputError, match="too many rows of values"):
        psi_xl.report(tall, baseline=tall, values="all")


def test_a_file_that_was_downloaded_twice_is_refused(tmp_path):
    folder = tmp_path / "[2024] loans"
    folder.mkdir()
    for name in ("loans.csv", "loans (1).csv"):
        loans().to_csv(folder / name, index=False)
    with pytest.raises(psi_xl.InputError, match=r"loans.csv is a copy of loans \(1\).csv"):
        psi_xl.report(folder / "*.csv", **MONTHLY)
    for name in ("2024-01.csv", "2024-02.csv", "2024-02 (1).csv"):
        loans().to_csv(tmp_path / name, index=False)
    with pytest.raises(psi_xl.InputError, match=r"2024-02.csv is a copy of 2024-02 \(1\).csv"):
        psi_xl.report(tmp_path / "*.csv", baseline="2024-01")


def test_months_with_no_year_follow_the_calendar_and_an_unclear_year_is_refused():
    frame = loans()
    named = frame.assign(month=np.repeat(["Jan", "Feb", "Mar", "Apr", "May"], 300))
    found = psi_xl.report(named, period="month", baseline="Jan:Feb")
    assert list(figures(found).values()) == list(figures(psi_xl.report(frame, **MONTHLY)).values())
    with pytest.raises(
        psi_xl.InputError, match="could be a year and a month, or a day and a month"
    ):
        psi_xl.report(named.assign(month="11-" + named["month"]), period="month", baseline="11-Jan")


def with_a_last_line(label, before, after):
    return pd.DataFrame(
        {
            "variable": "cover",
            "bin": ["none", "part", label] * 2,
            "period": ["2024-01"] * 3 + ["2024-02"] * 3,
            "count": [950, 50, before, 500, 500, after],
        }
    )


def test_a_total_among_binned_counts_is_known_by_its_sum():
    options = {"binned": True, "period": "period", "baseline": "2024-01"}
    for label in ("Total", "All", "合计"):
        found = psi_xl.report(with_a_last_line(label, 1000, 1000), **options)
        assert found.results["psi"].tolist() == pytest.approx([1.3249975406])
        assert found.notices == ["Rows left out: totals and notes: 2"]
    a_bin = psi_xl.report(with_a_last_line("Total", 100, 1000), **options)
    assert a_bin.results["psi"][0] == psi_xl.psi_from_counts([500, 500, 1000], [950, 50, 100])
    with pytest.raises(psi_xl.InputError, match="'Summe' is the total of the others"):
        psi_xl.report(with_a_last_line("Summe", 1000, 1000), **options)


def levels(report, variable):
    return {v.name: v.bins for v in report.history.current.baseline.variables}[variable].levels


def test_a_report_of_a_csv_does_not_load_pandas(tmp_path):
    (tmp_path / "loans.csv").write_text(FRAME.assign(month=UTC_TEXT).to_csv())
    code = (
        f"import sys, psi_xl; psi_xl.report('loans.csv', time_zone='Asia/Shanghai', **{MONTHLY})"
        ".to_dict(); assert 'pandas' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(
    ("encoding", "level"),
    [("big5", "自有住房"), ("cp1250", "Własność"), ("cp1251", "Аренда"), ("cp932", "持ち家")],
)
def test_a_guessed_encoding_is_named(encoding, level):
    report = read(CSV.replace("OWN", level).encode(encoding))
    assert level in levels(report, "home")
    assert any(f"read as {encoding}" in n for n in report.notices)


@pytest.mark.parametrize("codec", ["rot13", "base64", "zlib", "idna", "undefined", "nonsense"])
def test_a_codec_that_is_no_encoding(codec):
    with pytest.raises(InputError, match=f"encoding '{codec}' is unknown"):
        read(CSV, encoding=codec)


NAMES = list(FRAME.columns)
LABELS = ",".join(f"label {letter}" for letter in "abcdefghij") + "\n"


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (BODY, {"header": "none", "names": NAMES}),
        (BODY, {"names": NAMES}),
        ("Loan book\n\n" + BODY, {"header": "none", "names": NAMES}),
        (LABELS + BODY, {"names": NAMES}),
        (LABELS + CSV, {"header": 2}),
        (HEADER + "\n" + LABELS + BODY, {"header": 1}),
        ("\n\n" + LABELS + BODY, {"header": 3, "names": NAMES}),
        (FRAME[NAMES[::-1]].to_csv(index=False), {"names": NAMES}),
    ],
    ids=range(8),
)
def test_header_and_names(content, options, clean):
    assert figures(read(content, **options)) == clean


def test_header_and_names_in_a_sheet(clean):
    FRAME.to_excel("bare.xlsx", index=False, header=False, startrow=2, startcol=1)
    assert figures(psi_xl.report("bare.xlsx", header="none", names=NAMES, **MONTHLY)) == clean
    FRAME.to_excel("low.xlsx", index=False, startrow=4)
    assert figures(psi_xl.report("low.xlsx", header=5, **MONTHLY)) == clean
    with pytest.raises(InputError, match="no header in row 2"):
        psi_xl.report("low.xlsx", header=2, **MONTHLY)
    with pytest.raises(InputError, match="has 10 columns, but --names gives 2"):
        psi_xl.report("bare.xlsx", names=["a", "b"], **MONTHLY)


def test_no_header_and_no_names(clean):
    report = read(BODY, header="none", period="column_1")
    assert list(figures(report).values()) == list(clean.values())


def test_two_headers_of_which_either_could_be_meant():
    with pytest.raises(InputError, match=r"header in each of rows 1 to 2.*--header 1"):
        read(LABELS + CSV, period=None)


def test_a_column_with_a_blank_header_is_read_or_named(clean):
    report = read(CSV.replace("income", "", 1))
    assert figures(report)["Unnamed: 3", "2024-04", None] == clean["income", "2024-04", None]
    assert any("given these names: Unnamed: 3" in notice for notice in report.notices)
    padded = CSV.replace("\n", ",\n")
    assert read(padded).notices == read(CSV).notices
    report = read(padded[:-1] + "call back\n")
    assert figures(report) == clean
    assert "These columns of loans.csv were not read: #11." in report.notices


def test_rows_above_the_header_are_counted():
    assert "Rows left out: totals and notes: 2" in read(SAME["title"]).notices


def with_quotes(first, second, column, closing):
    rows = [line.split(",") for line in CSV.splitlines()]
    rows[first][column] = '"' + rows[first][column]
    rows[second][column] = closing.format(rows[second][column])
    return "".join(",".join(row) + "\n" for row in rows)


@pytest.mark.parametrize("closing", ['{}"', '"{}'])
@pytest.mark.parametrize("column", [0, 5, 9])
@pytest.mark.parametrize("apart", [1, 2, 40])
def test_stray_quotes_do_not_swallow_rows(apart, column, closing):
    with pytest.raises(InputError, match=r"line 101, column .* quote is never closed") as error:
        read(with_quotes(100, 100 + apart, column, closing))
    assert "2024" not in str(error.value)


@pytest.mark.parametrize("order", [["month", "score", "address"], ["address", "month", "score"]])
def test_an_address_of_several_lines(order, clean):
    addresses = [
        f"Flat {n}, Mill House, Yard\n{n}, High St, Soho\nLondon, W1, UK" for n in range(600)
    ]
    found = figures(read(FRAME.assign(address=addresses)[order].to_csv(index=False)))
    assert found == {key: psi for key, psi in clean.items() if key[0] == "score"}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
@pytest.mark.parametrize("copies", [0, 5])
def test_a_file_that_is_cut_within_a_character(encoding, copies):
    text = (CSV + BODY * copies + "2024-04,1,1,1,36,OWN").replace("OWN", "自有住房")
    with pytest.raises(InputError, match="truncated"):
        read(text.encode(encoding)[:-1])


def test_a_broken_row_is_not_quoted():
    with pytest.raises(InputError, match="line 602, has 11 fields") as error:
        read(CSV + "2024-04,Jane Doe,1,2,3,4,5,6,7,8,9\n")
    assert "Jane" not in str(error.value)


@pytest.mark.parametrize("size", [200_000, 600_000])
def test_a_very_long_cell(size, clean):
    frame = FRAME.assign(remark=["x" * size, *[""] * 599])
    assert figures(read(frame.to_csv(index=False), exclude="remark")) == clean


@pytest.mark.parametrize("other", ["note", 3])
def test_one_cell_does_not_set_the_decimal_mark_of_other_columns(other):
    amounts = FRAME["score"].astype(int) * 21 + 1
    frame = pd.DataFrame(
        {"month": FRAME["month"], "amount": amounts, "x": ["3,12", *[other] * 599]}
    )
    right = psi_xl.report(frame[["month", "amount"]], **MONTHLY).history.current.baseline.variables
    frame["amount"] = amounts.map("{:,}".format)
    found = read(frame.to_csv(index=False)).history.current.baseline.variables
    assert found[0].bins == right[0].bins


def test_names_that_differ_only_in_underscores(clean):
    names = {"score": "emp_length_1_year", "rate": "emp_length___1_year", "term": "emp_length"}
    frame = FRAME.rename(columns=names)
    first = read(frame[:450].to_csv(index=False))
    later = psi_xl.update(first, frame[450:].rename(columns={"emp_length": "Emp Length"}))
    assert figures(later) == {(names.get(v, v), p, s): psi for (v, p, s), psi in clean.items()}


@pytest.mark.parametrize("name", ["dec_{}", "Mar{}", "v2-{}", "{}_may", "{0}-01_{0}-28"])
def test_other_words_in_a_name_are_not_its_date(name, clean):
    for month, rows in FRAME.groupby("month"):
        rows.drop(columns="month").to_csv(f"{name.format(month)}.csv", index=False)
    assert figures(psi_xl.report("*.csv", baseline=MONTHLY["baseline"])) == clean


def test_a_name_with_dates_of_two_periods():
    for name in ("2024-01", "2024-02_run_2024-03-05"):
        loans(seed=len(name)).drop(columns="month").to_csv(f"{name}.csv", index=False)
    with pytest.raises(InputError, match="holds several dates"):
        psi_xl.report("*.csv", baseline="2024-01")


def test_bare_sas_days_get_a_message():
    with pytest.raises(InputError, match="23376 is not a date, but may be the days since 1960"):
        read(dated(lambda day: (day - pd.Timestamp("1960-01-01")).days))


def test_a_reversed_range_is_blamed_on_its_option():
    with pytest.raises(InputError, match=r"^--periods '2024-04:2024-03' ends before"):
        PeriodRange.parse("2024-04:2024-03", "--periods")


def test_no_sheet_is_dropped_without_being_named(clean):
    with pd.ExcelWriter("months.xlsx") as book:
        pd.DataFrame({"Read me": ["One sheet a month"]}).to_excel(book, index=False)
        for month, rows in [*FRAME.groupby("month"), ("2024-04 old", FRAME)]:
            rows.drop(columns="month").to_excel(book, sheet_name=month, index=False)
        for name in ("2024-03", "2024-04 old"):
            book.sheets[name].sheet_state = "hidden"
    report = psi_xl.report("months.xlsx", baseline=MONTHLY["baseline"])
    assert figures(report) == clean
    assert "are hidden, and were read: 2024-03." in report.notices[0]
    assert "were not read: Sheet1, 2024-04 old." in report.notices[1]


def rewrite(name, part, change):
    with zipfile.ZipFile(name) as archive:
        parts = {each: archive.read(each).decode() for each in archive.namelist()}
    with zipfile.ZipFile(name, "w") as archive:
        for each, text in parts.items():
            archive.writestr(each, change(text) if part in each else text)


@pytest.mark.parametrize("stored", ["<v></v>", "", "<v>0</v>"])
def test_formulas_with_no_stored_result(stored):
    FRAME.assign(rate="=1/8").to_excel("loans.xlsx", index=False)
    rewrite("loans.xlsx", "sheet1", lambda xml: re.sub(r"<v ?/>|<v></v>", stored, xml))
    with pytest.raises(InputError, match="formulas with no stored result, as in cell C2"):
        psi_xl.report("loans.xlsx", **MONTHLY)


def test_formulas_with_stored_results(clean):
    def as_formulas(xml):
        xml = re.sub(
            r'(<c r="D\d+") t="inlineStr" ?(/>|></c>)', r'\1 t="str"><f>""</f><v></v></c>', xml
        )
        return xml.replace('t="n"><v>', 't="n"><f>X1</f><v>')

    FRAME.to_excel("loans.xlsx", index=False)
    rewrite("loans.xlsx", "sheet1", as_formulas)
    assert figures(psi_xl.report("loans.xlsx", **MONTHLY)) == clean


def with_a_stray_space(cell):
    with pd.ExcelWriter("loans.xlsx") as book:
        FRAME.to_excel(book, index=False)
        book.sheets["Sheet1"][cell] = " "
    rewrite("loans.xlsx", "sheet1", lambda xml: re.sub(r'ref="A1:\w+"', 'ref="A1"', xml))
    return "loans.xlsx"


def test_a_stray_space_far_from_the_table(clean):
    for cell in ("K20000", "XFD3"):
        assert figures(psi_xl.report(with_a_stray_space(cell), **MONTHLY)) == clean
    with pytest.raises(InputError, match="as far as cell CQ1048576, but is nearly empty"):
        psi_xl.report(with_a_stray_space("CQ1048576"), **MONTHLY)


SHANGHAI = MONTHS.dt.tz_localize("Asia/Shanghai")
UTC = SHANGHAI.dt.tz_convert("UTC")
UTC_TEXT = UTC.dt.strftime("%Y-%m-%dT%H:%M:%SZ")


@pytest.mark.parametrize(
    "month",
    [
        UTC,
        UTC.astype(object),
        UTC_TEXT,
        UTC.dt.strftime("%Y-%m-%d %H:%M:%S.%f UTC"),
        UTC.dt.tz_convert("America/New_York").dt.strftime("%Y-%m-%d %H:%M:%S %z"),
        UTC_TEXT.where(FRAME.index % 2 == 0, MONTHS.astype(str)),
        MONTHS,
    ],
)
def test_timestamps_are_read_in_the_named_zone(month, clean):
    report = psi_xl.report(FRAME.assign(month=month), time_zone="Asia/Shanghai", **MONTHLY)
    assert figures(report) == clean
    assert any("Asia/Shanghai" in notice for notice in report.notices) == (month is not MONTHS)


@pytest.mark.parametrize(
    ("month", "zone"), [(SHANGHAI, "Asia/Shanghai"), (SHANGHAI.astype(str), "UTC+08:00")]
)
def test_timestamps_are_otherwise_read_in_their_own_zone(month, zone, clean):
    report = psi_xl.report(FRAME.assign(month=month), **MONTHLY)
    assert figures(report) == clean
    assert f"The timestamps in month were read in the time zone {zone}." in report.notices


def test_days_on_which_the_clocks_change():
    times = pd.date_range("2024-03-29", "2024-04-03", freq="10min", tz="Europe/London")
    frame = pd.DataFrame({"at": times.tz_convert("UTC"), "x": np.arange(len(times)) % 7})
    options = {"period": "at", "baseline": "2024-03-29"}
    assert figures(psi_xl.report(frame, time_zone="Europe/London", **options)) == figures(
        psi_xl.report(frame.assign(at=times.date), **options)
    )


@pytest.mark.parametrize("zone", ["Asia/Shangai", "Beijing", "Asia", "../x", "+08:00"])
def test_an_unknown_time_zone(zone):
    with pytest.raises(
        InputError, match=r"time zone .* is unknown. Name one such as Asia/Shanghai"
    ):
        read(CSV, time_zone=zone)


def test_labels_with_a_time_in_them_stay_apart():
    frame = FRAME.assign(month=np.repeat(["run 09:00", "run 10:00"], 300))
    assert psi_xl.report(frame, period="month", baseline=FRAME.drop(columns="month")).results[
        "period"
    ].unique().tolist() == ["run 09:00", "run 10:00"]
