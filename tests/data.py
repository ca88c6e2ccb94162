"""Seeded data for the tests."""

import numpy as np
import pandas as pd
from scipy import stats

BASELINE = "2024-01:2024-02"
MONTHLY = {"period": "month", "baseline": BASELINE}
ARGUMENTS = ("--period", "month", "--baseline", BASELINE)
AWKWARD_LABELS = ["=600-650", "#N/A", "a*", "<5", "01", "1", "_x0041_", "+x", "中文", 'say "hi"']


def loans(months=5, rows=300, seed=0):
    """`rate` drifts from the third month on, and `channel` has a small segment."""
    rng = np.random.default_rng(seed)
    month = np.repeat(np.arange(months), rows)
    size = len(month)
    score = rng.normal(650, 50, size).round()
    return pd.DataFrame(
        {
            "month": [f"{2024 + m // 12}-{m % 12 + 1:02}" for m in month],
            "score": score,
            "rate": (rng.normal(0.12, 0.03, size) + 0.009 * np.clip(month - 1, 0, 3)).round(4),
            "income": np.where(rng.random(size) < 0.1, np.nan, rng.lognormal(10, 1, size).round(2)),
            "term": rng.choice([36, 60], size),
            "home": rng.choice(["RENT", "OWN", "NONE", "None"], size),
            "channel": rng.choice(["web", "Web", "post"], size, p=[0.55, 0.42, 0.03]),
            "bad": (rng.random(size) < 1 / (1 + np.exp((score - 590) / 40))).astype(int),
        }
    )


def awkward():
    """Each column is one thing that spreadsheets or PSI libraries get wrong."""
    frame, rng = loans(), np.random.default_rng(1)
    size, is_newest = len(frame), frame["month"] == "2024-05"
    return frame.assign(
        constant=np.where(is_newest, 4, 5),
        vanishes=np.where(is_newest, np.nan, rng.normal(size=size)),
        arrives=np.where(is_newest, rng.normal(size=size), np.nan),
        grows=np.where(is_newest & (rng.random(size) < 0.4), "fresh", rng.choice(["a", "b"], size)),
        on_edges=rng.integers(0, 40, size) * 0.1,
        long_digits=rng.normal(0, 1e-7, size),
        mostly_zero=np.where(rng.random(size) < 0.8, 0, rng.integers(1, 90, size)),
        special=np.where(rng.random(size) < 0.2, -999, rng.integers(1, 90, size)),
        infinite=rng.choice([-np.inf, np.inf, *range(30)], size),
        many=[f"level {n}" for n in rng.integers(0, 58, size)],
        **{"=1+1": rng.choice(AWKWARD_LABELS, size)},
    )


def p_value_by_scipy(actual, expected):
    table = np.array([actual, expected], float)
    table = table[:, table.sum(axis=0) > 0]
    kinds = ("pearson", "log-likelihood")
    return max(stats.chi2_contingency(table, False, kind).pvalue for kind in kinds)


def figures(report):
    """A report's PSI by variable, period and segment."""
    results = report.to_dict()["results"]
    return {(r["variable"], r["period"], r["segment"]): r["psi"] for r in results}


FULL = {"segment": "channel", "score": "score", "target": "bad", **MONTHLY}


def months_of(frame, first, last=None):
    return frame[frame["month"].between(f"2024-{first:02}", f"2024-{last or first:02}")]
