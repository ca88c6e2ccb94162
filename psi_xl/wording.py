"""The words of the workbook and of alerts, kept once for each language in `templates/`."""

import os
import sys
import tomllib
from functools import cache
from typing import Any, Literal

from psi_xl.files import TEMPLATES

Language = Literal["en", "zh"]


class Words:
    """`words("summary.title", model=...)` is that entry with its blanks filled in."""

    def __init__(self, tables: dict[str, dict[str, str]]) -> None:
        self.tables = tables
        self.headers = tables["figure"] | tables["column"]

    def template(self, key: str) -> str:
        table, _, name = key.partition(".")
        return self.tables[table][name]

    def __call__(self, key: str, /, **blanks: Any) -> str:
        return self.template(key).format(**blanks)


@cache
def words_for(language: Language, *, dated: bool = True) -> Words:
    """Without a time axis, the entries under `[samples]` replace those that speak of periods."""
    tables = tomllib.loads((TEMPLATES / f"{language}.toml").read_text(encoding="utf-8"))
    for table, entries in tables.pop("samples").items():
        tables[table] |= {} if dated else entries
    return Words(tables)


def user_language() -> Language:
    """That of PSI_XL_LANG, or else the system's. A workbook has a language of its own."""
    names = (os.environ.get(key) for key in ("PSI_XL_LANG", "LC_ALL", "LC_MESSAGES", "LANG"))
    name = next(filter(None, names), "")
    if sys.platform == "win32" and not os.environ.get("PSI_XL_LANG"):
        import ctypes
        import locale

        name = locale.windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage(), "")
    return "zh" if name.lower().startswith("zh") else "en"


def stage_in_words(stage: str, done: int) -> str:
    """What a progress bar says, in the user's language."""
    name = words_for(user_language()).tables["stage"].get(stage, stage)
    return f"{name} {done:,}" if done else name
