"""The monthly cycle in Python: `report`, `update` and `load`."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from psi_xl import __version__
from psi_xl.analysis.finding_text import FindingText
from psi_xl.analysis.findings.model import track_model
from psi_xl.analysis.findings.search import search
from psi_xl.analysis.lights import lights_of
from psi_xl.analysis.performance import measured_samples
from psi_xl.analysis.results import Result, Results
from psi_xl.analysis.review import Review, Reviewed, number_findings, reviewed
from psi_xl.analysis.sentences import Sentences
from psi_xl.analysis.verdict import Alert, alerts_of
from psi_xl.api.options import Options
from psi_xl.baseline.points import check_points, with_points_by_name
from psi_xl.errors import InputError
from psi_xl.files import StrPath, check_target, write_whole
from psi_xl.history import updating
from psi_xl.history.dataset import Dataset
from psi_xl.history.embedding import Values
from psi_xl.history.finding import Finding
from psi_xl.history.late_outcomes import add_outcomes
from psi_xl.history.saved_baseline import baseline_json, parse_baseline
from psi_xl.history.setting_changes import check_renames, events_of, refuse_new_bins
from psi_xl.history.stored import History, SavedBaseline
from psi_xl.settings import Settings
from psi_xl.sources.periods import PeriodRange, moment_of, period_in_name
from psi_xl.sources.population import Event, Progress, ReadOptions, no_progress
from psi_xl.wording import Language, words_for

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class Report:
    """A baseline, every period compared with it, and what people noted. `save` writes it."""

    history: History
    values: Values
    review: Review
    # The workbook that was loaded, which must not be written over.
    origin: Path | None = None
    # Edits found in the loaded workbook, to be logged by the next run or save.
    pending: list[Event] = field(default_factory=list)

    def __repr__(self) -> str:
        series = self.history.current
        return (
            f"<Report of {len(series.baseline.variables)} variables and {len(series.periods)} "
            f"periods to {series.labels[-1]}, against {series.baseline.sample.label}>"
        )

    @cached_property
    def analysis(self) -> Results:
        return Results(self.history)

    @property
    def results(self) -> "pd.DataFrame":
        """The whole history, with a row for each variable, period and segment."""
        import pandas as pd

        return pd.DataFrame(Sentences(self.history).records(self.analysis.in_force()))

    @cached_property
    def reviewed(self) -> list[Reviewed]:
        return reviewed(self.analysis, self.review)

    def text(self, language: Language | None = None) -> FindingText:
        words = words_for(language or self.history.settings.lang, dated=self.history.dated)
        return FindingText(self.analysis, words)

    @property
    def findings(self) -> list[dict[str, Any]]:
        """The findings that stand in the newest period, weightiest first, as the JSON has them."""
        return [self.text().record(each) for each in self.reviewed if each.state != "ended"]

    @property
    def lights(self) -> dict[str, str | None]:
        """Stability, data, discrimination and calibration. None where one cannot be judged."""
        return lights_of(self.analysis)

    @property
    def alarms(self) -> list[Finding]:
        """What `--fail-on` and `--notify` go by: findings that are open, or that an update met."""
        runs = self.history.runs
        met = runs[-1].periods if len(self.history.data_runs) > 1 else ()
        return [
            each.finding
            for each in self.reviewed
            if each.state == "open"
            or (
                each.state == "ended"
                and each.finding.cause.period in met
                and not each.finding.acceptance
                and not each.finding.joined
            )
        ]

    @cached_property
    def alerts(self) -> list[Alert]:
        """The last run's breaches, faults in the data and unjudged variables, worst first.

        That is in the periods that an update added, or else in those of the Summary's verdict.
        """
        return alerts_of(self.analysis)

    @property
    def breaches(self) -> list[Result]:
        """The `alerts` whose status is `watch` or `act`."""
        return [alert for alert in self.alerts if isinstance(alert, Result) and alert.is_breach]

    @property
    def notices(self) -> list[str]:
        """What the last run left out or changed, in sentences."""
        return self.notices_in("en")

    def notices_in(self, language: Language) -> list[str]:
        words, used = words_for(language), ("baseline", "compared")
        run = next(run for run in reversed(self.history.runs) if run.inputs)
        return [
            *(f"{words(f'rows.{use}')}: {n:,}" for use, n in run.rows.items() if use not in used),
            *(words(f"event.{event.kind}", **event.blanks) for event in run.events + self.pending),
        ]

    def to_dict(self) -> dict[str, Any]:
        """What `--json` writes."""
        history, sentences = self.history, Sentences(self.history)
        series, run = history.current, history.data_runs[-1]
        return {
            "version": __version__,
            "model": history.settings.model,
            "baseline": series.baseline.sample.label,
            "baseline_rows": series.baseline.sample.whole.size.rows,
            "period": series.labels[-1],
            "lights": self.lights,
            "findings": self.findings,
            "results": sentences.records(self.analysis.in_force()),
            "overlap": sentences.records(self.analysis.superseded()),
            "performance": [sample.record() for sample in measured_samples(history)],
            "left_out": history.left_out,
            "inputs": msgspec.to_builtins(run.inputs),
            "rows": run.rows,
            "notices": self.notices,
        }

    def save(self, path: StrPath, *, force: bool = False) -> Path:
        """Write the workbook, whole or not at all. `force` replaces a file that is there."""
        from psi_xl.workbook.build import build_workbook

        target = Path(path)
        check_workbook_name(target)
        origin = self.origin
        if origin and origin.exists() and target.exists() and target.samefile(origin):
            raise InputError(f"{target} is the workbook that was read. Save under another name.")
        check_target(target, force=force)
        results = self.analysis
        if self.pending:
            runs = [*self.history.runs, updating.new_run(self.pending)]
            results = Results(msgspec.structs.replace(self.history, runs=runs))
        write_whole(target, build_workbook(results, self.values, self.review), force=force)
        return target

    def save_baseline(self, path: StrPath, *, force: bool = False) -> Path:
        """Write the frozen bins and the baseline's counts as JSON, for use as `baseline`."""
        write_whole(Path(path), baseline_json(self.history), force=force)
        return Path(path)


def check_workbook_name(path: Path) -> None:
    if path.suffix.lower() != ".xlsx":
        raise InputError(f"The workbook's name must end in .xlsx, but it is {path.name!r}.")


def _reading(settings: Settings, periods: str | None, progress: Progress) -> ReadOptions:
    chosen = None if periods is None else PeriodRange.parse(str(periods), "--periods")
    return settings.reading(periods=chosen, progress=progress)


def report(
    data: Any,
    *,
    baseline: Any = None,
    periods: str | None = None,
    config: StrPath | None = None,
    progress: Progress = no_progress,
    **options: Any,
) -> Report:
    """Compare each period of `data` with a baseline.

    `data` is a DataFrame, a path or glob, a list of these, a dict of them by period, or a
    database table. `baseline` is a period, a range such as "2010-01:2010-12", other data, or a
    saved baseline. `periods` limits the periods to compare. `options` are the keys of
    `monitor.toml`, and override `config`.

        report(loans, period="issue_d", baseline="2010-01:2010-12").save("2011-12.xlsx")
    """
    chosen = Options(config, options)
    given, start = parse_baseline(chosen.baseline if baseline is None else baseline), Settings()
    if isinstance(given, SavedBaseline):
        start = _for_new_data(given.settings)
        settings = chosen.over(start)
        refuse_new_bins(given.settings, settings)
        given = given.baseline
    else:
        settings = chosen.over(start)
        grain = given.grain if isinstance(given, PeriodRange) else "month"
        settings.every = settings.every or grain
    with chosen.naming_lines():
        history, values, datasets = updating.start(
            data, given, settings, _reading(settings, periods, progress)
        )
    check_points(history.current.baseline.variables, settings, start)
    return _recorded(
        Report(history, values, Review().awaiting(history.current.labels[-1])), datasets
    )


def _recorded(found: Report, datasets: list[Dataset]) -> Report:
    """A report with the findings of its last run."""
    history, periods = found.history, found.history.runs[-1].periods
    if periods:
        search(found.analysis, datasets, periods)
    track_model(history)
    number_findings(found.analysis, found.review, periods if len(history.data_runs) > 1 else ())
    return found


def _for_new_data(settings: Settings) -> Settings:
    """Sheets that were read for their periods are not those to read next time."""
    is_one_table = len(settings.sheets) == 1 and not moment_of(
        period_in_name(settings.sheets[0], "day")
    )
    return settings if is_one_table else msgspec.structs.replace(settings, sheets=[])


def load(path: StrPath) -> Report:
    """The workbook at `path`, with the notes and thresholds that were typed in it.

    load("2012-01.xlsx").findings
    """
    found = _loaded(path)
    number_findings(found.analysis, found.review)
    return found


def _loaded(path: StrPath) -> Report:
    """Findings that were made from a format 1 workbook's counts have no numbers yet."""
    from psi_xl.workbook.loading import load_workbook

    origin = Path(path).resolve() if Path(path).exists() else Path(path)
    loaded = load_workbook(origin)
    return Report(loaded.history, loaded.values, loaded.review, origin, loaded.events)


def update(
    last: Report | StrPath,
    data: Any,
    *,
    outcomes: bool = False,
    restate: bool = False,
    discard: bool = False,
    rebaseline: Any = None,
    overlap: int = updating.OVERLAP,
    periods: str | None = None,
    config: StrPath | None = None,
    progress: Progress = no_progress,
    **options: Any,
) -> Report:
    """`last` with the periods of `data` added, on its frozen bins and saved settings.

    With `outcomes`, `data` has only the period, the score and the outcome of earlier periods.
    `restate` lets `data` replace periods that are there, and `discard` lets it do so with far
    fewer rows, variables or outcomes. `rebaseline` names a new baseline, as `baseline` does for
    `report`; the old one runs beside it for `overlap` periods.

        update("2011-12.xlsx", january).save("2012-01.xlsx")
    """
    before = last if isinstance(last, Report) else _loaded(last)
    saved = before.history.settings
    if outcomes:
        if restate or rebaseline is not None:
            raise InputError(
                "outcomes cannot go with restate or rebaseline. Take one step at a time."
            )
        settings = Options(config, options).over(_for_new_data(saved))
        return _with_outcomes(
            before, data, settings, _reading(settings, periods, progress), discard
        )
    given = parse_baseline(rebaseline)
    start = _for_new_data(given.settings if isinstance(given, SavedBaseline) else saved)
    if isinstance(given, SavedBaseline):
        known = {variable.name for variable in given.baseline.variables}
        renames = {} if known & set(saved.rename.values()) else saved.rename
        start = msgspec.structs.replace(start, rename=renames | start.rename, lang=saved.lang)
    elif given is not None:
        start = with_points_by_name(start, before.history.current.baseline.variables)
    chosen = Options(config, options)
    settings = chosen.over(start)
    if given is None or isinstance(given, SavedBaseline):
        refuse_new_bins(start, settings)
    if settings.weight != saved.weight:
        raise InputError("weight cannot change in an update. Start a new report to change it.")
    if overlap < 0:
        raise InputError(f"overlap must be 0 or more, not {overlap}.")
    if discard and not (restate or given is not None):
        raise InputError(
            "discard needs restate, rebaseline or outcomes: nothing else can discard anything."
        )
    check_renames(before.history, settings)
    new_baseline = given.baseline if isinstance(given, SavedBaseline) else given
    with chosen.naming_lines():
        history, values, datasets = updating.extend(
            before.history,
            before.values,
            data,
            settings,
            replace(_reading(settings, periods, progress), period_may_be_in_name=True),
            updating.Changes(restate, discard, new_baseline, overlap),
        )
    check_points(history.current.baseline.variables, settings, start)
    logged = saved if isinstance(given, SavedBaseline) else start
    history.runs[-1].events += [*before.pending, *events_of(logged, settings)]
    review = before.review.awaiting(history.current.labels[-1])
    return _recorded(Report(history, values, review, before.origin), datasets)


def _with_outcomes(
    before: Report, data: Any, settings: Settings, reading: ReadOptions, discard: bool
) -> Report:
    saved = before.history.settings
    # A history that had no outcomes may name them now.
    named = (
        {} if saved.target else {key: getattr(settings, key) for key in ("target", "bad", "good")}
    )
    refuse_new_bins(msgspec.structs.replace(saved, **named), settings)
    history = add_outcomes(
        before.history,
        data,
        settings,
        replace(reading, period_may_be_in_name=True),
        discard=discard,
    )
    history.judged_by = history.judged_by or saved
    history.runs[-1].events += [*before.pending, *events_of(saved, history.settings)]
    return _recorded(Report(history, before.values, before.review, before.origin), [])
