"""The committee pack, in Python."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from psi_xl import __version__, limits
from psi_xl.api.reports import check_workbook_name
from psi_xl.errors import InputError
from psi_xl.files import StrPath, write_whole
from psi_xl.settings import Settings
from psi_xl.sources.opening import paths_of
from psi_xl.sources.population import Progress, no_progress
from psi_xl.wording import Language, words_for
from psi_xl.workbook.pack.models import Model, read_models
from psi_xl.workbook.pack.pages import build_pack


@dataclass(frozen=True, repr=False)
class Pack:
    """What the newest workbook of each model says. `save` writes it."""

    models: list[Model]
    lang: Language
    sources: list[Path]

    def to_dict(self) -> dict[str, Any]:
        """What `--json` writes."""
        models = [
            asdict(m) | {"verified": not (m.damage or m.differences), "level": m.level}
            for m in self.models
        ]
        return {"version": __version__, "models": models}

    def save(self, path: StrPath, *, force: bool = False) -> Path:
        """Write the pack, whole or not at all. `force` replaces a file that is there."""
        check_workbook_name(target := Path(path))
        if target.resolve() in self.sources:
            raise InputError(
                f"{target} is one of the workbooks that were read. Save the pack elsewhere."
            )
        write_whole(target, build_pack(self.models, words_for(self.lang)), force=force)
        return target


def pack(
    books: StrPath | Sequence[StrPath], *, lang: str = "en", progress: Progress = no_progress
) -> Pack:
    """Gather monitoring workbooks for a committee, and check each as `verify` does.

    `books` is a path or a glob, or a list of these. `lang` is "en" or "zh".

        pack("models/*.xlsx").save("committee.xlsx")
    """
    names = [books] if isinstance(books, str | os.PathLike) else books
    paths = list(
        dict.fromkeys(path.resolve() for name in names for path in paths_of(os.fspath(name)))
    )
    if not paths:
        raise InputError("books is empty: name at least one workbook.")
    limits.PACKED_BOOKS.check(len(paths))
    language = Settings().changed({"lang": lang}).lang
    return Pack(read_models(paths, language, progress), language, paths)
