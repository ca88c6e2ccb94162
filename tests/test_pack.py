"""The committee pack."""

import datetime as dt
import hashlib
import json
import shutil
from pathlib import Path

import pytest
from books import Cells, edited, in_gnumeric, type_note
from data import FULL, MONTHLY, figures, loans, months_of

import psi_xl

FRAME = loans(months=6, rows=600)


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    may = psi_xl.report(months_of(FRAME, 1, 5), model="Loans [2024]: A/B", **FULL).save(
        folder / "z-may.xlsx"
    )
    june = psi_xl.update(may, months_of(FRAME, 6)).save(folder / "loans-june.xlsx")
    type_note(
        june, june, "F1", Owner="Pricing", Action="Reprice", **{"Due date": dt.date(2024, 7, 1)}
    )
    top, left = Cells(june).find("Sign-off", "Reviewer")
    edited(june, june, {("Sign-off", (top + 1, left)): "Validation"})
    psi_xl.report(
        FRAME.drop(columns=["rate", "bad"]), model='Cards "=1+1"', lang="zh", **MONTHLY
    ).save(folder / "cards.xlsx")
    shutil.copy(Path(__file__).with_name("stored") / "format-1.xlsx", folder)
    return folder


def test_one_page_shows_every_model_and_the_newest_of_each(models, run, libreoffice):
    run(
        "pack",
        models / "*.xlsx",
        "-o",
        "pack.xlsx",
        "--json",
        "pack.json",
        "--fail-on",
        "act",
        status=3,
    )
    cells = Cells("pack.xlsx")
    rows = {row["Model"]: row for row in cells.table("Overview", "Stability")}
    loans_row, cards = rows.pop("Loans [2024]: A/B"), rows.pop('Cards "=1+1"')
    ((_, old),) = rows.items()
    assert (
        loans_row["Period"],
        loans_row["Owner"],
        loans_row["Overdue"],
        loans_row["Sign-off"],
    ) == ("2024-06", "Pricing", 1, "Validation")
    assert loans_row["PSI"] == pytest.approx(
        figures(psi_xl.load(models / "loans-june.xlsx"))["score", "2024-06", None]
    )
    assert (cards["Stability"], cards["Open findings"], cards["Warning"], old["Warning"]) == (
        "stable",
        0,
        "",
        "Out of date",
    )
    first = cells.table("Open findings", "Action")[0]
    assert (first["Finding"], first["Action"], first["Due date"]) == ("F1", "Reprice", "2024-07-01")
    digest = hashlib.sha256((models / "loans-june.xlsx").read_bytes()).hexdigest()
    (page,) = (name for name in cells.sheets if "Loans 2024" in name)
    assert f"From loans-june.xlsx, SHA-256 {digest}" in cells.text(page)
    assert "z-may.xlsx" in cells.text(page)
    assert [model["verified"] for model in json.loads(Path("pack.json").read_text())["models"]] == [
        True
    ] * 3
    for copy in (
        libreoffice.save(Path("pack.xlsx").resolve()),
        in_gnumeric(Path("pack.xlsx").resolve()),
    ):
        assert [row["Model"] for row in Cells(copy).table("Overview", "Stability")] == [
            row["Model"] for row in cells.table("Overview", "Stability")
        ]


def test_a_damaged_or_altered_workbook_is_shown_as_such(models, run):
    Path("cut.xlsx").write_bytes((models / "cards.xlsx").read_bytes()[:5000])
    may = models / "z-may.xlsx"
    edited(may, "altered.xlsx", {("Workings", Cells(may).step("rate", "PSI", "2024-05")): 0})
    run("pack", models / "cards.xlsx", "--json", "-", "--fail-on", "watch")
    run("pack", models / "cards.xlsx", "cut.xlsx", "--json", "-", "--fail-on", "act", status=3)
    run("pack", "cut.xlsx", "altered.xlsx", "--lang", "zh")
    assert [row["提示"] for row in Cells("committee.xlsx").table("总览", "模型")] == [
        "未通过核验",
        "文件损坏",
    ]


def test_a_pack_never_replaces_a_model(models):
    with pytest.raises(psi_xl.InputError, match="one of the workbooks"):
        psi_xl.pack(models / "cards.xlsx").save(models / "cards.xlsx", force=True)
