"""Findings name what was planted, keep their notes from month to month, and can be checked."""

import datetime as dt
import json
from pathlib import Path

import ibis
import numpy as np
import openpyxl
import pandas as pd
import pytest
from books import Cells, banner, in_gnumeric, type_note
from data import ARGUMENTS, MONTHLY, loans, months_of
from planted_causes import CASES, Plant, found_in, months, scored, trial

import psi_xl

PLANTED = {"period": "month", "baseline": "2026-01:2026-03", "score": "score"}
BROKERS = ("channel", "broker")
TWO = [Plant("shift", "bureau_age", BROKERS, 5), Plant("mix", "debt_to_income", None, 6)]
CALM = loans(months=12, rows=2000).drop(columns=["rate", "bad"])


def planted(plants, rows=3000):
    return scored(months(np.random.default_rng(0), rows, plants))


def moved(*sizes, variable="score"):
    """From March on, each month's scores are higher by one of `sizes`."""
    frame = months_of(CALM, 1, 2 + len(sizes))
    return frame.assign(**{variable: frame[variable] + np.repeat([0, 0, *sizes], 2000)})


def test_planted_causes_are_named_exactly():
    results = [trial(seed, kinds, 2000) for _, kinds in CASES for seed in (1001, 1002)]
    assert sum(planted == found for planted, found in results) >= len(results) - 2


def test_nothing_planted_gives_no_finding():
    assert sum(bool(trial(seed, (), 1000)[1]) for seed in range(2000, 2020)) <= 1


@pytest.mark.parametrize(
    "plants", [TWO, [Plant("unit", "amount", BROKERS, 6), Plant("cut", "age", None, 4)]]
)
def test_updates_and_a_database_find_what_one_report_finds(plants, tmp_path):
    frame = planted(plants)
    whole, report = (
        psi_xl.report(frame, **PLANTED),
        psi_xl.report(frame[frame["month"] <= "2026-04"], **PLANTED),
    )
    for _, month in frame[frame["month"] > "2026-04"].groupby("month"):
        report = psi_xl.update(report, month)
    table = psi_xl.report(ibis.duckdb.connect().create_table("loans", frame), **PLANTED)
    assert set(found_in(whole)) == {plant.expected() for plant in plants}
    assert found_in(report) == found_in(table) == found_in(whole)
    assert psi_xl.verify(report.save(tmp_path / "a.xlsx"), frame).findings == []


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_evidence_is_formulas_that_other_engines_agree_on(lang, tmp_path, libreoffice):
    path = psi_xl.report(planted(TWO), lang=lang, **PLANTED).save(tmp_path / "a.xlsx")
    for copy in (libreoffice.save(path), in_gnumeric(path)):
        assert (Cells(copy).errors(), psi_xl.verify(copy).findings) == ([], [])


def test_evidence_shows_the_move_without_the_group_and_at_the_baselines_mix(tmp_path):
    frame = planted(TWO)
    report = psi_xl.report(frame, **PLANTED)
    cells = Cells(report.save(tmp_path / "a.xlsx"))
    last = cells.table("Evidence", "Group, now")[-1]
    edges = report.history.current.variable("bureau_age").bins.edges
    for header, rows in (
        ("Group's", frame["channel"] == "broker"),
        ("Rest's", frame["channel"] != "broker"),
    ):
        now, usual = (
            frame[rows & own]["bureau_age"]
            for own in (frame["month"] == "2026-09", frame["month"] <= "2026-03")
        )
        assert last[f"{header} share, now"] == pytest.approx(
            psi_xl.psi(now, usual, edges), abs=1e-9
        )
    as_is, at_mix = (
        cells["Evidence"][cells.find("Evidence", n)[0] - 1][3]
        for n in ("Now", "Now, at the baseline's mix")
    )
    assert at_mix < 0.05 < 0.1 < as_is


@pytest.mark.parametrize(("column", "named"), [("channel", "F2"), ("debt_to_income", "F1")])
def test_verify_counts_the_evidence_again(column, named, tmp_path):
    frame = planted(TWO)
    path, last = (
        psi_xl.report(frame, **PLANTED).save(tmp_path / "a.xlsx"),
        frame["month"] == "2026-09",
    )
    frame.loc[last, column] = frame.loc[last, column].to_numpy()[::-1]
    assert list(map(str, psi_xl.verify(path, frame).findings)) == [
        f"2026-09: the evidence for {named} differs from the data's"
    ]


def test_several_segment_columns_are_each_followed(run):
    frame = planted([Plant("shift", "bureau_age", ("region", "south"), 6)])
    frame[frame["month"] < "2026-09"].to_csv("loans.csv", index=False)
    frame[frame["month"] == "2026-09"].to_csv("new.csv", index=False)
    run(
        "report",
        "loans.csv",
        "--period",
        "month",
        "--baseline",
        "2026-01:2026-03",
        "--segment",
        "channel",
        "--segment",
        "region",
        "-o",
        "a.xlsx",
    )
    found = json.loads(run("update", "a.xlsx", "new.csv", "-o", "b.xlsx", "--json", "-").stdout)
    assert [f["where"] for f in found["findings"]] == [{"column": "region", "level": "south"}]
    for column in ("channel", "region"):
        alone = psi_xl.report(frame, period="month", baseline="2026-01:2026-03", segment=column)
        own = [r for r in found["results"] if r["segment_column"] == column]
        assert own == [r for r in alone.to_dict()["results"] if r["segment"]]
    assert "PSI in segment region: south" in Cells("b.xlsx").text("Segments")
    run("verify", "b.xlsx", "loans.csv", "new.csv")


def test_binned_counts_get_what_their_counts_allow():
    counts = {"a": (500, 500), "b": (300, 0), "c": (0, 310), "d": (200, 190)}
    lines = [
        ("x", level, f"2024-0{n + 1}", own[n])
        for level, own in counts.items()
        for n in (0, 1)
        if own[n]
    ]
    frame = pd.DataFrame(lines, columns=["variable", "bin", "period", "count"])
    (found,) = psi_xl.report(frame, binned=True, period="period", baseline="2024-01").findings
    assert (found["kind"], "“b”" in found["text"], "“c” is new" in found["text"]) == (
        "renamed",
        True,
        True,
    )


def test_one_feed_that_drops_two_columns_is_one_finding():
    is_dropped = (CALM["month"] >= "2024-11") & (CALM.index % 5 == 0)
    frame = CALM.assign(score=CALM["score"].mask(is_dropped), home=CALM["home"].mask(is_dropped))
    (found,) = psi_xl.report(frame, **MONTHLY).findings
    assert ({found["variable"], *found["also"]}, found["since"]) == ({"score", "home"}, "2024-11")


def test_small_periods_are_tried_together():
    x = [np.arange(0.5, 3000) / 3000, *[np.linspace(0, 1, 100) ** 1.45] * 3]
    frame = pd.DataFrame(
        {
            "x": np.concatenate(x),
            "month": np.repeat([f"2024-0{n}" for n in (1, 3, 4, 5)], list(map(len, x))),
        }
    )
    report = psi_xl.report(frame, **MONTHLY)
    assert set(report.results["status"]) == {"inconclusive"}
    (found,) = report.findings
    assert (found["since"], "periods are taken together" in found["text"]) == ("2024-03", True)


def test_a_first_report_lists_what_ended_as_past_and_knows_it_a_year_later(tmp_path):
    frame = loans(months=17, rows=1000).drop(columns=["rate", "bad"])
    frame["score"] += 40 * frame["month"].str.endswith("-05")
    report = psi_xl.report(frame, **MONTHLY)
    (found,) = report.findings
    assert found["text"].endswith("The same move came in May 2024, and went again.")
    cells = Cells(report.save(tmp_path / "a.xlsx"))
    assert [row["Since"] for row in cells.table("Review", "Cause")] == ["2025-05"]
    assert cells.beside("Evidence", "F2  2024-05") == "score has been higher since May 2024."


ACCEPTANCES = {
    "with no terms": ({"State": "Accepted"}, 30, "accepted"),
    "in Chinese": ({"State": "已接受"}, 30, "accepted"),
    "then much worse": ({"State": "Accepted"}, 45, "got worse"),
    "up to a PSI": ({"Accepted up to PSI": 1}, 45, "accepted"),
    "past its PSI": ({"Accepted up to PSI": 0.5}, 45, "got worse"),
    "until a later period": ({"Accepted until": dt.date(2024, 4, 30)}, 30, "accepted"),
    "until an earlier one": ({"Accepted until": "2024-03"}, 30, "ran out"),
    "until tomorrow": ({"Accepted until": dt.date.today() + dt.timedelta(1)}, 30, "accepted"),
    "until yesterday": ({"Accepted until": dt.date.today() - dt.timedelta(1)}, 30, "ran out"),
    "until whenever": ({"Accepted until": "whenever"}, 30, "cannot be read"),
    "closed too early": ({"State": "Closed"}, 30, "still stands"),
}


@pytest.mark.parametrize("case", ACCEPTANCES)
def test_an_accepted_finding_is_quiet_until_its_terms_fail(case, run):
    typed, size, remark = ACCEPTANCES[case]
    frame = moved(30, size)
    psi_xl.report(months_of(frame, 1, 3), **MONTHLY).save("a.xlsx")
    type_note("a.xlsx", "a.xlsx", "F1", Cause="A new price", **typed)
    months_of(frame, 4).to_csv("new.csv", index=False)
    is_quiet = remark == "accepted"
    run(
        "update",
        "a.xlsx",
        "new.csv",
        "-o",
        "b.xlsx",
        "--json",
        "b.json",
        "--fail-on",
        "watch",
        status=0 if is_quiet else 3,
    )
    (found,) = json.loads(Path("b.json").read_text())["findings"]
    assert (found["id"], found["state"], found["since"]) == (
        "F1",
        "accepted" if is_quiet else "open",
        "2024-03",
    )
    cells = Cells("b.xlsx")
    assert remark in cells.table("Review", "Cause")[0]["Now"].lower()
    assert "Cause: A new price" in cells.text("Summary")
    assert banner("b.xlsx")[0] == ("grey" if is_quiet else "red")


def test_an_acceptance_is_measured_from_when_it_was_typed(tmp_path):
    frame, path, states = moved(30, 33, 36, 40, 0), tmp_path / "3.xlsx", []
    type_note(
        psi_xl.report(months_of(frame, 1, 3), **MONTHLY).save(path), path, "F1", State="Accepted"
    )
    for month in range(4, 8):
        report = psi_xl.update(path, months_of(frame, month))
        path = report.save(tmp_path / f"{month}.xlsx")
        states.append([found["state"] for found in report.findings])
    assert (states[0], states[2:]) == (["accepted"], [["open"], []])
    assert Cells(path).table("Review", "Cause")[0]["Now"] == "Ended in 2024-07."


def test_a_finding_that_came_and_went_within_an_update_raises_the_alarm(run):
    frame = moved(0, 30, 0)
    psi_xl.report(months_of(frame, 1, 3), **MONTHLY).save("a.xlsx")
    months_of(frame, 4, 5).to_csv("new.csv", index=False)
    assert (
        "Ended in 2024-05."
        in run("update", "a.xlsx", "new.csv", "--fail-on", "act", status=3).stdout
    )


def test_an_update_changes_the_language_and_keeps_the_notes(run):
    frame = moved(30, 30)
    months_of(frame, 1, 3).to_csv("old.csv", index=False)
    months_of(frame, 4).to_csv("new.csv", index=False)
    run("report", "old.csv", *ARGUMENTS, "-o", "a.xlsx")
    type_note("a.xlsx", "a.xlsx", "F1", State="Accepted", Owner="Pricing")
    run("update", "a.xlsx", "new.csv", "--lang", "zh", "-o", "b.xlsx", "--fail-on", "watch")
    (row,) = Cells("b.xlsx").table("复核", "发现")
    assert (row["责任人"], row["发生了什么"][:20]) == ("Pricing", "自2024年3月起，score 偏高。s")
    run("verify", "b.xlsx")


def test_a_file_that_was_loaded_twice_is_a_finding():
    (found,) = psi_xl.report(pd.concat([CALM, months_of(CALM, 12)]), **MONTHLY).findings
    assert (found["kind"], found["variable"]) == ("volume", None)


def test_a_new_baseline_ends_a_finding_and_its_acceptance(tmp_path):
    frame = moved(30, 30, 30, 70)
    first = psi_xl.report(months_of(frame, 1, 5), **MONTHLY)
    path = first.save(tmp_path / "a.xlsx")
    book = openpyxl.load_workbook(path)
    cells = Cells(path)
    book["Review"].cell(
        cells.find("Review", "F1")[0], cells.find("Review", "Accepted up to PSI")[1], 9
    )
    book.save(path)
    assert [f["state"] for f in psi_xl.update(path, months_of(frame, 6)).findings] == ["accepted"]
    (found,) = psi_xl.update(path, months_of(frame, 4, 6), rebaseline="2024-04:2024-05").findings
    assert (found["id"], found["state"], found["since"]) == ("F2", "open", "2024-06")


def test_a_move_that_turned_round_is_not_said_to_have_gone_one_way():
    (found,) = psi_xl.report(moved(-30, 30, 30), **MONTHLY).findings
    assert "has been higher since March" not in found["text"]


def test_values_out_of_range_stay_one_finding_with_their_true_share():
    frame = planted([Plant("mix", "age", None, 5)])
    is_far = (frame.index % 25 == 0) & (frame["month"] >= "2026-05")
    is_far &= (frame["channel"] == "broker") | (frame.index % 100 == 0)
    frame.loc[is_far, "years_employed"] = 90 + frame.index[is_far] % 997 / 100
    report = psi_xl.report(frame, **PLANTED)
    (found,) = (f for f in report.findings if f["variable"] == "years_employed")
    share = is_far[frame["month"] == "2026-09"].mean()
    assert (found["kind"], found["since"]) == ("new", "2026-05")
    assert f"{share:.1%} of all rows" in found["text"]
    assert "unchanged" not in found["text"]
