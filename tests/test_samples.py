"""PSI of two samples, through the Python API."""

import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from cases import COUNTS, CRITICAL_VALUES, SAMPLES, expand
from scipy import stats
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier

import psi_xl
from psi_xl import InputError, psi, psi_table


def edges_of(table):
    labels = [label for label in table["bin"] if label[0] in "≤("]
    return [float(label.rstrip("]").split()[-1]) for label in labels]


def awkward_sample(rng):
    rows = int(rng.choice([1, 3, 30, 500, 40_000]))
    values = rng.normal(rng.normal(), 10.0 ** rng.integers(-3, 6), rows)
    if rng.random() < 0.5:
        values = values.round(rng.integers(0, 3))
    for heavy in (0, np.nan, -999, np.inf, -np.inf):
        if rng.random() < 0.3:
            values[rng.random(rows) < rng.random()] = heavy
    return values


@pytest.mark.parametrize("container", [list, pd.Series, lambda v: np.array(v, dtype=object)])
@pytest.mark.parametrize("name", SAMPLES)
def test_known_samples(name, container):
    actual, expected, options, right = SAMPLES[name]
    found = psi(container(expand(actual)), container(expand(expected)), **options)
    assert found == pytest.approx(right, abs=1e-9)


@pytest.mark.parametrize("name", SAMPLES)
def test_whole_weights_are_repeated_rows(name):
    actual, expected, options, right = SAMPLES[name]
    (a, a_weights), (e, e_weights) = zip(*actual, strict=True), zip(*expected, strict=True)
    found = psi(a, e, actual_weights=a_weights, expected_weights=e_weights, **options)
    assert found == pytest.approx(right, abs=1e-9)


def test_equal_fractional_weights_change_nothing():
    rng = np.random.default_rng(0)
    actual, expected = rng.normal(0.3, 1, 700), rng.normal(0, 1, 901)
    assert psi(actual, expected, expected_weights=np.full(901, 1 / 901)) == pytest.approx(
        psi(actual, expected), abs=1e-12
    )


@pytest.mark.parametrize(("actual", "expected", "right"), COUNTS)
def test_known_counts(actual, expected, right):
    assert psi_xl.psi_from_counts(actual, expected) == pytest.approx(right, abs=1e-9)


@pytest.mark.parametrize("case", CRITICAL_VALUES)
def test_known_critical_values(case):
    assert psi_xl.critical_value(*case[:-1]) == pytest.approx(case[-1], abs=1e-8)


@pytest.mark.parametrize("bins", [2, 3, 10, 11, 100, 1000])
def test_significance_agrees_with_scipy(bins):
    scale = 1 / 300 + 1 / 5000
    for alpha in (0.5, 0.05, 1e-8):
        critical = psi_xl.critical_value(300, 5000, bins, alpha)
        assert critical == pytest.approx(scale * stats.chi2.isf(alpha, bins - 1), rel=1e-10)
        assert psi_xl.p_value(critical, 300, 5000, bins) == pytest.approx(alpha, rel=1e-9)


@pytest.mark.parametrize("seed", range(60))
def test_properties(seed):
    rng = np.random.default_rng(seed)
    actual, expected = awkward_sample(rng), awkward_sample(rng)
    options = {
        "method": ["quantile", "width", "tree"][seed % 3],
        "bins": int(rng.choice([2, 10, 100])),
        "special": [-999] if seed % 2 else [],
        "min_share": rng.choice([0, 0.05]),
    }
    table = psi_table(actual, expected, **options)
    assert table["actual_count"].sum() == len(actual)
    assert table["expected_count"].sum() == len(expected)
    assert (table["psi"] >= 0).all()
    assert all(float(f"{edge:.15g}") == edge for edge in edges_of(table))
    assert psi(expected, expected, **options) == 0
    assert psi_table(rng.permutation(actual), rng.permutation(expected), **options).equals(table)
    weighted = psi_table(actual, expected, actual_weights=np.ones(len(actual)), **options)
    assert weighted.equals(table)


@pytest.mark.parametrize("seed", range(10))
def test_quantile_edges_are_those_of_percentile_inc(seed):
    expected = np.random.default_rng(seed).normal(size=137 + seed)
    right = np.quantile(expected, np.arange(1, 10) / 10)
    assert edges_of(psi_table(expected, expected)) == pytest.approx(right, abs=1e-13)


def test_a_value_on_an_edge_stays_in_the_bin_below_when_the_edge_is_rounded():
    tied = 0.1 + 0.2
    table = psi_table([tied], [0.1, 0.2, tied, 0.5, 0.6], bins=2)
    assert table["actual_count"].tolist() == [1, 0]
    assert table["expected_count"].tolist() == [3, 2]


def test_width_edges_are_exact_decimals():
    values = [step / 10 for step in range(-3, 8)]
    assert edges_of(psi_table(values, values, method="width")) == values[1:-1]


@pytest.mark.parametrize("method", ["quantile", "width", "tree"])
@pytest.mark.parametrize("moved_to", [4, 6, None])
def test_a_constant_that_moves_is_never_stable(method, moved_to):
    assert psi([moved_to] * 200, [5] * 200, method=method) > 10


@pytest.mark.parametrize("seed", range(12))
def test_tree_cuts_agree_with_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    # scikit-learn works in float32, which holds these exactly.
    actual = np.round(rng.normal(0.4, 1.3, 900) * 256) / 256
    expected = np.round(rng.normal(0, 1, 1500) * 256) / 256
    depth, leaf = 2 + seed % 3, [0.05, 0.11][seed % 2]
    tree = DecisionTreeClassifier(max_depth=depth, min_samples_leaf=leaf).fit(
        np.concatenate([actual, expected])[:, None], [1] * 900 + [0] * 1500
    )
    right = sorted(tree.tree_.threshold[tree.tree_.feature >= 0])
    table = psi_table(actual, expected, method="tree", depth=depth, leaf_share=leaf)
    assert edges_of(table) == pytest.approx(right)


def test_special_values_take_no_part_in_the_edges():
    table = psi_table([-999, 1, None], [-999] * 50 + list(range(1, 22)), bins=2, special=-999)
    assert table["bin"].tolist() == ["≤ 11", "> 11", "Special -999", "Missing"]
    assert table["actual_count"].tolist() == [1, 0, 1, 1]


def test_a_level_called_missing_is_not_the_missing_bin():
    assert psi_table(["Missing", None], ["Missing"])["bin"].tolist() == ['"Missing"', "Missing"]


def test_sparse_bins_merge_with_the_smaller_neighbour():
    expected = [1] * 50 + [2] * 2 + [3] * 20 + [4] * 28
    table = psi_table(expected, expected, bins=[1, 2, 3], min_share=0.05)
    assert table["expected_count"].tolist() == [50, 22, 28]


@pytest.mark.parametrize(
    "spell",
    [
        str,
        Decimal,
        lambda n: f"${n * 1000:,}",
        lambda n: f"{n}%",
        lambda n: dt.date(2020, 1, 1) + dt.timedelta(n),
        lambda n: pd.Timestamp("2020-01-01", tz="UTC") + pd.Timedelta(days=n),
    ],
)
@pytest.mark.parametrize("container", [list, pd.Series])
def test_numbers_in_other_forms(spell, container):
    actual, expected = list(range(30, 150)), list(range(100))
    found = psi(container(list(map(spell, actual))), container(list(map(spell, expected))))
    assert found == pytest.approx(psi(actual, expected), abs=1e-12)


@pytest.mark.parametrize("dtype", ["Int64", "Float64", "boolean", "category", "string", object])
def test_pandas_missing_values(dtype):
    actual, expected = [0, 1, None, None] * 5, [0, 1, 1, None] * 5
    found = psi(pd.Series(actual, dtype=dtype), pd.Series(expected, dtype=dtype))
    assert found == psi(actual, expected) > 0


def test_codes_with_leading_zeros_stay_apart():
    assert psi_table(["01", "1"], ["01", "1", "1"])["expected_count"].tolist() == [1, 2]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: psi([], [1]), "actual is empty"),
        (lambda: psi([1], []), "expected is empty"),
        (lambda: psi("abc", [1]), "actual must be a list"),
        (lambda: psi(np.ones((2, 2)), [1]), "actual must be one column"),
        (lambda: psi([1], [1], bins=[3, 2]), "bins must be ascending edges, but 2 comes after 3"),
        (lambda: psi([1], [1], bins=1), "bins must be a whole number"),
        (lambda: psi([1], [1], bins=2.5), "bins must be a whole number"),
        (lambda: psi([1], [1], method="quantil"), "method 'quantil'.*Did you mean 'quantile'"),
        (lambda: psi([1], [1], floor=0), "floor must be above 0"),
        (lambda: psi(["a"], ["a"], bins=[1]), "bins gives edges, but the baseline is text"),
        (lambda: psi([1, "oops"], range(50)), "actual holds the text 'oops'"),
        (lambda: psi([1], [*range(50), "oops"]), "expected holds the text 'oops'"),
        (lambda: psi([1], [1], actual_weights=[-1]), "actual_weights must be numbers"),
        (lambda: psi([1], [1], expected_weights=[1, 2]), "expected_weights has 2 values"),
        (lambda: psi_xl.psi_from_counts([1, 2], [1]), "actual has 2 bins, but expected has 1"),
        (lambda: psi_xl.psi_from_counts([1, None], [1, 2]), "actual .* bin 2 is missing"),
        (lambda: psi_xl.critical_value(0, 10, 10), "actual_rows must be"),
        (lambda: psi_xl.status(float("nan")), "psi must be"),
        (lambda: psi_xl.auc([1, 2], [1, 2]), "outcomes must be 1, 0 or missing"),
        (lambda: psi_xl.tgi(0.2, 0), "overall_share must be above 0"),
    ],
)
def test_bad_input_names_the_argument(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_status():
    found = [psi_xl.status(value) for value in (0.0999, 0.1, 0.2499, 0.25)]
    assert found == ["stable", "watch", "watch", "act"]
    assert psi_xl.status(0, rows=99) == "too few rows"


def test_ks_and_auc_agree_with_scipy_and_scikit_learn():
    rng = np.random.default_rng(1)
    bad = rng.random(2000) < 0.2
    scores = rng.normal(bad, 1).round(1)
    assert psi_xl.auc([*scores, 5], [*bad, None]) == pytest.approx(roc_auc_score(bad, scores))
    right = stats.ks_2samp(scores[bad], scores[~bad]).statistic
    assert psi_xl.ks_stat(scores, bad) == pytest.approx(right)


def test_rfm_scores_by_quintile_and_recent_is_high():
    scores = psi_xl.rfm(range(10), range(10), [*range(9), None])
    assert scores[:, 0].tolist() == [5, 5, 4, 4, 3, 3, 2, 2, 1, 1]
    assert scores[:, 1].tolist() == [1, 1, 2, 2, 3, 3, 4, 4, 5, 5]
    assert np.isnan(scores[9, 2])


def test_32_bit_numbers_are_the_decimals_that_they_stand_for():
    rng = np.random.default_rng(0)
    rates = rng.choice([0.1, 0.1375, 0.00098, 12345.67, 0, -3.3, np.nan], 500)
    narrow = rates.astype(np.float32)
    assert psi_xl.psi(narrow, rates) == psi_xl.psi(list(narrow), rates) == 0
    sixths = rng.integers(0, 6, 500) / 6
    assert psi_xl.psi(narrow, narrow.tolist()) == psi_xl.psi(sixths, sixths.astype("f4")) == 0
    typed = (rng.integers(1, 999_999, 50_000) / 10.0 ** rng.integers(0, 12, 50_000)).reshape(
        -1, 500
    )
    for row in typed:
        narrow, edges = row.astype(np.float32), sorted(set(row))
        assert psi_xl.psi_table(narrow, narrow, edges).equals(psi_xl.psi_table(row, row, edges))


@pytest.mark.parametrize(
    ("actual", "expected"),
    [
        ([10, 20, 40, 70], [30, 20, 10, 60]),
        ([600, 400, 1000], [400, 600, 1000]),
        ([0.33, 0.33, 0.33, 1], [0.2, 0.3, 0.5, 1]),
    ],
)
def test_a_total_among_the_counts_is_refused(actual, expected):
    with pytest.raises(psi_xl.InputError, match="the total of the others"):
        psi_xl.psi_from_counts(actual, expected)
    assert psi_xl.psi_from_counts(actual[::-1], expected[::-1]) > 0


def test_a_bin_may_hold_half_of_the_shares():
    assert psi_xl.psi_from_counts([10, 15, 25, 50], [20, 15, 15, 50]) == pytest.approx(0.1203972804)


def test_levels_stand_in_their_natural_order():
    levels = ["< 1 year", "1 year", "2 years", "10 years", "> 10 years", "n/a"]
    assert psi_xl.psi_table(levels, levels)["bin"].tolist() == levels
