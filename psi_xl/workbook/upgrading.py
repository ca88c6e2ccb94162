"""What a workbook of format 1 gains when it is loaded to go on with. `verify` takes it as it is."""

import msgspec
import numpy as np

from psi_xl.analysis.findings.model import track_model
from psi_xl.analysis.findings.search import search
from psi_xl.analysis.results import Results
from psi_xl.history.embedding import Values
from psi_xl.history.new_baseline import unname_levels
from psi_xl.history.stored import BaselineSeries, History
from psi_xl.kernel.column import Floats
from psi_xl.kernel.given_counts import are_shares
from psi_xl.kernel.significance import CHANCE
from psi_xl.sources.population import Event


def upgrade_format_1(history: History) -> None:
    """Its findings come from its counts, and have no numbers yet."""
    history.settings = msgspec.structs.replace(history.settings, chance=CHANCE)
    for series in history.baseline_series:
        tallies = series.baseline.sample.whole.tallies
        if history.settings.binned:
            parts = (
                part for p in series.samples.values() for part in (p.whole, *p.segments.values())
            )
            for tally in (tally for part in parts for tally in part.tallies.values()):
                tally.are_shares = are_shares(tally.array)
        elif not history.settings.weight:
            held_once = {
                v.name: [n for n in range(len(v.bins.levels)) if tallies[v.name].counts[n] == 1]
                for v in series.baseline.variables
            }
            unname_levels(series, held_once, history.settings)
    search(Results(history), (), history.current.labels)
    track_model(history)


def fill_in_values(history: History, values: Values) -> list[Event]:
    """Changes `values`, and returns what to log."""
    filled = [key for key in values if _fill_in(history.current, key, values[key])]
    return [Event("values_filled", {})] if filled else []


def _fill_in(series: BaselineSeries, key: str, values: dict[str, Floats]) -> bool:
    """Small segments had counts but no values. Their rows go in at their bins' edges."""
    was_short, tallies = False, series.samples[key].whole.tallies
    for variable in series.baseline.variables:
        if (edges := variable.bins.edges) and variable.name in tallies:
            known, bins = values.get(variable.name, np.empty(0)), len(edges) + 1
            lacking = (tallies[variable.name].array - variable.bins.count(known))[:bins]
            stand_ins = np.repeat(
                [*edges, edges[-1] + (abs(edges[-1]) or 1) / 100], lacking.astype(int)
            )
            values[variable.name] = np.sort(np.append(known, stand_ins))
            was_short |= bool(len(stand_ins))
    return was_short
