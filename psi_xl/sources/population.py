"""What the monitor asks of its data, wherever that lives."""

import datetime as dt
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol

from psi_xl.errors import InputError, did_you_mean
from psi_xl.kernel.bins import Bins
from psi_xl.kernel.column import Column, Floats, Integers, Levels, Mask, WordAmongNumbers
from psi_xl.kernel.fit import NumberProfile, Rule
from psi_xl.kernel.levels import TextProfile
from psi_xl.kernel.numerals import DecimalMark
from psi_xl.sources.periods import DateOrder, Grain, PeriodRange

Kind = Literal["number", "text"]
# The finest steps in which a baseline's quantiles are kept. Each divides the first.
FINE_BINS = (100, 50, 20, 10, 5)
# A value is worth knowing by itself if it holds this share of a group's rows.
COMMON_SHARE = 0.0025
# The one segment of those too rare to name. Real text is cleaned of this character.
RARE_SEGMENTS = "\0"
# Called with the stage of the work, the rows done, and all the rows if that is known.
Progress = Callable[[str, int, int | None], None]


def no_progress(stage: str, done: int, total: int | None) -> None:
    pass


@dataclass(frozen=True)
class ReadOptions:
    """How to read the data, and which columns say where a row belongs."""

    binned: bool = False
    period: str | None = None
    segment: str | None = None
    # Further segment columns. Each is counted in passes of its own.
    other_segments: Sequence[str] = ()
    weight: str | None = None
    every: Grain = "month"
    date_order: DateOrder | None = None
    encoding: str | None = None
    decimal: DecimalMark | None = None
    sheets: Sequence[str] = ()
    missing: Collection[str] = ()
    table: str | None = None
    # The header's row, from 1. None leaves it to be found.
    header: int | Literal["none"] | None = None
    names: Sequence[str] = ()
    time_zone: str | None = None
    # The new name of each column that was renamed.
    rename: Mapping[str, str] = field(default_factory=dict)
    # The segments of earlier data, whose spellings stand.
    known_segments: Sequence[str] = ()
    # Every row is in this period: how a baseline file is read.
    fixed_period: str | None = None
    # Of the periods to compare, take only these.
    periods: PeriodRange | None = None
    period_may_be_in_name: bool = False
    progress: Progress = no_progress


@dataclass
class Event:
    """Something for the log. `kind` is a key of the wording's `[event]`; `blanks` fill it in."""

    kind: str
    blanks: dict[str, str]


@dataclass
class Input:
    """One file, sheet or table, as About accounts for it."""

    name: str
    form: str
    sha256: str | None = None
    rows: int = 0


class Group(NamedTuple):
    """The rows of one period and segment. The segment is None if there are no segments."""

    period: str
    segment: str | None


@dataclass(frozen=True)
class Size:
    """Rows, the sum of their weights, and the sum of their squared weights."""

    rows: int = 0
    weight: float = 0.0
    square: float = 0.0

    def __add__(self, other: "Size") -> "Size":
        return Size(self.rows + other.rows, self.weight + other.weight, self.square + other.square)

    @property
    def effective(self) -> float:
        """Kish's effective sample size."""
        return self.weight**2 / self.square if self.square else 0.0


@dataclass(frozen=True)
class ColumnSpec:
    """A column to profile. `kind` is None if the baseline decides. `named` is by the user."""

    rule: Rule
    kind: Kind | None = None
    named: bool = False


@dataclass(frozen=True)
class Unfit:
    """A column whose values were not fetched. `reason` is a key of the wording's `[left_out]`."""

    reason: str


# Counts that come already binned bring their bins with them.
Profile = NumberProfile | TextProfile | Bins | Unfit


@dataclass
class Census:
    """What a first look at the data found."""

    sizes: dict[Group, Size] = field(default_factory=dict)
    profiles: dict[str, Profile] = field(default_factory=dict)
    inputs: list[Input] = field(default_factory=list)
    left_out: dict[str, int] = field(default_factory=dict)
    # The file and column that the periods came from, for messages. Empty if names gave them.
    period_place: str = ""
    # The lines of the input that each group took up, where a line is not one row.
    lines: dict[Group, int] = field(default_factory=dict)
    # What the reader wants the run to point out.
    events: list[Event] = field(default_factory=list)
    # The segment that each spelling of one counts as.
    segments: dict[str, str] = field(default_factory=dict)
    days: set[dt.date] = field(default_factory=set)
    # The periods that have their name from a file or a sheet, and that file's name.
    named_periods: dict[str, str] = field(default_factory=dict)
    # The groups whose counts of a variable are shares, and so tell no size.
    shares: set[tuple[Group, str]] = field(default_factory=set)
    decimal: DecimalMark = "."


@dataclass(frozen=True)
class ColumnBatch:
    """Some of one column. An entry stands for `rows` rows of `weights` in all, or else one row.

    `stand_ins` marks numbers that only share their bin with the real ones. `index` has each
    entry's bin among the first that were asked for, if the source has worked that out.
    """

    slots: Integers
    column: Column
    weights: Floats | None = None
    rows: Floats | None = None
    stand_ins: Mask | None = None
    index: Integers | None = None


@dataclass(frozen=True)
class OutcomeColumns:
    """The columns that say how the model does. `bins` are the score's."""

    score: str | None
    bins: Bins
    target: str | None
    pd: str | None


@dataclass(frozen=True)
class Outcomes:
    """Scores beside outcomes. An entry stands for `rows` rows of `weights` in all.

    `pds` is the mean PD of those that have one, which weigh `pd_weights`.
    """

    slots: Integers
    scores: Column
    outcomes: Levels
    weights: Floats
    rows: Floats
    pds: Floats
    pd_weights: Floats


@dataclass(frozen=True)
class Card:
    """A scorecard: each characteristic's bins and their points, with NaN where it gives none."""

    score: str
    base: float
    points: Mapping[str, tuple[Bins, Floats]]
    # A score may have been rounded to whole points.
    slack: float = 0.51


# By slot and column: a row for each of its bins, and a column for each bin of every column in turn.
CrossTables = dict[tuple[int, str], Floats]


class Population(Protocol):
    """Slots are numbers that the monitor gives to groups. A group with no slot is left out."""

    name: str
    reading: ReadOptions
    columns: Sequence[str]
    # Whether `scan` gives the values themselves, so that a workbook can embed them.
    has_values: bool
    # Whether every variable is counted over the same rows.
    has_rows: bool

    def census(self, in_baseline: Callable[[str], bool], specs: Mapping[str, ColumnSpec]) -> Census:
        """Size every group, and profile the specs columns in the baseline's periods."""

    def scan(
        self, slots: Mapping[Group, int], bins: Mapping[str, Sequence[Bins]]
    ) -> Iterator[tuple[str, ColumnBatch]]:
        """Each column in pieces, exact enough to count in any of its bins."""

    def cross(
        self,
        slots: Mapping[Group, int],
        bins: Mapping[str, Bins],
        leads: Mapping[int, Sequence[str]],
    ) -> CrossTables:
        """In each slot, the bins of its `leads` against those of all columns. It follows `scan`."""

    def misscored(self, slots: Mapping[Group, int], card: Card) -> Counter[int]:
        """In each slot, the rows whose score is not the sum of their points. It follows `scan`."""

    def by_segment(self, reading: ReadOptions) -> "Population":
        """The same rows, with the segment column of `reading`."""

    def outcomes(self, slots: Mapping[Group, int], columns: OutcomeColumns) -> Iterator[Outcomes]:
        """The score, the outcome and the PD. One that is None or absent comes as all missing."""


def segment_key(column: str, level: str) -> str:
    """What a segment of one of the further segment columns is stored under."""
    return f"\0{column}\0{level}"


def segment_parts(key: str) -> tuple[str | None, str]:
    """A stored segment's column, which is None for the first segment column, and its level."""
    if key.count("\0") < 2:
        return None, key
    _, column, level = key.split("\0", 2)
    return column, level


def segments_of(column: str | None, keys: Iterable[str]) -> dict[str, str]:
    """Of stored segments, the key of each level of one column."""
    return {parts[1]: key for key in keys if (parts := segment_parts(key))[0] == column}


def name_key(name: str) -> str:
    """What two spellings of one column's name have in common.

    Each underscore counts: tools spell the dummies for "1 year" and "< 1 year" with one and three.
    """
    return re.sub(r"\s+", "_", name.strip().casefold())


def match_column(name: str, columns: Sequence[str]) -> str | None:
    if name in columns:
        return name
    key = name_key(name)
    return next((column for column in columns if name_key(column) == key), None)


class NoSuchColumn(InputError):
    def __init__(self, message: str, column: str = "") -> None:
        super().__init__(message)
        self.column = column


def find_column(name: str, columns: Sequence[str], where: str) -> str:
    found = match_column(name, columns)
    if found is None:
        raise NoSuchColumn(f"{where} has no column {name!r}. {did_you_mean(name, columns)}", name)
    return found


def stray_word(where: str, error: WordAmongNumbers) -> InputError:
    return InputError(
        f"{where}, {error}. If that means a missing value, name it with --missing. "
        'If the column holds codes, give it kind = "text" in the settings.'
    )
