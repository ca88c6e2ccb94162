"""From a settings file and keyword arguments to settings."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from psi_xl.errors import InputError
from psi_xl.files import StrPath
from psi_xl.settings import Settings, read_config
from psi_xl.sources.population import NoSuchColumn


class Options:
    """`arguments` override the file `config`, and both override a scorecard's own bins."""

    def __init__(self, config: StrPath | None, arguments: dict[str, Any]) -> None:
        entries, arguments = read_config(config) if config else {}, dict(arguments)
        self.baseline = entries.pop("baseline", None)
        files = {key: entries.pop(key, None) for key in ("scorecard", "importance")}
        given = {key: arguments.pop(key, None) for key in files}
        self._scorecard, self._importance = (
            files[k] if given[k] is None else given[k] for k in files
        )
        self._changes = [entries, arguments]
        self._lines: dict[str, str] = {}

    def over(self, settings: Settings) -> Settings:
        settings = self._laid_over(settings)
        if self._scorecard is None and self._importance is None:
            return settings
        from psi_xl.baseline.model_files import read_importance, read_scorecard

        for read, given in ((read_scorecard, self._scorecard), (read_importance, self._importance)):
            if given is not None:
                found = read(given, settings)
                settings, self._lines = settings.changed(found.changes), found.lines | self._lines
        return self._laid_over(settings)

    def _laid_over(self, settings: Settings) -> Settings:
        merged = {key: value for change in self._changes for key, value in change.items()}
        for change in self._changes:
            settings = settings.changed(
                merged | {key: change.get(key) for key in ("variables", "rename")}
            )
        return settings

    @contextmanager
    def naming_lines(self) -> Iterator[None]:
        """If the data lacks a variable of the model, say where that was named."""
        try:
            yield
        except NoSuchColumn as error:
            if error.column not in self._lines:
                raise
            raise InputError(f"{self._lines[error.column]}: {error}") from None
