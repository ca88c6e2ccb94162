"""The add-in's words in the language of the user who installs it."""

import re
import tomllib
from collections.abc import Callable
from functools import cache

from psi_xl.files import TEMPLATES
from psi_xl.wording import user_language


@cache
def _chinese() -> dict[str, str]:
    return tomllib.loads((TEMPLATES / "addin" / "zh.toml").read_text(encoding="utf-8"))


def translated(english: str) -> str:
    return _chinese().get(english, english) if user_language() == "zh" else english


def with_translations(source: str, quote: Callable[[str], str]) -> str:
    """VBA or XML, with each quoted text that has a translation replaced by it."""

    def replace(found: re.Match[str]) -> str:
        return found[0] if (text := translated(found[1])) == found[1] else quote(text)

    return re.sub(r'"([^"\n]*)"', replace, source)
