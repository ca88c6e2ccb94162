"""Month two and after: update, review, baselines and verify."""

import datetime as dt
import json
import shutil
from functools import partial
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from books import Cells, address, edited, patched, type_note, with_stored
from data import ARGUMENTS, BASELINE, FULL, MONTHLY, figures, loans, months_of

import psi_xl
from psi_xl import InputError

FRAME = loans(months=8)


months = partial(months_of, FRAME)


@pytest.fixture(scope="module")
def may(tmp_path_factory):
    folder = tmp_path_factory.mktemp("may")
    months(1, 5).to_csv(folder / "loans.csv", index=False)
    return psi_xl.report(folder / "loans.csv", **MONTHLY).save(folder / "may.xlsx")


@pytest.mark.parametrize("options", [{}, {"values": "none"}, {"weight": "term"}, {"lang": "zh"}])
def test_updates_give_the_workbook_of_one_report(options, tmp_path):
    path = psi_xl.report(months(1, 3), **FULL, **options).save(tmp_path / "0.xlsx")
    for step, added in enumerate((months(5), months(4), months(6, 8)), 1):
        before = path.read_bytes()
        updated = psi_xl.update(path, added)
        assert path.read_bytes() == before
        path = updated.save(tmp_path / f"{step}.xlsx")
    whole = psi_xl.report(FRAME, **FULL, **options)
    for key in ("results", "performance"):
        assert updated.to_dict()[key] == whole.to_dict()[key]
    assert [(f["kind"], f["variable"], f["since"]) for f in updated.findings] == [
        (f["kind"], f["variable"], f["since"]) for f in whole.findings
    ]
    stepwise, at_once = Cells(path), Cells(whole.save(tmp_path / "whole.xlsx"))
    for name in stepwise.sheets.keys() - {
        "About",
        "Review",
        "Sign-off",
        "Record",
        "说明",
        "复核",
        "签核",
    }:
        assert stepwise[name] == at_once[name]


def test_notes_and_sign_offs_survive_sorting_and_libreoffice(may, libreoffice, tmp_path):
    typed = {"Cause": "新的定价 = price", "Owner": "Risk", "Due date": dt.date(2024, 7, 1)}
    path = type_note(may, tmp_path / "noted.xlsx", "F1", **typed)
    second = {1: "F1", 10: "Reprice", 13: "Closed"}
    below = Cells(path).find("Review", "F1")[0] + 1
    edited(path, path, {("Review", (below, column)): text for column, text in second.items()})
    edited(
        path, path, {("Summary", (Cells(path).find("Summary", "Comment")[0], 3)): "All is known"}
    )
    cells = Cells(path)
    top, left = cells.find("Sign-off", "Preparer")
    edited(path, path, {("Sign-off", (top + 1, left)): "Analyst"})
    book = openpyxl.load_workbook(path)
    first, count = cells.find("Review", "Cause")[0] + 1, len(cells.table("Review", "Cause"))
    rows = list(book["Review"].iter_rows(first, first + count - 1))
    for row, values in zip(rows, [[cell.value for cell in row] for row in rows][::-1], strict=True):
        for cell, value in zip(row, values, strict=True):
            cell.value, cell.number_format = value, "yyyy-mm-dd" if cell.column == 12 else "@"
    book.save(path)
    for month in (6, 7):
        saved = libreoffice.save(path)
        assert psi_xl.verify(saved).findings == []
        updated = psi_xl.update(saved, months(month))
        assert updated.notices == []
        path = updated.save(tmp_path / f"{month}.xlsx")

    cells = Cells(path)
    second, first = cells.table("Review", "Cause")
    assert {key: first[key] for key in typed} == typed
    assert (second["Finding"], second["Action"]) == ("F1", "Reprice")
    assert (
        cells.beside("Summary", "Open actions") == cells.beside("Summary", "Overdue actions") == 1
    )
    assert cells.beside("Summary", "Comment") == "All is known"
    signed = [(row["Period"], row["Preparer"]) for row in cells.table("Sign-off", "Preparer")]
    assert signed == [("2024-07", ""), ("2024-06", ""), ("2024-05", "Analyst")]
    rate = next(row for row in cells.table("Summary", "What moved") if row["Variable"] == "rate")
    assert rate["Periods in breach"] >= 4
    assert figures(updated) == figures(psi_xl.report(months(1, 7), **MONTHLY))


def test_a_period_is_replaced_only_by_a_recorded_restatement(may, tmp_path):
    corrected = months(3).assign(month="2024-05")[:250]
    with pytest.raises(InputError, match=r"holds 2024-05, which the workbook has.*--restate"):
        psi_xl.update(may, corrected)
    with pytest.raises(InputError, match="holds 2024-02, which"):
        psi_xl.update(may, months(2))
    noted = type_note(may, tmp_path / "noted.xlsx", "F1", Cause="Feed fault")
    restated = psi_xl.update(noted, corrected, restate=True, watch=0.9, act=0.9)
    cells = Cells(restated.save(tmp_path / "restated.xlsx"))
    assert "2024-05 was restated: it had 300 rows, and now has 250." in cells.text("About")
    (kept,) = cells.table("Review", "Cause")
    assert (kept["Cause"], kept["Status"], kept["Now"]) == (
        "Feed fault",
        "act",
        "Ended in 2024-05.",
    )


def test_new_periods_can_be_picked_from_a_cumulative_file(may):
    updated = psi_xl.update(may, FRAME, periods="2024-06:2024-07")
    assert figures(updated) == figures(psi_xl.report(months(1, 7), **MONTHLY))
    assert updated.notices == ["Rows left out: not in the chosen periods: 1,800"]


def test_edited_thresholds_carry_over_and_are_recorded(may, tmp_path):
    own = "Settings", (Cells(may).find("Settings", "rate")[0], 3)
    path = edited(may, tmp_path / "edited.xlsx", {"Watch_from": 0.01, own: 5})
    assert psi_xl.verify(path).notes[0] == "The setting watch changed from 0.1 to 0.01."
    updated = psi_xl.update(path, months(6))
    assert updated.notices == [
        "The setting watch changed from 0.1 to 0.01.",
        "The setting rate: act changed from – to 5.0.",
    ]
    cells = Cells(updated.save(tmp_path / "june.xlsx"))
    assert cells.beside("Settings", "Watch threshold") == 0.01
    assert cells.worked("rate", "Status", "2024-06") == "watch"
    with pytest.raises(InputError, match="sheet Settings: floor must be above 0"):
        psi_xl.update(edited(may, tmp_path / "bad.xlsx", {"Share_floor": 0}), months(6))


def test_added_and_dropped_variables_are_reported(may, tmp_path):
    updated = psi_xl.update(may, months(6).drop(columns="rate").assign(fresh=1))
    assert "lacks these variables: rate." in updated.notices[0]
    assert "not monitored: fresh." in updated.notices[1]
    cells = Cells(updated.save(tmp_path / "june.xlsx"))
    assert cells.table("Summary", "What moved")[0]["Status"] == "no data"
    back = psi_xl.update(tmp_path / "june.xlsx", months(7))
    assert figures(back)["rate", "2024-07", None] > 0.25
    assert psi_xl.verify(back.save(tmp_path / "july.xlsx"))


def test_what_cannot_be_carried_is_named(may, tmp_path):
    book = openpyxl.load_workbook(may)
    book.create_sheet("My notes")["A1"] = "mine"
    book["Trend"]["Z9"] = "see this"
    book["Review"]["R6"] = "and this"
    book["Summary"]["A1"].comment = openpyxl.comments.Comment("a remark", "")
    book.save(tmp_path / "mine.xlsx")
    assert psi_xl.verify(tmp_path / "mine.xlsx")
    notices = " ".join(psi_xl.update(tmp_path / "mine.xlsx", months(6)).notices)
    for named in ("'My notes'", "Trend!Z9", "Review!R6", "Comments"):
        assert named in notices


def test_bins_cannot_change_in_an_update(may):
    with pytest.raises(InputError, match="bins cannot change from 10 to 5"):
        psi_xl.update(may, months(6), bins=5)


def test_a_file_named_for_its_period_needs_no_period_column(may, tmp_path):
    months(6).drop(columns="month").to_csv(tmp_path / "loans_202406.csv", index=False)
    updated = psi_xl.update(may, tmp_path / "loans_202406.csv")
    assert figures(updated) == figures(psi_xl.report(months(1, 6), **MONTHLY))


def test_a_saved_baseline_gives_the_same_figures(run):
    FRAME.to_csv("loans.csv", index=False)
    first = run(
        "report",
        "loans.csv",
        *ARGUMENTS,
        "--segment",
        "channel",
        "--save-baseline",
        "base.json",
        "--json",
        "-",
    )
    again = run("report", "loans.csv", "--baseline", "base.json", "--json", "-", "-o", "b.xlsx")
    assert json.loads(again.stdout)["results"] == json.loads(first.stdout)["results"]
    run("verify", "b.xlsx", "loans.csv")
    saved = json.loads(Path("base.json").read_text("utf-8"))
    saved["baseline"]["variables"][0]["bins"]["edges"].reverse()
    Path("base.json").write_text(json.dumps(saved))
    assert (
        "edges do not ascend"
        in run("report", "loans.csv", "--baseline", "base.json", status=2).stderr
    )


def test_each_period_is_also_compared_with_the_one_before():
    results = psi_xl.report(FRAME, **MONTHLY).results.set_index(["variable", "period"])
    right = psi_xl.psi(months(5)["home"], months(4)["home"])
    assert results.loc[("home", "2024-05"), "psi_against_previous"] == pytest.approx(right)


def test_the_old_baseline_runs_beside_a_new_one_for_the_overlap(may, tmp_path):
    rebased = psi_xl.update(may, months(4, 6), rebaseline="2024-04:2024-05", overlap=2)
    path = rebased.save(tmp_path / "june.xlsx")
    updated = psi_xl.update(path, months(7, 8))
    old, new = (
        figures(psi_xl.report(FRAME, period="month", baseline=span))
        for span in (BASELINE, "2024-04:2024-05")
    )
    assert figures(updated) == old | new
    beside = {(r["variable"], r["period"], None): r["psi"] for r in updated.to_dict()["overlap"]}
    assert beside == {key: psi for key, psi in old.items() if key[1] in ("2024-06", "2024-07")}
    cells = Cells(updated.save(tmp_path / "august.xlsx"))
    assert cells.table("Trend", "Period")[1]["2024-06"] == "► 2024-04 – 2024-05"
    assert "Against the earlier baseline 2024-01 – 2024-02" in cells.text("Trend")
    assert psi_xl.verify(tmp_path / "august.xlsx", FRAME).findings == []


def alterations(cells):
    """name: sheet, place, what is typed there."""
    count = cells.step("rate", "Count", "2024-04")
    value = cells.find("Values", "2024-04")[0] + 7, cells.find("Values", "rate")[1]
    return {
        "count": ("Workings", count, 1),
        "missing count": ("Workings", (count[0] + 10, count[1]), 1),
        "edge": ("Workings", (count[0] + 2, 3), 0.1),
        "value in its bin": ("Values", value, cells["Values"][value[0] - 1][value[1] - 1] + 1e-9),
        "value as text": ("Values", value, "x"),
        "figure": ("Workings", cells.step("rate", "PSI", "2024-04"), 0.01),
        "formula": ("Workings", cells.step("rate", "PSI", "2024-04"), "=0.01*1"),
        "status": ("Summary", (cells.find("Summary", "What moved")[0] + 1, 1), "stable"),
    }


@pytest.mark.parametrize(
    "name",
    [
        "count",
        "missing count",
        "edge",
        "value in its bin",
        "value as text",
        "figure",
        "formula",
        "status",
    ],
)
def test_verify_names_the_cell_that_was_changed(may, name, run):
    sheet, place, typed = alterations(Cells(may))[name]
    edited(may, "changed.xlsx", {(sheet, place): typed})
    assert f"{sheet}!{address(place)}: " in run("verify", "changed.xlsx", status=1).stdout
    if name not in ("figure", "formula", "status"):
        with pytest.raises(InputError, match=f"was altered.*{sheet}!{address(place)}"):
            psi_xl.update("changed.xlsx", months(6))


def test_verify_finds_a_changed_stored_result(may, tmp_path):
    cells = Cells(may)
    count = cells.step("rate", "Count", "2024-04")
    for sheet, place in (
        ("Summary", (cells.find("Summary", "What moved")[0] + 1, 4)),
        ("Workings", (count[0] + 3, count[1])),
    ):
        path = with_stored(may, tmp_path / "stored.xlsx", sheet, place, 0.01)
        assert [found.where for found in psi_xl.verify(path).findings] == [
            f"{sheet}!{address(place)}"
        ]


def test_verify_finds_a_name_that_points_elsewhere(may, tmp_path):
    book = openpyxl.load_workbook(may)
    book.defined_names["Status_act"].attr_text = book.defined_names["Status_stable"].attr_text
    book.save(tmp_path / "renamed.xlsx")
    assert "Status_act: this name points to" in str(
        psi_xl.verify(tmp_path / "renamed.xlsx").findings[0]
    )


def test_verify_counts_the_data_again(may, run):
    shutil.copy(may.with_name("loans.csv"), "renamed.csv")
    months(6).to_csv("june.csv", index=False)
    months(6)[:200].to_csv("june-corrected.csv", index=False)
    run("update", may, "june.csv", "-o", "a.xlsx")
    run("update", "a.xlsx", "june-corrected.csv", "--restate", "-o", "b.xlsx")
    output = run("verify", "b.xlsx", "*.csv").stdout
    assert "baseline 2024-01 – 2024-02" in output
    assert "not counted again: 2024-03" in run("verify", "a.xlsx", "june.csv").stdout
    months(6).assign(rate=0.1).to_csv("june.csv", index=False)
    output = run("verify", "a.xlsx", "june.csv", status=1).stdout
    assert "june.csv: its SHA-256" in output
    assert "2024-06: the counts of rate differ" in output


def test_verify_counts_a_baseline_file_again(run):
    months(1, 2).to_csv("train.csv", index=False)
    months(5).to_csv("test.csv", index=False)
    run("report", "test.csv", "--baseline", "train.csv", "-o", "a.xlsx")
    assert "baseline train.csv, test." in run("verify", "a.xlsx", "test.csv", "train.csv").stdout


def test_a_record_that_is_altered_or_newer_is_refused(may, run):
    months(6).to_csv("june.csv", index=False)
    patched(may, "altered.xlsx", "Record", lambda xml: xml.replace('"rows":300', '"rows":301', 1))
    assert "was altered" in run("verify", "altered.xlsx", status=1).stdout
    assert "was altered" in run("update", "altered.xlsx", "june.csv", status=2).stderr
    patched(may, "newer.xlsx", "Record", lambda xml: xml.replace('"format":2', '"format":99'))
    assert "Upgrade psi-xl" in run("update", "newer.xlsx", "june.csv", status=2).stderr
    FRAME.to_excel("plain.xlsx")
    assert "not a psi-xl monitoring workbook" in run("verify", "plain.xlsx", status=2).stderr


def test_the_last_workbook_is_never_replaced(may, run):
    months(6).to_csv("june.csv", index=False)
    assert "is an input" in run("update", may, "june.csv", "-o", may, "--force", status=2).stderr
    with pytest.raises(InputError, match="is the workbook that was read"):
        psi_xl.update(may, "june.csv").save(may, force=True)


def test_files_of_format_1_still_open(tmp_path):
    stored = Path(__file__).with_name("stored")
    book, data = stored / "format-1.xlsx", stored / "format-1.csv"
    assert psi_xl.verify(book, data).findings == []
    later = pd.read_csv(data).query("month == '2024-03'").assign(month="2024-05")
    for report in (
        psi_xl.update(book, later),
        psi_xl.report(later, baseline=stored / "format-1.json"),
    ):
        assert figures(report)["rate", "2024-05", None] == pytest.approx(0.0614510209, abs=1e-9)
    cells = Cells(psi_xl.update(book, later).save(tmp_path / "next.xlsx"))
    assert "cannot be carried" not in cells.text("About")
    assert "Repricing" in [row["Cause"] for row in cells.table("Review", "Cause")]
    assert cells.table("Sign-off", "Preparer")[1]["Preparer"] == "Model risk"
    assert cells.beside("Settings", "Act threshold") == 0.3
    assert cells.beside("About", "Carried as counts") == "none"
    old, new = (
        next(r for r in c.table("Review", "Cause") if r["Cause"]) for c in (Cells(book), cells)
    )
    assert (new["Since"], new["What happened"]) == (old["Period"], old["What moved"])
    assert all(
        new[key] == old[key] for key in ("Variable", "PSI", "Status", "Action", "Owner", "State")
    )
    again = Cells(psi_xl.load(tmp_path / "next.xlsx").save(tmp_path / "again.xlsx"))
    assert again["Review"] == cells["Review"]
    assert [(f["id"], f["variable"]) for f in psi_xl.load(book).findings] == [("F1", "rate")]


def test_verify_finds_a_breach_that_was_taken_out_of_review(may, tmp_path):
    top, left = Cells(may).find("Review", "Status")
    deleted = {("Review", (top + 1, column)): None for column in range(1, 16)}
    for changes in (deleted, {("Review", (top + 1, left)): "stable"}):
        (found,) = psi_xl.verify(edited(may, tmp_path / "tidied.xlsx", changes)).findings
        assert str(found).endswith("deleted or changed: F1, act")


def test_text_typed_over_the_workbooks_own_is_named(may, tmp_path):
    top, left = Cells(may).find("Review", "What happened")
    places = [("Review", (top + 1, left)), ("Review", (top - 1, 1)), ("Summary", (2, 1))]
    path = edited(may, tmp_path / "mine.xlsx", dict.fromkeys(places, "My own words"))
    (notice,) = psi_xl.update(path, months(6)).notices
    assert all(f"{sheet}!{address(place)}" in notice for sheet, place in places)


def test_notes_stay_with_a_name_that_a_cell_cannot_hold(tmp_path):
    frame = FRAME.rename(columns={"rate": "the\trate\x07"})
    path = psi_xl.report(frame[:1500], **MONTHLY).save(tmp_path / "may.xlsx")
    type_note(path, path, "F1", Cause="Repricing")
    rows = Cells(psi_xl.update(path, frame[1500:1800]).save(tmp_path / "june.xlsx")).table(
        "Review", "Cause"
    )
    (noted,) = (row for row in rows if row["Cause"])
    assert (noted["Variable"], noted["Status"]) == ("the rate", "act")


def test_a_workbook_in_another_form_or_place_gets_a_message(may, libreoffice, run):
    months(6).to_csv("june.csv", index=False)
    assert "xlsx only" in run("verify", libreoffice.save(may, form="ods"), status=2).stderr
    assert "workbook first" in run("update", "june.csv", may, status=2).stderr


@pytest.mark.parametrize(("every", "label"), [("day", "2024-05-01"), ("month", "2024-05")])
def test_a_period_that_became_a_date_keeps_its_note(every, label, tmp_path):
    frame = FRAME.assign(month=FRAME["month"] + "-01")
    path = psi_xl.report(frame[:1500], every=every, **MONTHLY).save(tmp_path / "may.xlsx")
    type_note(path, path, "F1", Cause="Repricing", Since=dt.date(2024, 5, 1))
    assert psi_xl.verify(path).findings == []
    assert [(note.finding, note["period"]) for note in psi_xl.load(path).review.notes] == [
        ("F1", label)
    ]


def test_the_summary_follows_a_new_baseline_that_skips_a_period(tmp_path):
    before = psi_xl.report(months(1, 6), **MONTHLY)
    data = pd.concat([months(1), months(4), months(6), months(7)[:1]])
    updated = psi_xl.update(before, data, rebaseline="2024-01", overlap=0)
    cells = Cells(updated.save(tmp_path / "rebased.xlsx"))
    top, _ = cells.find("Ranking", "The Summary's chart")
    charted = cells.table("Ranking", "Variable", top)[0]
    right = figures(updated)[charted["Variable"], "2024-06", None]
    assert charted["2024-06"] == pytest.approx(right)

    data = pd.concat([months(1), months(5), months(6)[:1]])
    updated = psi_xl.update(before, data, rebaseline="2024-01", overlap=0, discard=True)
    cells = Cells(updated.save(tmp_path / "stray.xlsx"))
    assert "rate has been higher since" in cells.text("Summary")


def test_a_lost_breach_does_not_hide_a_changed_stored_result(may, tmp_path):
    place = Cells(may).find("Summary", "What moved")[0] + 1, 4
    stale = with_stored(may, tmp_path / "stale.xlsx", "Summary", place, 0.01)
    both = patched(stale, tmp_path / "both.xlsx", "Review", lambda x: x.replace(">F1<", ">x<", 1))
    assert [f.where for f in psi_xl.verify(both).findings] == [
        f"Summary!{address(place)}",
        "Review",
    ]
