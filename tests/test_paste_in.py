"""The paste-in workbook gives the figures of `update`, in real engines."""

from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from books import Cells, in_gnumeric
from data import MONTHLY, awkward, months_of

import psi_xl

FRAME = awkward().drop(columns=["bad", "infinite"]).assign(age=lambda frame: frame.index % 50 + 18)
CARD = pd.DataFrame({"variable": ["age", "age", "grows"], "bin": ["< 25", ">= 25", "a,b"]})
# Gnumeric and openpyxl disagree on how to store this text, so the test cannot paste it.
FRAME = FRAME.replace({"=1+1": {"_x0041_": "x"}})
MAY = months_of(FRAME, 5)


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    report = psi_xl.report(months_of(FRAME, 1, 4), special=-999, scorecard=CARD, **MONTHLY)
    return report.save(tmp_path_factory.mktemp("paste") / "april.xlsx")


def pasted(template, frame, target):
    book = openpyxl.load_workbook(template)
    rows = [
        list(frame.columns),
        *frame.astype(object).where(frame.notna(), None).to_numpy().tolist(),
    ]
    for top, row in enumerate(rows, 1):
        for left, value in enumerate(row, 1):
            cell = book["Data"].cell(top, left, value)
            cell.data_type = "s" if isinstance(value, str) else cell.data_type
    book.save(target)
    return target


def results(path):
    return {row["Variable"]: row for row in Cells(path).table("Summary", "Rank")}


@pytest.mark.parametrize("engine", ["libreoffice", "gnumeric"])
def test_pasted_rows_give_the_figures_of_an_update(engine, book, run, libreoffice):
    run("template", "--baseline", book)
    assert "do not mail it" in Cells("paste.xlsx").text("Summary")
    frame = MAY[MAY.columns[::-1]].rename(columns={"score": " SCORE"})
    frame = frame.assign(
        home=frame["home"].replace({"RENT": "rent "}),
        income=frame["income"].astype(object).fillna("N/A"),
    )
    path = pasted("paste.xlsx", frame, Path("used.xlsx").resolve())
    found = results(libreoffice.save(path) if engine == "libreoffice" else in_gnumeric(path))
    assert "keeps no name of" in found.pop("many")["Remark"]
    right = psi_xl.update(book, MAY).results.query("period == '2024-05' and variable != 'many'")
    assert {name: row["PSI"] for name, row in found.items()} == pytest.approx(
        dict(zip(right["variable"], right["psi"], strict=True)), abs=1e-9
    )
    assert {name: row["Status"] for name, row in found.items()} == dict(
        zip(right["variable"], right["status"], strict=True)
    )
    assert [row["PSI"] for row in found.values()] == sorted(
        (row["PSI"] for row in found.values()), reverse=True
    )


def test_what_formulas_cannot_count_is_said_in_place_of_a_figure(
    book, tmp_path, libreoffice, monkeypatch
):
    monkeypatch.setattr("psi_xl.workbook.pasted_counts.MOST_ROWS", 400)
    saved = psi_xl.load(book).save_baseline(tmp_path / "baseline.json")
    blank = psi_xl.template(tmp_path / "paste.xlsx", baseline=saved)
    gaps = MAY[["income", "rate", "home"]].mask(np.arange(300)[:, np.newaxis] % 7 == np.arange(3))
    cases = {
        "text": MAY.assign(rate=MAY["rate"].astype(str)).drop(columns="term"),
        "long": pd.concat([MAY, MAY]),
        "gaps": pd.concat([gaps[:100], gaps[:1].mask(gaps[:1] == gaps[:1]), gaps[100:]]),
    }
    text, long, with_gaps = libreoffice.save(
        *(pasted(blank, f, tmp_path / f"{name}.xlsx") for name, f in cases.items())
    )
    assert [
        "stored as text" in results(text)["rate"]["Remark"],
        "no column" in results(text)["term"]["Remark"],
    ] == [True, True]
    assert (
        "more rows than" in Cells(long).text("Summary"),
        {row["PSI"] for row in results(long).values()},
    ) == (True, {"–"})
    right = (
        psi_xl.update(book, gaps.assign(month="2024-05"))
        .results.query("period == '2024-05'")
        .set_index("variable")
    )
    assert [results(with_gaps)[name]["PSI"] for name in gaps] == pytest.approx(
        right["psi"][list(gaps)].tolist(), abs=1e-9
    )


def test_a_format_1_baseline_counts_exactly_as_it_did(tmp_path, libreoffice):
    stored = Path(__file__).with_name("stored")
    month = pd.read_csv(stored / "format-1.csv", keep_default_na=False, na_values="").query(
        "month == '2024-03'"
    )
    blank = psi_xl.template(tmp_path / "paste.xlsx", baseline=stored / "format-1.json", lang="en")
    found = results(libreoffice.save(pasted(blank, month, tmp_path / "used.xlsx")))
    right = psi_xl.report(month, baseline=stored / "format-1.json").results
    assert sorted(row["PSI"] for row in found.values()) == pytest.approx(
        sorted(right[right["segment"].isna()]["psi"]), abs=1e-9
    )
