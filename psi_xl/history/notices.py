"""What a run points out about its data and settings, for the log."""

from collections.abc import Collection, Sequence

from psi_xl.baseline.column_names import hints_of
from psi_xl.errors import some_of
from psi_xl.history.dataset import Source
from psi_xl.history.spelling import alike_levels
from psi_xl.history.stored import History
from psi_xl.sources.periods import gaps_in
from psi_xl.sources.population import Event


def remarks_on(
    history: History, sources: Sequence[Source], added: Collection[str], *, baseline_is_new: bool
) -> list[Event]:
    track, settings = history.track, history.settings
    monitored = [variable.name for variable in track.baseline.variables]
    periods = [period for period in track.periods if period.label in added]
    old_gaps = gaps_in([label for label in track.labels if label not in added])
    good = sorted({name for source in sources for name in source.taken_as_good})
    is_unsaid = baseline_is_new and not (settings.target or settings.columns)
    names = {
        "absent" if is_unsaid else "dropped": [
            name for name in monitored if any(name not in p.whole.tallies for p in periods)
        ],
        "gap": [gap for gap in gaps_in(track.labels) if gap not in old_gaps],
        "taken_as_good": [repr(name[:60]) for name in good] if len(good) > 1 else [],
        "outcome": [name for name in monitored if is_unsaid and "outcome" in hints_of(name)],
        "percent": [f"{settings.watch:g}"] if baseline_is_new and settings.watch >= 1 else [],
    }
    events = [Event(kind, {"names": some_of(found)}) for kind, found in names.items() if found]
    return events + alike_levels(track, added, baseline_is_new=baseline_is_new)
