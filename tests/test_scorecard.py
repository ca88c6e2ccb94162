"""A model's own bins, points and importances."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import ibis
import numpy as np
import pandas as pd
import pytest
from books import Cells, in_gnumeric
from data import ARGUMENTS, MONTHLY, figures, loans
from programs import lacking
from sklearn.ensemble import GradientBoostingClassifier

import psi_xl
from psi_xl import InputError

RNG = np.random.default_rng(0)
FRAME = loans(rows=1500).drop(columns=["score", "term", "channel"])
FRAME["age"] = RNG.integers(18, 70, len(FRAME))
FRAME["home"] = RNG.choice(["rent", "own", "family", "council"], len(FRAME))
RISK = (45 - FRAME["age"]) / 20 + FRAME["home"].isin(["rent", "council"]) + FRAME["income"].isna()
FRAME["bad"] = (
    RNG.random(len(FRAME)) < 1 / (1 + np.exp(2 - RISK - 20 * (FRAME["rate"] - 0.12)))
).astype(int)
INPUTS, IS_BASELINE = ["age", "rate", "income", "home"], FRAME["month"] <= "2024-02"
TYPED = """Characteristic,Attribute,Points
Base score,,500
age,< 25,10
,25-39,20
,40+,35
home,"rent, council",5
,own,25
,else,12
income,missing,-8
,"(-inf, 20000]",0
,"(20000, inf)",9
"""


def typed_scores(frame):
    ages = np.select([frame["age"] < 25, frame["age"] < 40], [10, 20], 35)
    homes = frame["home"].map({"rent": 5, "council": 5, "own": 25}).fillna(12)
    return 500 + ages + homes + np.where(frame["income"].isna(), -8, 9 * (frame["income"] > 20000))


def counts(report, name):
    series = report.history.current
    found = zip(
        series.variable(name).bins.labels(),
        series.periods[-1].whole.tallies[name].counts,
        strict=True,
    )
    return {label: count for label, count in found if count}


@pytest.fixture
def card(tmp_path):
    (tmp_path / "card.csv").write_text(TYPED)
    return tmp_path / "card.csv"


@pytest.mark.parametrize("form", ["csv", "xlsx"])
def test_a_typed_card_gives_its_bins_to_frequency(form, card, run, libreoffice):
    frame, last = FRAME.assign(score=typed_scores(FRAME)), FRAME[-1500:]
    frame.to_csv("loans.csv", index=False)
    pd.read_csv(card).to_excel("card.xlsx", index=False)
    shown = run(
        "report",
        "loans.csv",
        *ARGUMENTS,
        "--scorecard",
        f"card.{form}",
        "--score",
        "score",
        "-o",
        "a.xlsx",
    ).stdout
    report = psi_xl.load("a.xlsx")
    assert "does not give the score" not in shown
    assert counts(report, "age") == {
        "< 25": (last["age"] < 25).sum(),
        "25-39": last["age"].between(25, 39).sum(),
        "40+": (last["age"] >= 40).sum(),
    }
    assert counts(report, "home")["rent, council"] == last["home"].isin(["rent", "council"]).sum()
    for copy in (libreoffice.save(report.origin), in_gnumeric(report.origin)):
        assert psi_xl.verify(copy).findings == []
    rows = {
        row["Variable"]: row["2024-05"] for row in Cells("a.xlsx").table("Scorecard", "Variable")
    }
    assert rows["Not explained by the shifts"] == 0
    later = psi_xl.update("a.xlsx", frame[-1500:].assign(month="2024-06"), scorecard=card)
    assert figures(later)["age", "2024-06", None] == figures(report)["age", "2024-05", None]


@pytest.mark.parametrize("table", [lambda frame: frame, ibis.memtable])
def test_a_score_that_the_card_does_not_give_is_counted(table, card, tmp_path):
    frame = FRAME.assign(score=typed_scores(FRAME) - 10 * (FRAME["age"] == 25))
    report = psi_xl.report(table(frame), scorecard=card, score="score", target="bad", **MONTHLY)
    assert (
        f"does not give the score of {(FRAME['age'] == 25).sum()} of 7,500 rows"
        in report.notices[0]
    )
    assert f"of {(FRAME['age'][-1500:] == 25).sum()} of 1,500" in Cells(
        report.save(tmp_path / "a.xlsx")
    ).text("Summary")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("25-39", "24-39", "line 4: '24-39' overlaps '< 25', of line 3"),
        ("40+", ">= 45", "line 5: '>= 45' leaves a gap after '25-39'"),
        (",own,", ",rent,", "line 7 overlaps card.csv, line 6: both hold 'rent'"),
        ("income,", "salary,", "line 9: .* has no column 'salary'"),
        ("25-39,20", "25-39,lots", "line 4: the points must be a number"),
        ("25-39", "mid", "line 4: 'mid' is not a range"),
        ("Attribute", "Thing", "needs the columns variable, bin and points"),
    ],
)
def test_a_faulty_card_names_its_line(old, new, message, card):
    card.write_text(TYPED.replace(old, new))
    with pytest.raises(InputError, match=message):
        psi_xl.report(FRAME, scorecard=card, **MONTHLY)


def test_a_card_with_no_points_and_a_settings_file_give_the_same_bins(card, tmp_path):
    (tmp_path / "monitor.toml").write_text(
        '[variables.age]\nedges = [25, 40]\nclosed = "left"\n'
        '[variables.home]\ngroups = [["rent", "council"], ["own"]]\n'
        "[variables.income]\nedges = [20000]\n"
    )
    bare = psi_xl.report(FRAME, scorecard=pd.read_csv(card).drop(columns="Points"), **MONTHLY)
    written = psi_xl.report(FRAME, config=tmp_path / "monitor.toml", **MONTHLY)
    assert figures(bare) == figures(written)
    assert list(counts(written, "age")) == ["< 25", "[25, 40)", "≥ 40"]
    assert bare.results["points_shift"].isna().all()


def test_single_values_are_bins_or_special_values():
    frame = FRAME.assign(n=RNG.choice([-999, 0, 1, 2, 3, 7], len(FRAME)))
    card = pd.DataFrame({"variable": "n", "bin": ["-999", "0", "1", "2+"], "points": [1, 2, 3, 4]})
    rows = frame["n"][-1500:].clip(upper=2).value_counts()
    found = counts(psi_xl.report(frame, scorecard=card, **MONTHLY), "n")
    assert found == {"0": rows[0], "1": rows[1], "2+": rows[2], "Special -999": rows[-999]}


def by_optbinning(train):
    from optbinning import BinningProcess, Scorecard
    from sklearn.linear_model import LogisticRegression

    process = BinningProcess(INPUTS, categorical_variables=["home"], special_codes=[69])
    scaling = {"scaling_method": "min_max", "scaling_method_params": {"min": 300, "max": 850}}
    card = Scorecard(process, LogisticRegression(), **scaling).fit(train[INPUTS], train["bad"])
    bins = process.fit(train[INPUTS], train["bad"]).transform(
        FRAME[INPUTS], "indices", "empirical", "empirical"
    )
    return card, card.table(), card.score(FRAME[INPUTS]), bins


def by_toad(train):
    import toad

    combiner, woe = toad.transform.Combiner(), toad.transform.WOETransformer()
    combiner.fit(train[INPUTS], train["bad"], method="dt", min_samples=0.1, empty_separate=True)
    card = toad.ScoreCard(combiner=combiner, transer=woe)
    card.fit(woe.fit_transform(combiner.transform(train[INPUTS]), train["bad"]), train["bad"])
    return (
        card,
        card.export(to_frame=True),
        card.predict(FRAME[INPUTS]),
        combiner.transform(FRAME[INPUTS]),
    )


def by_scorecardpy(_):
    """It does not run on pandas 3, so it gets a process with a folder that holds pandas 2."""
    folder = os.environ.get("PSI_XL_TEST_PANDAS_2") or lacking("needs PSI_XL_TEST_PANDAS_2")
    code = (
        f"import pickle, sys; sys.path[:0] = {[folder, str(Path(__file__).parent)]!r}; "
        "import test_scorecard as t; rows = t.FRAME[t.IS_BASELINE]; "
        "open(sys.argv[1], 'wb').write(pickle.dumps(t.fitted_by_scorecardpy(rows)))"
    )
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run([sys.executable, "-c", code, path := Path(scratch, "card")], check=True)
        return pd.read_pickle(path)


def fitted_by_scorecardpy(train):
    import scorecardpy as sc
    from sklearn.linear_model import LogisticRegression

    rows = train[[*INPUTS, "bad"]].astype({"home": object})
    bins = sc.woebin(rows, "bad", no_cores=1)
    woe = sc.woebin_ply(rows, bins, no_cores=1).drop(columns="bad")
    card = sc.scorecard(bins, LogisticRegression().fit(woe, rows["bad"]), woe.columns)
    points = sc.scorecard_ply(FRAME[INPUTS].astype({"home": object}), card, only_total_score=False)
    by_bin = points.rename(columns=lambda name: name.removesuffix("_points"))
    return card, pd.concat(card.values()), points["score"].to_numpy(), by_bin


@pytest.mark.parametrize("fit", [by_optbinning, by_toad, by_scorecardpy])
def test_a_librarys_card_gives_its_own_scores_and_bins(fit, tmp_path):
    try:
        card, table, scores, bins = fit(FRAME[IS_BASELINE].astype({"home": object}))
    except ImportError as error:
        lacking(f"needs {error.name}")
    frame, options = FRAME.assign(score=scores), {"score": "score", "target": "bad", **MONTHLY}
    report = psi_xl.report(frame, scorecard=card, **options)
    assert report.notices == []
    for name in INPUTS:
        assert sorted(counts(report, name).values()) == sorted(bins[name][-1500:].value_counts())
    table.to_csv(tmp_path / "card.csv")
    exported = psi_xl.report(
        frame, scorecard=tmp_path / "card.csv", special=[69] * (fit is by_optbinning), **options
    )
    for name in ("age", "home"):
        assert list(counts(exported, name).values()) == list(counts(report, name).values())


def test_importance_orders_findings_and_variables(run):
    is_last = FRAME["month"] == "2024-05"
    frame = FRAME.assign(
        age=FRAME["age"] + 6 * is_last, income=FRAME["income"] * (1 + 2.5 * is_last)
    ).drop(columns="rate")
    model = GradientBoostingClassifier(n_estimators=10).fit(
        frame[["age", "income"]].fillna(20000), frame["bad"]
    )
    frame.to_csv("loans.csv", index=False)
    pd.Series(model.feature_importances_, ["age", "income"], name="gain").to_csv("gains.csv")
    assert psi_xl.report(frame, **MONTHLY).findings[0]["variable"] == "income"
    for given in (model, {"age": 32, "income": 0.6}, "gains.csv"):
        assert psi_xl.report(frame, importance=given, **MONTHLY).findings[0]["variable"] == "age"
    run("report", "loans.csv", *ARGUMENTS, "--importance", "gains.csv", "-o", "a.xlsx")
    assert Cells("a.xlsx").table("Summary", "What moved")[0]["Variable"] == "age"
    later = psi_xl.update("a.xlsx", frame[is_last].assign(month="2024-06").drop(columns="income"))
    assert later.findings[0]["variable"] == "income"
    assert Cells(later.save("b.xlsx")).table("Summary", "What moved")[0]["Status"] == "no data"
    with pytest.raises(InputError, match=r"importance: .* has no column 'aeg'"):
        psi_xl.report(frame, importance={"aeg": 1}, **MONTHLY)


def test_characteristics_that_cancel_out_are_named_under_a_stable_score(card, tmp_path):
    is_last, draws = FRAME["month"] == "2024-05", RNG.random((2, len(FRAME)))
    frame = FRAME.assign(
        age=FRAME["age"].mask(is_last & (draws[0] < 0.15), 20),
        home=FRAME["home"].mask(is_last & (draws[1] < 0.2), "own"),
    )
    report = psi_xl.report(
        frame.assign(score=typed_scores(frame)), scorecard=card, score="score", **MONTHLY
    )
    said = Cells(report.save(tmp_path / "a.xlsx")).beside("Summary", "Points of the mean score")
    assert (report.lights["stability"], "age -" in said, "home +" in said) == ("stable", True, True)


def test_grades_are_in_peoples_order_and_a_list_of_points_goes_by_name():
    frame = FRAME.assign(grade=RNG.choice(["A", "AA", "AAA", "BBB"], len(FRAME)))
    frame.loc[frame.index[-1500:], "grade"] = "AAA"
    report = psi_xl.report(frame, variables={"grade": {"points": [0, 0, 100, 0]}}, **MONTHLY)
    assert report.history.current.variable("grade").bins.levels == ("AAA", "AA", "A", "BBB")
    assert report.results.query("variable == 'grade'")["points_shift"].iloc[-1] == pytest.approx(
        75, abs=2
    )


def test_a_bin_that_rounding_emptied_is_refused_with_its_line(tmp_path):
    bins = ["(-inf, 0.08)", "[0.08, 0.08)", "[0.08, inf)"]
    pd.DataFrame({"variable": "rate", "bin": bins}).to_csv(tmp_path / "card.csv", index=False)
    with pytest.raises(psi_xl.InputError, match=r"line 3: no number lies in .* more digits"):
        psi_xl.report(FRAME, scorecard=tmp_path / "card.csv", **MONTHLY)


def test_importances_as_pandas_saves_a_series(tmp_path):
    weights = pd.Series({"rate": 0.25, "home": 0.75})
    weights.to_csv(tmp_path / "gains.csv")
    found, right = (
        psi_xl.report(FRAME, importance=given, **MONTHLY).analysis.importance
        for given in (tmp_path / "gains.csv", weights)
    )
    assert found == right == weights.to_dict()
