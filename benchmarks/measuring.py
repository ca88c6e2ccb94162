"""Seeded data, and the two ways to time things."""

import os
import subprocess
import sys
import time
import timeit
from pathlib import Path
from statistics import median

import numpy as np

ROOT = Path(__file__).parents[1]
PSI_XL = [sys.executable, "-m", "psi_xl"]
MONTHLY = {"period": "month", "baseline": "2024-01:2024-03"}
ARGUMENTS = ["--period", MONTHLY["period"], "--baseline", MONTHLY["baseline"], "--force"]


def samples(rows):
    rng = np.random.default_rng(0)
    return rng.normal(0.2, 1.1, rows), rng.normal(0, 1, rows)


def loans(rows, numbers=16, texts=4, months=12, seed=0):
    """An Arrow table whose months come in no order. It drifts a little each month."""
    import pyarrow as pa

    rng = np.random.default_rng(seed)
    month = rng.integers(0, months, rows)
    labels = pa.array([f"{2024 + m // 12}-{m % 12 + 1:02}" for m in range(months)])
    columns = {"month": labels.take(month)}
    for n in range(numbers):
        columns[f"x{n}"] = rng.normal(500 + month * (n % 4), 100).round(n % 3 + 1)
    levels = pa.array(["branch", "web", "broker", "phone", "partner"])
    for n in range(texts):
        columns[f"t{n}"] = levels.take(rng.integers(0, 5, rows))
    return pa.table(columns)


def write_csv(path, tables):
    import pyarrow.csv

    with path.open("wb") as file:
        for number, table in enumerate(tables):
            options = pyarrow.csv.WriteOptions(include_header=not number, quoting_style="none")
            pyarrow.csv.write_csv(table, file, options)
    return path


def call_time(call, repeat=7):
    """The median seconds of a call in a warm process."""
    timer = timeit.Timer(call, setup="import gc; gc.enable()")
    number, _ = timer.autorange()
    return median(timer.repeat(repeat, number)) / number


def process_time(command):
    """The seconds and the peak megabytes of a whole process. Unix only."""
    # A child's peak starts at its parent's size, so a small process stands between.
    go_between = (
        "import os, sys; print(os.wait4(os.spawnvp(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)[1:])"
    )
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-S", "-c", go_between, *map(os.fspath, command)],
        capture_output=True,
        text=True,
        check=True,
    )
    seconds, last = time.perf_counter() - start, done.stdout.splitlines()[-1]
    if not last.startswith("(0,"):
        sys.exit(f"{command} failed:\n{done.stderr}")
    return seconds, int(last.partition("ru_maxrss=")[2].partition(",")[0]) / 1024


def side_by_side(commands, repeat):
    """Each command's median seconds and megabytes, taking turns so that noise hits all alike."""
    rounds = [[process_time(command) for command in commands] for _ in range(repeat)]
    return [tuple(map(median, zip(*runs, strict=True))) for runs in zip(*rounds, strict=True)]
