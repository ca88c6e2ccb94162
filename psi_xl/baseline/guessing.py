"""Which columns are worth monitoring. Identifiers, names, free text and dates are not."""

import numpy as np

from psi_xl import limits
from psi_xl.baseline.column_names import hints_of, is_named_as_key, plain_name
from psi_xl.kernel.column import Floats
from psi_xl.kernel.fit import MOST_LEVELS
from psi_xl.kernel.numerals import number_text
from psi_xl.sources.periods import looks_like_date
from psi_xl.sources.population import NumberProfile, Profile, TextProfile, Unfit

_ROW_NUMBERS = ("unnamed_0", "index")
# A list of products or of kinds of customer is no longer than this.
_FEW_CODES = 15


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
    if "date" in hints and "measure" not in hints and _could_be_dates(name, probes):
        return "date"
    if not np.isfinite(probes).all() or (probes % 1).any():
        return None
    usual_digits = np.median(_digits(probes))
    is_varied = profile.distinct > max(10, min(50, profile.rows / 2))
    has_many = is_varied or (usual_digits >= 6 and profile.distinct > _FEW_CODES)
    if plain_name(name) in _ROW_NUMBERS or ("key" in hints and has_many):
        return "identifier"
    if "measure" in hints:
        return None
    if hints & {"numbered", "account"} and usual_digits >= 4 and has_many:
        return "identifier"
    if all(looks_like_date(number_text(probe)) for probe in probes[2:]):
        return "date"
    return "identifier" if _look_assigned(probes, profile) else None


def _could_be_dates(name: str, probes: Floats) -> bool:
    """A `period` of 12, 24 and 36 is a loan's term, and `days_from_date` is a count."""
    plain = plain_name(name)
    greatest = {"month": 12, "period": 0}.get(plain, 0 if "_" in plain else np.inf)
    return bool(probes[10] > 1900 or probes[-1] <= greatest)


def _digits(numbers: Floats) -> Floats:
    return np.asarray(np.floor(np.log10(np.maximum(np.abs(numbers), 1))) + 1)


def _look_assigned(probes: Floats, profile: NumberProfile) -> bool:
    """Whether whole numbers were handed out rather than measured. `probes` are every 5% of them."""
    rows, distinct, digits = profile.rows, profile.distinct, _digits(probes)
    if (probes % 100 == 0).mean() > 0.5 and distinct < rows:
        return False
    usual_digits = np.median(digits)
    if usual_digits >= 13:
        return True
    if (digits[digits > 1] == usual_digits).all():
        # Amounts thin out into a long tail.
        middle = probes[15] - probes[5]
        has_tail = (
            profile.sample.finite[-1] - probes[15] > middle or probes[5] - probes[1] > 0.6 * middle
        )
        is_flat = not has_tail and distinct > _FEW_CODES
        if (usual_digits >= 8 and distinct > 5) or (usual_digits == 7 and is_flat):
            return True
    # Measured numbers collide by chance, as birthdays do. Assigned ones never collide.
    collisions = rows * rows / (2 * (probes[-1] - probes[1] + 1))
    return bool(collisions > 15 and rows - distinct < min(collisions, rows) / 50)


def _text(name: str, profile: TextProfile) -> str | None:
    levels, rows, hints = profile.rows, sum(profile.rows.values()), hints_of(name)
    commonest = sorted(levels, key=lambda level: (-levels[level], level))[:200]
    own = profile.held_by_one()
    if sum(map(looks_like_date, commonest)) > 0.8 * len(commonest):
        return "date"
    are_many = len(levels) > _FEW_CODES or len(own) > len(levels) / 2
    if len(levels) > 4 and (
        "person" in hints
        or ("party" in hints and are_many)
        or sum("@" in level[1:] for level in commonest) > 4
    ):
        return "personal"
    sentences = sum(
        len(level.split()) > 4 or (len(level) > 10 and not level.isascii()) for level in own
    )
    if sentences > max(2, len(levels) / 4) or ("prose" in hints and len(own) > len(levels) / 4):
        return "free_text"
    long_numbers = sum(sum(map(str.isdigit, level)) >= 7 and level.count("-") != 1 for level in own)
    if (
        (is_named_as_key(name) and len(levels) > max(4, min(50, rows / 20)))
        or long_numbers > max(2, len(levels) / 4)
        or len(own) > max(len(levels) / 2, min(20, rows / 2))
    ):
        return "identifier"
    covered = sum(levels[level] for level in commonest[:MOST_LEVELS]) / max(rows, 1)
    is_scattered = len(levels) > 200 and covered < 1 / 4
    # Borrowers with a few loans each come back in most periods, with a few rows in each.
    visits = sum(profile.spread.get(level, 1) for level in levels)
    are_borrowers = covered < 3 / 4 and max(rows / 4, profile.periods * len(levels) / 2) <= visits
    is_unfit = is_scattered or are_borrowers or len(levels) > limits.LEVELS.most
    return "many_levels" if is_unfit else None
