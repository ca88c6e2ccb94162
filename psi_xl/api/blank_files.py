"""Files to start from, in Python: commented settings, and the calculator."""

from pathlib import Path
from typing import Any

from psi_xl.api.reports import check_workbook_name, report
from psi_xl.api.settings_file import guess_baseline, guess_period, starter_settings
from psi_xl.files import StrPath, write_whole
from psi_xl.settings import Settings
from psi_xl.sources.population import Progress, no_progress


def init(
    data: Any,
    path: StrPath = "monitor.toml",
    *,
    baseline: StrPath | None = None,
    force: bool = False,
    progress: Progress = no_progress,
    **options: Any,
) -> Path:
    """Write commented settings for `data`. The period and the baseline are guessed if not given."""
    settings = Settings().changed(options)
    settings.period = settings.period or guess_period(data, settings, progress)
    named = guess_baseline(data, settings, progress) if baseline is None else str(baseline)
    if named and Path(named).is_file():
        named = Path(named).resolve().as_posix()
    # With nothing to compare yet, the data against itself still shows what would be monitored.
    options |= {"period": settings.period, "values": "none"}
    history = report(data, baseline=named or data, progress=progress, **options).history
    history.settings.values = settings.values
    history.settings.model = settings.model or Path(history.runs[0].inputs[-1].name).stem
    write_whole(Path(path), starter_settings(history, named).encode(), force=force)
    return Path(path)


def template(path: StrPath = "calculator.xlsx", *, lang: str = "en", force: bool = False) -> Path:
    """Write the calculator: a workbook that gives the PSI of two pasted columns."""
    from psi_xl.workbook.calculator import build_calculator

    check_workbook_name(Path(path))
    write_whole(Path(path), build_calculator(Settings().changed({"lang": lang})), force=force)
    return Path(path)
