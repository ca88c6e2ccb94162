"""Everything else that a user calls, on small and large inputs.

python benchmarks/interfaces.py
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import ARGUMENTS, PSI_XL, call_time, loans, samples, side_by_side, write_csv

import psi_xl


def function_calls(rows):
    a, e = samples(rows)
    weights = np.random.default_rng(1).uniform(0.5, 2, rows)
    texts = [pd.Series(np.digitize(x, [-1, 0, 1])).map("grade {}".format) for x in (a, e)]
    lists, ties = (a.tolist(), e.tolist()), (a.clip(1).round(1), e.clip(1).round(1))
    return {
        "`psi`": lambda: psi_xl.psi(a, e),
        "`psi`, 100 bins": lambda: psi_xl.psi(a, e, 100),
        "`psi`, width": lambda: psi_xl.psi(a, e, method="width"),
        "`psi`, tree": lambda: psi_xl.psi(a, e, method="tree"),
        "`psi`, heavy ties": lambda: psi_xl.psi(*ties),
        "`psi`, weights": lambda: psi_xl.psi(
            a, e, actual_weights=weights, expected_weights=weights
        ),
        "`psi`, text": lambda: psi_xl.psi(*texts),
        "`psi`, lists": lambda: psi_xl.psi(*lists),
        "`psi_table`": lambda: psi_xl.psi_table(a, e),
        "`auc`": lambda: psi_xl.auc(a, e > 1),
    }


def commands(rows, folder):
    table = loans(rows, months=13)
    table = table.append_column("bad", [table["x0"].to_numpy() > 600])
    table = table.append_column("weight", [np.where(table["bad"].to_numpy(), 1, 2.5)])
    is_new = table["month"].to_numpy() == "2025-01"
    data = write_csv(folder / "year.csv", [table.filter(~is_new)])
    new = write_csv(folder / "january.csv", [table.filter(is_new)])
    outcomes = write_csv(
        folder / "late.csv", [table.filter(~is_new).select(["month", "x1", "bad"])]
    )
    (card := folder / "card.csv").write_text(
        "variable,bin,points\n" + "".join(f"x{n},< 600,{n}\nx{n},>= 600,0\n" for n in range(2, 12))
    )
    scored = folder / "scored.xlsx"
    book, other = folder / "book.xlsx", folder / "other.xlsx"
    report = [*PSI_XL, "report", data, *ARGUMENTS, "-o"]
    return {
        "`--help`": [*PSI_XL, "--help"],
        "`report`": [*report, book],
        "`report`, 5 segments": [*report, other, "--segment", "t0"],
        "`report`, weights": [*report, other, "--weight", "weight"],
        "`report`, score and target": [*report, scored, "--score", "x1", "--target", "bad"],
        "`report`, a scorecard": [*report, other, "--scorecard", card],
        "`update --outcomes`": [
            *PSI_XL,
            "update",
            scored,
            outcomes,
            "--outcomes",
            "-o",
            other,
            "--force",
        ],
        "`report`, 100 bins": [*report, other, "--bins", "100"],
        "`update`, one month": [*PSI_XL, "update", book, new, "-o", other, "--force"],
        "`verify`": [*PSI_XL, "verify", book],
        "`verify` with data": [*PSI_XL, "verify", book, data],
        "`template --baseline`": [*PSI_XL, "template", "--baseline", book, "-o", other, "--force"],
        "`init`": [*PSI_XL, "init", data, "-o", folder / "monitor.toml", "--force"],
    }


def main():
    print("| Function | 1,000 rows | 1,000,000 rows |\n|---|---|---|")
    small, large = function_calls(1_000), function_calls(1_000_000)
    for name in small:
        times = (f"{call_time(calls[name], 3) * 1000:.2f} ms" for calls in (small, large))
        print(f"| {name} | {' | '.join(times)} |")
    print("\n| Command | 10,000 rows | 1,000,000 rows |\n|---|---|---|")
    columns = []
    for rows in (10_000, 1_000_000):
        with tempfile.TemporaryDirectory() as folder:
            named = commands(rows, Path(folder))
            columns.append([f"{seconds:.2f} s" for seconds, _ in side_by_side(named.values(), 3)])
    for name, *times in zip(named, *columns, strict=True):
        print(f"| {name} | {' | '.join(times)} |")


if __name__ == "__main__":
    main()
