"""Frozen bins. Every row lands in exactly one, so the counts add up to the rows."""

import math
import unicodedata
import zlib
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Literal

import numpy as np

from psi_xl.kernel.column import Column, Floats, Integers, Levels, as_levels, as_numbers
from psi_xl.kernel.numerals import DecimalMark, brief_texts, number_text, parse_number
from psi_xl.kernel.precision import EXACT, ORDINARY, Tolerance
from psi_xl.kernel.sample import Sample

Role = Literal["interval", "level", "other", "new", "special", "missing"]
ENGLISH_ROLES = {
    "other": "Other",
    "new": "New",
    "missing": "Missing",
    "special": "Special",
    "unnamed": "Unnamed",
}
# Starts a level that is kept as a digest. Real text is cleaned of this character.
UNNAMED = "\0"

# Comparing cache-sized blocks with each edge beats a binary search up to about this many edges.
_FEW_EDGES = 40
_BLOCK = 65_536


def spelling_key(level: str) -> str:
    """What spellings that differ only in case or character width have in common."""
    return unicodedata.normalize("NFKC", level).casefold()


def level_digest(name: str) -> str:
    """Enough to know a level again, without its text."""
    text = name.encode(errors="replace")
    return f"{zlib.crc32(text):08x}{zlib.crc32(text[::-1]):08x}"


@dataclass(frozen=True)
class Bins:
    """The bins of one variable, in order. This class is part of the stored format.

    - `interval`: one more bin than `edges`. `span` is the baseline's range.
    - `value`: a bin for each of `values`, then New.
    - `text`: a bin for each of `levels`, then `shared_bins` that are called Other, then New.

    A bin for each `special` value follows, and Missing comes last.

    The `small` levels, kept as digests, are dealt into the shared bins by a hash. With
    `shares_new`, so are rare and unseen levels. `usual_new` is the share of those to expect.
    `exact` bins take any difference in digits or spelling for another value.

    A scorecard's bins may be closed on the left. Their `edges` then lie just under its `cuts`.
    They may also have `members`, the levels that each of `levels` stands for, and `names`.
    """

    kind: Literal["interval", "value", "text"]
    edges: tuple[float, ...] = ()
    span: tuple[float, float] | None = None
    values: tuple[float, ...] = ()
    levels: tuple[str, ...] = ()
    small: tuple[str, ...] = ()
    shared_bins: int = 0
    shares_new: bool = False
    usual_new: float = 0.0
    special: tuple[float, ...] = ()
    tolerance: Tolerance = EXACT
    exact: bool = False
    cuts: tuple[float, ...] = ()
    members: tuple[tuple[str, ...], ...] = ()
    names: tuple[str, ...] = ()

    @cached_property
    def roles(self) -> tuple[Role, ...]:
        roles: list[Role] = []
        if self.kind == "interval":
            roles += ["interval"] * (len(self.edges) + 1)
        else:
            roles += ["level"] * len(self.values or self.levels)
            roles += ["other"] * self.shared_bins
            roles.append("new")
        roles += ["special"] * len(self.special)
        return (*roles, "missing")

    def __len__(self) -> int:
        return len(self.roles)

    @property
    def is_blank(self) -> bool:
        """Whether the baseline had no values, and so says nothing of the kind."""
        return self.kind == "value" and not self.values

    def labels(self, words: Mapping[str, str] = ENGLISH_ROLES, *, brief: bool = False) -> list[str]:
        """A name for each bin. `words` gives those that are not the user's own.

        `brief` rounds long numbers, as far as they stay apart.
        """
        numbers = self.cuts or self.edges or self.values
        own = brief_texts(numbers) if brief else list(map(number_text, numbers))
        if self.names:
            own = list(self.names)
        elif self.cuts:
            own = [
                f"< {own[0]}",
                *(f"[{low}, {high})" for low, high in pairwise(own)),
                f"≥ {own[-1]}",
            ]
        elif self.kind == "interval":
            own = [
                f"≤ {own[0]}",
                *(f"({low}, {high}]" for low, high in pairwise(own)),
                f"> {own[-1]}",
            ]
        own += [
            f"{words['unnamed']} {place}" if level.startswith(UNNAMED) else level
            for place, level in enumerate(self.levels, 1)
        ]
        added = [f"{words['other']} {number}" for number in range(1, self.shared_bins + 1)]
        added = [words["other"]] if self.shared_bins == 1 else added
        added += [] if self.kind == "interval" else [words["new"]]
        added += [f"{words['special']} {number_text(value)}" for value in self.special]
        added.append(words["missing"])
        return [f'"{label}"' if label in added else label for label in own] + added

    def without_names(self, places: Collection[int]) -> "Bins":
        """The same bins, with the levels at `places` kept as digests."""
        levels = (
            UNNAMED + self._digest(level) if place in places and level[0] != UNNAMED else level
            for place, level in enumerate(self.levels)
        )
        return replace(self, levels=tuple(levels))

    def conform(self, column: Column, decimal: DecimalMark = ".") -> Column:
        """`column` as the kind that these bins hold. Raises WordAmongNumbers if it is not."""
        if self.kind == "text":
            return as_levels(column)
        if isinstance(column, Levels) and self.is_blank:
            # Any number will do for a word here: it can only be New.
            numbers = [parse_number(name, decimal) for name in column.names]
            return column.look_up([np.inf if n is None else n for n in numbers], np.nan, float)
        return as_numbers(column, decimal)

    def index(self, column: Column) -> Integers:
        """The bin of each row of a conformed column."""
        missing = len(self) - 1
        if isinstance(column, Levels):
            return column.look_up(list(map(self._bin_of_level, column.names)), missing, np.int16)
        index = _edges_below(column, self.limits)
        if self.kind == "value":
            least = [*(value - self.tolerance.at(value) for value in self.values), -np.inf]
            index[column < np.take(least, index)] = len(self.values)
        for place, (low, high) in enumerate(self._special_ranges, missing - len(self.special)):
            index[(column >= low) & (column <= high)] = place
        index[np.isnan(column)] = missing
        return index

    def count(self, column: Column, weights: Floats | None = None) -> Floats:
        """The rows, or the weight, in each bin."""
        if isinstance(column, Levels) or weights is not None or not self.edges or self.special:
            return np.bincount(self.index(column), weights, len(self)).astype(np.float64)
        return _differences(_rows_up_to(column, (*self.limits, np.inf)), len(column))

    def count_sample(self, sample: Sample, rows: int) -> Floats:
        """`count` for interval bins with no special values, when the rows are already sorted."""
        return _differences(sample.up_to(np.array([*self.limits, np.inf])), rows)

    def outside(self, column: Column, index: Integers) -> Integers:
        """The rows beyond the baseline's range or in new levels. `index` has each row's bin."""
        if isinstance(column, Levels):
            return np.flatnonzero(
                column.look_up(list(map(self._is_new, column.names)), False, bool)
            )
        if self.kind == "value":
            return np.flatnonzero(index == len(self.values))
        least, greatest = self._range
        rows = np.flatnonzero((column < least) | (column > greatest))
        return rows[index[rows] <= len(self.edges)]

    @cached_property
    def limits(self) -> tuple[float, ...]:
        """For each edge or value, the greatest number that still counts as on it."""
        if self.cuts:
            return self.edges
        points = self.edges or self.values
        return tuple(
            point + min(self.tolerance.at(point), (following - point) / 2)
            for point, following in pairwise([*points, math.inf])
        )

    def boundaries(self) -> list[float]:
        """Points between which neither `index` nor `outside` changes, closed on the right."""
        ranges = [*self._special_ranges, *([self._range] if self.span else [])]
        starts = [*(low for low, _ in ranges), *(v - self.tolerance.at(v) for v in self.values)]
        ends = [*self.limits, *(high for _, high in ranges)]
        return [*(math.nextafter(start, -math.inf) for start in starts), *ends]

    def respelt(self, names: Iterable[str]) -> set[str]:
        """The levels that some of `names` are other spellings of."""
        places = (self._own_bin(name) for name in names if name not in self._places)
        found = (self.levels[place] for place in places if place is not None)
        return {level for level in found if level[0] != UNNAMED}

    def _bin_of_level(self, name: str) -> int:
        if (place := self._own_bin(name)) is not None:
            return place
        if self._is_new(name) and not self.shares_new:
            return len(self.levels) + self.shared_bins
        return len(self.levels) + int(self._digest(name)[:8], 16) % self.shared_bins

    @cached_property
    def _range(self) -> tuple[float, float]:
        least, greatest = self.span or (-math.inf, math.inf)
        return least - self.tolerance.at(least), greatest + self.tolerance.at(greatest)

    @cached_property
    def _special_ranges(self) -> list[tuple[float, float]]:
        return special_ranges(self.special, EXACT if self.exact else ORDINARY)

    @cached_property
    def _places(self) -> dict[str, int]:
        places = {level: place for place, level in enumerate(self.levels)}
        places |= {level: place for place, group in enumerate(self.members) for level in group}
        for level, place in list(places.items()):
            key = level if level[0] == UNNAMED else UNNAMED + self._digest(level)
            places.setdefault(key, place)
        return places

    @cached_property
    def _small(self) -> frozenset[str]:
        return frozenset(self.small)

    def _digest(self, name: str) -> str:
        return level_digest(name if self.exact else spelling_key(name))

    def _own_bin(self, name: str) -> int | None:
        place = self._places.get(name)
        return self._places.get(UNNAMED + self._digest(name)) if place is None else place

    def _is_new(self, name: str) -> bool:
        return self._own_bin(name) is None and self._digest(name) not in self._small


def cross_count(
    groups: Integers, index: Integers, shape: tuple[int, ...], weights: Floats | None = None
) -> Floats:
    """The rows, or the weight, with a row for each group and a column for each bin."""
    cells = groups.astype(np.intp, copy=False) * shape[1] + index
    return np.bincount(cells, weights, shape[0] * shape[1]).reshape(shape).astype(np.float64)


def special_ranges(
    special: Collection[float], tolerance: Tolerance = ORDINARY
) -> list[tuple[float, float]]:
    """The least and the greatest number that counts as each special value."""
    return [(value - tolerance.at(value), value + tolerance.at(value)) for value in special]


def _edges_below(numbers: Floats, edges: tuple[float, ...]) -> Integers:
    if len(edges) > 2 * _FEW_EDGES:
        return np.searchsorted(edges, numbers).astype(np.int16)
    index = np.zeros(len(numbers), np.uint8)
    for start in range(0, len(numbers), _BLOCK):
        block, found = numbers[start : start + _BLOCK], index[start : start + _BLOCK]
        for edge in edges:
            found += (block > edge).view(np.uint8)
    return index.astype(np.int16)


def _rows_up_to(numbers: Floats, limits: tuple[float, ...]) -> Floats:
    if len(limits) > _FEW_EDGES or len(numbers) < _BLOCK // 16:
        return Sample.of(numbers).up_to(np.array(limits))
    rows = np.zeros(len(limits))
    for start in range(0, len(numbers), _BLOCK):
        block = numbers[start : start + _BLOCK]
        rows += [np.count_nonzero(block <= limit) for limit in limits]
    return rows


def _differences(running: Floats, rows: int) -> Floats:
    counts = np.append(running, rows)
    counts[1:] -= running
    return counts
