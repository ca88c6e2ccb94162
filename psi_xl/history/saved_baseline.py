"""What `baseline` can name: periods, data, or a frozen baseline saved as JSON."""

import os
from itertools import pairwise
from pathlib import Path
from typing import Any

import msgspec

from psi_xl.errors import FileError, InputError
from psi_xl.history.migration import baseline_from_format_1, decode
from psi_xl.history.stored import FORMAT, Baseline, History, SavedBaseline, Tally
from psi_xl.kernel.bins import Bins
from psi_xl.sources.opening import is_data_path
from psi_xl.sources.periods import PeriodRange


def parse_baseline(given: Any) -> Any:
    """A PeriodRange, a SavedBaseline, or else data as it was given."""
    if isinstance(given, int):
        given = str(given)
    if isinstance(given, str) and not is_data_path(given):
        return PeriodRange.parse(given)
    if isinstance(given, str | os.PathLike) and Path(given).suffix.lower() == ".json":
        return _read(Path(given))
    return given


def _read(path: Path) -> SavedBaseline:
    try:
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise FileError(f"Cannot read {path}: {error.strerror}.") from None
    saved = decode(
        text, SavedBaseline, path.name, lambda old: baseline_from_format_1(old["baseline"], [])
    )
    _check(saved.baseline, path.name)
    return saved


def _check(baseline: Baseline, where: str) -> None:
    """A saved baseline is readable, so someone may have edited it."""
    for variable in baseline.variables:
        for segment in (None, *baseline.sample.segments):
            tally = baseline.sample.part(segment).tallies.get(variable.name)
            if (tally or segment is None) and (
                problem := _problem(variable.bins_in(segment), tally)
            ):
                raise InputError(f"{where}, variable {variable.name!r}: {problem}.")


def _problem(bins: Bins, tally: Tally | None) -> str | None:
    if any(a >= b for a, b in pairwise(bins.edges or bins.values)):
        return "its edges do not ascend"
    if (bins.kind == "interval") != bool(bins.edges) or not all(bins.levels):
        return "its edges or levels do not fit its kind"
    if (
        not bool(bins.small or bins.shares_new)
        <= bins.shared_bins
        <= len(tally.counts if tally else ())
    ):
        return "its shared bins do not fit its levels"
    if not tally or not any(tally.counts):
        return "it has no counts"
    if len(tally.counts) != len(bins) or min(tally.counts) < 0:
        return f"it needs {len(bins)} counts, none below 0"
    return None


def baseline_json(history: History) -> bytes:
    saved = SavedBaseline(FORMAT, history.settings, history.current.baseline)
    return msgspec.json.format(msgspec.json.encode(saved), indent=2) + b"\n"
