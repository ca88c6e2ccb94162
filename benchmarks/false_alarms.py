"""How often a report raises an alarm when nothing drifts, and when something does.

    python benchmarks/false_alarms.py

Each column of a frame is drawn on its own, so each is a trial with a baseline of its own.
"""

import sys
from itertools import product

import numpy as np
import pandas as pd

import psi_xl

MONTHS = 12
SIZES = (100, 300, 1_000, 10_000)


def levels(shares):
    names = [f"L{number}" for number in range(len(shares))]
    chances = shares / shares.sum()
    return lambda rng, n: pd.Categorical.from_codes(rng.choice(len(names), n, p=chances), names)


SHAPES = {
    "normal, 3% missing": lambda rng, n: np.where(rng.random(n) < 0.03, np.nan, rng.normal(size=n)),
    "counts": lambda rng, n: rng.negative_binomial(1, 0.4, n),
    "zero-heavy": lambda rng, n: rng.integers(1, 120, n) * (rng.random(n) < 0.08),
    "14 skewed levels": levels(0.6 ** np.arange(14)),
    "50 long-tailed levels": levels(1 / np.arange(1, 51) ** 1.2),
    "500 long-tailed levels": levels(1 / np.arange(1, 501)),
    "120 flat levels": levels(np.ones(120)),
}
# The baseline's rows for each row of a month, and the options.
DESIGNS = {
    "equal baseline": (1, {}),
    "tenfold baseline": (10, {}),
    "3 segments": (3, {"segment": "segment"}),
    "weights": (3, {"weight": "weight"}),
}


def report(rng, columns, rows, baseline_rows, **options):
    """`columns` makes the variables of so many rows. The baseline comes first."""
    months = pd.Categorical(pd.period_range("2023-12", periods=MONTHS + 1, freq="M").astype(str))
    month = months.repeat([baseline_rows, *[rows] * MONTHS])
    variables = columns(len(month))
    roles = {
        "segment": rng.choice(["a", "b", "c"], len(month), p=[0.6, 0.3, 0.1]),
        "weight": rng.lognormal(0, 0.7, len(month)),
    }
    frame = pd.DataFrame({"month": month, **roles, **variables})
    names = [name for name in variables if name not in options.values()]
    settings = {"period": "month", "baseline": "2023-12", "columns": names, "values": "none"}
    return psi_xl.report(frame, **settings, **options).to_dict()["results"]


def count_alarms(results):
    """The results that are a breach or a warning, and those that were judged."""
    judged = [r for r in results if r["status"] != "too few rows" or r["warnings"]]
    return np.array(
        [sum(r["status"] in ("watch", "act") or bool(r["warnings"]) for r in judged), len(judged)]
    )


def false_alarms(rng, shape, design, rows, trials):
    times, options = DESIGNS[design]

    def columns(size):
        return {f"x{number}": SHAPES[shape](rng, size) for number in range(trials)}

    return count_alarms(report(rng, columns, rows, times * rows, **options))


def weighted_by_itself(rng, rows, trials):
    """An amount that is its own weight, as when loans are weighted by exposure."""

    def columns(size):
        amount = rng.lognormal(9, 1, size)
        return {"amount": amount, "exposure": amount}

    runs = (report(rng, columns, rows, 3 * rows, weight="exposure") for _ in range(trials))
    return sum(map(count_alarms, runs))


def model_alarms(rng, trials, rows, bad_rate):
    """How many of `trials` years of a sound model's months fail discrimination, and calibration."""
    alarms = np.zeros(2, int)
    for _ in range(trials):
        month = np.repeat(np.arange(-2, MONTHS + 1).clip(0), rows)
        score = rng.normal(size=len(month))
        bad = rng.random(len(month)) < 1 / (1 + np.exp(score + 0.4) * (1 / bad_rate - 1))
        frame = pd.DataFrame({"month": month, "score": score, "bad": bad})
        report = psi_xl.report(frame, period="month", baseline="0", score="score", target="bad")
        for sample in report.to_dict()["performance"]:
            alarms += [sample[key] in ("watch", "act") for key in ("discrimination", "calibration")]
    return alarms


def breaches_found(rng, trials, baseline_rows, rows=300):
    """The share of months in breach, where the true PSI over 10 bins is 0.3."""
    tilts = np.exp(np.linspace(0, 1, 20_001)[:, np.newaxis] * np.arange(10))
    tilts /= tilts.sum(axis=1, keepdims=True)
    shares = tilts[np.abs(((tilts - 0.1) * np.log(tilts / 0.1)).sum(axis=1) - 0.3).argmin()]

    def column(size):
        deciles = np.append(
            rng.integers(0, 10, baseline_rows), rng.choice(10, size - baseline_rows, p=shares)
        )
        return deciles + rng.random(size)

    results = report(
        rng, lambda size: {f"x{n}": column(size) for n in range(trials)}, rows, baseline_rows
    )
    return np.mean([result["status"] in ("watch", "act") for result in results])


def row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def per_thousand(found):
    return f"{1000 * found[0] / max(found[1], 1):.1f}"


def main(trials=250):
    rng = np.random.default_rng(0)
    print("Breaches and warnings in 1,000 results, when nothing drifts\n")
    row("Shape", *(f"{rows:,} rows" for rows in SIZES), *DESIGNS, "All", "Results")
    row(*["---"] * (len(SIZES) + len(DESIGNS) + 3))
    for shape in SHAPES:
        found = np.array(
            [
                [
                    false_alarms(rng, shape, design, rows, trials // (5 if rows > 1_000 else 1))
                    for design in DESIGNS
                ]
                for rows in SIZES
            ]
        )
        whole = found.sum(axis=(0, 1))
        row(
            shape,
            *map(per_thousand, [*found.sum(axis=1), *found.sum(axis=0), whole]),
            f"{whole[1]:,}",
        )
    found = [weighted_by_itself(rng, rows, trials) for rows in SIZES]
    row(
        "an amount weighted by itself",
        *map(per_thousand, found),
        *[""] * len(DESIGNS),
        per_thousand(sum(found)),
        f"{sum(found)[1]:,}",
    )
    print("\nBreaches in 100 months of 300 rows, at a true PSI of 0.3\n")
    for baseline_rows in (300, 1_000, 3_000, 10_000):
        row(
            f"baseline of {baseline_rows:,} rows",
            f"{100 * breaches_found(rng, trials, baseline_rows):.1f}",
        )
    print("\nAlarms in 1,000 months of a sound model\n")
    row("Rows", "Bad rate", "Discrimination", "Calibration")
    for rows, bad_rate in product((300, 1_000, 10_000), (0.02, 0.15)):
        alarms = model_alarms(rng, trials, rows, bad_rate)
        row(f"{rows:,}", f"{bad_rate:.0%}", *(per_thousand((n, trials * MONTHS)) for n in alarms))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
