"""Times =PSI through the DLL of xlwings and COM, beside the plain way to write it.

    python benchmarks/cells.py

It needs Windows, or the Python that .ci/wine installs. Each side gets its cells in the form in
which its VBA sends them.
"""

import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import pythoncom
from win32com.client import VARIANT

from psi_xl.addin import dll, excel
from psi_xl.addin.ranges import COLUMN_TAG

# The work, its formulas, and the cells of the sample and of the baseline.
WORKS = [
    ("Two ranges of 1,000 cells", 1, 1_000, 1_000),
    ("Two ranges of 100,000 cells", 1, 100_000, 100_000),
    ("Two ranges of 1,000,000 cells", 1, 1_000_000, 1_000_000),
    ("500 formulas, each with 2,000 cells against one baseline of 10,000", 500, 2_000, 10_000),
]


def as_rows(numbers):
    return tuple((number,) for number in numbers.tolist())


def as_column(numbers):
    doubles = VARIANT(pythoncom.VT_ARRAY | pythoncom.VT_R8, numbers[1:].tolist())
    return COLUMN_TAG, float(numbers[0]), doubles, "Book1!Sheet1", 1, 1, 1, (0,)


def main():
    folder = str(Path(__file__).parent)
    serve = f"import sys, xlwings; sys.path.append({folder!a}); xlwings.serve('$(CLSID)')"
    ours = dll.activate(excel.server_command(sys.executable))
    plain = dll.activate(subprocess.list2cmdline([sys.executable, "-c", serve]))
    sides = {
        partial(dll.call, ours, "CallUDF", "psi_xl.udfs", "PSI"): as_column,
        partial(dll.call, plain, "CallUDF", "plain_psi", "psi"): as_rows,
    }
    rng = np.random.default_rng(0)
    print("| Work | Times as fast |\n|---|---|")
    for work, formulas, rows, baseline_rows in WORKS:
        baseline = rng.normal(600, 50, baseline_rows)
        samples = rng.normal(610, 50, (formulas, rows))
        times, answers = {call: [] for call in sides}, {}
        for _ in range(3 if formulas * rows > 100_000 else 11):
            for call, shape in sides.items():
                expected = shape(baseline)
                calls = [(shape(sample), expected) for sample in samples]
                start = time.perf_counter()
                answers[call] = list(map(call, calls))
                times[call].append(time.perf_counter() - start)
        np.testing.assert_allclose(*answers.values(), atol=1e-3)
        own, other = map(median, times.values())
        print(f"| {work} | {other / own:.1f} |", flush=True)


if __name__ == "__main__":
    main()
