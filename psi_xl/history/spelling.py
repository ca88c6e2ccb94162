"""Levels that differ only in spelling. A model tells them apart, so they are counted apart."""

import unicodedata
from collections import defaultdict
from collections.abc import Collection

from psi_xl.history.stored import Track
from psi_xl.sources.population import Event


def spelling_key(level: str) -> str:
    return unicodedata.normalize("NFKC", level).casefold().strip(". 。")


def alike_levels(track: Track, periods: Collection[str], *, baseline_is_new: bool) -> list[Event]:
    """A note for each level that has just turned up in a second spelling."""
    events = []
    for variable in track.baseline.variables:
        tallies = (p.whole.tallies.get(variable.name) for p in track.periods if p.label in periods)
        new = [level for tally in tallies if tally for level in tally.new_levels]
        spellings = defaultdict(list)
        for level in dict.fromkeys([*variable.bins.levels, *new]):
            spellings[spelling_key(level)].append(level)
        events += [
            Event("spelling", {"name": variable.name, "levels": ", ".join(map(repr, alike))})
            for alike in spellings.values()
            if len(alike) > 1 and (baseline_is_new or alike[-1] in new)
        ][:3]
    return events
