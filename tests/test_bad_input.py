"""Absurd input gets a message and status 2, and no failure passes for a finding of verify."""

from pathlib import Path

import pandas as pd
import pytest
from data import ARGUMENTS, loans

import psi_xl
from psi_xl.analysis.notifying import message

REPORT = ("report", "loans.csv", *ARGUMENTS, "-o", "out.xlsx")


@pytest.fixture(autouse=True)
def data(run):
    loans().assign(heavy=1e200, light=1e-200).to_csv("loans.csv", index=False)


def refused(run, *arguments):
    error = run(*arguments, status=2).stderr
    assert not Path("out.xlsx").exists()
    return error


@pytest.mark.parametrize("column", ["heavy", "light"])
def test_a_weight_whose_square_is_no_number(run, column):
    assert "weight" in refused(run, *REPORT, "--weight", column)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("special = " + "[" * 100_000 + "]" * 100_000, "bad.toml"),
        ("min_rows = " + "9" * 400, "min_rows"),
        ("min_rows = " + "9" * 5000, "bad.toml"),
        ("watch = " + "9" * 400, "watch"),
    ],
    ids=["nested", "400 digits", "5,000 digits", "a long threshold"],
)
def test_absurd_settings(run, text, named):
    Path("bad.toml").write_text(text)
    assert named in refused(run, *REPORT, "--config", "bad.toml")


@pytest.mark.parametrize("start", ["", '{"format": 1, "x": '])
def test_a_baseline_nested_too_deep(run, start):
    Path("deep.json").write_text(start + "[" * 100_000 + "]" * 100_000)
    error = refused(run, "report", "loans.csv", "--baseline", "deep.json", "-o", "out.xlsx")
    assert "deep.json" in error


def test_binned_counts_whose_baseline_is_all_zero():
    lines = [
        (variable, label, period, 0 if (variable, period) == ("empty", "2024-01") else 200)
        for variable in ("empty", "full")
        for period in ("2024-01", "2024-02")
        for label in "ab"
    ]
    counts = pd.DataFrame(lines, columns=["variable", "bin", "period", "count"])
    report = psi_xl.report(counts, binned=True, period="period", baseline="2024-01", min_share=0.05)
    assert list(report.results["variable"]) == ["full"]
    assert "empty" in report.to_dict()["left_out"]


def test_an_unexpected_failure_has_a_status_of_its_own(run, monkeypatch):
    monkeypatch.setattr("psi_xl.api.reports.Report.save", lambda *_, **__: 1 / 0)
    assert "ZeroDivisionError" in run(*REPORT, status=4).stderr


def test_a_long_chinese_alert_fits_wecom():
    frame = loans()
    frame = frame[["month"]].assign(
        **{f"近六个月查询次数{n}": loans(seed=n)["rate"] for n in range(40)}
    )
    report = psi_xl.report(frame, period="month", baseline="2024-01:2024-02", lang="zh")
    title, body = message(report.text(), report.alarms)
    shown = len(body.splitlines()) - 1
    assert 1500 < len(f"{title}\r\n{body}".encode()) <= 2048
    assert str(len(report.alarms) - shown) in body.splitlines()[-1]


@pytest.mark.parametrize("name", ["违约", "Churn", "Exited", "fraud_reported"])
def test_an_outcome_is_pointed_out(run, name):
    loans().rename(columns={"bad": name}).to_csv("loans.csv", index=False)
    for arguments in (REPORT, ("init", "loans.csv")):
        lines = run(*arguments).output.splitlines()
        assert any(name in line and "outcome" in line for line in lines)
