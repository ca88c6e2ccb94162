"""Stata's .dta files."""

from pathlib import Path

import pyreadstat

from psi_xl.sources.population import ReadOptions
from psi_xl.sources.readers.common.statistical import Clock, open_with_readstat
from psi_xl.sources.table import SourceTable

_CLOCKS = (
    Clock(r"%-?t[cC]", "1960-01-01", 86_400_000),
    Clock(r"%-?t?d", "1960-01-01"),
    # Stata's year has 52 weeks exactly. Counting from mid-week keeps each in its own year.
    Clock(r"%-?tw", "1960-01-04", 52 / 365.25),
    Clock(r"%-?tm", "1960-01"),
    Clock(r"%-?tq", "1960-01", 1 / 3),
    Clock(r"%-?th", "1960-01", 1 / 6),
)


def open_tables(path: Path, reading: ReadOptions) -> list[SourceTable]:
    return [open_with_readstat(path, "Stata", pyreadstat.read_dta, _CLOCKS, reading)]
