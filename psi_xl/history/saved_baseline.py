"""What `baseline` can name: periods, data, or a frozen baseline saved as JSON."""

import os
from pathlib import Path
from typing import Any

import msgspec

from psi_xl.errors import FileError
from psi_xl.history.stored import FORMAT, History, SavedBaseline, check_baseline, decode
from psi_xl.sources.opening import is_data_path
from psi_xl.sources.periods import PeriodRange


def parse_baseline(given: Any) -> Any:
    """A PeriodRange, a SavedBaseline, or else data as it was given."""
    if isinstance(given, int):
        given = str(given)
    if isinstance(given, str) and not is_data_path(given):
        return PeriodRange.parse(given)
    if isinstance(given, str | os.PathLike) and Path(given).suffix.lower() == ".json":
        try:
            text = Path(given).read_text(encoding="utf-8-sig", errors="replace")
        except OSError as error:
            raise FileError(f"Cannot read {given}: {error.strerror}.") from None
        saved = decode(text, SavedBaseline, Path(given).name)
        check_baseline(saved.baseline, Path(given).name)
        return saved
    return given


def baseline_json(history: History) -> bytes:
    saved = SavedBaseline(FORMAT, history.settings, history.track.baseline)
    return msgspec.json.format(msgspec.json.encode(saved), indent=2) + b"\n"
