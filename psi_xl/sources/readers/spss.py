"""SPSS's .sav and .zsav files."""

from pathlib import Path

import pyreadstat

from psi_xl.sources.population import ReadOptions
from psi_xl.sources.readers.common.statistical import Clock, open_with_readstat
from psi_xl.sources.table import SourceTable

_CLOCKS = (Clock(r"[AEJS]?DATE|YMDHMS|MOYR|QYR|WKYR", "1582-10-14", 86_400),)


def open_tables(path: Path, reading: ReadOptions) -> list[SourceTable]:
    return [open_with_readstat(path, "SPSS", pyreadstat.read_sav, _CLOCKS, reading)]
