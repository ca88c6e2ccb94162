"""What the pack keeps of each workbook. Only one is open at a time."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from psi_xl.analysis.finding_text import FindingText
from psi_xl.analysis.lights import lights_of
from psi_xl.analysis.results import Results
from psi_xl.analysis.review import SIGN_OFF_FIELDS, as_date, number_findings, reviewed
from psi_xl.errors import PsiXlError
from psi_xl.history.stored import History
from psi_xl.sources.periods import Moment, moment_of, period_order
from psi_xl.sources.population import Progress
from psi_xl.sources.table import sha256
from psi_xl.wording import Language, words_for
from psi_xl.workbook.audit import audit
from psi_xl.workbook.loading import read_history
from psi_xl.workbook.stored import StoredBook

_PERIODS, _VARIABLES, _DIFFERENCES = 12, 5, 5


@dataclass
class Model:
    """The JSON has these fields. One whose workbook cannot be read has only its `damage`."""

    model: str
    workbook: str
    sha256: str | None
    damage: str | None = None
    differences: list[str] = field(default_factory=list)
    out_of_date: bool = False
    # Other workbooks of this model, which are older.
    earlier: list[str] = field(default_factory=list)
    period: str | None = None
    baseline: str | None = None
    lights: dict[str, str | None] = field(default_factory=dict)
    findings: list[dict[str, Any]] = field(default_factory=list)
    overdue: int = 0
    owner: str | None = None
    sign_off: dict[str, str | None] = field(default_factory=dict)
    comment: str | None = None
    # The PSI from which to watch.
    watch: float | None = None
    periods: list[str] = field(default_factory=list)
    # The PSI in each of `periods`: of the score, then of the variables at the top of the Summary.
    trend: dict[str, list[float | None]] = field(default_factory=dict)

    @property
    def open_findings(self) -> list[dict[str, Any]]:
        return [finding for finding in self.findings if finding["state"] == "open"]

    @property
    def level(self) -> str | None:
        """What `--fail-on` goes by."""
        levels = {finding["level"] for finding in self.open_findings}
        if self.damage or self.differences or "act" in levels:
            return "act"
        return "watch" if levels or self.out_of_date else None


def read_models(paths: Sequence[Path], language: Language, progress: Progress) -> list[Model]:
    """The newest workbook of each model, and every one that is damaged, by name."""
    newest: dict[object, tuple[tuple[Any, ...], Model]] = {}
    # Later months usually have later names, so most older ones need not be checked.
    for done, path in enumerate(sorted(paths, reverse=True)):
        progress("Checking", done, len(paths))
        try:
            book = StoredBook(path)
            key, age = _identity(book.history), _age(book.history, path)
            if key in newest and age <= newest[key][0]:
                newest[key][1].earlier.append(path.name)
                continue
            model = _read(book, language)
            model.earlier = (
                [newest[key][1].workbook, *newest[key][1].earlier] if key in newest else []
            )
            newest[key] = age, model
        except PsiXlError as error:
            newest[path] = (), Model(path.stem, path.name, sha256(path), str(error))
    models = sorted((model for _, model in newest.values()), key=lambda model: model.model)
    _mark_out_of_date(models)
    return models


def _identity(history: History) -> object:
    """Its name and first variables. With no name, its first baseline's counts stand in."""
    baseline = history.baseline_series[0].baseline
    tallies = baseline.sample.whole.tallies
    counts = () if history.settings.model else tuple(n for t in tallies.values() for n in t.counts)
    return history.settings.model, frozenset(tallies), counts


def _age(history: History, path: Path) -> tuple[Any, ...]:
    return period_order(history.current.labels[-1]), len(history.runs), path.stat().st_mtime


def _read(book: StoredBook, language: Language) -> Model:
    name, digest = book.history.settings.model or book.path.stem, sha256(book.path)
    model = Model(
        name, book.path.name, digest, differences=list(map(str, audit(book)[:_DIFFERENCES]))
    )
    if missing := book.missing_sheets():
        model.damage = str(missing[0])
        return model
    try:
        loaded = read_history(book)
    except PsiXlError as error:
        model.damage = str(error)
        return model
    history, review, results = loaded.history, loaded.review, Results(loaded.history)
    number_findings(results, review)
    text, findings = (
        FindingText(results, words_for(language, dated=history.dated)),
        reviewed(results, review),
    )
    model.period, model.baseline = history.current.labels[-1], history.current.baseline.sample.label
    model.lights, model.overdue = lights_of(results), sum(each.is_overdue for each in findings)
    model.findings = [
        text.record(each) | {"headline": text.headline(each.finding), "remark": text.remark(each)}
        for each in findings
        if each.state != "ended" or each.is_overdue
    ]
    signed = [s.typed for s in review.sign_offs if s.period == model.period][:1]
    model.sign_off = {
        key: _text(value)
        for typed in signed
        for key, value in zip(SIGN_OFF_FIELDS, typed, strict=True)
    }
    owners = dict.fromkeys(finding["owner"] for finding in model.findings if finding["owner"])
    model.owner, model.comment = (
        ", ".join(owners) or model.sign_off.get("preparer"),
        _text(review.comment),
    )
    names = dict.fromkeys(
        [
            *filter(None, [history.score_of(history.current)]),
            *(r.variable for r in results.ranked()),
        ]
    )
    model.periods, model.watch = history.current.labels[-_PERIODS:], history.settings.watch
    for name in list(names)[:_VARIABLES]:
        model.trend[history.label(name)] = results.by_key[results.current, None, name].values(
            "psi"
        )[-_PERIODS:]
    return model


def _text(typed: object) -> str | None:
    return None if typed is None else str(as_date(typed) if isinstance(typed, dt.date) else typed)


def _mark_out_of_date(models: Sequence[Model]) -> None:
    """A model is behind if its next period would have ended by the newest that any model has."""
    dated = [(model, moment) for model in models if (moment := moment_of(model.period or ""))]
    for model, moment in dated:
        following = Moment(moment.last_day + dt.timedelta(1), moment.grain)
        model.out_of_date = following.last_day <= max(other.last_day for _, other in dated)
