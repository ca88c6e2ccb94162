"""How much psi-xl takes. Past a limit it refuses, before memory runs out or Excel cuts anything."""

from dataclasses import dataclass

from psi_xl.errors import InputError


@dataclass(frozen=True)
class Limit:
    most: int
    what: str
    advice: str

    def check(self, found: float, where: str = "") -> None:
        if found > self.most:
            raise InputError(
                f"{where + ': ' if where else ''}too many {self.what}; "
                f"the limit is {self.most:,}. {self.advice}"
            )


COLUMNS = Limit(5_000, "columns", "Export only the columns that you monitor.")
VARIABLES = Limit(1_000, "variables", "Choose some with --columns.")
PERIODS = Limit(1_000, "periods", "Check --period, or use longer periods with --every.")
SEGMENTS = Limit(100, "segments", "Choose a coarser column for --segment.")
BINS = Limit(1_000, "bins", "Merge some of them.")
LEVELS = Limit(20_000, "different texts", "Group them first, or leave the column out.")
MODEL_LINES = Limit(50_000, "lines for a scorecard or importances", "Check that it is that file.")
PACKED_BOOKS = Limit(2_000, "workbooks for one pack", "Name only the newest of each model.")
NAME_LENGTH = Limit(255, "characters in a name or a level", "Shorten it, or leave the column out.")
COUNTS = Limit(
    600_000,
    "counts (bins × variables × periods × segments)",
    "Monitor fewer variables or segments, or use longer periods.",
)
WORKINGS_ROWS = Limit(
    1_048_576, "rows of workings for one sheet", "Monitor fewer variables or segments."
)
EMBEDDED_ROWS = Limit(1_048_000, "rows of values for one sheet", "Use --values auto or none.")
EMBEDDED_CELLS = Limit(20_000_000, "values to embed", "Use --values auto or none.")
SHEET_CELLS = Limit(
    100_000_000,
    "cells between the first and the last used cell",
    "Delete the unused rows and columns, or save the data as CSV.",
)
UNPACKED_BYTES = Limit(2**30, "bytes when unpacked", "Save the data as CSV or Parquet.")
