"""No bin hides most of a variable, and no way of storing a value moves it to another bin."""

import io

import numpy as np
import pandas as pd
import pytest

import psi_xl
from psi_xl import psi, psi_table

RNG = np.random.default_rng(0)


def bins(expected, actual=None, **options):
    return psi_table(expected if actual is None else actual, expected, **options)["bin"].tolist()


def test_a_heavy_value_gets_a_bin_and_the_others_their_quartiles():
    others = list(range(1, 82))
    assert bins([0] * 900 + others) == ["≤ 0", "(0, 21]", "(21, 41]", "(41, 61]", "> 61"]
    assert bins([100] * 900 + others)[-3:] == ["(61, 81]", "(81, 100]", "> 100"]
    assert bins([0] * 900 + others[:79]) == ["≤ 0", "> 0"]
    assert len(bins([0] * 189 + others)) == 5 - 1 + 1
    assert bins([0] * 189 + others) != bins([0] * 190 + others)


def test_a_few_values_that_were_each_seen_once_are_not_all_the_values():
    assert bins([0] * 96 + [1, 1, 2, 3]) == ["0", "1", "2", "3"]
    assert bins([0] * 96 + [7, 30, 61, 90]) == ["≤ 0", "> 0"]


def test_rare_levels_count_as_new_on_both_sides():
    expected = ["a"] * 600 + ["b"] * 391 + ["kept"] * 5 + ["rare"] * 4
    table = psi_table(["a", "rare", "unseen", "kept"], expected).set_index("bin")
    assert table.index.tolist() == ["a", "b", "kept", "New"]
    assert table.loc["New", ["expected_count", "actual_count"]].tolist() == [4, 2]
    assert "one" in bins(["a"] * 99 + ["one"])


def test_past_fifty_levels_the_small_ones_share_bins_whatever_their_counts():
    def sample(sizes):
        return ["big"] * 900 + [f"L{n}" for n, size in enumerate(sizes) for _ in range(size)]

    expected = sample([10] * 150)
    found = bins(expected)
    assert (found[0], found[1], len(found) <= 50) == ("big", "Other 1", True)
    level_bin = [
        psi_table(["L7"], e)["actual_count"].argmax() for e in (expected, sample([30, 6] * 75))
    ]
    assert level_bin[0] == level_bin[1]
    assert psi(["big"] * 900 + ["L7"] * 1500, expected) > 1
    assert psi([name + "x" for name in expected], expected) > 10


def test_sparse_levels_share_one_bin():
    assert bins(["a"] * 80 + ["b"] * 14 + ["c"] * 3 + ["d"] * 3, min_share=0.05) == [
        "a",
        "b",
        "Other",
    ]


@pytest.mark.parametrize("other", ["rent", "Rent", "ＲＥＮＴ"])
def test_another_spelling_is_the_same_level(other):
    clean = ["RENT"] * 60 + ["OWN"] * 40
    typed = [other, *clean[1:]]
    assert psi(typed, clean) == psi(clean, typed) == psi([other] * 60 + ["own"] * 40, clean) == 0
    found = psi_xl.report(pd.DataFrame({"home": typed}), baseline=pd.DataFrame({"home": clean}))
    assert found.notices == [
        "In home, other spellings of these levels are counted with them: 'RENT'."
    ]


def test_spellings_that_the_baseline_plainly_uses_stay_apart():
    assert bins(["a"] * 60 + ["A"] * 40) == ["A", "a"]


def test_whole_numbers_as_text_are_one_level_with_their_decimals():
    assert psi(["36.0", "60.0", "other"] * 50, ["36", 60, "other"] * 50) == 0


def through_csv(values, digits):
    text = pd.Series(values).to_csv(index=False, float_format=f"%.{digits}g")
    return pd.read_csv(io.StringIO(text)).iloc[:, 0].to_numpy()


STORED = {
    "32 bits": lambda values: values.astype(np.float32),
    "32 bits, cast back": lambda values: values.astype(np.float32).astype(float),
    "another sum": lambda values: (values + 0.1) * 3 / 3 - 0.1,
    **{f"{n} digits": lambda values, n=n: through_csv(values, n) for n in (7, 9, 15)},
}


@pytest.mark.parametrize("form", STORED)
@pytest.mark.parametrize("seed", range(12))
def test_a_value_stays_in_its_bin_however_it_is_stored(form, seed):
    rng = np.random.default_rng(seed)
    distinct = [np.log(rng.uniform(0.3, 90, 4)), np.arange(-3, 27) * 0.1, rng.normal(0, 900, 25)][
        seed % 3
    ]
    values = rng.choice(np.append(distinct, [0] * (seed % 4 == 0) * 99), 2000)
    stored = STORED[form](values)
    options = [{}, {"method": "width"}, {"bins": sorted(distinct[:3])}, {"special": [distinct[0]]}][
        seed // 3
    ]
    assert psi(stored, values, **options) == psi(values, stored, **options) == 0
    assert psi(values, np.append(values, stored), **options) == 0


def test_whole_numbers_cents_and_narrow_ranges_stay_apart():
    assert psi([20_000_001] * 9, [20_000_000] * 9) > 18
    assert psi_table([100_000.01], [5], [100_000])["actual_count"].tolist() == [0, 1]
    narrow = 1e6 + 0.5 + RNG.random(500) / 100
    assert psi(narrow + 0.005, narrow) > 1
