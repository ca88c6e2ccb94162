"""The same dirty data gives the same number by every way in."""

import sys
from pathlib import Path

import ibis
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from books import Cells
from data import figures

import psi_xl

sys.path.append(str(Path(__file__).with_name("addin")))
from addin_hosts import add_in_server, column

ROWS = 1500


def dirty(rng, is_later):
    def drawn(*choices, p=None):
        return [choices[n] for n in rng.choice(len(choices), ROWS, p=p)]

    steps, tail = rng.integers(0, 30 + 3 * is_later, ROWS), 1 / np.arange(1, 301)
    logs = np.log(drawn(0.44, 0.67, 1.5, 3.24))
    return pd.DataFrame(
        {
            "tenths": steps * 0.1 if is_later else (steps * 0.1).round(1),
            "logs": logs.astype(np.float32).astype(float) if is_later else logs,
            "term": drawn(*(("36.0", "60.0") if is_later else ("36", "60")), "other"),
            "home": drawn(
                "RENT",
                " OWN",
                "rent",
                "ＯＷＮ",
                None,
                "BOAT",
                p=[0.5, 0.4, 0.01, 0.01, 0.078, 0.002],
            ),
            "days": rng.integers(1 + 40 * is_later, 120, ROWS) * (rng.random(ROWS) < 0.08),
            "branch": drawn(*(f"B{n}" for n in range(300)), p=tail / tail.sum()),
            "amount": drawn("1,200", "$950", "13.5%", "N/A", "7"),
            "income": np.where(rng.random(ROWS) < 0.1, np.nan, rng.lognormal(10, 1, ROWS)),
        }
    )


def test_every_way_in_gives_one_number(tmp_path, libreoffice):
    rng = np.random.default_rng(0)
    before, after = dirty(rng, False), dirty(rng, True)
    right = {(name, "2024-02", None): psi_xl.psi(after[name], before[name]) for name in before}
    assert max(right[name, "2024-02", None] for name in ("logs", "term", "home", "branch")) < 0.1
    frame = pd.concat(
        [before.assign(month="2024-01"), after.assign(month="2024-02")], ignore_index=True
    )
    frame.to_csv(tmp_path / "loans.csv", index=False)
    frame.to_excel(tmp_path / "loans.xlsx", index=False)
    table = ibis.duckdb.connect().create_table("loans", pa.Table.from_pandas(frame))
    for data in (table, tmp_path / "loans.xlsx", tmp_path / "loans.csv", frame):
        report = psi_xl.report(data, period="month", baseline="2024-01")
        assert figures(report) == pytest.approx(right, abs=1e-9)

    exact = psi_xl.report(frame, period="month", baseline="2024-01", values="all")
    books = libreoffice.save(
        report.save(tmp_path / "book.xlsx"), exact.save(tmp_path / "exact.xlsx")
    )
    for (name, period, _), psi in right.items():
        cells = (
            column(["Head", *side[name].replace({np.nan: "NA" if name == "income" else None})])
            for side in (after, before)
        )
        assert add_in_server().PSI(*cells) == pytest.approx(psi, abs=1e-9)
        for book in map(Cells, books):
            assert book.worked(name, "PSI", period) == pytest.approx(psi, abs=1e-9)


def test_a_segment_typed_in_another_case_is_that_segment():
    frame = pd.DataFrame({"month": ["2024-01", "2024-02"] * 600, "x": np.arange(1200) % 7})
    frame["channel"] = np.where(frame.index % 3, "WEB", "BRANCH")
    typed = frame.assign(
        channel=frame["channel"].mask(frame.index % 50 < 2, frame["channel"].str.title())
    )
    options = {"period": "month", "baseline": "2024-01", "segment": "channel"}
    clean = psi_xl.report(frame, **options)
    assert figures(psi_xl.report(typed, **options)) == figures(clean)
    later = frame[frame["month"] == "2024-02"].assign(month="2024-03")
    shouted = later.assign(channel=later["channel"].str.lower())
    assert figures(psi_xl.update(clean, shouted)) == figures(psi_xl.update(clean, later))


def test_a_database_fits_the_same_bins_for_segments_and_finds_the_same_stuck_value():
    rng = np.random.default_rng(1)
    is_large, is_later = rng.random(8000) < 0.1, np.arange(8000) >= 4000
    amount = (np.where(is_large, 4e5, 3e3) * rng.lognormal(0, 0.3, 8000)).round(2)
    frame = pd.DataFrame(
        {
            "month": np.where(is_later, "2024-02", "2024-01"),
            "product": np.where(is_large, "mortgage", "card"),
            "amount": np.where(is_later & (rng.random(8000) < 0.04), 3000.5, amount),
            "fee": rng.lognormal(3, 1, 8000) * (rng.random(8000) < 0.2),
        }
    )
    options = {"period": "month", "baseline": "2024-01", "segment": "product"}
    counted, read = (psi_xl.report(data, **options) for data in (ibis.memtable(frame), frame))
    assert counted.to_dict()["results"] == read.to_dict()["results"]
    assert list(counted.history.current.baseline.variables[1].segment_bins) == ["mortgage"]
    assert "stuck" in counted.results["warnings"].sum()
