"""Whatever a column holds and is called, default outputs give no customer away."""

import json
import re
import zlib

import numpy as np
import pandas as pd
import pytest
from books import Cells, all_text
from data import MONTHLY, loans

import psi_xl
from psi_xl.analysis.notifying import message

FRAME = loans(months=4, rows=400)
ROWS = len(FRAME)


def words(rng, count):
    return ["Zq" + "".join(rng.choice(list("bdgklmnprstaeiou"), 9)) for _ in range(count)]


def long_numbers(rng, count, digits):
    """None is round, so none is its own rounding."""
    return (rng.choice(9 * 10 ** (digits - 2), count, replace=False) + 10 ** (digits - 2)) * 10 + 7


def among(rng, others, secrets, rows=None):
    """A column of `others`, with the secrets in some rows."""
    found = np.array(rng.choice(np.array(others, object), ROWS), object)
    found[rng.choice(ROWS, len(secrets), replace=False) if rows is None else rows] = secrets
    return list(found), secrets


SHAPES = {
    "unique numbers": lambda rng: among(
        rng, [0], long_numbers(rng, ROWS, int(rng.integers(6, 12)))
    ),
    "decimals": lambda rng: among(rng, [0], long_numbers(rng, ROWS, 8) / 100),
    "a few filled cells": lambda rng: among(
        rng, [None], long_numbers(rng, rng.integers(1, 30), 11)
    ),
    "a few among zeros": lambda rng: among(rng, [0], long_numbers(rng, 4, 11)),
    "ten in the baseline": lambda rng: among(
        rng, [None], long_numbers(rng, 510, 7), [*range(10), *range(1000, 1500)]
    ),
    "notes among levels": lambda rng: among(
        rng, [*"abc"], [f"call {w}@example.com" for w in words(rng, 12)]
    ),
    "four rows each": lambda rng: among(rng, [*"abc"], words(rng, 30) * 4),
    "unique text": lambda rng: among(rng, [0], words(rng, ROWS)),
    "returning customers": lambda rng: among(rng, [0], words(rng, 100) * 16),
}
NAMES = ["cpf", "x", "income", "score_2", "Postleitzahl", "备注", "occupation", "amount_paid", "z9"]


def everything_written(report, folder):
    book = report.save(folder / "book.xlsx", force=True)
    baseline = report.save_baseline(folder / "baseline.json", force=True).read_text("utf-8")
    alert = message(report.text(), report.alarms)
    return "".join(
        [all_text(book), baseline, json.dumps(report.to_dict()), *alert, *report.notices]
    )


@pytest.mark.parametrize("seed", range(6))
def test_planted_secrets_are_in_no_output(seed, tmp_path):
    rng = np.random.default_rng(seed)
    planted = dict(
        zip(map(str, rng.permutation(NAMES)), (make(rng) for make in SHAPES.values()), strict=True)
    )
    frame = FRAME.assign(**{name: values for name, (values, _) in planted.items()})
    # Named columns are monitored whatever they look like, so no guess helps.
    options = {"columns": NAMES, "segment": [None, "channel"][seed % 2], **MONTHLY}
    first = psi_xl.report(frame[:1200], **options)
    updated = psi_xl.update(first.save(tmp_path / "first.xlsx"), frame[1200:])
    for report in (first, updated):
        written = everything_written(report, tmp_path)
        tokens = set(re.findall(r"Zq[a-z]{9}|(?<![\d.])\d+(?:\.\d*[1-9])?", written))
        # Only the edges are exact, and in a large sample one of those can be a row's value.
        variables = report.history.current.baseline.variables
        edges = {
            f"{e:.15g}"
            for v in variables
            for bins in (v.bins, *v.segment_bins.values())
            for e in bins.edges
        }
        for name, (_, secrets) in planted.items():
            texts = {
                re.search(r"Zq\w{9}", s)[0] if isinstance(s, str) else f"{s:.15g}" for s in secrets
            }
            assert not (texts & tokens) - (edges if len(texts) > 1000 else set()), name
            if name in (
                "",
                *(n for n, (_, s) in planted.items() if isinstance(s[0], str) and len(s) < 200),
            ):
                digests = {
                    f"{zlib.crc32(form.encode()):08x}"
                    for s in secrets
                    for form in (s, s.casefold())
                }
                assert not [digest for digest in digests if digest in written], name
    assert psi_xl.verify(tmp_path / "book.xlsx").findings == []


def test_embedded_values_are_rounded_unless_shared_or_asked_for(tmp_path):
    frame = FRAME.assign(income=FRAME["income"].mask(FRAME.index % 50 == 0, 12345.67))
    found = {}
    for values in ("auto", "all"):
        path = psi_xl.report(frame, values=values, **MONTHLY).save(tmp_path / f"{values}.xlsx")
        cells, left = Cells(path), Cells(path).find("Values", "income")[1]
        found[values] = {
            row[left - 1] for row in cells["Values"] if isinstance(row[left - 1], float)
        }
        assert ("exact values" in cells.text("Summary")) == (values == "all")
        assert psi_xl.verify(path).findings == []
    edges = set(psi_xl.load(path).history.current.baseline.variables[2].bins.edges)
    assert found["all"] == set(frame["income"].dropna())
    assert {value for value in found["auto"] if value != float(f"{value:.3g}")} - edges == {
        12345.67
    }
    again = psi_xl.update(tmp_path / "all.xlsx", loans(5, 400, 1)[-400:], values="auto")
    assert f"{frame['income'].max()}" not in all_text(again.save(tmp_path / "again.xlsx"))


def test_a_tiny_segment_or_period_has_its_size_alone(tmp_path):
    frame = pd.concat([FRAME, FRAME[:3].assign(month="2024-05")], ignore_index=True)
    frame.loc[frame.index[1300:1306], "channel"] = "kiosk"
    frame.loc[1400, "channel"] = "Zq the neighbour"
    report = psi_xl.report(frame, segment="channel", score="score", target="bad", **MONTHLY)
    results = report.results.query("variable == 'score' and period > '2024-03'").set_index(
        ["period", "segment"]
    )
    for key, rows in (
        (("2024-04", "kiosk"), 6),
        (("2024-04", "(Rare)"), 1),
        (("2024-05", np.nan), 3),
    ):
        assert results.loc[key, ["rows", "status"]].tolist() == [rows, "too few rows"]
        assert results.loc[key, ["psi", "top_bin", "missing_share"]].isna().all()
    assert report.to_dict()["performance"][-1]["bad_rate"] is None
    assert "Zq the" not in everything_written(report, tmp_path)
    assert Cells(tmp_path / "book.xlsx").worked("score · kiosk", "Total", "2024-04") == 0
    assert psi_xl.verify(tmp_path / "book.xlsx", frame).findings == []


def test_one_rows_text_in_a_small_baseline_keeps_its_bin_but_not_its_name(tmp_path):
    before = pd.DataFrame({"job": ["a"] * 30 + ["b"] * 18 + ["Zq the baker", "pilot"]})
    after = pd.DataFrame({"job": ["a"] * 30 + ["b"] * 19 + ["pilot"]})
    report = psi_xl.report({"after": after}, baseline=before)
    assert report.results["psi"][0] == psi_xl.psi(after["job"], before["job"])
    written = everything_written(report, tmp_path)
    assert ("Zq the" in written, "pilot" in written) == (False, True)
    assert (
        psi_xl.report({"again": before}, baseline=tmp_path / "baseline.json").results["psi"][0] == 0
    )


@pytest.mark.parametrize(
    "cell", ["zq.smith@example.com", "13812345678 (mobile)", "Zq rang and asked for more time"]
)
@pytest.mark.parametrize(
    "options", [{}, {"target": "income"}, {"period": "income", "baseline": "2024"}]
)
def test_a_message_does_not_quote_what_may_be_personal(cell, options):
    frame = FRAME.assign(income=["2024-01" if "period" in options else 1] * ROWS).astype(
        {"income": object}
    )
    frame.loc[1500, "income"] = cell
    with pytest.raises(psi_xl.InputError, match="column 'income'") as error:
        psi_xl.report(frame, **(MONTHLY | options))
    assert cell[:6] not in str(error.value)


def test_long_numbers_that_recur_as_customers_do_are_left_out():
    rng = np.random.default_rng(0)
    frame = loans(rows=1500)
    frame["ref"] = rng.choice(rng.integers(10**7, 10**8, 150), len(frame))
    frame["plafond"] = rng.integers(10, 99, len(frame)) * 10**6
    assert psi_xl.report(frame, **MONTHLY).to_dict()["left_out"] == {
        "month": "period",
        "ref": "identifier",
    }
