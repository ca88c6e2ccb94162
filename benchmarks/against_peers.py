"""psi-xl beside its peers, on the same data, after checking that their figures agree.

python -m venv peers
peers/bin/pip install -r benchmarks/peers.txt
python benchmarks/against_peers.py peers/bin/python
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
from measuring import (
    MONTHLY,
    PSI_XL,
    call_time,
    loans,
    process_time,
    samples,
    side_by_side,
    write_csv,
)
from peer_tasks import BASELINE_END

import psi_xl
from psi_xl.sources.opening import open_population
from psi_xl.sources.population import ReadOptions

MILLION = 1_000_000


class Peers:
    def __init__(self, python, folder):
        self.python, self.folder = python, folder

    def command(self, task, argument):
        script = Path(__file__).with_name("peer_tasks.py")
        return [self.python, script, task, str(argument), self.folder / f"{task}.json"]

    def result(self, task):
        return json.loads((self.folder / f"{task}.json").read_text())

    def run(self, task, argument):
        subprocess.run(self.command(task, argument), check=True, capture_output=True)
        return self.result(task)


def row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def show(work, ours, peer, theirs):
    row(work, f"{ours * 1000:,.2f} ms", f"{peer}: {theirs * 1000:,.2f} ms", f"{theirs / ours:.1f}×")


def two_samples(peers, rows):
    pair = samples(rows)
    ours, seconds = psi_xl.psi(*pair), call_time(lambda: psi_xl.psi(*pair))
    for name, (theirs, their_seconds) in peers.run("two_samples", rows).items():
        # psi-xl counts a value within the seventh digit of an edge as on it.
        assert abs(ours - theirs) < 1e-5, (name, ours, theirs)
        show(f"psi(), {rows:,} rows", seconds, name, their_seconds)


def report_command(data, folder):
    options = ["--period", "month", "--baseline", BASELINE_END, "--force"]
    return [*PSI_XL, "report", data, *options, "-o", folder / "out.xlsx"]


def whole_report(peers, folder):
    data = write_csv(folder / "million.csv", [loans(MILLION)])
    tasks = {"toad": "toad_report", "mars-risk": "mars_report", "polars script": "polars_report"}
    commands = [
        report_command(data, folder),
        *(peers.command(task, data) for task in tasks.values()),
    ]
    (seconds, memory), *others = side_by_side(commands, 3)
    ours = psi_xl.load(folder / "out.xlsx").results.set_index(["period", "variable"])["psi"]
    for (name, task), (their_seconds, their_memory) in zip(tasks.items(), others, strict=True):
        theirs = pd.DataFrame(peers.result(task)).unstack().rename_axis(ours.index.names)
        # Their bins are closed on the left, so values tied with an edge fall differently.
        assert len(theirs) >= 16 * 9, name
        assert (theirs - ours[theirs.index]).abs().max(skipna=False) < 5e-4, name
        show(
            f"CSV to workbook ({memory:.0f} MB)",
            seconds,
            f"{name} ({their_memory:.0f} MB)",
            their_seconds,
        )
    return seconds


def ten_million(folder, million_seconds):
    csv = write_csv(folder / "ten.csv", (loans(MILLION, seed=seed) for seed in range(10)))
    parquet = folder / "ten.parquet"
    with pq.ParquetWriter(parquet, loans(1).schema) as writer:
        for seed in range(10):
            writer.write_table(loans(MILLION, seed=seed))
    for data in (csv, parquet):
        seconds, memory = process_time(report_command(data, folder))
        times = f"{seconds / million_seconds:.1f}× the time of a million rows"
        row(f"10,000,000 rows of {data.suffix}", f"{seconds:.1f} s, {memory:.0f} MB", times, "")


def million_cells(peers, folder):
    data = write_csv(folder / "values.csv", [loans(50_000)])
    frame = pd.read_csv(data)
    seconds = call_time(
        lambda: psi_xl.report(frame, **MONTHLY).save(folder / "values.xlsx", force=True), 3
    )
    show(
        "A workbook that embeds 1,000,000 values",
        seconds,
        "to_excel",
        peers.run("write_values", data),
    )
    book = folder / "pandas.xlsx"
    seconds = call_time(lambda: open_population(book, ReadOptions()).census(lambda _: False, {}), 3)
    show(
        "Reading an xlsx of 1,000,000 cells",
        seconds,
        "read_excel",
        peers.run("read_workbook", book),
    )


def main(python):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        peers = Peers(python, folder)
        print("| Work | psi-xl | Peer | Ratio |\n|---|---|---|---|")
        two_samples(peers, MILLION)
        two_samples(peers, 1_000)
        ten_million(folder, whole_report(peers, folder))
        million_cells(peers, folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
