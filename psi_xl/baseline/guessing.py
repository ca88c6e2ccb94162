"""Which columns are plainly identifiers, names or dates. A column in doubt is monitored."""

import re

import numpy as np

from psi_xl import limits
from psi_xl.baseline.column_names import hints_of, is_named_as_key, plain_name
from psi_xl.kernel.column import Floats
from psi_xl.kernel.fit import NumberProfile
from psi_xl.kernel.levels import TextProfile
from psi_xl.kernel.numerals import number_text
from psi_xl.kernel.precision import FEW_ROWS
from psi_xl.sources.periods import looks_like_date
from psi_xl.sources.population import Profile, Unfit

# A list of products or of kinds of customer is no longer than this.
_FEW_CODES = 15
# Telephone, card and national numbers have this many digits. Amounts that do are round.
_LONG_DIGITS = 10
_KEY_DIGITS = 7
_NEARLY_ALL = 0.9
_ROW_NUMBERS = re.compile(r"unnamed_\d+|index")
# 5.2.10 is a version. A date with dots has two digits in each part, or a full year.
_VERSION = re.compile(r"(?!\d\d\.\d\d\.\d\d$)\d\d?\.\d\d?\.\d\d?")
# Months, years, and a spreadsheet's days from 1955 to 2064.
_DATE_RANGES = ((1, 12), (1900, 2100), (20_000, 60_000))


def reason_to_leave_out(name: str, profile: Profile) -> str | None:
    """A key of the wording's `[left_out]`, or None for a column to monitor."""
    if isinstance(profile, NumberProfile):
        return _numbers(name, profile)
    if isinstance(profile, TextProfile):
        return _text(name, profile)
    return profile.reason if isinstance(profile, Unfit) else None


def _numbers(name: str, profile: NumberProfile) -> str | None:
    sample, hints = profile.sample, hints_of(name)
    if not len(sample.finite):
        return None
    probes = sample.at_ranks([sample.total * step / 20 for step in range(20)])
    if "date" in hints and "measure" not in hints and _could_be_dates(name, probes[2:]):
        return "date"
    if not np.isfinite(probes).all() or (probes % 1).any():
        return None
    digits = np.floor(np.log10(np.maximum(np.abs(probes), 1))) + 1
    is_varied = profile.distinct > max(_FEW_CODES, profile.rows / 2)
    is_long = np.median(digits) >= 4
    if (
        (_ROW_NUMBERS.fullmatch(plain_name(name)) and profile.distinct > profile.rows / 2)
        or ("owner" in hints and (profile.distinct > _FEW_CODES or digits[-1] >= 7))
        or (is_varied and ("key" in hints or ("number" in hints and is_long)))
    ):
        return "identifier"
    if "measure" in hints:
        return None
    if all(looks_like_date(number_text(probe)) for probe in probes[2:]):
        return "date"
    has_long_digits = digits.min() == digits.max() >= _LONG_DIGITS and (probes % 100).all()
    # Measured numbers collide by chance, as birthdays do. Numbers that are handed out never do.
    rows = profile.rows
    collisions = rows * rows / (2 * (probes[-1] - probes[1] + 1))
    never_collide = collisions > 15 and rows - profile.distinct < min(collisions, rows) / 50
    # Or they come again and again where chance would hardly repeat one, as customers do.
    is_key_like = digits.min() == digits.max() >= _KEY_DIGITS and (probes % 100 > 0).mean() > 0.8
    recur = is_key_like and _FEW_CODES < profile.distinct < rows / FEW_ROWS and collisions < rows
    return "identifier" if has_long_digits or never_collide or recur else None


def _could_be_dates(name: str, probes: Floats) -> bool:
    """`month` may run from 1 to 12, but `visits_last_month` is a count."""
    ranges = _DATE_RANGES[1:] if "_" in plain_name(name) else _DATE_RANGES
    return any(low <= probes[0] and probes[-1] <= high for low, high in ranges)


def _text(name: str, profile: TextProfile) -> str | None:
    levels, hints = profile.rows, hints_of(name)
    commonest = sorted(levels, key=lambda level: (-levels[level], level))[:200]
    dates = sum(looks_like_date(level) and not _VERSION.fullmatch(level) for level in commonest)
    if dates > 0.8 * len(commonest):
        return "date"
    are_addresses = sum("@" in level[1:] for level in commonest) > len(commonest) / 2
    if ("party" in hints and len(levels) > _FEW_CODES) or (
        len(levels) > 4 and ("personal" in hints or are_addresses)
    ):
        return "personal"
    once = [level for level, rows in levels.items() if rows == 1]
    unique = len(once) / max(sum(levels.values()), 1)
    if len(once) > _FEW_CODES and unique > (0.5 if is_named_as_key(name) else _NEARLY_ALL):
        return "free_text" if sum(" " in level for level in once) > len(once) / 2 else "identifier"
    # In monthly snapshots a customer has one row in each period, and never two.
    returning = sum(
        rows == profile.spread.get(level) and rows >= max(FEW_ROWS, profile.periods / 2)
        for level, rows in levels.items()
    )
    if ("owner" in hints and len(levels) > _FEW_CODES) or returning > max(4, len(levels) / 2):
        return "identifier"
    return "many_levels" if len(levels) > limits.LEVELS.most else None
