"""Bad rate, KS, AUC and the mean score of each period."""

import math
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from psi_xl.errors import InputError, did_you_mean, quoted
from psi_xl.history.plan import Plan
from psi_xl.history.stored import BASELINE, Performance, as_count
from psi_xl.kernel.bins import special_ranges
from psi_xl.kernel.column import Floats, Integers
from psi_xl.kernel.numerals import parse_number
from psi_xl.kernel.performance import separation
from psi_xl.kernel.precision import FEW_ROWS
from psi_xl.settings import Settings
from psi_xl.sources.population import Outcomes, Population


def measure(
    population: Population, plan: Plan, settings: Settings, score: str | None
) -> tuple[dict[str, Performance], set[str]]:
    """The performance of each key of `plan`, and the outcomes that were taken as good.

    `score` is None unless it is a number.
    """
    keys = plan.keys
    where = f"{population.name}, column {settings.target!r}"
    flag = _flag_rule(settings, where)
    seen: Counter[str] = Counter()
    pieces = []
    for found in population.outcomes(plan.slots, score, settings.target):
        seen.update(found.outcomes.tally(found.rows))
        flags = found.outcomes.look_up(list(map(flag, found.outcomes.names)), math.nan, np.float64)
        pieces.append(_merged(plan.key_of_slot[found.slots], flags, found))
    if not pieces:
        return {}, set()
    named = sorted(name for name, rows in seen.items() if rows >= FEW_ROWS)
    if BASELINE in keys and seen:
        for value in {*settings.bad, *settings.good}:
            if _outcome_key(value) not in set(map(_outcome_key, seen)):
                raise InputError(f"{where}, never holds {value!r}. {did_you_mean(value, named)}")
    places, *columns = map(np.concatenate, zip(*pieces, strict=True))
    special = settings.rule(score).special_numbers if score else ()
    measured = {
        key: _performance(special, *(column[places == place] for column in columns))
        for place, key in enumerate(keys)
    }
    if settings.good or not settings.bad:
        return measured, set()
    return measured, {name for name in named if flag(name) == 0}


def _merged(places: Integers, flags: Floats, found: Outcomes) -> tuple[NDArray[Any], ...]:
    """One entry for rows that are alike, so that memory grows with the different scores only."""
    scores, codes = np.unique(found.scores, return_inverse=True)
    outcomes = np.nan_to_num(flags, nan=2).astype(np.int64)
    alike = (places.astype(np.int64) * len(scores) + codes) * 3 + outcomes
    _, first, entries = np.unique(alike, return_index=True, return_inverse=True)
    sums = [np.bincount(entries, column) for column in (found.weights, found.rows)]
    return places[first], found.scores[first], flags[first], *sums


def _outcome_key(text: str) -> str | float:
    number = parse_number(text)
    return text.casefold() if number is None or math.isnan(number) else number


def _flag_rule(settings: Settings, where: str) -> Callable[[str], float]:
    """1 for bad, 0 for good, NaN where the outcome is not known."""
    bad = set(map(_outcome_key, settings.bad)) or {1.0}
    good = set(map(_outcome_key, settings.good))

    def flag(name: str) -> float:
        key, number = _outcome_key(name), parse_number(name)
        if key in bad or key in good:
            return float(key in bad)
        if good or (number is not None and math.isnan(number)):
            return math.nan
        if not settings.bad and number != 0:
            raise InputError(f"{where}, holds {quoted(name)}. Say which outcome is bad with --bad.")
        return 0.0

    return flag


def _performance(
    special: tuple[float, ...], scores: Floats, flags: Floats, weights: Floats, rows: Floats
) -> Performance:
    scored = np.isfinite(scores)
    for low, high in special_ranges(special):
        scored &= (scores < low) | (scores > high)
    bad, good = weights * (flags == 1), weights * (flags == 0)
    found = separation(scores[scored], bad[scored], good[scored])
    has_scores = weights[scored].any()
    return Performance(
        known_rows=int(rows[~np.isnan(flags)].sum()),
        known=as_count(float(bad.sum() + good.sum())),
        bad=as_count(float(bad.sum())),
        ks=found.ks if found else None,
        auc=found.auc if found else None,
        mean_score=float(np.average(scores[scored], weights=weights[scored]))
        if has_scores
        else None,
    )
