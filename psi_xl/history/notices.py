"""What a run points out about its data and settings, for the log."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from difflib import get_close_matches

from psi_xl.baseline.column_names import likely_outcomes, plain_name
from psi_xl.baseline.variable import Variable
from psi_xl.errors import InputError, some_of
from psi_xl.history.counting import count
from psi_xl.history.dataset import Dataset
from psi_xl.history.stored import History, Period
from psi_xl.kernel.bins import spelling_key
from psi_xl.kernel.stability import ACT, Steps
from psi_xl.sources.periods import gaps_in
from psi_xl.sources.population import Event

# Each pair of a vanished and a new column costs a pass over the data.
_MOST_PAIRS = 9


def notices_on(
    history: History, datasets: Sequence[Dataset], added: Collection[str], *, baseline_is_new: bool
) -> list[Event]:
    series, settings = history.current, history.settings
    variables = series.baseline.variables
    periods = [p for p in series.periods if p.label in added and not p.whole.withheld]
    absent = [v for v in variables if any(v.name not in p.whole.tallies for p in periods)]
    old_gaps = gaps_in([label for label in series.labels if label not in added])
    good = sorted({name for dataset in datasets for name in dataset.taken_as_good})
    is_unsaid = baseline_is_new and not settings.target
    names = {
        "absent" if is_unsaid and not settings.columns else "dropped": [v.name for v in absent],
        "gap": [gap for gap in gaps_in(series.labels) if gap not in old_gaps],
        "stray": datasets[-1].periods("stray"),
        "taken_as_good": [repr(name[:60]) for name in good] if len(good) > 1 else [],
        "outcome": likely_outcomes(v.name for v in variables if is_unsaid),
        "percent": [f"{settings.watch:g}"] if baseline_is_new and settings.watch >= 1 else [],
    }
    events = [Event(kind, {"names": some_of(found)}) for kind, found in names.items() if found]
    samples = [*periods, *[series.baseline.sample] * baseline_is_new]
    if wrong := sum(sample.misscored or 0 for sample in samples):
        rows = sum(sample.whole.size.rows for sample in samples)
        events.append(Event("misscored", {"count": f"{wrong:,}", "rows": f"{rows:,}"}))
    for variable in variables:
        if respelt := {level for d in datasets for level in d.respelt.get(variable.name, ())}:
            levels = some_of(map(repr, sorted(respelt)), 6)
            events.append(Event("respelt", {"name": variable.name, "levels": levels}))
        events += _alike_levels(variable, periods, baseline_is_new=baseline_is_new)
    return [*events, *_likely_renames(history, datasets[-1], absent, periods)]


def _alike_levels(
    variable: Variable, periods: Sequence[Period], *, baseline_is_new: bool
) -> list[Event]:
    """Levels that are counted apart, though little but their spelling differs."""
    tallies = (period.whole.tallies.get(variable.name) for period in periods)
    new = [level for tally in tallies if tally for level in tally.new_levels]
    spellings = defaultdict(list)
    for level in dict.fromkeys([*variable.bins.levels, *new]):
        spellings[spelling_key(level).strip(". 。")].append(level)
    return [
        Event("spelling", {"name": variable.name, "levels": ", ".join(map(repr, alike))})
        for alike in spellings.values()
        if len(alike) > 1 and (baseline_is_new or alike[-1] in new)
    ][:3]


def _likely_renames(
    history: History, dataset: Dataset, absent: Sequence[Variable], periods: Sequence[Period]
) -> Iterator[Event]:
    """A new column is like a vanished one in its values, or else in its name."""
    new = [
        name
        for name in dataset.population.columns
        if history.left_out.get(name) == "not_in_baseline"
    ]
    for variable in absent:
        psi = {}
        for name in new if len(new) * len(absent) <= _MOST_PAIRS else ():
            # Text among numbers settles that it is another column.
            with suppress(InputError, KeyError):
                label, twin = periods[-1].label, Variable(name, variable.method, variable.bins)
                found = count(dataset.population, dataset.plan([label]), [twin]).periods[label]
                expected = history.current.baseline.sample.whole.tallies[variable.name]
                psi[name] = Steps(found.whole.tallies[name].array, expected.array).psi
        by_name = {plain_name(name): name for name in new}
        like = [name for name in sorted(psi, key=psi.__getitem__) if psi[name] < ACT]
        like += [by_name[name] for name in get_close_matches(plain_name(variable.name), by_name)]
        if like:
            yield Event("renamed", {"old": variable.name, "new": like[0]})
