"""Numbers as people write them, and numbers written for people."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Literal

DecimalMark = Literal[".", ","]

# These mean "missing" among numbers. In a text column they are levels like any other.
MISSING_MARKS = frozenset(
    {"na", "n/a", "n.a.", "#n/a", "<na>", "null", "\\n", "nan", "none", ".", "-", "--", "–", "—"}
)
_WORDS = {"true": 1.0, "false": 0.0}
_CURRENCY = r"(?:[$€£¥￥₹元]|US\$|HK\$|USD|EUR|GBP|CNY|RMB)"
_TYPOGRAPHY = str.maketrans("０１２３４５６７８９．，－−％（）\xa0\u202f’", "0123456789.,--%()  '")


def _pattern(decimal: str, grouping: str) -> re.Pattern[str]:
    point = re.escape(decimal)
    whole = rf"[1-9]\d{{0,2}}(?:[{grouping}]\d{{2}})*(?:[{grouping}]\d{{3}})+|\d+"
    digits = rf"(?:(?:{whole})(?:{point}\d*)?|{point}\d+)(?:e[-+]?\d{{1,3}})?|inf(?:inity)?"
    return re.compile(
        rf"([-+]?) ?{_CURRENCY}? ?(\(?) ?{_CURRENCY}? ?(-?)({digits}) ?(%?) ?{_CURRENCY}?(\)?)",
        re.IGNORECASE,
    )


_PATTERNS = {".": _pattern(".", ", '"), ",": _pattern(",", ". '")}
_PLAIN = {".": str.maketrans("", "", ", '"), ",": str.maketrans(",", ".", ". '")}


def parse_number(text: str, decimal: DecimalMark = ".") -> float | None:
    """The number that `text` spells, NaN for a mark of a missing value, or None for a word.

    >>> [parse_number(text) for text in ("1,200.50", "$1,200", "(300)", "13.5%", "N/A", "rent")]
    [1200.5, 1200.0, -300.0, 0.135, nan, None]
    """
    match = _PATTERNS[decimal].fullmatch(text if text.isascii() else text.translate(_TYPOGRAPHY))
    if match is None:
        word = text.casefold()
        return float("nan") if word in MISSING_MARKS else _WORDS.get(word)
    sign, opened, inner_sign, digits, percent, closed = match.groups()
    if bool(opened) != bool(closed):
        return None
    plain = digits.translate(_PLAIN[decimal])
    # 13.3 / 100 in floats is not the 0.133 that a clean file holds.
    number = float(Decimal(plain).scaleb(-2) if percent else plain)
    return -number if opened or "-" in (sign, inner_sign) else number


def is_code(text: str) -> bool:
    """Whether digits would lose something as a number: a leading zero, or their last places."""
    return text.isdigit() and ((text[0] == "0" and len(text) > 1) or len(text) > 17)


def number_text(number: float) -> str:
    """A number as a spreadsheet shows it, so that 36 and 36.0 are one level."""
    return f"{number + 0.0:.15g}"


def brief_texts(numbers: Sequence[float]) -> list[str]:
    """Numbers in as few digits as keep them apart, but never under 4 or short of the point."""
    for digits in range(4, 16):
        texts = [f"{n + 0.0:.{min(15, max(digits, len(f'{abs(n):.0f}')))}g}" for n in numbers]
        if len(set(texts)) == len(texts):
            break
    return texts
