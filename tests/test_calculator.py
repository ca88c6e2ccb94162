"""The calculator, pasted into and recalculated by LibreOffice."""

import re
import zipfile

import numpy as np
import pytest
from books import Cells, edited, in_gnumeric
from data import p_value_by_scipy

import psi_xl
from psi_xl.files import TEMPLATES

RNG = np.random.default_rng(0)
EXPECTED = RNG.normal(600, 60, 1001).round().tolist()
ACTUAL = RNG.normal(620, 80, 700).round().tolist()
WITH_BLANKS = [None if place % 4 == 1 else value for place, value in enumerate(ACTUAL)]
TENTHS = [round(step * 0.1, 1) for step in range(-30, 71)] * 3
LONG = RNG.normal(0, 1, 500).tolist()
LONG_AGO = [value + 16 for value in EXPECTED[101:]]
OWN = {"Method": "own edges"}

# name: actual, expected, typed cells, own edges, the arguments that give the same from Python
RIGHT = {
    "quantile": (ACTUAL, EXPECTED, {}, [], {}),
    "twenty": (ACTUAL, EXPECTED, {"Bin_count": 20}, [], {"bins": 20}),
    "width": (TENTHS[20:], TENTHS, {"Method": "width"}, [], {"method": "width"}),
    "digits": (LONG[:200], LONG[200:], {"Bin_count": 7}, [], {"bins": 7}),
    "own": (ACTUAL, EXPECTED, OWN, [550, 600, 700], {"bins": [550, 600, 700]}),
    "blanks": (WITH_BLANKS, EXPECTED, {"Share_floor": 0.001}, [], {"floor": 0.001}),
    "apart": ([value + 1000 for value in ACTUAL], EXPECTED, {}, [], {}),
    "sums": ([step * 0.1 for step in range(-30, 71)] * 2, TENTHS[:250], {}, [], {}),
    "32 bits": (np.float32(TENTHS).tolist(), TENTHS[:250], OWN, [0.3, 1.1], {"bins": [0.3, 1.1]}),
    "by chance": (EXPECTED[:101], LONG_AGO, {}, [], {}),
    "small": (EXPECTED[:50], EXPECTED, {}, [], {}),
}
REFUSED = {
    "empty": ([], EXPECTED, {}, [], "Paste numbers"),
    "text": ([*ACTUAL, "650"], EXPECTED, {}, [], "holds text or errors"),
    "error": (ACTUAL, [*EXPECTED, "#N/A"], {}, [], "holds text or errors"),
    "ties": (ACTUAL, [0] * 3000 + EXPECTED, {}, [], "tied values"),
    "heavy": (ACTUAL, [0] * 3000 + EXPECTED, {"Bin_count": 2}, [], "one value holds much"),
    "flag": ([0, 1] * 100, [0] * 190 + [1] * 10, {}, [], "too few different values"),
    "constant": (ACTUAL, [5] * 200, {"Method": "width"}, [], "is a constant"),
    "unsorted": (ACTUAL, EXPECTED, OWN, [600, 550], "must ascend"),
    "gap": (ACTUAL, EXPECTED, OWN, [-5, None, 550], "no gaps"),
    "no edges": (ACTUAL, EXPECTED, OWN, [], "at least one number"),
}
TYPED = {
    "counts": ([149, 86, 108, 157], [144, 112, 105, 139], "PSI 0.0186: stable"),
    "shares": ([0.08, 0.15, 0.25, 0.3, 0.22], [0.1, 0.2, 0.3, 0.25, 0.15], "PSI 0.0639: stable"),
    "half in the last": ([15, 25, 40], [10, 20, 30], "PSI 0.0038: too few rows"),
    "inconclusive": ([75, 35], [55, 55], "PSI 0.1386: inconclusive"),
    "few": ([5, 5], [6, 5], "too few rows"),
    "few against shares": ([5, 5], [0.5, 0.5], "too few rows"),
    "ninety-nine": ([50, 49], [500, 500], "too few rows"),
    "percentages": ([50.2, 49.7], [500, 500], "PSI 0.0000: stable"),
    "total": ([100, 200, 400, 700], [300, 200, 100, 600], "is the total of the others"),
    "rounded total": ([0.33, 0.33, 0.33, 1], [0.2, 0.3, 0.5, 1], "is the total of the others"),
    "unpaired": ([500, 500, 400], [500, 500], "only one of its counts"),
    "words": ([500, "n/a"], [500, 500], "a count is text"),
}


@pytest.fixture(scope="module")
def pasted(tmp_path_factory, libreoffice):
    folder = tmp_path_factory.mktemp("calculator")
    blank = psi_xl.template(folder / "blank.xlsx")
    cells, changes = Cells(blank), {}

    def down(sheet, header, values, skip=1):
        top, left = cells.find(sheet, header)
        return {(sheet, (row, left)): value for row, value in enumerate(values, top + skip)}

    for name, (actual, expected, typed, edges, _) in (RIGHT | REFUSED).items():
        changes[name] = typed | down("Calculator", "Own edges", edges)
        changes[name] |= down("Data", "Actual (current)", actual)
        changes[name] |= down("Data", "Expected (baseline)", expected)
    for name, (actual, expected, _) in TYPED.items():
        changes[name] = down("Counts", "Actual count", actual, 2)
        changes[name] |= down("Counts", "Expected count", expected, 2)
    paths = [edited(blank, folder / f"{name}.xlsx", found) for name, found in changes.items()]
    copies = libreoffice.save(*paths)
    return {
        name: (path, Cells(copy)) for name, path, copy in zip(changes, paths, copies, strict=True)
    }


def total(cells, sheet="Calculator"):
    return cells.table(sheet, "Bin")[0]["Difference × LN(ratio)"]


@pytest.mark.parametrize("name", RIGHT)
def test_it_gives_the_kernels_figures(pasted, name):
    actual, expected, _, _, options = RIGHT[name]
    path, cells = pasted[name]
    right = psi_xl.psi(actual, expected, **options)
    assert total(cells) == pytest.approx(right, abs=1e-9)
    assert total(Cells(in_gnumeric(path))) == pytest.approx(right, abs=1e-9)
    table = psi_xl.psi_table(actual, expected, **options)
    p_value = p_value_by_scipy(table["actual_count"], table["expected_count"])
    assert f": {psi_xl.status(right, len(actual), p_value=p_value)}. " in cells.text("Calculator")
    assert cells.errors() == []


@pytest.mark.parametrize("name", REFUSED)
def test_it_says_when_it_cannot_apply_the_method(pasted, name):
    cells = pasted[name][1]
    assert REFUSED[name][-1] in cells.text("Calculator")
    assert total(cells) == ""
    assert "stable" not in cells.text("Calculator")


@pytest.mark.parametrize("name", TYPED)
def test_typed_counts(pasted, name):
    actual, expected, words = TYPED[name]
    cells = pasted[name][1]
    assert words in cells.text("Counts")
    if name not in ("total", "rounded total", "unpaired", "words"):
        assert total(cells, "Counts") == pytest.approx(psi_xl.psi_from_counts(actual, expected))
    else:
        assert total(cells, "Counts") == ""


def test_the_copy_in_templates_is_todays(run):
    run("template", "-o", "new.xlsx")
    with zipfile.ZipFile("new.xlsx") as new, zipfile.ZipFile(TEMPLATES / "calculator.xlsx") as kept:
        for part in (name for name in new.namelist() if name.startswith("xl/worksheets/sheet")):
            cells = [book.read(part).split(b"sheetData>")[1] for book in (new, kept)]
            # The last digits of a result differ from one system to another.
            cells = [re.sub(rb"(<v>-?\d+\.\d{9})\d+", rb"\1", each) for each in cells]
            assert cells[0] == cells[1], "Run: psi-xl template -o templates/calculator.xlsx --force"
