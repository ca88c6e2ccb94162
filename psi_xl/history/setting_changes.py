"""How settings may change once a baseline is frozen, and the record of each change."""

from collections.abc import Iterator
from typing import Any

from psi_xl.errors import InputError
from psi_xl.settings import Settings, VariableSettings
from psi_xl.sources.population import Event

_FROZEN = {
    *("every", "columns", "exclude", "segment", "weight", "score", "target", "bad", "good"),
    *("binned", "method", "bins", "special", "min_share", "kind", "edges"),
}
_RECORDED = {"watch", "act", "floor", "min_rows", "alpha", "warn", "points", "missing", *_FROZEN}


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


def events_of(before: Settings, after: Settings) -> list[Event]:
    return [
        Event("setting", {"name": name, "old": _shown(old), "new": _shown(new)})
        for _, name, old, new in _differences(before, after)
    ]


def _shown(value: Any) -> str:
    return "–" if value in (None, []) else str(value)[:200]
