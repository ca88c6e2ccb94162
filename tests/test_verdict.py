"""Nothing that needs a look may pass for stable: on the Summary, the console or the exit status."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from books import Cells, banner, edited
from data import ARGUMENTS, MONTHLY, loans

import psi_xl

DRIFTING = loans(rows=2000)
CALM = DRIFTING.drop(columns=["rate", "bad"])
IS_NEWEST = CALM["month"] == "2024-05"
RNG = np.random.default_rng(5)


def report(run, frame, *options, status):
    """What the console shows, the banner's colour, and the Summary. `status` is under --fail-on."""
    frame.to_csv("loans.csv", index=False)
    command = ("report", "loans.csv", *ARGUMENTS, "-o", "a.xlsx", "--fail-on", "watch", *options)
    return run(*command, status=status).stdout, banner("a.xlsx")[0], Cells("a.xlsx").text("Summary")


def with_days(frame):
    return frame.assign(
        month=frame["month"] + [f"-{day:02}" for day in RNG.integers(1, 29, len(frame))]
    )


def test_a_calm_month_is_green(run):
    shown, colour, words = report(run, with_days(CALM), status=0)
    assert (colour, "Nothing to report in May 2024" in words) == ("green", True)
    assert "No findings." in shown
    assert {row["What moved"] for row in Cells("a.xlsx").table("Summary", "What moved")} == {""}


def sometimes(share):
    return IS_NEWEST & (RNG.random(len(CALM)) < share)


def late_payers():
    days = np.where(IS_NEWEST, RNG.integers(90, 120, len(CALM)), RNG.integers(1, 120, len(CALM)))
    return CALM.assign(dpd=days * (RNG.random(len(CALM)) < 0.08))


def one_small_branch_takes_the_tail():
    shares = 1 / np.arange(1, 181)
    branch = RNG.choice(180, len(CALM), p=shares / shares.sum())
    return CALM.assign(branch=[f"B{n}" for n in np.where(IS_NEWEST & (branch >= 50), 120, branch)])


def with_one_sentinel_before():
    income = CALM["income"].mask(sometimes(0.04), 9_999_999)
    return CALM.assign(income=income.mask(CALM.index == 0, 9_999_999))


FAULTS = {
    "days past due": (late_payers(), "dpd between 0 and 58 has all but vanished"),
    "the tail of branches": (one_small_branch_takes_the_tail(), "branch has had a different mix"),
    "a sentinel": (
        CALM.assign(income=CALM["income"].mask(sometimes(0.04), 9_999_999)),
        "income has often been exactly 9999999",
    ),
    "a sentinel in range": (with_one_sentinel_before(), "often been exactly 9999999"),
    "a default in mid-range": (
        CALM.assign(income=CALM["income"].mask(sometimes(0.04), 22_000)),
        "often been exactly 22000",
    ),
    "a sentinel grows": (
        CALM.assign(
            income=CALM["income"].mask(sometimes(0.07) | (CALM.index % 50 == 0), 9_999_999)
        ),
        "often been exactly 9999999",
    ),
    "fewer are missing": (
        CALM.assign(
            income=CALM["income"].mask(
                CALM["income"].isna() & sometimes(0.6),
                CALM["score"] * RNG.lognormal(3.5, 1, len(CALM)),
            )
        ),
        "Missing values went from ",
    ),
    "a few go missing": (
        CALM.assign(score=CALM["score"].mask(sometimes(0.018) | (CALM.index % 500 == 0))),
        "Missing values went from 0.2% to ",
    ),
    "a small new level": (
        CALM.assign(home=CALM["home"].mask(sometimes(0.015), "BOAT")),
        "home has included “BOAT” since May 2024.",
    ),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_blind_spot_is_never_green(run, name):
    frame, said = FAULTS[name]
    _, colour, words = report(run, frame, status=3)
    assert colour in ("amber", "red")
    assert said in words


def test_a_fault_in_the_data_is_a_watch_and_is_said_everywhere(run):
    shown, *_ = report(run, FAULTS["a default in mid-range"][0], "--json", "a.json", status=3)
    assert "F1 (watch) income has often been exactly 22000 since May 2024." in shown
    results = json.loads(Path("a.json").read_text())["results"]
    assert [(r["variable"], r["status"], r["warnings"]) for r in results if r["warnings"]] == [
        ("income", "stable", ["stuck"])
    ]
    run("report", "loans.csv", *ARGUMENTS, "--json", "-", "--fail-on", "act")


def test_a_nearly_empty_first_month_is_partial(run):
    _, colour, words = report(run, CALM[:4150], status=3)
    assert (colour, "March 2024 looks partial" in words, "150 rows," in words) == (
        "amber",
        True,
        True,
    )


def test_many_rows_from_the_far_future_are_stray():
    report = psi_xl.report(pd.concat([CALM, CALM[:500].assign(month="2049-05")]), **MONTHLY)
    assert (report.to_dict()["period"], report.to_dict()["rows"]["stray"]) == ("2024-05", 500)


def test_half_of_a_segment_inside_one_common_bin_shows_its_drift():
    is_mortgage = RNG.random(len(CALM)) < 0.1
    large = np.where(IS_NEWEST, 160_000, 400_000)
    amount = np.where(is_mortgage & (CALM.index % 2 == 0), large, 3_000)
    frame = CALM.assign(amount=amount * RNG.lognormal(0, 0.2, len(CALM)), product=is_mortgage)
    breaches = psi_xl.report(frame, segment="product", **MONTHLY).breaches
    assert [(breach.variable, breach.status) for breach in breaches] == [("amount", "act")]


def test_a_new_price_list_is_no_stuck_value():
    rates = RNG.integers(0, 25, len(CALM)) * 0.004 + np.where(IS_NEWEST, 0.0503, 0.05)
    found = psi_xl.report(CALM.assign(rate=rates), **MONTHLY).results
    assert not any("stuck" in warnings for warnings in found["warnings"])


def test_a_segment_inside_one_common_bin_is_judged_on_its_own(run):
    is_mortgage = RNG.random(len(CALM)) < 0.08
    amount = np.where(is_mortgage, 400_000, 3_000) * RNG.lognormal(0, 0.3, len(CALM))
    amount *= np.where(is_mortgage & IS_NEWEST, 0.4, 1)
    frame = CALM.assign(amount=amount, product=np.where(is_mortgage, "mortgage", "card"))
    _, colour, words = report(run, frame, "--segment", "product", "--json", "a.json", status=3)
    assert (colour, "Where product is mortgage, amount has been lower" in words) == ("red", True)
    results = json.loads(Path("a.json").read_text())["results"]
    (found,) = (r for r in results if r["status"] == "act" and r["segment"] == "mortgage")
    right = psi_xl.psi(
        amount[is_mortgage & IS_NEWEST], amount[is_mortgage & (CALM["month"] < "2024-03")]
    )
    assert found["psi"] == pytest.approx(right, abs=1e-9)
    assert "amount *" in Cells("a.xlsx").text("Segments")
    run("verify", "a.xlsx", "loans.csv")


@pytest.mark.parametrize("dates", [with_days, lambda frame: frame])
def test_a_partial_month_does_not_hide_the_one_before(run, dates):
    first_day = CALM[:150].assign(month="2024-06-01", rate=DRIFTING["rate"], bad=DRIFTING["bad"])
    shown, colour, words = report(run, pd.concat([dates(DRIFTING), first_day]), status=3)
    assert "These figures are for May 2024" in shown
    assert "June 2024 looks partial. It has 150 rows, where about 2,000 are usual." in shown
    assert colour == "red"
    assert "rate has been higher since" in words
    assert "June 2024 looks partial" in words


def test_a_month_that_stops_early_is_partial(run):
    frame = with_days(CALM)
    assert report(run, frame[frame["month"] < "2024-05-18"], status=3)[1] == "amber"


def test_quiet_weekends_are_not_partial():
    days = pd.date_range("2024-01-01", "2024-03-31")
    frame = pd.DataFrame({"day": days.repeat(np.where(days.day_of_week < 5, 400, 120))})
    found = psi_xl.report(
        frame.assign(x=frame.index % 2), period="day", every="day", baseline="2024-01"
    )
    assert found.alerts == []


@pytest.mark.parametrize("date", ["2099-12-31", "9999-12-31", "1900-01-01", "2025-05-02"])
def test_a_stray_date_is_left_out_and_named(run, date):
    shown, colour, words = report(run, pd.concat([CALM, CALM[:1].assign(month=date)]), status=3)
    assert shown.startswith("2024-05 against")
    assert f"their rows were left out: {date[:7]}" in shown
    assert (colour, "Rows with a stray date were left out." in words) == ("amber", True)
    CALM[:2000].assign(month="2024-06").to_csv("june.csv", index=False)
    run("update", "a.xlsx", "june.csv", "--json", "-", "--fail-on", "watch")


@pytest.mark.parametrize("date", ["1900-01-01", "1970-01-01", "2019-03-01", None])
def test_an_update_that_is_mostly_undated_does_not_pass(run, date):
    psi_xl.report(CALM, **MONTHLY).save("may.xlsx")
    CALM[:5000].assign(month=["2024-06-15"] * 500 + [date] * 4500).to_csv("june.csv", index=False)
    run("update", "may.xlsx", "june.csv", "-o", "a.xlsx", "--fail-on", "act", status=3)
    assert banner("a.xlsx")[0] == "red"
    assert "There are 4,500 of them, beside 500" in Cells("a.xlsx").text("Summary")


def test_many_rows_with_no_period_are_a_watch(run):
    undated = CALM.assign(month=CALM["month"].mask(np.arange(len(CALM)) % 10 == 0))
    _, colour, words = report(run, undated, status=3)
    assert (colour, "There are 1,000 of them, beside 5,400" in words) == ("amber", True)


def test_a_breach_in_an_earlier_sample_is_on_the_summary(tmp_path):
    samples = {"train": DRIFTING[:2000], "test": DRIFTING[-2000:], "oot": DRIFTING[2000:4000]}
    found = psi_xl.report(samples, baseline="train")
    assert [(breach.variable, breach.period) for breach in found.breaches] == [("rate", "test")]
    assert banner(found.save(tmp_path / "a.xlsx"))[0] == "red"
    assert "rate is higher in test." in Cells(tmp_path / "a.xlsx").text("Summary")


def test_segments_that_cancel_out_lead_the_summary(run):
    shift = np.select([CALM["home"] == "OWN", CALM["home"] == "RENT"], [35, -35], 0)
    frame = CALM.assign(score=CALM["score"] + shift * IS_NEWEST)
    _, colour, words = report(run, frame, "--segment", "home", "--score", "score", status=3)
    assert colour == "red"
    assert "Where home is OWN, score has been higher" in words
    assert "Where home is RENT, score has been lower" in words


def test_the_banner_follows_edited_settings_and_says_that_the_findings_do_not(run, libreoffice):
    assert report(run, DRIFTING, status=3)[1] == "red"
    edits = {
        "amber": {"Act_from": 9},
        "green": {"Act_from": 9, "Watch_from": 9},
        "red": {"Chance": 0.01},
    }
    copies = libreoffice.save(
        *(edited("a.xlsx", Path(f"{name}.xlsx").resolve(), edits[name]) for name in edits)
    )
    copies.append(psi_xl.load("green.xlsx").save("saved.xlsx"))
    assert [banner(copy)[0] for copy in copies] == [*edits, "green"]
    assert all(banner(copy)[1].startswith("Settings were edited") for copy in copies)


def test_inconclusive_is_neither_a_breach_nor_green(run):
    frame = pd.DataFrame({"month": ["2024-01"] * 1000 + ["2024-03"] * 100})
    frame["x"] = [*np.arange(0.5, 1000), *(np.linspace(0, 1, 100) ** 1.45 * 999)]
    _, colour, words = report(run, frame, status=0)
    assert (colour, "too few rows to tell: 1." in words) == ("grey", True)
    assert Cells("a.xlsx").beside("Summary", "Open actions") == 0
    assert report(run, frame, "--chance", 1, "--force", status=3)[1] == "amber"


def test_a_score_that_is_the_segment_too_shows_no_other_figures_as_its_own(tmp_path):
    found = psi_xl.report(DRIFTING, score="home", segment="home", **MONTHLY)
    cells = Cells(found.save(tmp_path / "a.xlsx"))
    assert "PSI of home" not in cells.text("Segments")
    own = found.results.query("variable == 'home'")["psi"].iloc[-1]
    assert cells["Segments"][cells.find("Segments", "PSI of the mix")[0] - 1][5] == pytest.approx(
        own
    )


@pytest.mark.parametrize("columns", [CALM.columns, DRIFTING.columns])
def test_a_column_that_the_new_file_lacks_has_no_data(run, columns):
    DRIFTING[:4000][columns].to_csv("train.csv", index=False)
    DRIFTING[-2000:][columns].drop(columns=["score", "bad"], errors="ignore").to_csv(
        "test.csv", index=False
    )
    command = ("report", "test.csv", "--baseline", "train.csv", "-o", "a.xlsx", "--json", "a.json")
    assert "lacks these variables: score." in run(*command, "--fail-on", "act", status=3).stdout
    results = json.loads(Path("a.json").read_text())["results"]
    assert [r["variable"] for r in results if r["status"] == "no data"] == ["score"]
    assert "score has been absent from the data in test." in Cells("a.xlsx").text("Summary")
    assert banner("a.xlsx")[0] == "red"
    run("verify", "a.xlsx", "train.csv", "test.csv")


def test_files_with_no_column_in_common_are_refused():
    with pytest.raises(psi_xl.InputError, match="has none of the baseline's columns: score"):
        psi_xl.report(CALM[["term"]], baseline=CALM[["score"]])


def test_an_extract_that_was_cut_short_reaches_watch(run):
    psi_xl.report(CALM[~IS_NEWEST], **MONTHLY).save("april.xlsx")
    CALM[-40:].to_csv("may.csv", index=False)
    run("update", "april.xlsx", "may.csv", "--json", "-", "--fail-on", "watch", status=3)
    run("update", "april.xlsx", "may.csv", "--json", "-", "--fail-on", "act")


@pytest.mark.parametrize(
    "counts",
    [[50, 30, 20, 34, 38, 28], [0.5, 0.3, 0.2, 0.34, 0.38, 0.28], [50, 30, 19, 34, 38, 29]],
)
def test_binned_shares_are_judged_by_the_thresholds(counts, tmp_path):
    frame = pd.DataFrame(
        {"variable": "x", "bin": [*"abc"] * 2, "period": ["2024-01"] * 3 + ["2024-02"] * 3}
    )
    found = psi_xl.report(
        frame.assign(count=counts), binned=True, period="period", baseline="2024-01"
    )
    (result,) = found.to_dict()["results"]
    assert (result["status"], result["p_value"], result["rows"]) == ("watch", None, None)
    assert not result["within_noise"]
    path = found.save(tmp_path / "a.xlsx")
    assert (banner(path)[0], psi_xl.verify(path).findings) == ("amber", [])


@pytest.mark.parametrize(
    ("frame", "options", "notice"),
    [
        (CALM[CALM["month"] != "2024-04"], {}, "a gap, with no rows in 2024-04."),
        (DRIFTING, {}, "bad looks like an outcome"),
        (CALM, {"watch": 10, "act": 25}, "10% is 0.1"),
        (CALM, {"target": "channel", "bad": "post"}, "count as good: 'Web', 'web'."),
    ],
)
def test_likely_slips_are_pointed_out(frame, options, notice):
    found = psi_xl.report(frame, **MONTHLY, **options).notices
    assert any(notice in line for line in found)
