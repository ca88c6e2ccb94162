"""SAS transport files (.xpt), versions 5 and 8."""

from pathlib import Path

import pyreadstat

from psi_xl.errors import InputError
from psi_xl.sources.population import ReadOptions
from psi_xl.sources.readers.common.statistical import SAS_CLOCKS, open_with_readstat
from psi_xl.sources.table import SourceTable

_RECORD_BYTES = 80


def open_tables(path: Path, reading: ReadOptions) -> list[SourceTable]:
    table = open_with_readstat(path, "SAS transport", pyreadstat.read_xport, SAS_CLOCKS, reading)
    # The format does not count its rows, so this is the only sign of a file that was cut short.
    if path.stat().st_size % _RECORD_BYTES:
        raise InputError(f"{path.name} is truncated: its last record is not whole.")
    return [table]
