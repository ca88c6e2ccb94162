"""Single figures against values worked out here, and each of verify's own comparisons."""

import numpy as np
import pandas as pd
import pytest
from books import Cells, address, edited
from data import MONTHLY, figures, loans
from sklearn.metrics import roc_auc_score

import psi_xl
from psi_xl.workbook.stored import StoredBook

FULL = {"segment": "channel", "score": "score", "target": "bad", **MONTHLY}


def of_counts(*periods):
    """One text variable. Each period is a dict of rows by level, and the first is the baseline."""
    rows = [
        (f"2024-{month:02}", level)
        for month, counts in enumerate(periods, 1)
        for level, count in counts.items()
        for _ in range(count)
    ]
    frame = pd.DataFrame(rows, columns=["month", "x"])
    return psi_xl.report(frame, period="month", baseline="2024-01").to_dict()["results"]


def test_the_figures_of_one_result():
    calm, moved = {"a": 500, "b": 300, "c": 200}, {"a": 100, "b": 150, "c": 200, None: 50}
    results = of_counts(calm, moved, calm, moved, moved)
    last = results[-1]
    a, e = np.array([0.2, 0.3, 0.4, 0.1]), np.array([0.5, 0.3, 0.2, 0.0001])
    assert last["psi"] == pytest.approx(((a - e) * np.log(a / e)).sum())
    assert last["critical_value"] == pytest.approx((1 / 500 + 1 / 1000) * 7.814728)
    assert (last["top_bin"], last["top_bin_expected"], last["top_bin_actual"]) == (
        "Missing",
        0,
        0.1,
    )
    assert (last["cause"], last["missing_share"], last["outside_share"]) == ("missing", 0.1, 0)
    assert (last["owed_to_floor"], last["within_noise"]) == (False, False)
    assert [result["periods_in_breach"] for result in results] == [1, 0, 1, 2]
    assert [result["psi_against_previous"] for result in results[2:]] == [last["psi"], 0]


def test_a_status_that_rests_on_the_floor_says_so():
    (result,) = of_counts({"a": 960, "b": 40}, {"a": 1000})
    assert (result["status"], result["owed_to_floor"]) == ("watch", True)


@pytest.mark.parametrize(("rows", "warnings"), [(5, []), (9, ["stuck"])])
def test_a_value_is_stuck_only_if_no_value_would_pile_up_so_by_chance(rows, warnings):
    now = np.append(np.linspace(1, 1999, 200 - rows), [777] * rows)
    report = psi_xl.report(
        pd.DataFrame({"x": now}), baseline=pd.DataFrame({"x": np.arange(2000) + 0.5}), columns=["x"]
    )
    assert report.results["warnings"].tolist() == [warnings]


def test_special_scores_take_no_part_in_the_auc():
    frame = loans()
    frame.loc[frame.index[::5], "score"] = -999
    report = psi_xl.report(frame, special=[-999], **FULL)
    scored = frame.query("month == '2024-05' and score > 0")
    right = roc_auc_score(scored["bad"], -scored["score"])
    assert report.to_dict()["performance"][-1]["auc"] == pytest.approx(right)


def test_the_sheets_bad_rate_is_over_the_known_outcomes(tmp_path):
    frame = loans().astype({"bad": float})
    frame.loc[frame.index[::2], "bad"] = np.nan
    cells = Cells(psi_xl.report(frame, **FULL).save(tmp_path / "a.xlsx"))
    right = frame.query("month == '2024-05'")["bad"].mean()
    assert cells.table("Performance", "Gini")[-1]["Bad rate"] == pytest.approx(right)


def test_the_summarys_change_is_from_the_period_before(tmp_path):
    report = psi_xl.report(loans(), **MONTHLY)
    rise = np.diff([figures(report)["rate", period, None] for period in ("2024-04", "2024-05")])[0]
    top = Cells(report.save(tmp_path / "a.xlsx")).table("Summary", "What moved")[0]
    assert rise > 0.1
    assert (top["Variable"], top["Change on last period"]) == ("rate", round(rise, 3))


def test_a_segments_worst_status_is_act_beside_watch(tmp_path):
    frame = loans(rows=2000)
    frame.loc[frame["month"] == "2024-05", "score"] += 21
    report = psi_xl.report(frame, segment="channel", **MONTHLY)
    statuses = report.results.query("period == '2024-05' and segment == 'web'")["status"]
    assert {"watch", "act"} < set(statuses)
    cells = Cells(report.save(tmp_path / "a.xlsx"))
    top, _ = cells.find("Segments", "Worst status of any variable")
    worst = {row["Segment"]: row["2024-05"] for row in cells.table("Segments", "Segment", top)}
    assert worst["web"] == "act"


def test_a_sample_that_is_sorted_in_two_threads():
    rng = np.random.default_rng(0)
    actual, expected = rng.normal(0.2, 1, 300_001), rng.normal(size=300_001)
    edges = np.quantile(expected, np.arange(1, 10) / 10)
    right = np.bincount(edges.searchsorted(actual))
    assert psi_xl.psi_table(actual, expected).iloc[:10]["actual_count"].tolist() == right.tolist()


def test_verify_compares_every_period_with_the_kernel(tmp_path, monkeypatch):
    """The cells are whole, so only the history that they should follow from can differ."""
    path = psi_xl.report(loans(), **MONTHLY).save(tmp_path / "a.xlsx")

    def with_other_counts(path):
        book = StoredBook(path)
        book.history.current.periods[0].whole.tallies["rate"].counts.reverse()
        return book

    monkeypatch.setattr("psi_xl.api.verification.StoredBook", with_other_counts)
    assert "psi of rate in 2024-03" in psi_xl.verify(path).findings[0].problem


def test_verify_names_a_changed_formula_that_gives_the_same_result(tmp_path):
    path = psi_xl.report(loans(), **MONTHLY).save(tmp_path / "a.xlsx")
    place = Cells(path).step("rate", "Total", "2024-03")
    changed = edited(path, tmp_path / "b.xlsx", {("Workings", place): "=150*2"})
    assert list(map(str, psi_xl.verify(changed).findings)) == [
        f"Workings!{address(place)}: this formula was changed to =150*2"
    ]


def test_verify_says_when_the_data_has_other_rows(tmp_path):
    path = psi_xl.report(loans(), **MONTHLY).save(tmp_path / "a.xlsx")
    assert list(map(str, psi_xl.verify(path, loans()[:-1]).findings)) == [
        "2024-05: the data has 299 rows, but the workbook 300"
    ]


def test_verify_counts_segments_again(tmp_path):
    frame = loans()
    path = psi_xl.report(frame, **FULL).save(tmp_path / "a.xlsx")
    may = frame[frame["month"] == "2024-05"]
    pair = [
        may.query("channel == 'web'")["rate"].idxmax(),
        may.query("channel == 'Web'")["rate"].idxmin(),
    ]
    frame.loc[pair, "rate"] = frame.loc[pair[::-1], "rate"].to_numpy()
    assert sorted(map(str, psi_xl.verify(path, frame).findings)) == [
        f"2024-05: the counts of rate in segment '{name}' differ from the data's"
        for name in ("Web", "web")
    ]


def test_verify_measures_performance_again(tmp_path):
    frame = loans()
    path = psi_xl.report(frame, **FULL).save(tmp_path / "a.xlsx")
    frame.loc[frame.index[-300:], "bad"] = frame["bad"].to_numpy()[:-301:-1]
    found = [found.problem.split()[0] for found in psi_xl.verify(path, frame).findings]
    assert found == ["ks", "auc", "the"]
