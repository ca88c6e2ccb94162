"""A scorecard's points for a variable's bins."""

from collections.abc import Collection

import numpy as np

from psi_xl.baseline.variable import Variable
from psi_xl.errors import InputError, did_you_mean
from psi_xl.kernel.column import Floats
from psi_xl.kernel.levels import natural_order
from psi_xl.settings import Settings


def points_of(variable: Variable, settings: Settings) -> Floats | None:
    """The points for each bin, with NaN for a bin that was given none."""
    if not (given := settings.of(variable.name).points):
        return None
    labels = variable.bins.labels()
    if isinstance(given, dict):
        return np.array([given.get(label, np.nan) for label in labels])
    own = sum(role in ("interval", "level") for role in variable.bins.roles)
    if len(given) not in (own, len(labels)):
        raise InputError(
            f"points of {variable.name!r}: give {own} numbers, or {len(labels)} to cover every "
            f"bin, not {len(given)}. The bins are: {'; '.join(labels)}."
        )
    points = np.array([*given, *[np.nan] * (len(labels) - len(given))])
    if variable.method == "text" and not variable.bins.members:
        # A list goes by the levels' names, whatever order they are shown in.
        levels = variable.bins.levels
        points[sorted(range(own), key=lambda place: natural_order(levels[place]))] = given[:own]
    return points


def check_points(variables: Collection[Variable], settings: Settings, before: Settings) -> None:
    """Points must fit the bins. Those from `before` may name a bin that a new baseline lacks."""
    for variable in variables:
        points_of(variable, settings)
        given, earlier = (each.of(variable.name).points for each in (settings, before))
        labels = variable.bins.labels()
        for label in given if isinstance(given, dict) else ():
            # Other was a bin of every text variable with rare levels.
            if label not in (*labels, "Other") and not (
                isinstance(earlier, dict) and label in earlier
            ):
                hint = did_you_mean(label, labels)
                raise InputError(f"points of {variable.name!r}: there is no bin {label!r}. {hint}")


def with_points_by_name(settings: Settings, variables: Collection[Variable]) -> Settings:
    """Points that are listed level by level would not fit a baseline with other levels."""
    by_name = {
        variable.name: {
            "points": {
                label: n
                for label, n in zip(variable.bins.labels(), points.tolist(), strict=True)
                if n == n
            }
        }
        for variable in variables
        if isinstance(settings.of(variable.name).points, list) and not variable.bins.edges
        if (points := points_of(variable, settings)) is not None
    }
    return settings.changed({"variables": by_name})


def importance_of(variables: Collection[Variable], settings: Settings) -> dict[str, float]:
    """Shares that add up to 1: of the given importances, or else of each spread of points."""
    given = {v.name: abs(n) for v in variables if (n := settings.of(v.name).importance) is not None}
    for variable in variables if not given else ():
        if (points := points_of(variable, settings)) is not None and not np.isnan(points).all():
            given[variable.name] = float(np.nanmax(points) - np.nanmin(points))
    total = sum(given.values())
    return {name: number / total for name, number in given.items() if total}
