"""Fitting each chosen column's bins on the baseline."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from psi_xl import limits
from psi_xl.baseline.column_names import is_named_as_key
from psi_xl.baseline.columns import ColumnChoice
from psi_xl.baseline.guessing import reason_to_leave_out
from psi_xl.baseline.variable import Grid, Variable
from psi_xl.errors import InputError
from psi_xl.kernel.bins import Bins
from psi_xl.kernel.column import Levels, WordAmongNumbers, level_name, spells_numbers
from psi_xl.kernel.edges import quantile_edges, width_edges
from psi_xl.kernel.fit import NumberProfile, Rule, fit
from psi_xl.kernel.levels import TextProfile
from psi_xl.kernel.sample import Sample
from psi_xl.kernel.stability import MIN_ROWS
from psi_xl.settings import Settings, VariableSettings
from psi_xl.sources.population import FINE_BINS, Census, Unfit, stray_word

_FINE_BIN_ROWS = 20


def fit_variables(
    choice: ColumnChoice,
    census: Census,
    settings: Settings,
    where: str,
    earlier: Collection[Variable] = (),
) -> list[Variable]:
    """Bins for each column that is worth monitoring. The others are added to `choice.left_out`.

    A level with points keeps its bin if one of the `earlier` baseline's variables had it.
    """
    variables, known = [], {variable.name: variable.bins.levels for variable in earlier}
    for name, spec in choice.specs.items():
        profile = census.profiles.get(name, Unfit("not_in_baseline"))
        try:
            if isinstance(profile, TextProfile) and not (spec.kind or is_named_as_key(name)):
                # Numbers with a stray word would pass for an identifier and go unmonitored.
                spells_numbers(profile.rows, census.decimal)
            if isinstance(profile, Unfit):
                choice.left_out[name] = profile.reason
            elif not spec.named and (reason := reason_to_leave_out(name, profile)):
                choice.left_out[name] = reason
            elif isinstance(profile, NumberProfile):
                variables.append(_of_numbers(name, profile, spec.rule, settings.of(name)))
            elif isinstance(profile, TextProfile):
                limits.LEVELS.check(len(profile.rows))
                keep = _levels_to_keep(profile, settings.of(name), known.get(name, ()))
                bins = _of_groups(profile, settings.of(name)) or fit(
                    profile, replace(spec.rule, special=tuple(keep))
                )
                variables.append(Variable(name, "text", _checked(bins)))
            else:
                variables.append(Variable(name, "binned", _checked(profile)))
        except WordAmongNumbers as error:
            raise stray_word(f"{where}, column {name!r}", error) from None
        except InputError as error:
            raise InputError(f"{where}, column {name!r}: {error}") from None
    return variables


def _checked(bins: Bins) -> Bins:
    limits.NAME_LENGTH.check(max(map(len, bins.levels), default=0))
    limits.BINS.check(len(bins.levels))
    return bins


def _of_groups(profile: TextProfile, own: VariableSettings) -> Bins | None:
    """A bin for each given group of levels. Any other level is New, in the baseline too."""
    if not own.groups:
        return None
    members = tuple(tuple(map(level_name, group)) for group in own.groups)
    bins = Bins("text", levels=tuple(own.bin_names or map(", ".join, members)), members=members)
    levels = Levels(np.arange(len(profile.weights)), list(profile.weights))
    new = bins.count(levels, np.array(list(profile.weights.values()), float))[len(members)]
    return replace(bins, usual_new=round(float(new) / profile.total, 6))


def _levels_to_keep(
    profile: TextProfile, own: VariableSettings, earlier: Collection[str]
) -> list[float | str]:
    """The variable's own special values and its levels with points. General ones are numbers."""
    if isinstance(own.points, dict):
        scored = [level for level in own.points if level in profile.rows or level in earlier]
    else:
        scored = list(profile.rows) if len(own.points or ()) >= len(profile.rows) else []
    return [*(own.special or ()), *scored]


def _of_numbers(name: str, profile: NumberProfile, rule: Rule, own: VariableSettings) -> Variable:
    cuts = tuple(own.edges or ()) if "left" in own.sides else ()
    bins = fit(profile, rule)
    bins = replace(bins, cuts=cuts, names=tuple(own.bin_names or ())) if rule.edges else bins
    method = "edges" if rule.edges else rule.method if bins.edges else "value"
    variable = Variable(name, method, bins, _grid(profile, rule, bins))
    # A scorecard's or a policy's bins mean the same in every segment.
    if bins.edges and not (rule.edges or own.points):
        for segment, part in profile.segments.items():
            if part.rows < MIN_ROWS or _is_spread_over(part.sample, bins):
                continue
            if _lies_in_one_bin(found := fit(part, rule), bins):
                variable.segment_bins[segment] = found
    return variable


def _is_spread_over(sample: Sample, common: Bins) -> bool:
    """Whether no common bin holds a quarter of a segment. That spares fitting it."""
    up_to = sample.up_to(np.array([*common.limits, np.inf]))
    return bool(np.diff(up_to, prepend=0).max() < sample.total / 4)


def _lies_in_one_bin(own: Bins, common: Bins) -> bool:
    """Whether one common bin has about half of a segment's own edges, or more, inside it."""
    points = np.array(own.edges or own.values)
    inside = points[~np.isin(points, common.edges)]
    most = np.bincount(common.index(inside)).max(initial=0)
    return bool(most > max(1, len(points) / 3))


def _grid(profile: NumberProfile, rule: Rule, bins: Bins) -> Grid | None:
    """Only the variable's own edges are exact. The others would give customers' values away."""
    sample, own = profile.sample, () if rule.edges else bins.edges
    is_width = rule.method == "width"
    quantile = (
        bins if own and not is_width else fit(profile, replace(rule, method="quantile", edges=()))
    )
    if not (quantile.edges and quantile.span) or quantile.span[0] == quantile.span[1]:
        return None
    by_width = own if own and is_width else width_edges(Sample(np.array(quantile.span)), rule.bins)
    by_quantile = own if quantile is bins else sorted(set(sample.public(list(quantile.edges))))
    steps = next((n for n in FINE_BINS if profile.rows >= n * _FINE_BIN_ROWS), FINE_BINS[-1])
    percentiles = sample.public(quantile_edges(sample, steps, profile.one_row))
    fine = np.unique([*percentiles, quantile.span[1], *by_quantile, *by_width]).tolist()
    return Grid(
        replace(quantile, edges=tuple(fine), span=None), tuple(by_quantile), tuple(by_width)
    )
