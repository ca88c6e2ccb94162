"""One characteristic's bins, from the way that people and libraries spell them."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

from psi_xl.errors import InputError
from psi_xl.kernel.bins import ENGLISH_ROLES, Bins
from psi_xl.kernel.column import level_name
from psi_xl.kernel.numerals import number_text, parse_number

_N = r"\s*([-+]?(?:inf(?:inity)?|∞|(?:\d{1,3}(?:,\d{3})+(?!\d)|\d*)\.?\d+(?:e[-+]?\d+)?%?))\s*"
_PLAIN = r"\s*([^,~;\[\]()]+?)\s*"
_NAME = r"\s*(?:[^\W\d]\w*|\.\.\.)?\s*"
_BRACKETS = re.compile(rf"([\[(])(?:{_PLAIN},{_PLAIN}|{_N}(?:[~;]|, ){_N})([\])])", re.IGNORECASE)
_BETWEEN = re.compile(rf"{_N}(<=?){_NAME}(<=?){_N}", re.IGNORECASE)
_BOUND = re.compile(rf"{_NAME}([<>]=?){_N}", re.IGNORECASE)
_SPAN = re.compile(rf"{_N}(?:-|–|~|to|至){_N}", re.IGNORECASE)
_OR_MORE = re.compile(rf"{_N}(?:\+|or more|and over|及以上)", re.IGNORECASE)
_OR_LESS = re.compile(rf"{_N}(?:or less|and under|及以下)", re.IGNORECASE)
_SIGNS = str.maketrans(
    {"≤": "<=", "≥": ">=", "（": "(", "）": ")", "，": ",", "【": "[", "】": "]", "−": "-"}
)
_MISSING = ("missing", "nan", "null", "(blank)", "缺失", "缺失值", "空值", "")
_ELSE = ("else", "all other", "all others")


class CardLine(NamedTuple):
    """`where` names the line in messages. A fitted model may give `bin` as a list of levels."""

    where: str
    bin: str | list[str]
    points: float | None


class _Interval(NamedTuple):
    low: float
    high: float
    holds_low: bool = True
    holds_high: bool = True

    def holds(self, number: float) -> bool:
        is_on_end = (number, True) in ((self.low, self.holds_low), (self.high, self.holds_high))
        return self.low < number < self.high or is_on_end


@dataclass
class _Parsed:
    """`own` are the line's texts, less those for missing values and the like, which are `roles`."""

    line: CardLine
    own: list[str] = field(default_factory=list)
    roles: list[str] = field(default_factory=list)


def _number(text: str) -> float:
    number = parse_number(text.replace("∞", "inf"))
    return math.nan if number is None else number


def _interval(text: str) -> _Interval | None:
    text, found = text.translate(_SIGNS).strip(), None
    if match := _BRACKETS.fullmatch(text):
        low, high = map(_number, filter(None, match.groups()[1:-1]))
        found = _Interval(low, high, match[1] == "[", match[6] == "]")
    elif match := _BETWEEN.fullmatch(text):
        found = _Interval(_number(match[1]), _number(match[4]), "=" in match[2], "=" in match[3])
    elif match := _BOUND.fullmatch(text):
        ends = (-math.inf, _number(match[2])) if "<" in match[1] else (_number(match[2]), math.inf)
        found = _Interval(*ends, "=" in match[1], "=" in match[1])
    elif match := _SPAN.fullmatch(text):
        found = _Interval(_number(match[1]), _number(match[2]))
    elif match := _OR_MORE.fullmatch(text):
        found = _Interval(_number(match[1]), math.inf)
    elif match := _OR_LESS.fullmatch(text):
        found = _Interval(-math.inf, _number(match[1]))
    return found if found and found.low <= found.high else None


def _parts(cell: str | list[str]) -> list[str]:
    if isinstance(cell, list):
        return cell
    if "%,%" in cell:
        return cell.split("%,%")
    if listed := re.search(r"\[\s*(?:['\"].*['\"]|[-\d.\s]+)\s*\]", cell, re.DOTALL):
        quoted = re.findall(r"'([^']*)'|\"([^\"]*)\"|([-\d.]+)", listed[0])
        return ["".join(found) for found in quoted]
    joined = re.fullmatch(r"(.+?)\s*(?:\.|,|\bor\b|或)\s*(nan|missing|缺失)", cell, re.IGNORECASE)
    if joined and _interval(joined[1]):
        return [joined[1], joined[2]]
    return [cell] if _interval(cell) else re.split("[,，、]", cell)


def _parse(line: CardLine) -> _Parsed:
    parsed = _Parsed(line)
    for part in _parts(line.bin):
        word = part.strip().casefold()
        role = (
            "missing"
            if word in _MISSING
            else "special"
            if word == "special"
            else "new"
            if word in _ELSE
            else None
        )
        (parsed.roles if role else parsed.own).append(role or part)
    return parsed


def settings_of(
    lines: Sequence[CardLine], special: Sequence[float], *, is_text: bool
) -> dict[str, Any]:
    """A characteristic's entries under `[variables]`. `special` stand for a line "Special"."""
    parsed = list(map(_parse, lines))
    texts = [text for each in parsed for text in each.own]
    if not texts:
        raise InputError(f"{lines[0].where}: this variable has no bin for ordinary values.")
    odd = [
        (each, t)
        for each in parsed
        for t in each.own
        if not _interval(t) and math.isnan(_number(t.strip()))
    ]
    ranges = sum(bool(_interval(text)) for text in texts)
    if not is_text and odd and ranges > len(odd):
        raise InputError(
            f"{odd[0][0].line.where}: {odd[0][0].line.bin!r} is not a range, "
            "such as [20, 30) or >= 30."
        )
    is_number = ranges and not (odd or is_text)
    entries, points = _of_numbers(parsed, special) if is_number else _of_levels(parsed)
    for role in ("missing", "new")[: 1 if is_number else 2]:
        own = [each.line for each in parsed if role in each.roles]
        if len(own) > 1:
            raise InputError(
                f"{own[1].where} overlaps {own[0].where}: both hold the {role} values."
            )
        points[ENGLISH_ROLES[role]] = own[0].points if own else None
    scored = {label: number for label, number in points.items() if number is not None}
    return entries | {"points": scored or None}


def _name(each: _Parsed) -> str:
    """As the card has it, less what has a bin of its own here."""
    is_plain = isinstance(each.line.bin, str) and not each.roles and "\n" not in each.line.bin
    return (str(each.line.bin) if is_plain else ", ".join(each.own))[:255]


def _of_levels(parsed: Sequence[_Parsed]) -> tuple[dict[str, Any], dict[str, float | None]]:
    own, groups = [each for each in parsed if each.own], []
    held: dict[str, CardLine] = {}
    for each in own:
        for level in dict.fromkeys(map(level_name, each.own)):
            if held.setdefault(level, each.line) is not each.line:
                raise InputError(
                    f"{each.line.where} overlaps {held[level].where}: both hold {level!r}."
                )
        # A level may have a comma in it, which a list with commas does not show.
        is_split = isinstance(each.line.bin, str) and ",".join(each.own) in each.line.bin
        joined = (
            ",".join(each.own[n : n + size])
            for size in (2, 3)
            for n in range(len(each.own) - size + 1)
            if is_split
        )
        groups.append(list(dict.fromkeys(map(level_name, (*each.own, *joined)))))
    names = list(map(_name, own))
    labels = Bins("text", levels=tuple(names)).labels()
    return {"groups": groups, "bin_names": names}, dict(
        zip(labels, (e.line.points for e in own), strict=False)
    )


def _of_numbers(
    parsed: Sequence[_Parsed], special: Sequence[float]
) -> tuple[dict[str, Any], dict[str, float | None]]:
    ranges = [
        (found, each, text) for each in parsed for text in each.own if (found := _interval(text))
    ]
    singles = [
        (_number(text.strip()), each, text)
        for each in parsed
        for text in each.own
        if not _interval(text)
    ]
    specials = {value: each.line for each in parsed if "special" in each.roles for value in special}
    # From the ranges outwards, since 0, 1 and 2 may lead up to "3+".
    for value, each, text in sorted(
        singles, key=lambda single: min(abs(single[0] - end) for r in ranges for end in r[0][:2])
    ):
        is_next = any(abs(value - end) <= 1 for found, _, _ in ranges for end in found[:2])
        if is_next and len(each.own) == 1 and not any(found.holds(value) for found, _, _ in ranges):
            ranges.append((_Interval(value, value), each, text))
        else:
            specials[value] = each.line
    for found, each, text in ranges:
        if found.low == found.high and not (found.holds_low and found.holds_high):
            raise InputError(
                f"{each.line.where}: no number lies in {text!r}. If its cuts were rounded, export "
                "the card with more digits, or pass the fitted scorecard in Python."
            )
    ranges.sort(key=lambda entry: entry[0][:2])
    cuts = [_cut(before, after) for before, after in pairwise((r[0], r[1].line) for r in ranges)]
    names = [text.strip() for _, _, text in ranges]
    if not cuts:
        # One range for all numbers, as beside a bin for missing values. FREQUENCY needs an edge.
        cuts, names, ranges = [(0.0, "left")], ["< 0", "≥ 0"], ranges * 2
    edges, sides = map(list, zip(*cuts, strict=True))
    points = dict(zip(names, (each.line.points for _, each, _ in ranges), strict=True))
    points |= {
        f"{ENGLISH_ROLES['special']} {number_text(value)}": line.points
        for value, line in specials.items()
    }
    entries = {
        "edges": edges,
        "closed": sides if len(set(sides)) > 1 else sides[0],
        "bin_names": names,
    }
    return entries | {"special": sorted({*specials, *special}) or None}, points


def _cut(
    before: tuple[_Interval, CardLine], after: tuple[_Interval, CardLine]
) -> tuple[float, str]:
    """Where two ranges meet, and the side on which they are closed there."""
    (lower, first), (upper, second) = before, after
    gap, are_closed = upper.low - lower.high, lower.holds_high and upper.holds_low
    if gap == 0 and lower.holds_high != upper.holds_low:
        # A library's sums give cuts such as 0.11500000000000002, and 0.115 lies under that.
        typed = float(f"{lower.high:.15g}")
        return typed, "right" if typed < lower.high or (
            typed == lower.high and lower.holds_high
        ) else "left"
    # 18-25 and 26-35 leave nothing out that is counted in their last digit.
    digits = max(len(number_text(end).partition(".")[2]) for end in (lower.high, upper.low))
    if are_closed and math.isclose(gap, 10**-digits):
        return upper.low, "left"
    problem = "overlaps" if gap < 0 or (gap == 0 and are_closed) else "leaves a gap after"
    raise InputError(
        f"{second.where}: {second.bin!r} {problem} {first.bin!r}, "
        f"of {first.where.rpartition(', ')[2]}."
    )
