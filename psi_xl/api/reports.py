"""The monthly cycle in Python: `report`, `update` and `load`."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from psi_xl import __version__
from psi_xl.analysis.results import Figures, Result
from psi_xl.analysis.review import Review
from psi_xl.analysis.sentences import Explainer
from psi_xl.errors import InputError
from psi_xl.files import StrPath, check_target, write_whole
from psi_xl.history import updating
from psi_xl.history.embedding import Values
from psi_xl.history.saved_baseline import baseline_json, parse_baseline
from psi_xl.history.setting_changes import events_of, refuse_new_bins
from psi_xl.history.stored import History, Performance, SavedBaseline
from psi_xl.settings import Settings, read_config
from psi_xl.sources.periods import PeriodRange, moment_of, period_in_name
from psi_xl.sources.population import Event, Progress, Reading, no_progress
from psi_xl.wording import words_for

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class Report:
    """A baseline, every period compared with it, and what people noted. `save` writes it."""

    history: History
    values: Values
    review: Review
    # The workbook that this came from, and what of it is not in here yet.
    origin: Path | None = None
    pending: list[Event] = field(default_factory=list)

    def __repr__(self) -> str:
        track = self.history.track
        return (
            f"<Report of {len(track.baseline.variables)} variables and {len(track.periods)} "
            f"periods to {track.labels[-1]}, against {track.baseline.sample.label}>"
        )

    @cached_property
    def figures(self) -> Figures:
        return Figures(self.history)

    @property
    def results(self) -> "pd.DataFrame":
        """The whole history, with a row for each variable, period and segment."""
        import pandas as pd

        return pd.DataFrame(self._records(self.figures.in_force()))

    @cached_property
    def alerts(self) -> list[Result]:
        """The last run's breaches, and the variables that it could not judge, worst first.

        That is in the periods that an update added, or else in those of the Summary's verdict.
        """
        history = self.history
        periods = history.in_view if len(history.runs) == 1 else history.runs[-1].periods
        found = [r for r in self.figures.in_force() if r.level and r.period in periods]
        return sorted(found, key=lambda result: (result.level != "act", -(result.psi or 0)))

    @property
    def breaches(self) -> list[Result]:
        """The `alerts` whose status is `watch` or `act`."""
        return [result for result in self.alerts if result.is_breach]

    @property
    def notices(self) -> list[str]:
        """What the last run left out or changed, in sentences."""
        words, run = words_for("en"), self.history.runs[-1]
        used = ("baseline", "compared")
        return [
            *(f"{words(f'rows.{use}')}: {n:,}" for use, n in run.rows.items() if use not in used),
            *(words(f"event.{event.kind}", **event.blanks) for event in run.events),
        ]

    def to_dict(self) -> dict[str, Any]:
        """What `--json` writes."""
        history, track = self.history, self.history.track
        performance = []
        for key, sample in track.samples.items() if history.settings.target else ():
            found = sample.performance or Performance()
            auc = None if found.auc is None else track.oriented(found.auc)
            performance.append(
                {
                    "period": key or "baseline",
                    "known_rows": found.known_rows,
                    "bad_rate": found.bad / found.known if found.known else None,
                    "ks": found.ks,
                    "auc": auc,
                    "gini": None if auc is None else 2 * auc - 1,
                }
            )
        return {
            "version": __version__,
            "model": history.settings.model,
            "baseline": track.baseline.sample.label,
            "baseline_rows": track.baseline.sample.whole.size.rows,
            "period": track.labels[-1],
            "results": self._records(self.figures.in_force()),
            "overlap": self._records(self.figures.superseded()),
            "performance": performance,
            "left_out": history.left_out,
            "inputs": msgspec.to_builtins(history.runs[-1].inputs),
            "rows": history.runs[-1].rows,
            "notices": self.notices,
        }

    def _records(self, results: Sequence[Result]) -> list[dict[str, Any]]:
        return Explainer(self.history).records(results)

    def save(self, path: StrPath, *, force: bool = False) -> Path:
        """Write the workbook, whole or not at all. `force` replaces a file that is there."""
        from psi_xl.workbook.build import build_workbook

        target = Path(path)
        check_workbook_name(target)
        if (
            self.origin
            and self.origin.exists()
            and target.exists()
            and target.samefile(self.origin)
        ):
            raise InputError(f"{target} is the workbook that was read. Save under another name.")
        check_target(target, force=force)
        write_whole(target, build_workbook(self.figures, self.values, self.review), force=force)
        return target

    def save_baseline(self, path: StrPath, *, force: bool = False) -> Path:
        """Write the frozen bins and the baseline's counts as JSON, for use as `baseline`."""
        write_whole(Path(path), baseline_json(self.history), force=force)
        return Path(path)


def check_workbook_name(path: Path) -> None:
    if path.suffix.lower() != ".xlsx":
        raise InputError(f"The workbook's name must end in .xlsx, but it is {path.name!r}.")


def _options(config: StrPath | None, options: dict[str, Any]) -> tuple[Any, list[dict[str, Any]]]:
    """The baseline that a settings file names, and the changes to lay over the settings."""
    entries = read_config(config) if config else {}
    return entries.pop("baseline", None), [entries, options]


def _settled(settings: Settings, changes: list[dict[str, Any]]) -> Settings:
    merged = {key: value for change in changes for key, value in change.items()}
    for change in changes:
        settings = settings.changed(merged | {"variables": change.get("variables", {})})
    return settings


def _reading(settings: Settings, periods: str | None, progress: Progress) -> Reading:
    chosen = None if periods is None else PeriodRange.parse(str(periods))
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
    named, changes = _options(config, options)
    given = parse_baseline(named if baseline is None else baseline)
    if isinstance(given, SavedBaseline):
        settings = _settled(_for_new_data(given.settings), changes)
        refuse_new_bins(given.settings, settings)
        given = given.baseline
    else:
        settings = _settled(Settings(), changes)
        grain = given.grain if isinstance(given, PeriodRange) else "month"
        settings.every = settings.every or grain
    history, values = updating.start(data, given, settings, _reading(settings, periods, progress))
    return Report(history, values, Review().awaiting(history.track.labels[-1]))


def _for_new_data(settings: Settings) -> Settings:
    """Sheets that were read for their periods are not those to read next time."""
    is_one_table = len(settings.sheets) == 1 and not moment_of(
        period_in_name(settings.sheets[0], "day")
    )
    return settings if is_one_table else msgspec.structs.replace(settings, sheets=[])


def load(path: StrPath) -> Report:
    """A saved workbook, with the notes and thresholds that were typed in it."""
    from psi_xl.workbook.loading import load_workbook

    origin = Path(path).resolve() if Path(path).exists() else Path(path)
    carried = load_workbook(origin)
    pending = events_of(carried.history.settings, carried.settings)
    pending += carried.not_carried
    history = msgspec.structs.replace(carried.history, settings=carried.settings)
    return Report(history, carried.values, carried.review, origin, pending)


def update(
    last: Report | StrPath,
    data: Any,
    *,
    restate: bool = False,
    rebaseline: Any = None,
    overlap: int = updating.OVERLAP,
    periods: str | None = None,
    config: StrPath | None = None,
    progress: Progress = no_progress,
    **options: Any,
) -> Report:
    """`last` with the periods of `data` added, on its frozen bins and saved settings.

    `restate` lets `data` replace periods that are there. `rebaseline` names a new baseline, as
    `baseline` does for `report`; the old one runs beside it for `overlap` periods.

        update("2011-12.xlsx", january).save("2012-01.xlsx")
    """
    before = last if isinstance(last, Report) else load(last)
    saved = before.history.settings
    given = parse_baseline(rebaseline)
    start = _for_new_data(given.settings if isinstance(given, SavedBaseline) else saved)
    settings = _settled(start, _options(config, options)[1])
    if given is None or isinstance(given, SavedBaseline):
        refuse_new_bins(start, settings)
    for key in ("lang", "weight"):
        if getattr(settings, key) != getattr(saved, key):
            raise InputError(f"{key} cannot change in an update. Start a new report to change it.")
    if overlap < 0:
        raise InputError(f"overlap must be 0 or more, not {overlap}.")
    history, values = updating.extend(
        before.history,
        before.values,
        data,
        settings,
        replace(_reading(settings, periods, progress), period_may_be_in_name=True),
        restate=restate,
        rebaseline=given.baseline if isinstance(given, SavedBaseline) else given,
        overlap=overlap,
    )
    history.runs[-1].events += [*before.pending, *events_of(saved, settings)]
    review = before.review.awaiting(history.track.labels[-1])
    return replace(before, history=history, values=values, review=review, pending=[])
