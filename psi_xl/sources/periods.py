"""Periods as people spell them, and as psi-xl writes them: 2011-12, 2011-Q4, 2011-W48, train."""

import datetime as dt
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any, Literal, get_args

from psi_xl.errors import InputError, did_you_mean, quoted
from psi_xl.kernel.levels import natural_order
from psi_xl.kernel.numerals import MISSING_MARKS

Grain = Literal["day", "week", "month", "quarter", "year"]
DateOrder = Literal["day-first", "month-first"]

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_SHORT_YEAR = r"(?P<year>(?:19|20)?\d\d)"
_NAME = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
# These two are also given to Arrow and to databases, so they keep to the plainest syntax.
TIME = r"[ T:][0-9]{1,2}:[0-9]{2}"
ZONED_TIME = r"(:[0-9]{2}(?:[.,][0-9]+)?) ?(Z|UTC|GMT|[-+][0-9]{2}(?::?[0-9]{2})?)$"
_TIME = rf"(?:{TIME}.*)?"
# Counts from the years 2000 to 2040 or so, which exports leave where a date should be.
_COUNTS = {
    "days since 1960, as SAS and Stata count": range(14_610, 30_000),
    "seconds since 1960, as SAS counts, or since 1970": range(946_684_800, 2_600_000_000),
    "milliseconds since 1970": range(946_684_800_000, 2_600_000_000_000),
}
_SPELLINGS = [
    re.compile(spelling, re.IGNORECASE)
    for spelling in (
        rf"{_YEAR}[-/._年] ?(?P<month>\d\d?)[-/._月] ?(?P<day>\d\d?)日?{_TIME}",
        rf"{_YEAR}(?:[-/_年M] ?|\.(?=\d\d))(?P<month>\d\d?)(?:月份?)?",
        rf"{_YEAR}(?P<month>\d\d)(?:(?P<day>\d\d)(?:\d{{6}})?{_TIME})?",
        rf"(?P<first>\d\d?)[-/.](?P<second>\d\d?)[-/.]{_SHORT_YEAR}{_TIME}",
        rf"(?P<day>\d\d?)[-/ ]?{_NAME}[-/ ]?{_SHORT_YEAR}{_TIME}",
        rf"{_NAME} (?P<day>\d\d?),? {_YEAR}{_TIME}",
        rf"{_NAME}[-/_ ]?{_SHORT_YEAR}",
        rf"{_YEAR}[-/_ ]?{_NAME}",
        rf"(?P<month>\d\d?)[-/.]{_YEAR}",
        rf"{_YEAR}(?:[-/_ 年]?Q|年第?)(?P<quarter>[1-4])(?:季度)?",
        rf"Q(?P<quarter>[1-4])[-/_ ]?{_YEAR}",
        rf"{_YEAR}[-_ ]?W(?P<week>\d\d?)",
        rf"{_YEAR}年?",
        r"(?P<serial>[3-5]\d{4})(?:\.\d+)?",
    )
]
_SAMPLE_ORDER = {
    "train": 0,
    "dev": 0,
    "训练": 0,
    "test": 1,
    "val": 1,
    "oos": 1,
    "测试": 1,
    "oot": 3,
}


@dataclass(frozen=True)
class Moment:
    """A day, and how long a stretch its spelling means."""

    day: dt.date
    grain: Grain

    def label(self, every: Grain = "day") -> str:
        """The name of the period that holds it."""
        day, (iso_year, week, _) = self.day, self.day.isocalendar()
        return {
            "day": day.isoformat(),
            "week": f"{iso_year}-W{week:02}",
            "month": f"{day:%Y-%m}",
            "quarter": f"{day.year}-Q{(day.month + 2) // 3}",
            "year": f"{day.year}",
        }[max(self.grain, every, key=get_args(Grain).index)]

    @property
    def last_day(self) -> dt.date:
        if self.grain in ("day", "week"):
            return self.day + dt.timedelta(6 if self.grain == "week" else 0)
        month = self.day.month - 1 + {"month": 1, "quarter": 3, "year": 12}[self.grain]
        return dt.date(self.day.year + month // 12, month % 12 + 1, 1) - dt.timedelta(1)


@lru_cache(maxsize=65_536)
def _parts(text: str) -> dict[str, Any]:
    match = next(filter(None, (spelling.fullmatch(text) for spelling in _SPELLINGS)), None)
    return {part: value for part, value in match.groupdict().items() if value} if match else {}


def read_moment(text: str, order: Callable[[], DateOrder]) -> Moment | None:
    """The moment that `text` spells, if any. `order` is asked only about 01/02/2011."""
    parts = dict(_parts(text))
    if "serial" in parts:
        return Moment(dt.date(1899, 12, 30) + dt.timedelta(int(parts["serial"])), "day")
    if not parts:
        return None
    if "first" in parts:
        pair = parts["first"], parts["second"]
        parts["day"], parts["month"] = pair if order() == "day-first" else pair[::-1]
    year, month = int(parts["year"]), parts.get("month", "1")
    if year < 100:
        year += 2000 if year < 70 else 1900
    try:
        if "week" in parts:
            return Moment(dt.date.fromisocalendar(year, int(parts["week"]), 1), "week")
        if "quarter" in parts:
            return Moment(dt.date(year, 3 * int(parts["quarter"]) - 2, 1), "quarter")
        number = int(month) if month.isdigit() else _MONTHS.index(month[:3].lower()) + 1
        day = dt.date(year, number, int(parts.get("day", 1)))
    except ValueError:
        return None
    return Moment(day, "day" if "day" in parts else "month" if "month" in parts else "year")


def period_of(text: str, every: Grain, order: Callable[[], DateOrder]) -> str:
    """The period that a cell names: that of its date, or else its text. "" is none."""
    if text.casefold() in MISSING_MARKS or text == "NaT":
        return ""
    moment = read_moment(text, order)
    return moment.label(every) if moment else text


def gaps_in(labels: Sequence[str]) -> list[str]:
    """The first absent period of each gap between months, quarters or years in order."""
    gaps = []
    for moment, following in pairwise(map(moment_of, labels)):
        if moment and following and moment.grain not in ("day", "week"):
            due = moment.last_day + dt.timedelta(1)
            gaps += [Moment(due, moment.grain).label()] if due < following.day else []
    return gaps


def moment_of(label: str) -> Moment | None:
    """The moment of a period's name, or None for a plain label such as `train`."""
    return None if "first" in _parts(label) else read_moment(label, lambda: "day-first")


def time_separator(timestamp: str) -> str | None:
    """The character at whose first occurrence this timestamp's day ends, if there is one."""
    time = re.search(TIME, timestamp)
    return time[0][0] if time and timestamp.index(time[0][0]) == time.start() else None


def looks_like_date(text: str) -> bool:
    """Whether text is a date in any order of day and month. A bare year or serial may be data."""
    parts = _parts(text)
    return "first" in parts or (len(parts) > 1 and moment_of(text) is not None)


def date_order(texts: Iterable[str], where: str) -> DateOrder:
    """Whether these dates put the day or the month first, if they show it."""
    dates = {text: _parts(text) for text in texts if "first" in _parts(text)}
    day_first = next((text for text, parts in dates.items() if int(parts["first"]) > 12), None)
    month_first = next((text for text, parts in dates.items() if int(parts["second"]) > 12), None)
    if day_first and month_first:
        raise InputError(f"{where} mixes orders of day and month: {day_first}, {month_first}.")
    if month_first:
        return "month-first"
    unclear = [text for text, parts in dates.items() if int(parts["first"]) != int(parts["second"])]
    # Nobody writes the month first with dots.
    if day_first or all("." in text[:3] for text in unclear):
        return "day-first"
    raise InputError(
        f"{where}: day and month cannot be told apart in {min(unclear)!r}. "
        "Use --date-order day-first or --date-order month-first."
    )


def period_in_name(name: str, every: Grain) -> str:
    """The period in a file's or a sheet's name (loans_2011-12), or else the name itself.

    A name whose dates are in different periods names none of them.
    """
    periods = {moment.label(every) for moment in _dates_in(name)}
    return periods.pop() if len(periods) == 1 else name


def _dates_in(name: str) -> list[Moment]:
    if moment := moment_of(name):
        return [moment]
    starts = [match.start() for match in re.finditer(r"(?<![a-zA-Z])[a-zA-Z]|(?<!\d)\d", name)]
    ends = [match.end() for match in re.finditer(r"\w(?!\d)|[a-zA-Z]", name)]
    dates = {
        range(start, end): moment
        for start in starts
        for end in ends
        if looks_like_date(name[start:end]) and (moment := moment_of(name[start:end]))
    }

    def gives_way(span: range, other: range) -> bool:
        """To a date that holds it, or to a 2024-01 whose year it shares, as in dec_2024-01."""
        if set(span) < set(other):
            return True
        is_iso = re.match(rf"{_YEAR}(-\d\d|[_.]?\d\d$)", name[other.start : other.stop])
        is_named = any(map(str.isalpha, name[span.start : span.stop]))
        shares_year = span.start < other.start < span.stop < other.stop
        return bool(shares_year and is_iso and (is_iso[2][0] == "-" or not is_named))

    return [dates[span] for span in dates if not any(gives_way(span, other) for other in dates)]


def time_zone(name: str) -> dt.tzinfo:
    """A zone by its name, or by its offset as Arrow spells that: +08:00."""
    if re.fullmatch(r"[-+]([01]\d|2[0-3]):?[0-5]\d", name):
        return dt.datetime.strptime(name, "%z").tzinfo or dt.UTC
    return named_time_zone(name)


def named_time_zone(name: str) -> dt.tzinfo:
    # Imported here, because the cell functions load this module and read no zones.
    import zoneinfo

    try:
        return zoneinfo.ZoneInfo(name)
    except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
        hint = did_you_mean(name, sorted(zoneinfo.available_timezones()))
        raise InputError(
            f"The time zone {name!r} is unknown. Name one such as Asia/Shanghai or UTC. "
            f"{hint if hint.endswith('?') else ''}".strip()
        ) from None


def period_order(label: str) -> tuple[Any, ...]:
    """A sort key: by date, or train before test before out-of-time."""
    if moment := moment_of(label):
        return (0, moment.day)
    if re.fullmatch(_NAME, label, re.IGNORECASE):
        return (1, 2, natural_order(str(_MONTHS.index(label[:3].lower()) + 1)))
    ranks = (rank for word, rank in _SAMPLE_ORDER.items() if label.casefold().startswith(word))
    return (1, next(ranks, 2), natural_order(label))


def refuse_counts(labels: Sequence[str], where: str) -> None:
    """Refuse periods that are all bare counts from an epoch, since the epoch is not known."""
    labels = [label for label in labels if label.casefold() not in MISSING_MARKS]
    if not labels or not all(re.fullmatch(r"[0-9]{5,13}(\.[0-9]+)?", label) for label in labels):
        return
    # 2024013123 is an hour of a day.
    if all(len(label) == 10 and moment_of(label[:8]) for label in labels):
        return
    for meaning, span in _COUNTS.items():
        if all(int(float(label)) in span for label in labels):
            raise InputError(
                f"{where}: {labels[0]} is not a date, but may be the {meaning}. "
                "Export the column as dates, such as 2024-01-31."
            )


def check_alike(labels: Sequence[str], where: str) -> None:
    """Refuse dates mixed with words, months mixed with quarters, and dates with no clear year."""
    refuse_counts(labels, where)
    for label in labels:
        if re.fullmatch(rf"\d\d?[-/ ]{_NAME}", label, re.IGNORECASE):
            raise InputError(
                f"{where}: {label!r} could be a year and a month, or a day and a month. "
                "Save the dates with four-digit years."
            )
    kinds = {moment.grain if (moment := moment_of(label)) else "label": label for label in labels}
    if len(kinds) < 2:
        return
    if word := kinds.pop("label", None):
        if len(_dates_in(word[:100])) > 1:
            raise InputError(f"{where}: {word[:100]!r} holds several dates. Keep one in the name.")
        raise InputError(
            f"{where}: {quoted(word)} is not a date, but other periods are, such as "
            f"{min(kinds.values())}. Correct it, or leave its rows out with --missing."
        )
    raise InputError(f"{where}: periods differ in length: {' and '.join(kinds.values())}.")


@dataclass(frozen=True)
class PeriodRange:
    """One period or a range of them, as --baseline names it: 2010-01:2010-12, 2010, train."""

    first: str
    last: str

    @classmethod
    def parse(cls, text: str, option: str = "The baseline") -> "PeriodRange":
        """`option` is what a message calls the range, such as "--periods"."""
        first, _, last = (part.strip() for part in text.replace("：", ":").partition(":"))
        found = cls(first, last or first)
        if period_order(found.last) < period_order(found.first) and not found.holds(found.first):
            raise InputError(f"{option} {text!r} ends before it starts.")
        return found

    def __str__(self) -> str:
        return ":".join(dict.fromkeys((self.first, self.last)))

    @property
    def grain(self) -> Grain:
        """How long a period is, to judge by this range's spelling."""
        first, last = moment_of(self.first), moment_of(self.last)
        if not (first and last) or first.grain == "year":
            return "month"
        ends = (first.day, last.day)
        if first.grain == "day" and all(1 in (d.day, (d + dt.timedelta(1)).day) for d in ends):
            return "month"
        return first.grain

    def holds(self, label: str) -> bool:
        moment, first, last = map(moment_of, (label, self.first, self.last))
        if moment and first and last:
            return first.day <= moment.last_day and moment.day <= last.last_day
        keys = [period_order(text.casefold()) for text in (self.first, label, self.last)]
        return keys == sorted(keys)

    def use_of(self, label: str) -> Literal["baseline", "before", "compared"]:
        """What becomes of a period when this range is the baseline."""
        if self.holds(label):
            return "baseline"
        moment, first = moment_of(label), moment_of(self.first)
        return "before" if moment and first and moment.last_day < first.day else "compared"
