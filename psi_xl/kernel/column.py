"""The two kinds of column, numbers and levels, and how loose values become one of them."""

import datetime as dt
import math
import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from psi_xl.errors import InputError, quoted
from psi_xl.kernel.numerals import DecimalMark, is_code, number_text, parse_number

Floats = NDArray[np.float64]
Integers = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

_SPREADSHEET_EPOCH = np.datetime64("1899-12-30")
# Weights and counts stay within this and its inverse, so that their squares can be added.
HEAVIEST = 1e100
_FEW_NUMBERS = 12
_FEW_WORDS = 3
_BLOCK = 16_384
_PADDING = re.compile(r"(?<=\d)\.0+$")
_POWERS_OF_TEN = np.array([float(10**power) for power in range(23)])


@dataclass(frozen=True)
class Levels:
    """Text as positions in `names`. The code -1 is a missing value."""

    codes: Integers
    names: Sequence[str]

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Mask | Integers | slice) -> "Levels":
        return Levels(self.codes[rows], self.names)

    def look_up(self, by_name: Sequence[Any], missing: Any, dtype: Any) -> NDArray[Any]:
        """For each row, the entry of `by_name` that belongs to its name."""
        return np.array([*by_name, missing], dtype=dtype).take(self.codes)

    def recode(self, names: Iterable[str], missing: Collection[str] = ()) -> "Levels":
        """The same rows under new names. Equal names merge; blanks and `missing` go missing."""
        positions: dict[str, int] = {}
        codes = [
            positions.setdefault(name, len(positions)) if name and name not in missing else -1
            for name in names
        ]
        return Levels(self.look_up(codes, -1, np.int32), list(positions))

    def tally(self, weights: Floats | None = None) -> dict[str, float]:
        """The rows, or the weight, of each name that occurs."""
        counts = np.bincount(self.codes + 1, weights, len(self.names) + 1)[1:].tolist()
        return {name: count for name, count in zip(self.names, counts, strict=True) if count}


# Missing numbers are NaN.
Column = Floats | Levels


class WordAmongNumbers(InputError):
    """A column of numbers holds text."""

    def __init__(self, word: str) -> None:
        super().__init__(f"holds the text {quoted(word)} among numbers")


def as_column(values: Any, name: str) -> Column:
    """A list, array or Series as a column. None, NaN and blank text are missing.

    Booleans count as 0 and 1, and dates as a spreadsheet's serial numbers.
    """
    if isinstance(values, Levels):
        return values
    if type(values) in (str, bytes, dict) or not hasattr(values, "__iter__"):
        raise InputError(f"{name} must be a list, array or Series, not {type(values).__name__}.")
    if hasattr(values, "factorize") and values.dtype.kind == "O":
        codes, distinct = values.factorize()
        return _from_distinct(codes, distinct, name)
    if not hasattr(values, "__array__"):
        return _from_objects(list(values), name)
    if type(values).__name__ == "MaskedArray":
        return _from_objects(values.ravel().tolist(), name)
    array = np.asarray(values)
    if array.ndim != 1 and array.size != max(array.shape, default=1):
        raise InputError(f"{name} must be one column, but its shape is {array.shape}.")
    array = array.ravel()
    if array.dtype.kind == "M":
        return np.asarray((array - _SPREADSHEET_EPOCH) / np.timedelta64(1, "D"))
    if array.dtype == np.float32:
        return _widened(array)
    if array.dtype.kind in "biuf":
        return array.astype(np.float64, copy=False)
    return _from_objects(array.tolist(), name)


def _widened(narrow: NDArray[np.float32]) -> Floats:
    """The decimals that 32-bit numbers stand for, so that their 0.1 equals everyone else's."""
    wide = narrow.astype(np.float64)
    with np.errstate(all="ignore"):
        for start in range(0, len(wide), _BLOCK):
            given, block = narrow[start : start + _BLOCK], wide[start : start + _BLOCK]
            magnitude = np.floor(np.log10(np.abs(given))).astype(np.intp)
            # The shortest decimal wins. Any 6 digits survive 32 bits, and 9 tell all apart.
            for digits in (9, 8, 7, 6):
                scale = _POWERS_OF_TEN.take(digits - 1 - magnitude, mode="clip")
                decimal = np.rint(block * scale) / scale
                np.copyto(block, decimal, where=decimal.astype(np.float32) == given)
    return wide


def _from_objects(values: list[Any], name: str) -> Column:
    if set(map(type, values)) <= {float, int, bool, type(None)}:
        return np.array(values, dtype=np.float64)
    try:
        positions = {value: position for position, value in enumerate(dict.fromkeys(values))}
    except TypeError:
        raise InputError(f"{name} must be one column, not a list of lists.") from None
    codes = np.fromiter(map(positions.__getitem__, values), np.int32, len(values))
    return _from_distinct(codes, positions, name)


def _from_distinct(codes: Integers, distinct: Iterable[Any], name: str) -> Column:
    distinct = list(distinct)
    plain = [_plain(value, name) for value in distinct]
    rows = Levels(codes, [])
    if not any(isinstance(value, str) for value in plain):
        return rows.look_up(plain, np.nan, np.float64)
    return rows.recode(
        level_name(str(given) if isinstance(given, bool | np.bool_) else value)
        for given, value in zip(distinct, plain, strict=True)
    )


def _plain(value: Any, name: str) -> str | float:
    if isinstance(value, str):
        return clean_text(value) or math.nan
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return math.nan
    if isinstance(value, np.float32):
        return float(_widened(np.array([value]))[0])
    if isinstance(value, Real | Decimal | np.bool_):
        return float(value)
    if isinstance(value, dt.datetime):
        value = value.replace(tzinfo=None)
    if isinstance(value, dt.date | np.datetime64):
        return float(
            (np.datetime64(str(value), "us") - _SPREADSHEET_EPOCH) / np.timedelta64(1, "D")
        )
    raise InputError(f"{name} holds a {type(value).__name__}, which is neither number nor text.")


def clean_text(text: str) -> str:
    """Text without the differences that nobody can see."""
    return unicodedata.normalize("NFC", text).replace("\xa0", " ").replace("\0", "").strip()


def level_name(value: str | float) -> str:
    """The level that a cell stands for, or "" if it is missing.

    >>> [level_name(cell) for cell in (36.0, "36.0", " 01 ", "True", "1.10")]
    ['36', '36', '01', 'TRUE', '1.10']
    """
    if isinstance(value, float):
        return "" if math.isnan(value) else number_text(value)
    text = clean_text(str(value))
    if text.endswith("0") and parse_number(text) is not None:
        return _PADDING.sub("", text)
    return text.upper() if text.lower() in ("true", "false") else text


def as_levels(column: Column) -> Levels:
    """Any column as text."""
    if isinstance(column, Levels):
        return column
    distinct, codes = np.unique(column, return_inverse=True)
    return Levels(codes, []).recode(map(level_name, distinct.tolist()))


def as_numbers(column: Column, decimal: DecimalMark = ".") -> Floats:
    """Any column as numbers. Raises WordAmongNumbers if a row holds a word."""
    if not isinstance(column, Levels):
        return column
    numbers = [parse_number(name, decimal) for name in column.names]
    if None in numbers:
        is_word = column.look_up([number is None for number in numbers], False, bool)
        if is_word.any():
            raise WordAmongNumbers(column.names[column.codes[is_word.argmax()]])
    return column.look_up(numbers, np.nan, np.float64)


def spells_numbers(names: Collection[str], decimal: DecimalMark = ".") -> bool:
    """Whether the distinct texts of a baseline are numbers rather than levels.

    Many numbers with a few words among them are neither: that raises WordAmongNumbers.
    """
    words = [name for name in names if parse_number(name, decimal) is None]
    numbers = len(names) - len(words)
    if any(map(is_code, names)):
        return False
    if words and numbers > _FEW_NUMBERS and len(words) <= max(_FEW_WORDS, numbers / 10):
        raise WordAmongNumbers(words[0])
    return not words


def settle_kind(baseline: Column) -> Column:
    """A baseline as numbers if that is what its text spells, and otherwise as it is."""
    if isinstance(baseline, Levels) and spells_numbers(baseline.tally()):
        return as_numbers(baseline)
    return baseline


def require_numbers(values: Any, name: str) -> Floats:
    """An argument that can only be numbers."""
    try:
        return as_numbers(as_column(values, name))
    except WordAmongNumbers as error:
        raise InputError(f"{name} {error}.") from None


def as_weights(values: Any, rows: int, name: str) -> Floats | None:
    """One finite weight, zero or more, for each of `rows`."""
    if values is None:
        return None
    weights = require_numbers(values, name)
    if len(weights) != rows:
        raise InputError(f"{name} has {len(weights):,} values for {rows:,} rows.")
    bad = ~((weights == 0) | ((weights >= 1 / HEAVIEST) & (weights <= HEAVIEST)))
    if bad.any():
        found = level_name(weights[bad][0]) or "a missing value"
        raise InputError(
            f"{name} must be numbers that are 0, or from {1 / HEAVIEST:g} to {HEAVIEST:g}, "
            f"but holds {found}."
        )
    return weights
