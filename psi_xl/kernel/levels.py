"""Choosing the bins of a text variable from its baseline."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from psi_xl.kernel.bins import Bins, level_digest, spelling_key
from psi_xl.kernel.precision import FEW_ROWS
from psi_xl.kernel.stability import MIN_ROWS

MOST_LEVELS = 50
_RARE_SHARE = 0.01
LARGE_SHARE, LARGE_ROWS = 0.02, 20
# A second spelling is a level of its own if it has this share of the rows of all spellings.
_PLAIN_USE = 0.1
# With fewer baseline rows, a shared bin would often be empty in a period.
_ROWS_A_SHARED_BIN = 10
# Past this share of a variable, rare levels would hide too much in one bin.
_MOST_RARE = 0.1
# A baseline with this many levels, and this share in levels that are rare or nearly so, has not
# seen all of its tail.
_TAIL_LEVELS, _TAIL_SHARE = 16, 0.04


_GRADE = re.compile(r"([A-H])(\1{0,2})([+-]?)")
_SCALES = (
    ("none", "very low", "low", "medium", "moderate", "high", "very high"),
    ("excellent", "very good", "good", "fair", "poor", "very poor"),
    ("micro", "small", "medium", "large"),
    ("super prime", "prime", "near prime", "subprime", "deep subprime"),
    ("极低", "低", "较低", "中低", "中", "中高", "较高", "高", "极高"),
    ("优", "良", "中", "差"),
    ("正常", "关注", "次级", "可疑", "损失"),
    ("小学", "初中", "高中", "中专", "大专", "本科", "硕士", "博士"),
)
# Beside a scale there may be this many other levels, such as "not rated".
_ODD_LEVELS = 2


@dataclass(frozen=True)
class TextProfile:
    """A text baseline: the rows and the weight of each level, and the weight of all rows.

    `spread` gives for each level how many of the baseline's `periods` hold it.
    """

    rows: Mapping[str, float]
    weights: Mapping[str, float]
    total: float
    spread: Mapping[str, float] = field(default_factory=dict)
    periods: int = 1


def main_spellings(rows: Mapping[str, float]) -> dict[str, str]:
    """The level that each spelling counts as.

    >>> main_spellings({"RENT": 90, "rent": 1, "a": 50, "A": 40})
    {'RENT': 'RENT', 'a': 'a', 'A': 'A', 'rent': 'RENT'}
    """
    together: dict[str, float] = defaultdict(float)
    for name, count in rows.items():
        together[spelling_key(name)] += count
    commonest: dict[str, str] = {}
    main = {}
    for name in sorted(rows, key=lambda name: (-rows[name], name)):
        key = spelling_key(name)
        is_plain = rows[name] >= max(FEW_ROWS, _PLAIN_USE * together[key])
        commonest.setdefault(key, name)
        main[name] = name if is_plain else commonest[key]
    return main


def fit_levels(profile: TextProfile, min_share: float = 0.0, keep: Collection[str] = ()) -> Bins:
    """A bin for each level, or for each large one if they are many. Those in `keep` get one too."""
    rows: dict[str, float] = defaultdict(float)
    shares: dict[str, float] = defaultdict(float)
    for name, main in main_spellings(profile.rows).items():
        if weight := profile.weights.get(name):
            rows[name if name in keep else main] += profile.rows[name]
            shares[name if name in keep else main] += weight / profile.total

    def rare(without: int = 0) -> set[str]:
        """The levels that are rare, or would be with `without` rows fewer."""
        return {
            name
            for name, count in rows.items()
            if count - without < FEW_ROWS
            and shares[name] * (1 - without / count) < _RARE_SHARE * (1 - 1e-9)
            and name not in keep
        }

    def total(of: Mapping[str, float], names: Collection[str]) -> float:
        return sum(of[name] for name in sorted(names))

    # A new sample has as many rows in rare and unseen levels as the baseline has in the levels
    # that one row less would make rare (Good and Turing). So in a thin tail, New would grow.
    dropped, borderline = rare(), rare(without=1)
    has_thin_tail = (
        borderline != dropped
        and (dropped or 1 in rows.values())
        and len(rows) >= _TAIL_LEVELS
        and total(shares, borderline) > _TAIL_SHARE
        and total(rows, rows) >= MIN_ROWS
    )
    hides_much = len(rows) > MOST_LEVELS and total(shares, dropped) > _MOST_RARE
    shares_new = bool(has_thin_tail or hides_much)

    known = rows.keys() - dropped
    own = {name for name in known if shares[name] >= min_share}
    has_many = shares_new or len(own) > MOST_LEVELS
    if has_many:
        own = {name for name in own if shares[name] >= LARGE_SHARE and rows[name] >= LARGE_ROWS}
    own |= set(keep)
    sharing = (rows.keys() if shares_new else known) - own
    most = (
        min(MOST_LEVELS - len(own & known), total(rows, sharing) / _ROWS_A_SHARED_BIN)
        if has_many
        else 1
    )
    # A shared bin with one or two levels seen could hold many more that were not.
    most = min(most, len(sharing) / 3) if shares_new else most
    most = min(most, total(shares, sharing) / min_share) if min_share else most
    bins = Bins(
        "text",
        levels=in_reading_order(own),
        small=tuple(sorted({level_digest(spelling_key(name)) for name in known - own})),
        shared_bins=max(int(most), 1) if sharing else 0,
        shares_new=shares_new,
    )
    # The estimate is rough, so for the warning about new levels it errs on the high side.
    return replace(bins, usual_new=round(total(shares, rare(without=3)), 6))


def in_reading_order(levels: Collection[str]) -> tuple[str, ...]:
    """Grades from best to worst, and words for sizes from least to most. Others go by name.

    >>> in_reading_order(["BB", "A-", "AAA", "A", "A+"])
    ('AAA', 'A+', 'A', 'A-', 'BB')
    >>> in_reading_order(["High", "low", "medium"])
    ('low', 'medium', 'High')
    """
    by_name = sorted(levels, key=natural_order)
    grades = {level: found for level in by_name if (found := _GRADE.fullmatch(level))}
    places = {
        level: (found[1], -len(found[2]), "+ -".index(found[3] or " "), 0)
        for level, found in grades.items()
    }
    if len(places) < len(levels) - _ODD_LEVELS or not any(
        found[2] or found[3] for found in grades.values()
    ):
        scale = max(_SCALES, key=lambda words: sum(level.casefold() in words for level in levels))
        places = {
            level: ("", 0, 0, scale.index(level.casefold()))
            for level in by_name
            if level.casefold() in scale
        }
    if len(places) < max(2, len(levels) - _ODD_LEVELS):
        return tuple(by_name)
    return (
        *sorted(places, key=places.__getitem__),
        *(level for level in by_name if level not in places),
    )


def natural_order(name: str) -> tuple[list[str | int], bool, str]:
    """A sort key that puts `< 1 year` before `1 year`, and `2 years` before `10 years`."""
    parts = re.split(r"([0-9]{1,18})", name.casefold().lstrip("<≤=>≥([ "))
    numbered = [int(part) if place % 2 else part for place, part in enumerate(parts)]
    return numbered, not name.startswith(("<", "≤")), name
