"""No alarm by chance, and a real drift is still found. The benchmark is the long run of this."""

import false_alarms
import numpy as np
import pandas as pd
import pytest
from data import MONTHLY, loans, p_value_by_scipy

import psi_xl


@pytest.mark.parametrize("shape", false_alarms.SHAPES)
def test_at_most_three_false_alarms_in_a_thousand(shape):
    rng = np.random.default_rng(0)
    alarms, results = sum(
        false_alarms.false_alarms(rng, shape, design, rows, trials)
        for design in false_alarms.DESIGNS
        for rows, trials in ((100, 30), (300, 20), (1_000, 8), (10_000, 1))
    )
    assert results > 3_000
    assert alarms <= 0.003 * results


def test_an_amount_that_is_its_own_weight_raises_no_alarm():
    alarms, results = false_alarms.weighted_by_itself(np.random.default_rng(0), 1_000, 40)
    assert (alarms, results) == (0, 480)


def test_a_true_psi_of_three_tenths_is_found_in_300_rows():
    assert false_alarms.breaches_found(np.random.default_rng(0), 60, 3_000) >= 0.99


def test_the_p_value_is_scipys_for_the_smaller_statistic():
    frame = loans()
    for result in psi_xl.report(frame, **MONTHLY).to_dict()["results"]:
        column = frame[result["variable"]]
        table = psi_xl.psi_table(column[frame["month"] == result["period"]], column[:600])
        right = p_value_by_scipy(table["actual_count"], table["expected_count"])
        assert result["p_value"] == pytest.approx(right, rel=1e-9)


def test_weights_are_tested_at_kishs_effective_size():
    frame = loans().assign(weight=np.random.default_rng(1).choice([1.0, 4.0], 1500))
    result = psi_xl.report(frame, weight="weight", columns="home", **MONTHLY).to_dict()["results"][
        -1
    ]
    sizes, counts = [], []
    for part in (frame[-300:], frame[:600]):
        sizes.append(part["weight"].sum() ** 2 / (part["weight"] ** 2).sum())
        counts.append(part.groupby("home")["weight"].sum() / part["weight"].sum() * sizes[-1])
    assert result["p_value"] == pytest.approx(p_value_by_scipy(*counts))
    assert result["critical_value"] == pytest.approx(psi_xl.critical_value(*sizes, 4))


@pytest.mark.parametrize(("rows", "warnings"), [(100, []), (2_000, ["missing"])])
def test_a_warning_must_be_beyond_chance_too(rows, warnings):
    before, after = (
        pd.DataFrame({"x": np.where(np.arange(rows) % 100 < missing, None, "a")})
        for missing in (30, 37)
    )
    for chance, right in ((0.001, warnings), (1, ["missing"])):
        assert psi_xl.report(after, baseline=before, chance=chance).results["warnings"][0] == right


def test_a_small_baseline_is_too_few_rows_too():
    frame = loans()
    assert set(psi_xl.report(frame[-300:], baseline=frame[:99]).results["status"]) == {
        "too few rows"
    }


def test_status_with_a_p_value():
    found = [psi_xl.status(psi, p_value=p) for psi, p in ((0.05, 0.5), (0.3, 0.002), (0.3, 0.0005))]
    assert found == ["stable", "inconclusive", "act"]
    assert psi_xl.status(0.3, p_value=1.0, chance=1) == "act"
    with pytest.raises(psi_xl.InputError, match="chance must be above 0"):
        psi_xl.report(loans(), chance=0, **MONTHLY)
