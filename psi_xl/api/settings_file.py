"""A commented settings file, written from a look at the data."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from string import Template
from typing import Any

import msgspec

from psi_xl.baseline.column_names import likely_outcomes
from psi_xl.baseline.columns import ColumnChoice
from psi_xl.baseline.guessing import reason_to_leave_out
from psi_xl.baseline.variable import Variable
from psi_xl.files import TEMPLATES
from psi_xl.history.dataset import Dataset
from psi_xl.history.stored import History
from psi_xl.kernel.fit import NumberProfile
from psi_xl.kernel.levels import TextProfile
from psi_xl.kernel.numerals import number_text
from psi_xl.settings import Settings
from psi_xl.sources.opening import open_population
from psi_xl.sources.periods import moment_of
from psi_xl.sources.population import Profile, Progress, name_key
from psi_xl.wording import words_for

_BASELINE_PERIODS = 12
_SCORE_NAMES = ("score", "model_score", "app_score", "credit_score", "评分", "模型分", "分数")
_PERIOD_WORDS = ("period", "month", "issue", "appl", "sample", "月", "申请")


@dataclass
class Guesses:
    """`roles` gives each column a setting such as `period`, or `monitored`, or `left_out`."""

    roles: dict[str, str]
    periods: list[str]
    baseline: str | None


def guess_roles(data: Any, settings: Settings, progress: Progress) -> Guesses:
    """What to propose for a new report. A period in `settings` stands."""
    population = open_population(data, settings.reading(progress=progress))
    choice = ColumnChoice(settings, population, population)
    profiles = Dataset.survey(population, lambda _: "baseline", choice.specs).census.profiles
    roles = {
        name: "monitored"
        if name in profiles and not reason_to_leave_out(name, profiles[name])
        else "left_out"
        for name in population.columns
    }
    scores = [
        n
        for n, p in profiles.items()
        if isinstance(p, NumberProfile) and name_key(n) in _SCORE_NAMES
    ]
    period = settings.period or _likeliest_period(profiles)
    for role, names in (
        ("score", scores),
        ("target", likely_outcomes(roles)),
        ("period", [period]),
    ):
        roles |= dict.fromkeys(filter(None, names[:1]), role)
    periods = _periods(data, settings.changed({"period": period}), progress)
    return Guesses(roles, periods, _first_periods(periods))


def guess_period(data: Any, settings: Settings, progress: Progress) -> str | None:
    """The column that most likely says when a row arrived."""
    population = open_population(data, settings.reading(progress=progress))
    if not population.has_rows:
        return "period"
    specs = ColumnChoice(settings, population, population).specs
    return _likeliest_period(
        Dataset.survey(population, lambda _: "baseline", specs).census.profiles
    )


def _likeliest_period(profiles: Mapping[str, Profile]) -> str | None:
    dates = [name for name, found in profiles.items() if _is_period(name, found)]
    return min(
        dates, key=lambda name: not any(w in name_key(name) for w in _PERIOD_WORDS), default=None
    )


def _is_period(name: str, profile: Profile) -> bool:
    if isinstance(profile, TextProfile) and {"train", "test"} <= set(
        map(str.casefold, profile.rows)
    ):
        return True
    is_birthday = any(word in name_key(name) for word in ("birth", "dob", "生"))
    return reason_to_leave_out(name, profile) == "date" and not is_birthday


def guess_baseline(data: Any, settings: Settings, progress: Progress) -> str | None:
    """The first half of the periods, up to a year of them; or the first sample."""
    return _first_periods(_periods(data, settings, progress))


def _periods(data: Any, settings: Settings, progress: Progress) -> list[str]:
    population = open_population(data, settings.reading(progress=progress))
    return Dataset.survey(population, lambda _: "compared").periods("compared")


def _first_periods(periods: list[str]) -> str | None:
    if len(periods) < 2:
        return None
    count = min(len(periods) // 2, _BASELINE_PERIODS) if moment_of(periods[0]) else 1
    return ":".join(dict.fromkeys([periods[0], periods[count - 1]]))


def starter_settings(history: History, baseline: str | None) -> str:
    settings, variables = history.settings, history.current.baseline.variables
    entries = {**msgspec.to_builtins(settings), "baseline": baseline}
    entries["columns"] = [variable.name for variable in variables]
    left_out = (
        f"#   {_toml(name)}: {words_for('en')(f'left_out.{reason}')}"
        for name, reason in history.left_out.items()
    )
    names = (variable.name for variable in variables if not settings.target)
    outcomes = ", ".join(map(_toml, likely_outcomes(names)))
    template = Template((TEMPLATES / "monitor.toml").read_text(encoding="utf-8"))
    return template.substitute(
        {key: _entry(key, value) for key, value in entries.items()},
        left_out="\n".join(left_out) or "#   none",
        outcome=f"\n# CHECK THIS: {outcomes} looks like an outcome. Name it as the target."
        if outcomes
        else "",
        variables="\n".join(_variable(variable, settings) for variable in variables),
    )


def _toml(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _entry(key: str, value: Any) -> str:
    """A setting that has no value is written as a comment, ready to fill in."""
    if value is None:
        return f'# {key} = ""'
    return f"# {key} = []" if value == [] else f"{key} = {_toml(value)}"


def _variable(variable: Variable, settings: Settings) -> str:
    is_text, edges = variable.bins.kind == "text", variable.bins.edges or variable.bins.values[:-1]
    entries: Mapping[str, Any] = {"label": variable.name, "kind": "text" if is_text else "number"}
    lines = [f"[variables.{_toml(variable.name)}]", *(_entry(*entry) for entry in entries.items())]
    if not is_text:
        lines += [f'# method = "{settings.method}"', f"# bins = {settings.bins}"]
        lines += [f"# edges = [{', '.join(map(number_text, edges))}]", "# special = []"]
    return "\n".join([*lines, f"# watch = {settings.watch}", f"# act = {settings.act}", ""])
