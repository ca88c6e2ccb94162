"""The history is a record: nothing leaves it unless that was plainly asked for, and logged."""

import gzip
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from books import Cells, edited
from data import FULL, MONTHLY, figures, loans, months_of
from openpyxl.chart import BarChart

import psi_xl
from psi_xl import InputError, limits

FRAME = loans(months=12)


months = partial(months_of, FRAME)


@pytest.fixture(scope="module")
def may(tmp_path_factory):
    return psi_xl.report(months(1, 5), **FULL).save(tmp_path_factory.mktemp("may") / "may.xlsx")


def actions(path):
    rows = Cells(path).table("Review", "Cause")
    return {row["Finding"]: row for row in rows}


LOSSES = {
    "its results for rate, income": months(5)[["month", "channel", "score", "bad"]],
    "297 of its 300 rows": months(5)[:3],
    "its outcomes": months(5).drop(columns="bad"),
    "its results for income": months(5).assign(income=None),
    "its segments Web": months(5).assign(channel="web"),
}


@pytest.mark.parametrize("lost", LOSSES)
def test_a_restatement_that_loses_something_must_be_meant(may, lost, run):
    LOSSES[lost].to_csv("late.csv", index=False)
    command = ("update", may, "late.csv", "--restate", "-o", "a.xlsx")
    assert f"would discard {lost}" in run(*command, status=2).stderr
    assert not Path("a.xlsx").exists()
    run(*command, "--discard")
    assert "2024-05 was restated" in Cells("a.xlsx").text("About")
    assert actions("a.xlsx").keys() >= actions(may).keys()


@pytest.mark.parametrize(
    ("rows", "lost"), [(months(5)[:20], "of its"), (months(5).assign(bad=None), "its outcomes")]
)
def test_a_new_baseline_cannot_replace_a_period_by_less(may, rows, lost):
    data = pd.concat([months(4), rows, months(6)])
    with pytest.raises(psi_xl.InputError, match=f"2024-05 would lose .*{lost}"):
        psi_xl.update(may, data, rebaseline="2024-04")
    assert psi_xl.update(may, data, rebaseline="2024-04", discard=True).to_dict()["overlap"]


def test_a_rename_outlasts_a_saved_baseline(may, tmp_path):
    saved = psi_xl.report(months(4, 5), period="month", baseline="2024-04")
    later = months(6, 7).rename(columns={"income": "salary"})
    june = psi_xl.update(may, later.query("month == '2024-06'"), rename={"income": "salary"})
    rebased = psi_xl.update(june, later, rebaseline=saved.save_baseline(tmp_path / "b.json"))
    assert figures(rebased)["income", "2024-07", None] < 0.2


def test_a_new_baseline_keeps_segments_actions_and_performance(may, tmp_path):
    before = psi_xl.load(may).to_dict()
    rebased = psi_xl.update(
        may,
        months(4, 6).assign(bad=lambda f: f["bad"].mask(f["month"] > "2024-05")),
        rebaseline="2024-04:2024-05",
    )
    path = rebased.save(tmp_path / "june.xlsx")
    assert figures(rebased).items() >= figures(psi_xl.load(may)).items()
    assert rebased.to_dict()["performance"][:4] == before["performance"]
    assert actions(path).keys() >= actions(may).keys()
    cells = Cells(path)
    assert "PSI in segment web · Against the earlier baseline" in cells.text("Segments")
    development = cells.table("Performance", "Gini")[0]
    assert development["Period"] == "Baseline 2024-01 – 2024-02"
    assert development["Gini"] == pytest.approx(before["performance"][0]["gini"])

    for month in (3, 5):
        matured = psi_xl.update(
            path, months(month).assign(bad=lambda f: 1 - f["bad"]), restate=True
        )
        was, now = (
            next(p for p in r["performance"] if p["period"] == f"2024-0{month}")
            for r in (before, matured.to_dict())
        )
        assert now["bad_rate"] == pytest.approx(1 - was["bad_rate"])
        assert figures(matured) == figures(rebased)
    assert psi_xl.verify(matured.save(tmp_path / "matured.xlsx")).findings == []


def test_a_new_baseline_may_have_other_variables_and_levels(tmp_path):
    own = {
        "income": {"watch": 0.2},
        "home": {"points": {"OWN": 5, "RENT": 1, "NONE": 0, "None": 0}},
        "term": {"points": [1, 2]},
    }
    before = psi_xl.report(months(1, 5), variables=own, exclude="bad", **MONTHLY)
    data = (
        months(4, 6)
        .query("home != 'OWN' and term == 36")
        .drop(columns="bad")
        .rename(columns={"income": "pay"})
    )
    rebased = psi_xl.update(before, data, rebaseline="2024-04:2024-05")
    newest = rebased.results.query("period == '2024-06'").set_index("variable")
    assert set(newest.index) == {"score", "rate", "pay", "term", "home", "channel"}
    assert newest.loc[["home", "term"], "points_shift"].notna().all()
    earlier = rebased.results.query("period < '2024-06' and variable == 'home'")["points_shift"]
    assert earlier.tolist() == before.results.query("variable == 'home'")["points_shift"].tolist()
    assert psi_xl.verify(rebased.save(tmp_path / "a.xlsx")).findings == []


def test_raised_thresholds_leave_the_past_as_it_was_recorded(may, tmp_path):
    raised = edited(may, tmp_path / "raised.xlsx", {"Watch_from": 8, "Act_from": 9})
    after = actions(psi_xl.update(raised, months(6)).save(tmp_path / "june.xlsx"))
    assert after["F1"]["Now"] == "Ended in 2024-06."
    assert {k: (r["Status"], r["PSI"]) for k, r in after.items()} == {
        k: (r["Status"], r["PSI"]) for k, r in actions(may).items()
    }
    saved = psi_xl.load(raised).save(tmp_path / "saved.xlsx")
    assert "The setting watch changed from 0.1 to 8" in Cells(saved).text("About")
    assert psi_xl.update(saved, months(6)).notices == []


def test_sign_off_is_out_of_the_reach_of_a_sort(may):
    cells = Cells(may)
    assert len(cells["Review"]) == cells.find("Review", "Cause")[0] + len(actions(may))
    assert cells.table("Sign-off", "Preparer")[0]["Period"] == "2024-05"


def test_links_formulas_and_charts_that_cannot_be_carried_are_named(may, tmp_path):
    book, cells = openpyxl.load_workbook(may), Cells(may)
    top, left = cells.find("Review", "Cause")
    note = book["Review"].cell(top + 1, left, "Ticket")
    note.hyperlink = "https://example.com/1"
    book["Review"].cell(top + 1, left + 1, '="a"&"b"')
    book["Settings"].cell(cells.find("Settings", "rate")[0], 2, "=0.1*2")
    book["Trend"].add_chart(BarChart())
    book.save(tmp_path / "mine.xlsx")
    notices = " ".join(psi_xl.update(tmp_path / "mine.xlsx", months(6)).notices)
    for named in (
        f"links in Review!I{top + 1}",
        f"Review!J{top + 1}",
        "Settings!B",
        "An added chart",
    ):
        assert named in notices


@pytest.mark.parametrize(
    "name", ["loans_2024-06.csv", "loans_2024-06.csv.gz", "loans_2024-06.xlsx"]
)
@pytest.mark.parametrize("month", [5, 1])
def test_an_old_file_under_a_new_name_is_refused(name, month, run):
    for number in range(1, 6):
        months(number).drop(columns="month").to_csv(f"loans_2024-0{number}.csv", index=False)
    command = ("report", "loans_*", "--baseline", "2024-01", "-o", "may.xlsx", "--force")
    run(*command)
    old = Path(f"loans_2024-0{month}.csv")
    if name.endswith("xlsx"):
        pd.read_csv(old, keep_default_na=False).to_excel(name, index=False)
    else:
        Path(name).write_bytes(
            gzip.compress(old.read_bytes()) if name.endswith("gz") else old.read_bytes()
        )
    assert "is a copy of" in run("update", "may.xlsx", name, status=2).stderr
    run("update", "may.xlsx", "loans_2024-05.csv", "--restate", "--json", "-")
    if month > 1:
        assert "is a copy of 2024-05" in run(*command, status=2).stderr


def test_a_file_beside_its_packed_copy_is_refused(run):
    for name in ("d.csv", "d.csv.gz"):
        FRAME.to_csv(name, index=False)
    with pytest.raises(InputError, match=r"d.csv.gz is a copy of d.csv"):
        psi_xl.report("d.csv*", **MONTHLY)


def test_none_is_the_default_of_a_setting():
    given = psi_xl.report(FRAME, missing=None, columns=None, special=None, watch=None, **MONTHLY)
    assert given.to_dict() == psi_xl.report(FRAME, **MONTHLY).to_dict()


def test_a_renamed_column_is_suggested_and_then_followed(may, run):
    months(6).rename(columns={"rate": "apr", "home": "housing"}).to_csv("june.csv", index=False)
    months(7).rename(columns={"rate": "apr", "home": "tenure"}).to_csv("july.csv", index=False)
    assert '--rename "home=housing"' in run("update", may, "june.csv", "--json", "-").stderr
    assert (
        "Did you mean 'rate'"
        in run("update", may, "june.csv", "--rename", "rat=apr", status=2).stderr
    )
    assert (
        "monitored already"
        in run("update", may, "june.csv", "--rename", "rate=term", status=2).stderr
    )
    run(
        "update",
        may,
        "june.csv",
        "--rename",
        "rate=apr",
        "--rename",
        "home=housing",
        "-o",
        "a.xlsx",
    )
    run("update", "a.xlsx", "july.csv", "--rename", "home=tenure", "-o", "b.xlsx")
    assert figures(psi_xl.load("b.xlsx")) == figures(psi_xl.report(months(1, 7), **FULL))
    assert "The setting rename changed" in Cells("b.xlsx").text("About")
    run("verify", "b.xlsx", "june.csv", "july.csv")


def test_an_update_stops_at_the_limit_on_counts(may, monkeypatch):
    monkeypatch.setattr(limits, "COUNTS", limits.Limit(450, "counts", ""))
    with pytest.raises(InputError, match="With the history so far: too many counts"):
        psi_xl.update(may, months(6))


def recorded(path):
    """A restatement may take the small segment under the ten rows that get counts."""
    report = psi_xl.load(path).to_dict()
    results = (*report["results"], *report["overlap"])
    return {
        *(
            (r["baseline"], r["variable"], r["period"], r["segment"])
            for r in results
            if r["psi"] is not None and r["segment"] != "post"
        ),
        *((p["period"], "outcomes") for p in report["performance"] if p["bad_rate"] is not None),
        *actions(path),
        *((*key, row["Cause"]) for key, row in actions(path).items() if row["Cause"]),
        *(row["Preparer"] for row in Cells(path).table("Sign-off", "Preparer")),
    }


def type_and_sort(path, rng):
    book, cells, count = openpyxl.load_workbook(path), Cells(path), len(actions(path))
    top, left = cells.find("Review", "Cause")
    rows = list(book["Review"].iter_rows(top + 1, top + count))
    shuffled = [[cell.value for cell in rows[place]] for place in rng.permutation(count)]
    shuffled[0][left - 1] = shuffled[0][left - 1] or f"note {rng.integers(10**6)}"
    for row, values in zip(rows, shuffled, strict=True):
        for cell, value in zip(row, values, strict=True):
            cell.value = value
    top, left = cells.find("Sign-off", "Preparer")
    preparer = book["Sign-off"].cell(top + 1, left)
    preparer.value = preparer.value or f"analyst {rng.integers(10**6)}"
    book.save(path)


@pytest.mark.parametrize("seed", range(4))
def test_no_sequence_of_steps_loses_what_was_recorded(may, seed, tmp_path):
    rng, path, newest = np.random.default_rng(seed), Path(shutil.copy(may, tmp_path)), 5
    for step in range(7):
        type_and_sort(path, rng)
        before, old = recorded(path) - {""}, months(int(rng.integers(3, newest + 1)))
        watch = float(rng.choice([0.02, 0.1, 5]))
        data, options = [
            (months(newest + 1), {}),
            (months(newest + 1).drop(columns="income"), {"watch": watch, "act": 2 * watch}),
            (old.assign(rate=0.12), {"restate": True}),
            (
                old[: rng.choice([3, 280])].drop(columns=rng.choice(["bad", "term"], step % 2)),
                {"restate": True},
            ),
            (
                months(newest - 1, newest + 1),
                {"rebaseline": f"2024-{newest - 1:02}", "overlap": step % 3},
            ),
        ][rng.integers(5)]
        try:
            path = psi_xl.update(path, data, **options).save(tmp_path / f"{step}.xlsx")
        except InputError as error:
            assert "would discard" in str(error)
        newest = max(newest, int(data["month"].max()[-2:]))
        assert recorded(path) >= before
    assert psi_xl.verify(path).findings == []
