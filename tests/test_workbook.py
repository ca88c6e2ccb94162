"""The written workbook, and the same workbook recalculated by other engines."""

import json
import re
import subprocess
import zipfile
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest
from books import Cells, all_text, edited, in_gnumeric, with_stored
from data import AWKWARD_LABELS, MONTHLY, awkward, loans
from programs import need

import psi_xl
from psi_xl.analysis.figures import FIGURES

NEWEST = "2024-05"
VARIANTS = {
    "plain": {},
    "segments": {"segment": "channel", "score": "score", "target": "bad"},
    "counts": {"values": "none"},
    "weighted": {"weight": "term"},
}


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder, found = tmp_path_factory.mktemp("books"), {}
    for name, options in VARIANTS.items():
        report = psi_xl.report(awkward(), special=-999, **MONTHLY, **options)
        found[name] = report, report.save(folder / f"{name}.xlsx")
    return found


@pytest.fixture
def book(made):
    return made["plain"][1]


def assert_kernel_figures(report, cells):
    assert cells.errors() == []
    assert cells.beside("Summary", "Checks") == "pass"
    for result in report.to_dict()["results"]:
        block = " · ".join(filter(None, [result["variable"], result["segment"]]))
        assert cells.worked(block, "Status", result["period"]) == result["status"]
        assert cells.worked(block, "PSI", result["period"]) == pytest.approx(
            "–" if result["psi"] is None else result["psi"], abs=1e-9
        )


def test_the_report_gives_the_figures_of_the_python_function(made):
    frame = awkward()
    baseline = frame[frame["month"] <= "2024-02"]
    for result in made["plain"][0].to_dict()["results"]:
        name, current = result["variable"], frame[frame["month"] == result["period"]]
        right = psi_xl.psi(current[name], baseline[name], special=-999)
        assert result["psi"] == pytest.approx(right, abs=1e-12)


@pytest.mark.parametrize("variant", VARIANTS)
def test_stored_results_are_the_kernels(made, variant):
    report, path = made[variant]
    assert_kernel_figures(report, Cells(path))


def test_libreoffice_gives_the_kernels_figures_and_its_copies_verify(made, libreoffice):
    copies = libreoffice.save(*(path for _, path in made.values()))
    for (report, path), copy in zip(made.values(), copies, strict=True):
        cells = Cells(copy)
        assert_kernel_figures(report, cells)
        assert cells.table("Summary", "What moved") == [
            pytest.approx(row, abs=1e-7) for row in Cells(path).table("Summary", "What moved")
        ]
        assert psi_xl.verify(copy).findings == []


@pytest.mark.parametrize("variant", ["plain", "segments"])
def test_gnumeric_gives_the_kernels_figures(made, variant):
    report, path = made[variant]
    assert_kernel_figures(report, Cells(in_gnumeric(path)))


def test_both_engines_really_recalculate(book, libreoffice, tmp_path):
    cells = Cells(book)
    planted = with_stored(
        book, tmp_path / "p.xlsx", "Workings", cells.step("rate", "PSI", NEWEST), 7
    )
    assert Cells(planted).worked("rate", "PSI", NEWEST) == 7
    for copy in (libreoffice.save(planted), in_gnumeric(planted)):
        found = Cells(copy).worked("rate", "PSI", NEWEST)
        assert found == pytest.approx(cells.worked("rate", "PSI", NEWEST), abs=1e-9)


def test_the_open_xml_sdk_finds_no_fault(made, tmp_path):
    others = [
        psi_xl.report(loans(), **MONTHLY, lang="zh").save(tmp_path / "zh.xlsx"),
        psi_xl.report(loans(seed=1), baseline=loans()).save(tmp_path / "two.xlsx"),
        psi_xl.template(tmp_path / "calculator.xlsx"),
    ]
    for path in (*(path for _, path in made.values()), *others):
        output = subprocess.run([need("ooxml-validator"), path], capture_output=True, check=False)
        assert json.loads(output.stdout)["errors"] == []


def summary_row(cells, variable):
    return next(row for row in cells.table("Summary", "What moved") if row["Variable"] == variable)


def statuses(cells):
    return [row["Status"] for row in cells.table("Summary", "What moved")]


def test_edits_flow_through_to_the_summary(book, libreoffice, tmp_path):
    cells, frame = Cells(book), awkward()
    top, _ = cells.find("Values", NEWEST)
    least_score = "Values", (top + 1, cells.find("Values", "score")[1])
    own_act = "Settings", (cells.find("Settings", "rate")[0], 3)
    edits = {
        "value": {least_score: 9999},
        "thresholds": {"Watch_from": 50, "Act_from": 60},
        "own": {own_act: 40},
        "floor": {"Share_floor": 0.001},
        "rows": {"Minimum_rows": 301},
        "chance": {"Chance": 1e-15},
        "edge": {("Workings", (cells.step("score", "Count", NEWEST)[0], 3)): 1},
    }
    paths = [edited(book, tmp_path / f"{name}.xlsx", change) for name, change in edits.items()]
    after = dict(zip(edits, map(Cells, libreoffice.save(*paths)), strict=True))

    baseline, scores = frame[frame["month"] <= "2024-02"], np.sort(frame["score"][-300:])
    right = psi_xl.psi([9999, *scores[1:]], baseline["score"])
    assert summary_row(after["value"], "score")["PSI"] == pytest.approx(right, abs=1e-9)
    assert right != pytest.approx(summary_row(cells, "score")["PSI"], abs=1e-6)
    assert after["value"].beside("Summary", "Checks") == "FAIL"

    assert "6 findings" in cells.text("Summary")
    assert statuses(after["thresholds"]) == ["stable"] * 18
    assert "edited" in after["thresholds"].text("Summary")
    assert [summary_row(c, "rate")["Status"] for c in (cells, after["own"])] == ["act", "watch"]
    assert statuses(after["rows"]) == ["too few rows"] * 18

    refloored = psi_xl.report(frame, special=-999, floor=0.001, **MONTHLY)
    assert_kernel_figures(refloored, after["floor"])
    ranked = [row["Variable"] for row in after["floor"].table("Summary", "What moved")]
    assert ranked == [result.variable for result in refloored.analysis.ranked()]
    assert after["edge"].table("Checks", "Result")[1]["Result"] == "FAIL"
    assert_kernel_figures(
        psi_xl.report(frame, special=-999, chance=1e-15, **MONTHLY), after["chance"]
    )
    assert "inconclusive" in statuses(after["chance"])


def test_the_summary_says_why_as_the_json_does(made):
    report, path = made["plain"]
    cells = Cells(path)
    why = {r["variable"]: r["why"] for r in report.to_dict()["results"] if r["period"] == NEWEST}
    assert "“Missing” rose from 0.0% to 100.0%" in why["vanishes"]
    assert "new since the baseline (fresh)" in why["grows"]
    assert "rests on the floor" in why["constant"]
    for variable, sentence in why.items():
        assert summary_row(cells, variable)["What moved"].startswith(sentence or "")


def test_causes_and_warnings():
    rng = np.random.default_rng(3)
    before, after = (pd.DataFrame({"far": rng.random(2000)}) for _ in range(2))
    after.loc[:600, "far"] += 5
    (far,) = psi_xl.report(after, baseline=before).to_dict()["results"]
    assert (far["cause"], far["warnings"]) == ("outside", ["outside"])
    assert far["outside_share"] == pytest.approx(0.3, abs=0.005)
    small = pd.DataFrame({"x": np.arange(100) / 100})
    (noisy,) = psi_xl.report(small**1.45, baseline=small, chance=1).to_dict()["results"]
    assert noisy["status"] == "watch"
    assert noisy["why"].endswith("chance alone could have done this.")


def test_explore_follows_its_drop_downs(made, libreoffice, tmp_path):
    report, path = made["segments"]
    results = {(r["variable"], r["period"], r["segment"]): r for r in report.to_dict()["results"]}
    choices = [
        ("rate", "2024-04", None),
        ("many", "2024-03", "Web"),
        ("=1+1", NEWEST, "web"),
        ("income", "2024-04", "Web"),
    ]
    paths = []
    for number, (variable, period, segment) in enumerate(choices):
        changes = {
            "Chosen_variable": variable.capitalize(),
            "Chosen_period": period,
            "Chosen_segment": segment or "(All)",
        }
        paths.append(edited(path, tmp_path / f"{number}.xlsx", changes))
    for choice, copy in zip(choices, libreoffice.save(*paths), strict=True):
        cells, right = Cells(copy), results[choice]
        total = cells.table("Explore", "Bin")[0]
        assert total["Difference × LN(ratio)"] == pytest.approx(right["psi"], abs=1e-9)
        assert total["Actual count"] == right["rows"]
        assert f": {right['status']}, with a PSI of {right['psi']:.4f}" in cells.text("Explore")
        assert cells.errors() == psi_xl.verify(copy).findings == []


def test_counts_are_native_and_user_text_stays_text(book):
    opened = openpyxl.load_workbook(book)
    cells = Cells(book)
    count = opened["Workings"].cell(*cells.step("rate", "Count", NEWEST)).value
    assert re.fullmatch(r"=FREQUENCY\(Values!\$B\$\d+:\$B\$\d+,\$C\$\d+:\$C\$\d+\)", count.text)
    for label in ("=1+1", *AWKWARD_LABELS):
        assert cells.find("Workings", label)
        assert cells.find("Variables", label)
    written = re.findall(r"<f[^>]*>([^<]*)", all_text(book))
    assert not [formula for formula in written if "600-650" in formula or formula == "1+1"]


def test_values_cannot_be_joined_into_rows(made):
    cells = Cells(made["segments"][1])
    top, _ = cells.find("Values", NEWEST)
    rows = 300
    for name in ("score", "rate", "income", "home"):
        left = cells.find("Values", name)[1]
        column = [row[left - 1] for row in cells["Values"][top : top + rows] if row[left - 1] != ""]
        assert len(column) > 100
        assert column == sorted(column)
    assert "post" not in cells.text("Values")


def test_auto_embeds_the_baseline_and_the_newest_periods_that_fit(monkeypatch, tmp_path):
    monkeypatch.setattr("psi_xl.history.embedding._CELLS_WITH_EARLIER_PERIODS", 7 * 1300)
    cells = Cells(psi_xl.report(loans(), **MONTHLY).save(tmp_path / "a.xlsx"))
    assert cells.beside("About", "Counted by FREQUENCY from values") == "Baseline, 2024-04, 2024-05"
    assert cells.beside("About", "Carried as counts") == "2024-03"


def test_values_none_embeds_none(made):
    assert "FREQUENCY(" not in all_text(made["counts"][1])
    assert len(Cells(made["counts"][1])["Values"]) < 8


def test_charts_carry_results_and_the_settings_that_excel_needs(book):
    with zipfile.ZipFile(book) as archive:
        charts = [archive.read(n).decode() for n in archive.namelist() if "charts/chart" in n]
    assert len(charts) == 1 + 6 + 4 + 18
    for xml in (chart.replace(" />", "/>") for chart in charts):
        assert xml.count("<numRef>") == xml.count("<numCache>") > 0
        assert xml.count("<strRef>") == xml.count("<strCache>") > 0
        assert xml.count('<delete val="0"/>') == 2
        for setting in ("overlay", "roundedCorners", "varyColors"):
            assert f'<{setting} val="0"/>' in xml
        assert 'val="1"' not in "".join(re.findall(r"<(?:smooth|overlay|varyColors)[^>]*>", xml))
    assert ">Watch from<" in charts[0]
    assert ">Act from<" in charts[0]


def test_colour_scales_are_anchored_to_the_thresholds(book):
    sheet = openpyxl.load_workbook(book)["Trend"]
    rules = [rule for group in sheet.conditional_formatting for rule in group.rules]
    _, watch, act = next(rule for rule in rules if rule.colorScale).colorScale.cfvo
    for anchor, column in ((watch, "D"), (act, "E")):
        assert sheet[anchor.val.replace("$", "")].value.startswith(f"=Settings!${column}$")


def test_a_workbook_whose_formulas_disagree_is_not_written(monkeypatch, tmp_path):
    wrong = replace(FIGURES["psi"], formula=FIGURES["psi"].formula.replace("LN(", "LOG10("))
    monkeypatch.setitem(FIGURES, "psi", wrong)
    with pytest.raises(psi_xl.PsiXlError, match="a formula is wrong"):
        psi_xl.report(loans(), **MONTHLY).save(tmp_path / "wrong.xlsx")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("seed", range(8))
def test_any_small_data_gives_a_workbook_that_verifies(seed, tmp_path):
    rng = np.random.default_rng(seed)
    frame = awkward().sample(int(rng.choice([25, 200, 1500])), random_state=seed)
    options = {
        "columns": list(rng.choice(frame.columns[1:], rng.integers(1, 5), replace=False)),
        "segment": [None, "grows", "vanishes_flag"][seed % 3],
        "lang": ["en", "zh"][seed % 2],
        "bins": int(rng.choice([2, 10, 30])),
        "method": str(rng.choice(["quantile", "width"])),
        "min_share": float(rng.choice([0, 0.1])),
        "min_rows": int(rng.choice([1, 100])),
    }
    options["columns"] = list(map(str, options["columns"]))
    frame["vanishes_flag"] = np.where(frame["vanishes"].isna(), None, "there")
    path = psi_xl.report(frame, **MONTHLY, **options).save(tmp_path / "book.xlsx")
    assert psi_xl.verify(path, frame).findings == []
