"""Each period's outcomes and scores: KS, AUC, and counts by score band and cut-off."""

import math
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from psi_xl.baseline.variable import Variable
from psi_xl.errors import InputError, did_you_mean, quoted
from psi_xl.history.plan import Plan
from psi_xl.history.stored import BASELINE, Bands, Performance, as_count
from psi_xl.kernel.bins import Bins, special_ranges
from psi_xl.kernel.column import Floats, Integers, Levels, Mask
from psi_xl.kernel.numerals import parse_number
from psi_xl.kernel.performance import separation
from psi_xl.kernel.precision import FEW_ROWS, rounded
from psi_xl.settings import Settings
from psi_xl.sources.population import OutcomeColumns, Outcomes, Population

# With no score, all rows are in one band.
_NO_SCORE = Bins("value")
# About this many round cut-offs lie between the score's first and last edge.
_CUTOFFS = 30


class _Entries(NamedTuple):
    """Rows that are alike in slot, score and outcome. `flags` are as `_flag_rule` gives them."""

    slots: Integers
    scores: Floats
    bands: Integers
    flags: Floats
    weights: Floats
    rows: Floats
    pd_sums: Floats
    pd_weights: Floats

    def only(self, kept: Mask) -> "_Entries":
        return _Entries._make(column[kept] for column in self)


def measure(
    population: Population, plan: Plan, settings: Settings, score: Variable | None
) -> tuple[dict[str, Performance], set[str]]:
    """The performance of each key of `plan`, and the outcomes that were taken as good."""
    where, bins = (
        f"{population.name}, column {settings.target!r}",
        score.bins if score else _NO_SCORE,
    )
    flag, seen, pieces = _flag_rule(settings, where), Counter[str](), []
    columns = OutcomeColumns(score.name if score else None, bins, settings.target, settings.pd)
    for found in population.outcomes(plan.slots, columns):
        seen.update(found.outcomes.tally(found.rows))
        if (odd := found.pds[(found.pds < 0) | (found.pds > 1)]).size:
            raise InputError(
                f"{population.name}, column {settings.pd!r}, holds {odd[0]:.3g}, but a PD is from "
                "0 to 1. Write 5% as 0.05, or name a placeholder with --missing."
            )
        flags = found.outcomes.look_up(list(map(flag, found.outcomes.names)), math.nan, np.float64)
        pieces.append(_merged(found, flags, bins))
    if not pieces:
        return {}, set()
    named = sorted(name for name, rows in seen.items() if rows >= FEW_ROWS)
    if BASELINE in plan.keys and seen:
        for value in {*settings.bad, *settings.good}:
            if _outcome_key(value) not in set(map(_outcome_key, seen)):
                raise InputError(f"{where}, never holds {value!r}. {did_you_mean(value, named)}")
    entries = _Entries._make(map(np.concatenate, zip(*pieces, strict=True)))
    measured, cutoffs = {}, _cutoffs(bins, settings.cutoff)
    for key, slots in plan.keys.items():
        own = entries.only((entries.slots >= slots.start) & (entries.slots < slots.stop))
        measured[key] = _performance(own, bins, cutoffs)
        for slot in range(slots.start, slots.stop) if settings.target else ():
            if (segment := plan.parts[slot][1]) is not None:
                measured[key].segments[segment] = _performance(
                    own.only(own.slots == slot), bins, []
                )
    if settings.good or not settings.bad:
        return measured, set()
    return measured, {name for name in named if flag(name) == 0}


def _merged(found: Outcomes, flags: Floats, bins: Bins) -> _Entries:
    """One entry for rows that are alike, so that memory grows with the different scores only."""
    bands, scores = bins.index(found.scores), found.scores
    if isinstance(scores, Levels) or bins.kind == "text":
        scores, codes = np.full(len(bands), np.nan), bands
    else:
        codes = np.unique(scores, return_inverse=True)[1]
    outcomes = np.nan_to_num(flags, nan=2).astype(np.int64)
    alike = (found.slots.astype(np.int64) * (int(codes.max(initial=0)) + 1) + codes) * 3 + outcomes
    _, first, entries = np.unique(alike, return_index=True, return_inverse=True)
    added = found.weights, found.rows, np.nan_to_num(found.pds) * found.pd_weights, found.pd_weights
    sums = (np.bincount(entries, column).astype(np.float64) for column in added)
    return _Entries(found.slots[first], scores[first], bands[first], flags[first], *sums)


def _cutoffs(bins: Bins, named: float | None) -> list[float]:
    """Round numbers across the score's range, so that another cut-off needs no data."""
    cutoffs = {*bins.values, *([] if named is None else [named])}
    if len(bins.edges) > 1:
        low, high = bins.edges[0], bins.edges[-1]
        power = 10 ** math.floor(math.log10((high - low) / _CUTOFFS))
        step = next(power * n for n in (1, 2, 5, 10) if power * n * _CUTOFFS >= high - low)
        steps = range(
            math.floor(low / step) - _CUTOFFS // 4, math.ceil(high / step) + _CUTOFFS // 4
        )
        least, greatest = bins.span or (low, high)
        cutoffs |= {float(f"{n * step:.12g}") for n in steps if least < n * step < greatest}
    return sorted(cutoffs)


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


def _performance(entries: _Entries, bins: Bins, cutoffs: list[float]) -> Performance:
    scored = np.isfinite(entries.scores)
    for low, high in special_ranges(bins.special):
        scored &= (entries.scores < low) | (entries.scores > high)
    bad, good = (entries.weights * (entries.flags == flag) for flag in (1, 0))
    scores, weights = entries.scores[scored], entries.weights[scored]
    found = Performance(
        known_rows=int(entries.rows[~np.isnan(entries.flags)].sum()),
        known=as_count(float(bad.sum() + good.sum())),
        bad=as_count(float(bad.sum())),
        bands=_bands(entries, len(bins), scored),
    )
    if apart := separation(scores, bad[scored], good[scored]):
        found.ks, found.auc, found.spreads = (
            apart.ks,
            apart.auc,
            (apart.bad_spread, apart.good_spread),
        )
    if weights.any():
        found.mean_score, shares = (
            float(np.average(scores, weights=weights)),
            weights / weights.sum(),
        )
        for cutoff, (low, high) in zip(
            cutoffs, special_ranges(cutoffs, bins.tolerance), strict=True
        ):
            under, over = (
                round(float(shares @ side), 12) for side in (scores < low, scores > high)
            )
            found.cutoffs.append((cutoff, under, over))
    return found


def _bands(entries: _Entries, count: int, scored: Mask) -> Bands:
    def added(amounts: Floats) -> Floats:
        return np.bincount(entries.bands, amounts, count).astype(np.float64)

    def means(sums: Floats, weights: Floats) -> list[float | None]:
        """The mean of a few rows would tell their values, so it is rounded."""
        found = added(sums) / np.where(added(weights) > 0, added(weights), np.nan)
        shown = np.where(added(entries.rows) < FEW_ROWS, rounded(found), found).tolist()
        return [float(f"{n:.12g}") if n == n else None for n in shown] if weights.any() else []

    weights, flags = entries.weights, entries.flags
    counts = (added(weights * kept).tolist() for kept in (True, ~np.isnan(flags), flags == 1))
    weight, known, bad = (list(map(as_count, each)) for each in counts)
    scores = means(np.where(scored, entries.scores, 0) * weights, weights * scored)
    return Bands(weight, known, bad, scores, means(entries.pd_sums, entries.pd_weights))
