"""What a column's name suggests that it holds. The words are in `templates/column_names.toml`."""

import re
import tomllib
from collections.abc import Iterable
from functools import cache
from typing import Literal

from psi_xl.files import TEMPLATES

Hint = Literal["key", "number", "owner", "personal", "party", "measure", "date", "outcome"]

# Chinese, Japanese and Korean put nothing between words.
_START = r"(?:^|_|(?=[\u3040-\ud7af])|(?<=[\u3040-\ud7af]))"


@cache
def _patterns() -> dict[Hint, re.Pattern[str]]:
    lists = tomllib.loads((TEMPLATES / "column_names.toml").read_text(encoding="utf-8"))
    words = {kind: f"(?:{'|'.join(map(re.escape, found))})" for kind, found in lists.items()}
    owner, key = f"(?:{words['party']}|{words['account']})", f"(?:{words['key']}|{words['number']})"
    extra = rf"(?:{words['outcome_words']}|[\d_])*"
    patterns: dict[Hint, str] = {
        "key": f"{_START}{words['key']}$",
        "number": f"{_START}{words['number']}$",
        "owner": f"{_START}(?:{owner}_?{key}|{key}_{owner}|{words['identifier']}(?:_?{key})?)"
        r"_?\d?$",
        "personal": f"{_START}(?:{words['personal']}|{words['party']}_?{words['name']}"
        rf"|{words['name']}_(?:del?_|do_|du_)?{words['party']})_?\d?$",
        "party": f"^(?:{words['name']}|(?:co|account|card)?_?{words['party']})$",
        "measure": words["measure"],
        "date": f"{_START}{words['date']}$|^{words['date']}_",
        "outcome": f"^{extra}{words['outcome']}{extra}$",
    }
    return {hint: re.compile(pattern) for hint, pattern in patterns.items()}


def plain_name(name: str) -> str:
    """`LoanNo`, `LOAN NO` and `loan#` all become `loan_no`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name.replace("#", " no "))
    return re.sub(r"[\W_]+", "_", spaced).casefold().strip("_")


@cache
def hints_of(name: str) -> frozenset[Hint]:
    spellings = {plain_name(name), plain_name(name.lower())}
    return frozenset(
        hint for hint, pattern in _patterns().items() if any(map(pattern.search, spellings))
    )


def is_named_as_key(name: str) -> bool:
    return bool(hints_of(name) & {"key", "number", "owner"})


def likely_outcomes(names: Iterable[str]) -> list[str]:
    return [name for name in names if "outcome" in hints_of(name)]
