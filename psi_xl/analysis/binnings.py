"""Does the binning matter? The newest period under quantile, width and tree bins."""

from dataclasses import replace

import numpy as np

from psi_xl.baseline.variable import Variable
from psi_xl.history.stored import History
from psi_xl.kernel.compare import Comparison
from psi_xl.kernel.stability import Steps
from psi_xl.kernel.tree import tree_cuts

METHODS = ("quantile", "width", "tree")


def diagnose(history: History, variable: Variable) -> dict[str, Comparison]:
    """A comparison for each method, or none for a variable that has no intervals.

    The tree may cut only at the grid's edges, so that it needs counts alone.
    """
    series, grid = history.current, variable.grid
    tallies = [
        p.whole.tallies.get(variable.name) for p in (series.periods[-1], series.baseline.sample)
    ]
    fine = [np.array(tally.fine, np.float64) for tally in tallies if tally and tally.fine]
    if grid is None or len(fine) < 2:
        return {}
    intervals = len(grid.fine.edges) + 1
    cuts = tree_cuts(fine[0][:intervals].cumsum(), fine[1][:intervals].cumsum())
    tree = tuple(grid.fine.edges[cut] for cut in cuts) or grid.fine.edges[-1:]
    found = {}
    for method, edges in zip(METHODS, (grid.quantile, grid.width, tree), strict=True):
        starts = [
            0,
            *(np.searchsorted(grid.fine.edges, edges) + 1),
            *range(intervals, len(grid.fine)),
        ]
        actual, expected = (np.add.reduceat(counts, starts) for counts in fine)
        steps = Steps(actual, expected, history.settings.floor)
        found[method] = Comparison(replace(grid.fine, edges=edges), steps)
    return found
