"""Reading stored state of any released format."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import msgspec

from psi_xl.errors import InputError
from psi_xl.history.stored import FORMAT, usual_outside
from psi_xl.kernel.bins import Bins
from psi_xl.sources.population import Size

T = TypeVar("T")
Json = dict[str, Any]


def format_of(text: str, where: str) -> int:
    """Every format starts with its number. A newer one is refused."""
    found = re.match(r'\s*\{\s*"format"\s*:\s*(\d{1,9})', text)
    version = int(found[1]) if found else 0
    if version > FORMAT:
        raise InputError(
            f"{where} has format {version}, but this psi-xl reads up to format {FORMAT}. "
            "Upgrade psi-xl."
        )
    return version


def decode(text: str, kind: type[T], where: str, from_format_1: Callable[[Json], None]) -> T:
    with _damage(where):
        if format_of(text, where) == FORMAT:
            return msgspec.json.decode(text, type=kind)
        # An editor may have sorted the keys.
        stored = msgspec.json.decode(text)
        if format_of(f'{{"format":{stored["format"]}}}', where) < FORMAT:
            from_format_1(stored)
        return msgspec.convert(stored, kind)


@contextmanager
def _damage(where: str) -> Iterator[None]:
    try:
        yield
    except (msgspec.MsgspecError, RecursionError, LookupError, TypeError, AttributeError) as error:
        cause = f": {error}" if isinstance(error, msgspec.MsgspecError) else ""
        raise InputError(f"{where} is damaged, or was not saved by psi-xl{cause}.") from None


def history_from_format_1(history: Json) -> None:
    # Its statuses rested on the thresholds alone.
    history["settings"]["chance"] = 1.0
    history["baseline_series"] = history.pop("tracks")
    for series in history["baseline_series"]:
        baseline_from_format_1(series["baseline"], series["periods"])
    for series in history["baseline_series"][:-1]:
        # Its points may have been for other bins.
        series["settings"] = history["settings"] | {"variables": {}}


def baseline_from_format_1(baseline: Json, periods: list[Json]) -> None:
    """Its bins go on counting exactly as they did."""
    samples = [baseline["sample"], *periods]
    parts = [part for p in samples for part in (p["whole"], *p.get("segments", {}).values())]
    for variable in baseline["variables"]:
        bins, rare = variable["bins"], variable["bins"].pop("rare", [])
        bins |= {"small": rare, "shared_bins": int(bool(rare)), "exact": True}
        if variable.get("grid"):
            variable["grid"]["fine"]["exact"] = True
        if bins["kind"] != "interval":
            new = len(bins.get("values") or bins.get("levels", [])) + bool(rare)
            for tally in filter(None, (part["tallies"].get(variable["name"]) for part in parts)):
                tally["outside"] = tally["counts"][new]
        for part in (baseline["sample"]["whole"], *baseline["sample"].get("segments", {}).values()):
            if tally := part["tallies"].get(variable["name"]):
                tally["outside"] = usual_outside(Bins(bins["kind"]), Size(**part["size"]))
