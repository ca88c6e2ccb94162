"""How settings may change once a baseline is frozen, and the record of each change."""

from collections.abc import Iterator
from typing import Any

from psi_xl.errors import InputError, did_you_mean
from psi_xl.history.stored import History
from psi_xl.settings import Settings, VariableSettings
from psi_xl.sources.population import Event, match_column

_FROZEN = {
    *("every", "columns", "exclude", "segment", "weight", "score", "target", "bad", "good", "pd"),
    *("binned", "method", "bins", "special", "min_share", "kind", "edges"),
    *("closed", "groups", "bin_names"),
}
_RECORDED = {
    "watch",
    "act",
    "floor",
    "min_rows",
    "alpha",
    "chance",
    "warn",
    *("cutoff", "gini_watch", "gini_act", "ratio_watch", "ratio_act", "lang"),
    "points",
    "missing",
    "rename",
    *_FROZEN,
}


def _differences(before: Settings, after: Settings) -> Iterator[tuple[str, str, Any, Any]]:
    pairs: list[tuple[str, Any, Any]] = [("", before, after)]
    pairs += [(f"{name}: ", before.of(name), after.of(name)) for name in after.variables]
    for prefix, old, new in pairs:
        for key in (VariableSettings if prefix else Settings).__struct_fields__:
            if key in _RECORDED and getattr(old, key) != getattr(new, key):
                yield key, prefix + key, getattr(old, key), getattr(new, key)


def refuse_new_bins(before: Settings, after: Settings) -> None:
    for key, name, old, new in _differences(before, after):
        if key in _FROZEN:
            raise InputError(
                f"{name} cannot change from {old!r} to {new!r}, because the baseline is frozen. "
                "Make a new baseline to change it."
            )


def check_renames(history: History, after: Settings) -> None:
    """A rename must start from a column that is known, and must not take another's place."""
    before = history.settings
    monitored = [variable.name for variable in history.current.baseline.variables]
    known = [*monitored, *history.left_out, *before.rename.values()]
    for old, new in after.rename.items() - before.rename.items():
        if not match_column(old, known):
            raise InputError(
                f"rename: the history has no column {old!r}. {did_you_mean(old, known)}"
            )
        if match_column(new, monitored) and not match_column(new, list(before.rename)):
            raise InputError(
                f"rename: {new!r} is monitored already. Write the old name first: old=new."
            )


def events_of(before: Settings, after: Settings) -> list[Event]:
    return [
        Event("setting", {"name": name, "old": _shown(old), "new": _shown(new)})
        for _, name, old, new in _differences(before, after)
    ]


def _shown(value: Any) -> str:
    if isinstance(value, dict) and value:
        value = ", ".join(f"{key}={each}" for key, each in value.items())
    return "–" if value in (None, [], {}) else str(value)[:200]
