"""Segments, outcomes, the scorecard, the binning diagnosis, samples, and Chinese."""

import re
import tomllib
from string import Formatter

import numpy as np
import pytest
from books import Cells, edited
from data import MONTHLY, figures, loans
from scipy import stats
from sklearn.metrics import roc_auc_score

import psi_xl
from psi_xl import demo
from psi_xl.files import TEMPLATES


def test_each_segment_is_compared_with_its_own_baseline_on_the_common_bins(tmp_path):
    frame = loans(rows=600)
    frame.loc[frame.index[-150:], "channel"] = "app"
    report = psi_xl.report(frame, segment="channel", **MONTHLY)
    baseline, newest = frame[frame["month"] <= "2024-02"], frame[frame["month"] == "2024-05"]
    edges = np.quantile(baseline["score"], np.arange(1, 10) / 10).round(6)
    current, before = (part[part["channel"] == "Web"]["score"] for part in (newest, baseline))
    found = figures(report)
    assert found["score", "2024-05", "Web"] == pytest.approx(psi_xl.psi(current, before, edges))
    assert found["channel", "2024-05", None] == psi_xl.psi(newest["channel"], baseline["channel"])

    cells = Cells(report.save(tmp_path / "segments.xlsx"))
    highest = {row["Segment"]: row for row in cells.table("Segments", "Segment")}
    assert highest["app"]["2024-05"] == "new segment"
    assert highest["app"]["2024-04"] == "no data"
    assert highest["post"]["2024-05"] == "too few rows"
    assert highest["web"]["2024-05"] == "act"
    top, _ = cells.find("Segments", "PSI in segment web")
    assert cells.table("Segments", "Variable", top)[1]["2024-05"] == pytest.approx(
        found["rate", "2024-05", "web"]
    )


def test_performance_agrees_with_scikit_learn_and_scipy(tmp_path):
    frame = loans().assign(weight=lambda f: f["term"] / 12)
    frame["outcome"] = np.where(frame["bad"], "Charged Off", "Paid")
    frame.loc[frame["month"] == "2024-05", "outcome"] = None
    frame.loc[frame.index[::7], "outcome"] = "Current"
    options = {"score": "score", "target": "outcome", "bad": "charged off", "good": "Paid"}
    report = psi_xl.report(frame, **MONTHLY, **options)
    *_, april, may = report.to_dict()["performance"]
    known = frame[(frame["month"] == "2024-04") & (frame["outcome"] != "Current")]
    sides = [known[known["bad"] == flag]["score"] for flag in (0, 1)]
    assert april["auc"] == pytest.approx(roc_auc_score(known["bad"], -known["score"]))
    assert april["ks"] == pytest.approx(stats.ks_2samp(*sides).statistic)
    assert april["bad_rate"] == pytest.approx(known["bad"].mean())
    assert (may["auc"], may["bad_rate"]) == (None, None)
    assert "outcome" not in set(report.results["variable"])

    *_, april_row, may_row = Cells(report.save(tmp_path / "p.xlsx")).table("Performance", "Gini")
    assert april_row["Gini"] == pytest.approx(2 * april["auc"] - 1)
    assert (may_row["AUC"], may_row["Remark"]) == ("", "No outcomes yet")

    weighted = psi_xl.report(frame, weight="weight", **MONTHLY, **options).to_dict()
    right = roc_auc_score(known["bad"], -known["score"], sample_weight=known["weight"])
    assert weighted["performance"][-2]["auc"] == pytest.approx(right)


def test_a_score_that_turns_round_shows_as_an_auc_under_a_half():
    frame = loans()
    frame.loc[frame["month"] == "2024-05", "score"] *= -1
    found = psi_xl.report(frame, score="score", target="bad", **MONTHLY).to_dict()["performance"]
    assert found[0]["auc"] > 0.7
    assert found[-1]["auc"] < 0.3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "home"}, "Say which outcome is bad with --bad"),
        ({"target": "home", "bad": "RENTT"}, "never holds 'RENTT'. Did you mean 'RENT'"),
        ({"variables": {"term": {"points": [1]}}}, "points of 'term': give 2 numbers"),
        ({"variables": {"home": {"points": {"OWM": 1}}}}, "no bin 'OWM'"),
    ],
)
def test_bad_outcomes_and_points(options, message):
    with pytest.raises(psi_xl.InputError, match=message):
        psi_xl.report(loans(), **MONTHLY, **options).to_dict()


def test_points_shifts_add_up_to_the_change_in_mean_score(tmp_path):
    frame = demo.loans(400)
    report = psi_xl.report(frame, **demo.options())
    month = frame["applied_on"].str[:7]
    change = frame[month == "2026-12"]["score"].mean() - frame[month <= "2026-03"]["score"].mean()
    cells = Cells(report.save(tmp_path / "scorecard.xlsx"))
    rows = {row["Variable"]: row["2026-12"] for row in cells.table("Scorecard", "Variable")}
    assert change < -5
    assert rows["Sum of the shifts"] == pytest.approx(change)
    assert rows["Change in the mean score"] == pytest.approx(change)
    assert cells.table("Summary", "What moved")[0]["Variable"] == "score"
    assert cells.beside("Summary", "Stability").startswith("score has a PSI of ")


def test_the_diagnosis_gives_each_methods_psi_and_finds_where_the_drift_sits(tmp_path, libreoffice):
    frame = loans(rows=3000)
    frame.loc[frame.index[-500:], "score"] = 700.0
    cells = Cells(psi_xl.report(frame, **MONTHLY).save(tmp_path / "binning.xlsx"))
    assert cells["Binning"][cells.find("Binning", "Quantile bins")[0] - 3][0] == "rate"
    chosen = edited(tmp_path / "binning.xlsx", tmp_path / "chosen.xlsx", {"Chosen_number": "score"})
    cells = Cells(libreoffice.save(chosen))
    total, *rows = cells["Binning"][cells.find("Binning", "Quantile bins")[0] :][:12]
    samples = frame["score"][-3000:], frame["score"][:6000]
    assert total[3] == pytest.approx(psi_xl.psi(*samples), abs=1e-9)
    assert total[7] == pytest.approx(psi_xl.psi(*samples, method="width"), abs=1e-9)
    assert total[11] == pytest.approx(psi_xl.psi(*samples, method="tree"), rel=0.35)
    low, high = map(float, re.findall(r"[\d.]+", max(rows, key=lambda row: row[11] or 0)[8]))
    assert 690 < low < 700 <= high < 710


def test_samples_with_no_time_axis(tmp_path):
    frame = loans()
    frame["sample"] = frame.pop("month").map({"2024-03": "test", "2024-05": "oot"}).fillna("train")
    report = psi_xl.report(frame, period="sample", baseline="train")
    cells = Cells(report.save(tmp_path / "samples.xlsx"))
    assert list(dict.fromkeys(report.results["period"])) == ["test", "oot"]
    assert "Highest of all samples" in cells.table("Summary", "What moved")[0]
    assert "period" not in (cells.text("Summary") + cells.text("Trend")).lower()


def test_the_whole_workbook_is_in_chinese_and_takes_an_update(tmp_path):
    frame = loans().rename(columns={"score": "评分", "rate": "利率"})[["month", "评分", "利率"]]
    first = psi_xl.report(frame[:1200], lang="zh", **MONTHLY).save(tmp_path / "四月.xlsx")
    path = psi_xl.update(first, frame[1200:]).save(tmp_path / "五月.xlsx")
    cells = Cells(path)
    text = "".join(cells.text(name) for name in cells.sheets if name != "Record")
    for term in ("群体稳定性指数", "预期占比", "实际占比", "稳定", "轻度偏移", "严重偏移"):
        assert term in text
    names = {
        "FREQUENCY",
        "DataFrame",
        "PERCENTILE",
        "Yurdakul",
        "Naranjo",
        "Record",
        "month",
        "data",
    }
    assert set(re.findall(r"[A-Za-z]{4,}", text)) <= names
    assert psi_xl.verify(path)


def test_each_language_has_the_same_keys_and_blanks():
    def blanks(entry):
        if isinstance(entry, dict):
            return {key: blanks(value) for key, value in entry.items()}
        return {name for _, name, _, _ in Formatter().parse(entry) if name}

    english, chinese = (
        tomllib.loads((TEMPLATES / f"{lang}.toml").read_text("utf-8")) for lang in ("en", "zh")
    )
    assert blanks(english) == blanks(chinese)
