"""The model's lights, what a drift costs, and outcomes that come late."""

import json
from pathlib import Path

import ibis
import numpy as np
import pandas as pd
import pytest
from books import Cells, banner, edited, in_gnumeric
from data import ARGUMENTS, FULL, MONTHLY, figures, loans, months_of
from false_alarms import model_alarms
from scipy import stats
from sklearn.metrics import roc_auc_score

import psi_xl
from psi_xl import InputError, demo
from psi_xl.analysis.performance import mature_periods

FRAME = loans(months=6, rows=3000).drop(columns="rate")
JUDGED = {"score": "score", "target": "bad", **MONTHLY}
IS_LAST, IS_BASELINE = FRAME["month"] == "2024-06", FRAME["month"] <= "2024-02"
PD = 1 / (1 + np.exp((FRAME["score"] - 590) / 40))
RANDOM = np.random.default_rng(3).random(len(FRAME))


def with_last(bad):
    return FRAME.assign(bad=FRAME["bad"].mask(IS_LAST, pd.Series(bad).astype(float)))


def last(report):
    return report.to_dict()["performance"][-1]


@pytest.mark.parametrize(
    ("bad", "lights"),
    [
        (FRAME["bad"], ("stable", "stable")),
        (RANDOM < 0.41, ("act", "act")),
        (FRAME["bad"].mean() > RANDOM, ("act", "stable")),
        (FRAME["bad"] * (RANDOM > 0.27), ("stable", "watch")),
    ],
)
def test_a_model_that_stops_working_leads_the_summary(bad, lights, run):
    with_last(bad).to_csv("loans.csv", index=False)
    options = (
        "--score",
        "score",
        "--target",
        "bad",
        "-o",
        "a.xlsx",
        "--json",
        "a.json",
        "--fail-on",
        "watch",
    )
    run("report", "loans.csv", *ARGUMENTS, *options, status=0 if set(lights) == {"stable"} else 3)
    found = json.loads(Path("a.json").read_text())
    right = dict(zip(("discrimination", "calibration"), lights, strict=True))
    assert found["lights"] == {"stability": "stable", "data": "stable", **right}
    assert {f["kind"]: f["level"] for f in found["findings"]} == {
        k: v for k, v in right.items() if v != "stable"
    }
    assert banner("a.xlsx")[0] == (
        "red" if "act" in lights else "amber" if "watch" in lights else "green"
    )


def test_a_period_is_judged_only_once_its_outcomes_are_in(tmp_path):
    early = with_last(np.where(FRAME["bad"] == 1, 1, np.where(RANDOM < 0.3, 0, np.nan)))
    report = psi_xl.report(early, **JUDGED)
    assert (report.lights["calibration"], last(report)["calibration"], last(report)["mature"]) == (
        "stable",
        None,
        False,
    )
    assert "Not yet mature" in Cells(report.save(tmp_path / "a.xlsx")).text("Performance")
    none = psi_xl.report(FRAME.assign(bad=FRAME["bad"].where(IS_BASELINE)), **JUDGED)
    assert (none.lights["discrimination"], none.lights["calibration"]) == (None, None)


def test_gini_and_its_interval_agree_with_scikit_learn_and_a_bootstrap():
    found, rows = last(psi_xl.report(FRAME, **JUDGED)), FRAME[IS_LAST]

    def gini(bad, score):
        return 2 * roc_auc_score(bad, -score) - 1

    sample = rows["bad"].to_numpy(), rows["score"].to_numpy()
    drawn = stats.bootstrap(
        sample, gini, paired=True, vectorized=False, n_resamples=400, method="basic", rng=0
    )
    assert found["gini"] == pytest.approx(gini(*sample))
    assert found["gini_high"] - found["gini_low"] == pytest.approx(
        3.92 * drawn.standard_error, rel=0.1
    )


def test_the_calibration_test_agrees_with_scipys_binomial():
    frame = with_last(RANDOM < 0.23).assign(pd=0.2)
    sample = mature_periods(psi_xl.report(frame, pd="pd", **JUDGED).history)[-1]
    right = stats.binomtest(int(frame["bad"][IS_LAST].sum()), 3000, 0.2).pvalue
    assert right < sample.ratio_p_value < 5 * right


def test_a_sound_model_seldom_raises_an_alarm():
    assert sum(model_alarms(np.random.default_rng(0), 15, 300, 0.05)) <= 1


@pytest.mark.parametrize("table", [lambda frame: frame, ibis.memtable])
def test_expected_bad_rate_and_pass_rate_need_no_outcomes(table):
    frame = with_last(np.full(len(FRAME), np.nan)).assign(score=FRAME["score"] - 20 * IS_LAST)
    report, rows, usual = (
        psi_xl.report(table(frame), cutoff=620, **JUDGED),
        frame[IS_LAST],
        frame[IS_BASELINE],
    )
    edges = report.history.current.variable("score").bins.edges
    rates = usual.groupby(np.searchsorted(edges, usual["score"]))["bad"].mean()
    assert last(report)["expected_bad_rate"] == pytest.approx(
        rates[np.searchsorted(edges, rows["score"])].mean()
    )
    assert last(report)["pass_rate"] == pytest.approx((rows["score"] >= 620).mean())
    (found,) = report.findings
    assert found["mean_score_effect"] == pytest.approx(rows["score"].mean() - usual["score"].mean())
    assert found["pass_rate_effect"] == pytest.approx(
        last(report)["pass_rate"] - (usual["score"] >= 620).mean(), abs=0.02
    )
    by_pd = psi_xl.report(table(frame.assign(pd=PD)), pd="pd", score="score", **MONTHLY)
    assert last(by_pd)["expected_bad_rate"] == pytest.approx(PD[IS_LAST].mean())


def test_a_pd_as_the_score_passes_under_its_cutoff_and_must_be_a_probability():
    frame = FRAME.drop(columns=["bad", "score"]).assign(pd=PD)
    found = last(psi_xl.report(frame, pd="pd", score="pd", cutoff=0.2, **MONTHLY))
    assert found["pass_rate"] == pytest.approx((PD[IS_LAST] <= 0.2).mean())
    with pytest.raises(InputError, match="a PD is from 0 to 1"):
        psi_xl.report(frame.assign(pd=100 * PD), pd="pd", **MONTHLY)


def test_a_findings_cost_is_what_the_month_would_have_been_without_it():
    frame = demo.loans()
    month = frame["applied_on"].str[:7]
    campaign = psi_xl.report(frame, **demo.options()).findings[0]
    without = frame[(month == "2026-12") & (frame["channel"] != "broker")]["score"].mean()
    assert campaign["mean_score_effect"] == pytest.approx(
        frame[month == "2026-12"]["score"].mean() - without, abs=1.5
    )


def test_the_cutoff_and_the_lights_thresholds_are_live(tmp_path, libreoffice):
    path = psi_xl.report(with_last(RANDOM < PD * 0.73), cutoff=620, **FULL).save(
        tmp_path / "a.xlsx"
    )
    changed = edited(path, tmp_path / "b.xlsx", {"Cut_off": 650, "Ratio_act": 1.26})
    for copy in (libreoffice.save(changed), in_gnumeric(changed)):
        cells = Cells(copy)
        assert (cells.errors(), psi_xl.verify(copy).findings) == ([], [])
        assert cells.table("Performance", "Pass rate")[-1]["Pass rate"] == pytest.approx(
            (FRAME["score"][IS_LAST] >= 650).mean()
        )
        assert cells["Summary"][cells.find("Summary", "Calibration")[0] - 1][0] == "act"


def test_bands_mark_reversals_and_segments_have_their_own_gini(tmp_path):
    frame = with_last(FRAME["bad"].mask(FRAME["score"] > 715, RANDOM < 0.5))
    cells, rows = Cells(psi_xl.report(frame, **FULL).save(tmp_path / "a.xlsx")), frame[IS_LAST]
    bands = [row for row in cells.table("Performance", "Order") if row["Bin"]]
    assert (bands[1]["Order"], bands[-1]["Order"]) == ("", "reversed")
    top, _ = cells.find("Performance", "By segment, in 2024-06")
    own = next(r for r in cells.table("Performance", "Gini", top) if r["Period"] == "web · 2024-06")
    rows = rows[rows["channel"] == "web"]
    assert own["Gini"] == pytest.approx(2 * roc_auc_score(rows["bad"], -rows["score"]) - 1)


@pytest.mark.parametrize("rebaseline", [None, "2024-04"])
def test_late_outcomes_give_one_run_on_the_complete_data(rebaseline, run):
    complete = with_last(RANDOM < 0.41)
    reports = {}
    for name, frame in (
        ("late", complete.assign(bad=complete["bad"].where(IS_BASELINE))),
        ("whole", complete),
    ):
        first = psi_xl.report(months_of(frame, 1, 5), cutoff=620, **FULL)
        reports[name] = psi_xl.update(
            first, months_of(frame, 4 if rebaseline else 6, 6), rebaseline=rebaseline
        )
    reports["late"].save("a.xlsx")
    months_of(complete, 3, 6)[["month", "channel", "score", "bad"]].to_csv(
        "outcomes.csv", index=False
    )
    run(
        "update",
        "a.xlsx",
        "outcomes.csv",
        "--outcomes",
        "-o",
        "b.xlsx",
        "--fail-on",
        "act",
        status=3,
    )
    late, whole = psi_xl.load("b.xlsx"), reports["whole"]
    assert figures(late) == figures(reports["late"])
    assert late.to_dict()["performance"] == whole.to_dict()["performance"]
    assert (late.lights, late.findings, late.notices) == (whole.lights, whole.findings, [])
    assert "the outcomes of 2024-06" in run("verify", "b.xlsx", "outcomes.csv").stdout


def test_outcomes_can_come_to_a_history_that_had_none():
    before = psi_xl.report(FRAME.drop(columns="bad"), score="score", **MONTHLY)
    late = psi_xl.update(before, FRAME[["month", "score", "bad"]], outcomes=True)
    assert late.to_dict()["performance"] == psi_xl.report(FRAME, **JUDGED).to_dict()["performance"]
    assert before.to_dict()["performance"] == []


def test_outcomes_that_do_not_fit_are_pointed_out_or_refused():
    before, rows = psi_xl.report(FRAME, **JUDGED), FRAME[IS_LAST][["month", "score", "bad"]]
    (notice,) = psi_xl.update(before, rows.assign(score=rows["score"] + 25), outcomes=True).notices
    assert "rows with outcomes for 2024-06 do not match the scores" in notice
    refused = {
        "far fewer outcomes": rows[:100],
        "holds 2024-09, which the workbook has not": rows.assign(month="2024-09"),
        "has no column 'score'": rows.drop(columns="score"),
        "has no column 'bad'": rows.drop(columns="bad"),
    }
    for message, data in refused.items():
        with pytest.raises(InputError, match=message):
            psi_xl.update(before, data, outcomes=True)
