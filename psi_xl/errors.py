"""The errors that psi-xl raises on purpose. Each message names its cause."""

import re
from collections.abc import Iterable


class PsiXlError(Exception):
    """Anything that the user can put right."""


class InputError(PsiXlError, ValueError):
    """An argument, a setting or the data cannot be used."""


class FileError(PsiXlError, OSError):
    """A file or a database cannot be read or written."""


def did_you_mean(wrong: str, known: Iterable[str]) -> str:
    """A sentence to end a message with: the nearest known name, or else the known names."""
    from difflib import get_close_matches

    names = {name.casefold(): name for name in known}
    if nearest := get_close_matches(wrong.casefold(), names, n=1):
        return f"Did you mean {names[nearest[0]]!r}?"
    return f"Choose from: {some_of(names.values())}."


def quoted(cell: str) -> str:
    """A cell for a message. Messages get logged, so what may be personal is only described."""
    if len(cell) > 24 or len(cell.split()) > 3 or re.search(r"@|\d{5}|\d{3}\D\d{4}", cell):
        return f"'{cell[:2]}…' ({len(cell):,} characters)"
    return repr(cell)


def some_of(names: Iterable[str], most: int = 24) -> str:
    """Names in a row, with the middle of a long list left out."""
    shown = list(names)
    if len(shown) > most:
        shown[most // 2 : -(most // 2)] = ["..."]
    return ", ".join(shown)
