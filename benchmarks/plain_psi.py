"""PSI as people write it for xlwings, for cells.py to time."""

import numpy as np
import xlwings


@xlwings.func
@xlwings.arg("actual", np.array)
@xlwings.arg("expected", np.array)
def psi(actual, expected):
    edges = np.percentile(expected, np.linspace(0, 100, 11))
    edges[0], edges[-1] = -np.inf, np.inf
    a, e = (np.maximum(np.histogram(x, edges)[0] / len(x), 1e-4) for x in (actual, expected))
    return float(np.sum((a - e) * np.log(a / e)))
