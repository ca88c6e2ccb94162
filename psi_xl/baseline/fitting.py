"""Choosing the variables and fitting their bins on the baseline."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from psi_xl import limits
from psi_xl.baseline.column_names import hints_of, is_named_as_key
from psi_xl.baseline.guessing import reason_to_leave_out
from psi_xl.baseline.variable import Grid, Variable
from psi_xl.errors import InputError
from psi_xl.kernel.bins import Bins
from psi_xl.kernel.column import WordAmongNumbers, spells_numbers
from psi_xl.kernel.edges import quantile_edges, typeable
from psi_xl.kernel.fit import Rule, fit_levels, fit_numbers
from psi_xl.settings import Settings
from psi_xl.sources.population import (
    FINE_BINS,
    NumberProfile,
    Population,
    Profile,
    TextProfile,
    Unfit,
    Wanted,
    find_column,
    match_column,
    stray_word,
)

_FINE_BIN_ROWS = 20


class Choice:
    """The columns to monitor. Those that the user named are monitored whatever they look like."""

    def __init__(self, settings: Settings, baseline: Population, current: Population) -> None:
        self._settings = settings
        self._where = baseline.name
        self.left_out: dict[str, str] = {}

        def find(names: Sequence[str | None]) -> list[str]:
            return [find_column(name, baseline.columns, baseline.name) for name in names if name]

        self._segment = None if settings.binned else next(iter(find([settings.segment])), None)
        required = [*find([settings.score, *settings.columns]), *filter(None, [self._segment])]
        self._named = {*required, *find(list(settings.variables))}
        for name in required:
            find_column(name, current.columns, current.name)
        roles = dict.fromkeys(find(settings.exclude), "excluded")
        for role in ("period", "weight", "target"):
            given = getattr(settings, role)
            if given and not settings.binned:
                roles[match_column(given, baseline.columns) or given] = role
        others = required if settings.columns else baseline.columns
        candidates = dict.fromkeys([*find([settings.score]), *others])
        for name in baseline.columns:
            if name in roles or name not in candidates:
                self.left_out[name] = roles.get(name, "not_chosen")
            elif "outcome" in hints_of(name) and not match_column(name, current.columns):
                self.left_out[name] = "only_in_baseline"
        for name in current.columns:
            if not match_column(name, baseline.columns) and not match_column(name, list(roles)):
                self.left_out[name] = "not_in_baseline"
        self.wanted = {name: self._wanted(name) for name in candidates if name not in self.left_out}
        limits.VARIABLES.check(len(self.wanted), baseline.name)

    def _wanted(self, name: str) -> Wanted:
        own = self._settings.of(name)
        kind = "text" if name == self._segment else "number" if own.edges else own.kind
        return Wanted(self._settings.rule(name), kind, name in self._named)

    def fit(self, profiles: Mapping[str, Profile], total: float) -> list[Variable]:
        """Bins for each column that is worth monitoring. `total` is the baseline's weight."""
        variables = []
        for name, wanted in self.wanted.items():
            if name not in profiles:
                self.left_out[name] = "not_in_baseline"
                continue
            profile, where = profiles[name], f"{self._where}, column {name!r}"
            try:
                if isinstance(profile, TextProfile) and not (wanted.kind or is_named_as_key(name)):
                    # Numbers with a stray word would pass for an identifier and go unmonitored.
                    spells_numbers(profile.rows, profile.decimal)
                if isinstance(profile, Unfit):
                    self.left_out[name] = profile.reason
                elif not wanted.named and (reason := reason_to_leave_out(name, profile)):
                    self.left_out[name] = reason
                else:
                    variables.append(self._variable(name, profile, wanted.rule, total))
            except WordAmongNumbers as error:
                raise stray_word(where, error) from None
            except InputError as error:
                raise InputError(f"{where}: {error}") from None
        return variables

    def _variable(
        self, name: str, profile: NumberProfile | TextProfile | Bins, rule: Rule, total: float
    ) -> Variable:
        if isinstance(profile, NumberProfile):
            bins = fit_numbers(profile.sample, rule, profile.one_row)
            method = "edges" if rule.edges else rule.method if bins.edges else "value"
            return Variable(name, method, bins, _grid(profile, rule))
        if isinstance(profile, TextProfile):
            limits.LEVELS.check(len(profile.rows))
            # General special values are meant for the numbers.
            rule = replace(rule, special=tuple(self._settings.of(name).special or ()))
            bins = fit_levels(profile.weights, rule, total)
        else:
            bins = profile
        limits.NAME_LENGTH.check(max(map(len, bins.levels), default=0))
        limits.BINS.check(len(bins.levels))
        return Variable(name, "text" if isinstance(profile, TextProfile) else "binned", bins)


def _grid(profile: NumberProfile, rule: Rule) -> Grid | None:
    sample = profile.sample
    quantile, width = (
        fit_numbers(sample, replace(rule, method=method, edges=()), profile.one_row)
        for method in ("quantile", "width")
    )
    if not (quantile.edges and width.edges):
        return None
    # No fine bin is so small that its edges would give a few customers' values away.
    steps = next((n for n in FINE_BINS if profile.rows >= n * _FINE_BIN_ROWS), FINE_BINS[-1])
    greatest = float(sample.finite[-1])
    edges = [*quantile_edges(sample, steps, profile.one_row), typeable(greatest, keep=greatest)]
    fine = np.unique([*edges, *quantile.edges, *width.edges]).tolist()
    return Grid(
        Bins("interval", tuple(fine), special=quantile.special), quantile.edges, width.edges
    )
